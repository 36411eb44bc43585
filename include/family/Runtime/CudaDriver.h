// The `Driver` that runs kernels on an NVIDIA GPU.

#ifndef FAMILY_RUNTIME_CUDADRIVER_H
#define FAMILY_RUNTIME_CUDADRIVER_H

#include "family/Runtime/Driver.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <vector>

namespace mlir::family {

/// Works in the device's primary context, so pointers and streams can be shared
/// with the CUDA runtime and PyTorch. A `Stream` is a `CUstream`.
class CudaDriver : public Driver {
public:
  /// Records what `enqueue` puts on the given stream as a graph, and returns
  /// the microseconds of each of `rounds` replays. `enqueue` is first called
  /// once unrecorded, and must allocate nothing the second time.
  virtual llvm::Expected<std::vector<double>>
  timeReplays(llvm::function_ref<llvm::Error(Stream)> enqueue, int rounds) = 0;
};

/// Loads `libcuda.so.1` and opens a device. The error says what is missing.
llvm::Expected<std::unique_ptr<CudaDriver>> createCudaDriver(int ordinal = 0);

} // namespace mlir::family

#endif // FAMILY_RUNTIME_CUDADRIVER_H
