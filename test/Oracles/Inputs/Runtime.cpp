// As much of the CUDA runtime as the oracles call, over the driver API.
// NVIDIA's own needs the driver's undocumented tables.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <map>
#include <utility>

namespace {
/// What nvcc's host code registers.
struct Wrapper {
  int magic, version;
  const void *fatbin;
};
struct Image {
  const void *fatbin;
  CUmodule module = nullptr;
};
struct Entry {
  Image *image;
  const char *name;
};

cudaError_t lastError = cudaSuccess;
cudaLaunchConfig_t pushed;

/// By the address of the kernel's host function.
std::map<const void *, Entry> &entries() {
  static std::map<const void *, Entry> all;
  return all;
}

/// The two APIs give these errors the same numbers.
cudaError_t note(CUresult status) {
  if (status)
    lastError = cudaError_t(status);
  return cudaError_t(status);
}

CUfunction find(const void *host) {
  auto [image, name] = entries().at(host);
  CUfunction function = nullptr;
  if (image->module || !note(cuModuleLoadData(&image->module, image->fatbin)))
    note(cuModuleGetFunction(&function, image->module, name));
  return function;
}
} // namespace

extern "C" {

void **__cudaRegisterFatBinary(Wrapper *wrapper) {
  CUcontext context = nullptr;
  note(cuInit(0));
  note(cuDevicePrimaryCtxRetain(&context, 0));
  note(cuCtxSetCurrent(context));
  return reinterpret_cast<void **>(new Image{wrapper->fatbin});
}
void __cudaRegisterFunction(Image *image, const void *host, const char *name) {
  entries()[host] = {image, name};
}
void __cudaRegisterVar() {}
void __cudaRegisterFatBinaryEnd() {}
void __cudaUnregisterFatBinary(Image *image) { delete image; }
char __cudaInitModule() { return 1; }

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared,
                                     cudaStream_t stream) {
  pushed = {grid, block, shared, stream};
  return 0;
}
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared,
                                       cudaStream_t *stream) {
  *grid = pushed.gridDim;
  *block = pushed.blockDim;
  *shared = pushed.dynamicSmemBytes;
  *stream = pushed.stream;
  return cudaSuccess;
}
cudaError_t __cudaGetKernel(const void **kernel, const void *host) {
  *kernel = host;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *given,
                                const void *host, void **arguments) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  CUlaunchConfig config = {given->gridDim.x,
                           given->gridDim.y,
                           given->gridDim.z,
                           given->blockDim.x,
                           given->blockDim.y,
                           given->blockDim.z,
                           unsigned(given->dynamicSmemBytes),
                           given->stream,
                           reinterpret_cast<CUlaunchAttribute *>(given->attrs),
                           given->numAttrs};
  return note(cuLaunchKernelEx(&config, find(host), arguments, nullptr));
}
cudaError_t cudaLaunchKernel(const void *host, dim3 grid, dim3 block,
                             void **arguments, size_t shared,
                             cudaStream_t stream) {
  cudaLaunchConfig_t config = {grid, block, shared, stream};
  return cudaLaunchKernelExC(&config, host, arguments);
}
cudaError_t __cudaLaunchKernel(const void *host, dim3 grid, dim3 block,
                               void **arguments, size_t shared,
                               cudaStream_t stream) {
  return cudaLaunchKernel(host, grid, block, arguments, shared, stream);
}

cudaError_t cudaMalloc(void **pointer, size_t bytes) {
  return note(cuMemAlloc(reinterpret_cast<CUdeviceptr *>(pointer), bytes));
}
cudaError_t cudaFree(void *pointer) {
  return note(cuMemFree(CUdeviceptr(pointer)));
}
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes,
                       cudaMemcpyKind) {
  return note(cuMemcpy(CUdeviceptr(to), CUdeviceptr(from), bytes));
}
cudaError_t cudaMemsetAsync(void *to, int value, size_t bytes,
                            cudaStream_t stream) {
  return note(cuMemsetD8Async(CUdeviceptr(to), value, bytes, stream));
}
cudaError_t cudaDeviceSynchronize() { return note(cuCtxSynchronize()); }

cudaError_t cudaGetDevice(int *device) { return note(cuCtxGetDevice(device)); }
cudaError_t cudaSetDevice(int device) {
  return note(cuDeviceGet(&device, device));
}
cudaError_t cudaGetDeviceCount(int *count) {
  return note(cuDeviceGetCount(count));
}
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr which,
                                   int device) {
  return note(cuDeviceGetAttribute(value, CUdevice_attribute(which), device));
}

cudaError_t cudaGetLastError() { return std::exchange(lastError, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return lastError; }
const char *cudaGetErrorString(cudaError_t error) {
  const char *text = "unknown error";
  cuGetErrorString(CUresult(error), &text);
  return text;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *all, const void *host) {
  *all = {};
  note(cuFuncGetAttribute(&all->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION,
                          find(host)));
  return note(cuFuncGetAttribute(&all->ptxVersion,
                                 CU_FUNC_ATTRIBUTE_PTX_VERSION, find(host)));
}
cudaError_t cudaFuncSetAttribute(const void *host, cudaFuncAttribute which,
                                 int value) {
  return note(
      cuFuncSetAttribute(find(host), CUfunction_attribute(which), value));
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int *cubes, const void *host, int units, size_t shared, unsigned flags) {
  return note(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
      cubes, find(host), units, shared, flags));
}
cudaError_t
cudaGetDriverEntryPointByVersion(const char *name, void **function,
                                 unsigned version, unsigned long long flags,
                                 cudaDriverEntryPointQueryResult *result) {
  return note(cuGetProcAddress(
      name, function, int(version), flags,
      reinterpret_cast<CUdriverProcAddressQueryResult *>(result)));
}

} // extern "C"
