// CUB's device-wide sum and scan.

#include "Buffer.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

template <typename T, typename Algorithm>
static cudaError_t run(const T *x, int count, T *y, int results,
                       Algorithm algorithm) {
  Buffer<T> in(count, x), out(results);
  size_t bytes = 0;
  if (cudaError_t error = algorithm(nullptr, bytes, in.data, out.data, count))
    return error;
  Buffer<char> work(bytes);
  if (cudaError_t error = algorithm(work.data, bytes, in.data, out.data, count))
    return error;
  return out.read(y);
}

extern "C" cudaError_t sum(const float *x, float *y, int count) {
  return run(x, count, y, 1,
             [](auto &&...all) { return cub::DeviceReduce::Sum(all...); });
}

extern "C" cudaError_t scan(const int *x, int *y, int count) {
  return run(x, count, y, count, [](auto &&...all) {
    return cub::DeviceScan::InclusiveSum(all...);
  });
}
