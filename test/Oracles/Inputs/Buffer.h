// Device memory for the CUDA oracles.

#ifndef FAMILY_TEST_ORACLES_BUFFER_H
#define FAMILY_TEST_ORACLES_BUFFER_H

#include <cuda_runtime.h>

/// `count` elements, copied from the host if it gives any. An error shows in
/// `cudaGetLastError`.
template <typename T>
struct Buffer {
  explicit Buffer(size_t count, const T *host = nullptr)
      : bytes(count * sizeof(T)) {
    cudaMalloc(&data, bytes);
    if (host)
      cudaMemcpy(data, host, bytes, cudaMemcpyDefault);
  }
  Buffer(const Buffer &) = delete;
  ~Buffer() { cudaFree(data); }

  cudaError_t read(T *host) const {
    cudaMemcpy(host, data, bytes, cudaMemcpyDefault);
    return cudaGetLastError();
  }

  T *data = nullptr;
  size_t bytes;
};

#endif // FAMILY_TEST_ORACLES_BUFFER_H
