// Loads libcuda, and words its errors.

#include "Runtime/CudaApi.h"

#include "llvm/ADT/STLExtras.h"

#include <dlfcn.h>

using namespace llvm;
using namespace mlir::family;
using cuda::Api;

template <typename Function>
static Error resolve(void *library, const char *name, Function &function) {
  function = reinterpret_cast<Function>(dlsym(library, name));
  if (function)
    return Error::success();
  return makeError("the NVIDIA driver lacks {0}; one for CUDA 12.0 or later "
                   "is needed",
                   name);
}

static Error loadFunctions(Api &api) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    return makeError("no NVIDIA driver: {0}", dlerror());
#define FAMILY_QUOTE(name) #name
#define FAMILY_RESOLVE(name)                                                   \
  FAMILY_TRY(resolve(library, FAMILY_QUOTE(name), api.name));
  FAMILY_CUDA_FUNCTIONS(FAMILY_RESOLVE)
  return Error::success();
}

Expected<std::shared_ptr<const Api>> Api::open(int ordinal) {
  auto opened = std::make_shared<Api>();
  Api &api = *opened;
  FAMILY_TRY(loadFunctions(api));
  FAMILY_TRY(FAMILY_CUDA(cuInit, 0));
  FAMILY_TRY(FAMILY_CUDA(cuDeviceGet, &api.device, ordinal));
  FAMILY_TRY(FAMILY_CUDA(cuDevicePrimaryCtxRetain, &api.context, api.device));
  return opened;
}

Api::~Api() {
  if (context)
    cuDevicePrimaryCtxRelease(device);
}

/// The faults of a kernel after which, by cuda.h, the context is unusable.
static bool isFinal(CUresult status) {
  return is_contained(
      {CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT, CUDA_ERROR_ASSERT,
       CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
       CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE,
       CUDA_ERROR_INVALID_PC, CUDA_ERROR_LAUNCH_FAILED},
      status);
}

Error Api::explain(const char *function, CUresult status) const {
  const char *name = nullptr, *meaning = nullptr;
  if (cuGetErrorName(status, &name) || cuGetErrorString(status, &meaning))
    return makeError("{0} failed with CUDA error {1}", function, int(status));
  return makeError("{0} failed with {1}: {2}{3}", function, name, meaning,
                   isFinal(status) ? "; a kernel has faulted, and this process "
                                     "cannot use the GPU again"
                                   : "");
}
