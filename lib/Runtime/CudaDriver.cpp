// The driver table over CUDA's driver API, which is loaded at run time.

#include "family/Runtime/CudaDriver.h"

#include "Runtime/Errors.h"

#include <chrono>
#include <cuda.h>
#include <dlfcn.h>
#include <thread>

using namespace llvm;
using namespace mlir::family;

// cuda.h maps a name to its current version, such as cuMemAlloc_v2, by macro.
// Every function below is in the drivers of CUDA 12.0 and later; the header's
// newer cuEventElapsedTime is not, so that one keeps its first version.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *, CUevent, CUevent);

#define FAMILY_CUDA_FUNCTIONS(X)                                               \
  X(cuCtxPopCurrent)                                                           \
  X(cuCtxPushCurrent)                                                          \
  X(cuDeviceGet)                                                               \
  X(cuDeviceGetAttribute)                                                      \
  X(cuDeviceGetName)                                                           \
  X(cuDevicePrimaryCtxRelease)                                                 \
  X(cuDevicePrimaryCtxRetain)                                                  \
  X(cuDriverGetVersion)                                                        \
  X(cuEventCreate)                                                             \
  X(cuEventDestroy)                                                            \
  X(cuEventElapsedTime)                                                        \
  X(cuEventRecord)                                                             \
  X(cuFuncSetAttribute)                                                        \
  X(cuGetErrorName)                                                            \
  X(cuGetErrorString)                                                          \
  X(cuGraphDestroy)                                                            \
  X(cuGraphExecDestroy)                                                        \
  X(cuGraphInstantiate)                                                        \
  X(cuGraphLaunch)                                                             \
  X(cuInit)                                                                    \
  X(cuLaunchKernelEx)                                                          \
  X(cuMemAlloc)                                                                \
  X(cuMemAllocManaged)                                                         \
  X(cuMemFree)                                                                 \
  X(cuMemcpyAsync)                                                             \
  X(cuMemcpyDtoH)                                                              \
  X(cuMemcpyHtoD)                                                              \
  X(cuMemsetD16Async)                                                          \
  X(cuMemsetD2D32Async)                                                        \
  X(cuMemsetD32Async)                                                          \
  X(cuMemsetD8Async)                                                           \
  X(cuModuleGetFunction)                                                       \
  X(cuModuleLoadDataEx)                                                        \
  X(cuModuleUnload)                                                            \
  X(cuOccupancyMaxActiveBlocksPerMultiprocessor)                               \
  X(cuOccupancyMaxActiveClusters)                                              \
  X(cuStreamBeginCapture)                                                      \
  X(cuStreamCreate)                                                            \
  X(cuStreamDestroy)                                                           \
  X(cuStreamEndCapture)                                                        \
  X(cuStreamSynchronize)                                                       \
  X(cuTensorMapEncodeTiled)

#define FAMILY_QUOTE(name) #name
/// Calls a driver function and turns its status into an `llvm::Error`.
#define FAMILY_CUDA(function, ...)                                             \
  api.check(#function, api.function(__VA_ARGS__))

/// Only from CUDA 12.3 can a graph hold launches that overlap, and the caller
/// may be recording one.
static constexpr int firstVersionToOverlap = 12030;

namespace {

/// The functions of libcuda. The library stays loaded: it cannot be unloaded
/// safely.
struct Api {
  // NOLINTBEGIN(readability-identifier-naming)
#define FAMILY_DECLARE(name) decltype(&::name) name = nullptr;
  FAMILY_CUDA_FUNCTIONS(FAMILY_DECLARE)
  // NOLINTEND(readability-identifier-naming)

  Error load() {
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
      return makeError("no NVIDIA driver: {0}", dlerror());
#define FAMILY_RESOLVE(name)                                                   \
  FAMILY_TRY(resolve(library, FAMILY_QUOTE(name), name));
    FAMILY_CUDA_FUNCTIONS(FAMILY_RESOLVE)
    return Error::success();
  }

  Error check(const char *function, CUresult status) const {
    if (status == CUDA_SUCCESS)
      return Error::success();
    const char *name = nullptr, *meaning = nullptr;
    if (cuGetErrorName(status, &name) || cuGetErrorString(status, &meaning))
      return makeError("{0} failed with CUDA error {1}", function, int(status));
    const char *advice =
        status == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED
            ? "; make the call once on the same stream before capturing it"
            : "";
    return makeError("{0} failed with {1}: {2}{3}", function, name, meaning,
                     advice);
  }

private:
  template <typename Function>
  static Error resolve(void *library, const char *name, Function &function) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function)
      return Error::success();
    return makeError("the NVIDIA driver lacks {0}; one for CUDA 12.0 or later "
                     "is needed",
                     name);
  }
};

/// Makes a context current for a scope, and leaves the thread as it found it.
class Current {
public:
  Current(const Api &api, CUcontext context)
      : api(api), pushed(api.cuCtxPushCurrent(context) == CUDA_SUCCESS) {}
  Current(const Current &) = delete;
  ~Current() {
    CUcontext popped = nullptr;
    if (pushed)
      api.cuCtxPopCurrent(&popped);
  }

private:
  const Api &api;
  bool pushed;
};

struct CudaKernel : Kernel {
  CudaKernel(const Api &api, CUcontext context) : api(api), context(context) {}
  ~CudaKernel() override {
    Current current(api, context);
    if (module)
      api.cuModuleUnload(module);
  }

  /// More than 48 KiB of dynamic shared memory must be asked for.
  Error allowShared(uint32_t bytes) {
    if (bytes <= allowedSharedBytes)
      return Error::success();
    FAMILY_TRY(FAMILY_CUDA(cuFuncSetAttribute, function,
                           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           int(bytes)));
    allowedSharedBytes = bytes;
    return Error::success();
  }

  const Api &api;
  CUcontext context;
  CUmodule module = nullptr;
  CUfunction function = nullptr;
  uint32_t allowedSharedBytes = 0;
};

CUstream toCuda(Stream stream) { return reinterpret_cast<CUstream>(stream); }

/// A launch configuration together with the attributes that it points to.
struct LaunchConfig : CUlaunchConfig {
  LaunchConfig(const LaunchShape &shape, Stream stream, bool mayOverlap)
      : CUlaunchConfig{shape.grid[0],
                       shape.grid[1],
                       shape.grid[2],
                       shape.block[0],
                       shape.block[1],
                       shape.block[2],
                       shape.dynamicSharedBytes,
                       toCuda(stream)} {
    attrs = attributes.data();
    auto add = [&](CUlaunchAttributeID id) -> CUlaunchAttributeValue & {
      attrs[numAttrs].id = id;
      return attrs[numAttrs++].value;
    };
    if (shape.cluster > 1)
      add(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim = {shape.cluster, 1,
                                                               1};
    if (shape.startsEarly && mayOverlap)
      add(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed = 1;
  }
  LaunchConfig(const LaunchConfig &) = delete;

  std::array<CUlaunchAttribute, 2> attributes = {};
};

class CudaTimer final : public Timer, public Replay {
public:
  CudaTimer(const Api &api, CUcontext context,
            std::function<Error(Stream)> enqueue)
      : api(api), context(context), enqueue(std::move(enqueue)) {}
  ~CudaTimer() override {
    Current current(api, context);
    if (replay)
      api.cuGraphExecDestroy(replay);
    for (CUevent event : {begin, end})
      if (event)
        api.cuEventDestroy(event);
    if (stream)
      api.cuStreamDestroy(stream);
  }

  /// Work that is timed follows what the default stream holds. Work that is
  /// only recorded must not: any other thread's use of that stream, which is
  /// PyTorch's, would then fail and spoil the recording.
  Error prepare(bool asGraph, CUstream_flags flags = CU_STREAM_DEFAULT) {
    Current current(api, context);
    FAMILY_TRY(FAMILY_CUDA(cuEventCreate, &begin, CU_EVENT_DEFAULT));
    FAMILY_TRY(FAMILY_CUDA(cuEventCreate, &end, CU_EVENT_DEFAULT));
    if (!asGraph)
      return Error::success();
    FAMILY_TRY(FAMILY_CUDA(cuStreamCreate, &stream, flags));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, nullptr));
    FAMILY_TRY(enqueue(reinterpret_cast<Stream>(stream)));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, stream));
    FAMILY_TRY(FAMILY_CUDA(cuStreamBeginCapture, stream,
                           CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    Error error = enqueue(reinterpret_cast<Stream>(stream));
    CUgraph graph = nullptr;
    error = joinErrors(std::move(error),
                       FAMILY_CUDA(cuStreamEndCapture, stream, &graph));
    if (!error)
      error = FAMILY_CUDA(cuGraphInstantiate, &replay, graph, 0);
    if (graph)
      api.cuGraphDestroy(graph);
    return error;
  }

  Error enqueueOn(Stream target) override {
    Current current(api, context);
    return FAMILY_CUDA(cuGraphLaunch, replay, toCuda(target));
  }

  Expected<float> milliseconds() override {
    Current current(api, context);
    auto run = [&] {
      return replay ? FAMILY_CUDA(cuGraphLaunch, replay, stream) : enqueue(0);
    };
    // While an untimed replay runs, the timed one is queued behind it.
    if (replay)
      FAMILY_TRY(run());
    FAMILY_TRY(FAMILY_CUDA(cuEventRecord, begin, stream));
    FAMILY_TRY(run());
    FAMILY_TRY(FAMILY_CUDA(cuEventRecord, end, stream));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, stream));
    float elapsed = 0;
    FAMILY_TRY(FAMILY_CUDA(cuEventElapsedTime, &elapsed, begin, end));
    return elapsed;
  }

private:
  const Api &api;
  CUcontext context;
  std::function<Error(Stream)> enqueue;
  CUstream stream = nullptr;
  CUevent begin = nullptr, end = nullptr;
  CUgraphExec replay = nullptr;
};

class Cuda final : public CudaDriver {
public:
  ~Cuda() override {
    if (context)
      api.cuDevicePrimaryCtxRelease(device);
  }

  Error open(int ordinal) {
    FAMILY_TRY(api.load());
    FAMILY_TRY(FAMILY_CUDA(cuInit, 0));
    FAMILY_TRY(FAMILY_CUDA(cuDeviceGet, &device, ordinal));
    std::array<char, 256> name = {};
    FAMILY_TRY(FAMILY_CUDA(cuDeviceGetName, name.data(), name.size(), device));
    int major = 0, minor = 0, multiprocessors = 0, shared = 0;
    for (auto [value, attribute] :
         {std::pair{&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
          {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
          {&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
          {&cacheBytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
          {&shared, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN}})
      FAMILY_TRY(FAMILY_CUDA(cuDeviceGetAttribute, value, attribute, device));
    FAMILY_TRY(FAMILY_CUDA(cuDriverGetVersion, &driverVersion));
    deviceInfo = {name.data(), 10 * major + minor, multiprocessors, shared};
    return FAMILY_CUDA(cuDevicePrimaryCtxRetain, &context, device);
  }

  const DeviceInfo &info() const override { return deviceInfo; }
  int version() const override { return driverVersion; }
  uint64_t l2Bytes() const override { return cacheBytes; }

  Expected<DevicePointer> allocate(uint64_t bytes) override {
    Current current(api, context);
    CUdeviceptr pointer = 0;
    FAMILY_TRY(inContext("cannot allocate " + Twine(bytes) + " bytes",
                         FAMILY_CUDA(cuMemAlloc, &pointer, bytes)));
    return pointer;
  }

  Expected<DevicePointer> allocateShared(uint64_t bytes) override {
    Current current(api, context);
    CUdeviceptr pointer = 0;
    FAMILY_TRY(inContext(
        "cannot allocate " + Twine(bytes) + " bytes",
        FAMILY_CUDA(cuMemAllocManaged, &pointer, bytes, CU_MEM_ATTACH_GLOBAL)));
    return pointer;
  }

  Error free(DevicePointer pointer) override {
    Current current(api, context);
    return FAMILY_CUDA(cuMemFree, pointer);
  }

  Error upload(DevicePointer to, ArrayRef<char> from) override {
    Current current(api, context);
    FAMILY_TRY(FAMILY_CUDA(cuMemcpyHtoD, to, from.data(), from.size()));
    // The copy may return once staged, and other streams would not wait for it.
    return FAMILY_CUDA(cuStreamSynchronize, nullptr);
  }

  Error download(MutableArrayRef<char> to, DevicePointer from) override {
    Current current(api, context);
    return FAMILY_CUDA(cuMemcpyDtoH, to.data(), from, to.size());
  }

  Error copy(DevicePointer to, DevicePointer from, uint64_t bytes,
             Stream stream) override {
    Current current(api, context);
    return FAMILY_CUDA(cuMemcpyAsync, to, from, bytes, toCuda(stream));
  }

  Error fill(DevicePointer to, ArrayRef<char> pattern, uint64_t count,
             Stream stream) override {
    Current current(api, context);
    std::array<uint32_t, 2> words = {};
    std::memcpy(words.data(), pattern.data(), pattern.size());
    CUstream queue = toCuda(stream);
    if (pattern.size() == 1)
      return FAMILY_CUDA(cuMemsetD8Async, to, words[0], count, queue);
    if (pattern.size() == 2)
      return FAMILY_CUDA(cuMemsetD16Async, to, words[0], count, queue);
    if (pattern.size() == 4 || words[0] == words[1])
      return FAMILY_CUDA(cuMemsetD32Async, to, words[0],
                         count * (pattern.size() / 4), queue);
    // There is no 64-bit fill: write each half as a column 8 bytes apart.
    for (size_t half = 0; half < 2; ++half)
      FAMILY_TRY(FAMILY_CUDA(cuMemsetD2D32Async, to + 4 * half, 8, words[half],
                             1, count, queue));
    return Error::success();
  }

  Expected<std::unique_ptr<Kernel>> load(const KernelImage &image) override {
    Current current(api, context);
    auto kernel = std::make_unique<CudaKernel>(api, context);
    // A cubin suits one architecture and a new enough driver; PTX is the
    // portable form.
    if (image.ptx.empty())
      FAMILY_TRY(loadModule(kernel->module, image.cubin));
    else if (image.cubin.empty() ||
             errorToBool(loadModule(kernel->module, image.cubin)))
      FAMILY_TRY(loadModule(kernel->module, image.ptx));
    FAMILY_TRY(FAMILY_CUDA(cuModuleGetFunction, &kernel->function,
                           kernel->module, image.entry.str().c_str()));
    return kernel;
  }

  Expected<TensorMap> encode(const TensorMapSpec &spec) override {
    Current current(api, context);
    static_assert(sizeof(TensorMap) == sizeof(CUtensorMap));
    // Copies only move bits, so the element's width is all that counts.
    CUtensorMapDataType type =
        spec.elementBytes == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
        : spec.elementBytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
        : spec.elementBytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                 : CU_TENSOR_MAP_DATA_TYPE_UINT64;
    CUtensorMapSwizzle swizzle =
        spec.swizzleBytes == 128  ? CU_TENSOR_MAP_SWIZZLE_128B
        : spec.swizzleBytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B
        : spec.swizzleBytes == 32 ? CU_TENSOR_MAP_SWIZZLE_32B
                                  : CU_TENSOR_MAP_SWIZZLE_NONE;
    SmallVector<cuuint32_t, 5> steps(spec.extents.size(), 1);
    CUtensorMap encoded;
    FAMILY_TRY(FAMILY_CUDA(
        cuTensorMapEncodeTiled, &encoded, type, spec.extents.size(),
        reinterpret_cast<void *>(spec.base), spec.extents.data(),
        spec.strides.data(), spec.box.data(), steps.data(),
        CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle,
        CU_TENSOR_MAP_L2_PROMOTION_L2_256B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    TensorMap map;
    std::memcpy(map.bytes.data(), &encoded, sizeof encoded);
    return map;
  }

  Expected<uint32_t> residentCubes(Kernel &loaded,
                                   const LaunchShape &shape) override {
    Current current(api, context);
    auto &kernel = static_cast<CudaKernel &>(loaded);
    FAMILY_TRY(kernel.allowShared(shape.dynamicSharedBytes));
    int count = 0;
    if (shape.cluster == 1) {
      FAMILY_TRY(FAMILY_CUDA(cuOccupancyMaxActiveBlocksPerMultiprocessor,
                             &count, kernel.function,
                             shape.block[0] * shape.block[1] * shape.block[2],
                             shape.dynamicSharedBytes));
      return count * deviceInfo.multiprocessors;
    }
    LaunchShape oneCluster = shape;
    oneCluster.grid = {shape.cluster, 1, 1};
    LaunchConfig config(oneCluster, 0, /*mayOverlap=*/false);
    FAMILY_TRY(FAMILY_CUDA(cuOccupancyMaxActiveClusters, &count,
                           kernel.function, &config));
    return count * shape.cluster;
  }

  Error launch(Kernel &loaded, const LaunchShape &shape,
               ArrayRef<ArrayRef<char>> parameters, Stream stream) override {
    Current current(api, context);
    auto &kernel = static_cast<CudaKernel &>(loaded);
    FAMILY_TRY(kernel.allowShared(shape.dynamicSharedBytes));
    SmallVector<void *, 32> pointers;
    for (ArrayRef<char> parameter : parameters)
      pointers.push_back(const_cast<char *>(parameter.data()));
    LaunchConfig config(shape, stream, driverVersion >= firstVersionToOverlap);
    return FAMILY_CUDA(cuLaunchKernelEx, &config, kernel.function,
                       pointers.data(), nullptr);
  }

  Error synchronize(Stream stream) override {
    Current current(api, context);
    return FAMILY_CUDA(cuStreamSynchronize, toCuda(stream));
  }

  Expected<std::vector<double>> timeReplays(function_ref<Error(Stream)> enqueue,
                                            int rounds) override;
  Expected<std::unique_ptr<Timer>>
  createTimer(std::function<Error(Stream)> enqueue, bool asGraph) override;

  Expected<std::unique_ptr<Replay>>
  record(function_ref<Error(Stream)> enqueue) override {
    auto graph = std::make_unique<CudaTimer>(api, context, enqueue);
    FAMILY_TRY(graph->prepare(/*asGraph=*/true, CU_STREAM_NON_BLOCKING));
    return graph;
  }

private:
  Error loadModule(CUmodule &module, StringRef code) {
    std::array<char, 4096> log = {};
    CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER,
                              CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log.data(), reinterpret_cast<void *>(log.size() - 1)};
    Error error = FAMILY_CUDA(cuModuleLoadDataEx, &module, code.str().c_str(),
                              std::size(options), options, values);
    if (error && log.front())
      return joinErrors(std::move(error), createStringError(Twine(log.data())));
    return error;
  }

  Api api;
  CUdevice device = 0;
  CUcontext context = nullptr;
  DeviceInfo deviceInfo;
  int driverVersion = 0, cacheBytes = 0;
};

Expected<std::unique_ptr<Timer>>
Cuda::createTimer(std::function<Error(Stream)> enqueue, bool asGraph) {
  auto timer = std::make_unique<CudaTimer>(api, context, std::move(enqueue));
  FAMILY_TRY(timer->prepare(asGraph));
  return timer;
}

Expected<std::vector<double>>
Cuda::timeReplays(function_ref<Error(Stream)> enqueue, int rounds) {
  CudaTimer timer(api, context, enqueue);
  FAMILY_TRY(timer.prepare(/*asGraph=*/true));
  std::vector<double> microseconds;
  for (int round = 0; round < rounds; ++round) {
    // Each round starts from the same power state.
    std::this_thread::sleep_for(std::chrono::milliseconds(30));
    FAMILY_LET(milliseconds, timer.milliseconds());
    microseconds.push_back(1000.0 * milliseconds);
  }
  return microseconds;
}

} // namespace

Expected<std::unique_ptr<CudaDriver>>
mlir::family::createCudaDriver(int ordinal) {
  auto driver = std::make_unique<Cuda>();
  FAMILY_TRY(driver->open(ordinal));
  return driver;
}
