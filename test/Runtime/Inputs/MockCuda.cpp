// A stand-in for libcuda.so.1. It keeps memory on the host, holds callers to
// the rules in cuda.h, and logs to standard error what it would have launched.
//
// MOCK_CUDA_FAIL=function:status makes one function fail.
// MOCK_CUDA_CAPABILITY=80 changes the device from a 90.
// MOCK_CUDA_STRAY=n makes a launch clear byte n of the latest allocation.
// MOCK_CUDA_NO_CUBIN makes it refuse cubins, as an old driver does.
// MOCK_CUDA_NAME renames the device.
// MOCK_CUDA_VERSION=12020 changes the driver from a 12040.
// MOCK_CUDA_IDLE makes the calls of a launch succeed at once, unchecked.
// MOCK_CUDA_SHOW_SHARED logs each launch's dynamic shared memory.
// MOCK_CUDA_KERNELS=lib.so makes a launch of NAME call the library's mock_NAME,
// if it has one, with the grid, the block, the shared bytes and the parameters.
//
// Comments in the PTX that was launched last say what else happens:
//   // mock times 1 2 3    the milliseconds between events, in a cycle
//   // mock show b d w     log each parameter: a buffer, a 64- or 32-bit word
//   // mock hang, // mock crash, // mock fault
// MOCK_CUDA_TIMES="a 2 b 3" gives PTX that holds a or b the time 2 or 3.
// MOCK_CUDA_ZERO makes a launch clear the latest allocation, within its bands.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda.h>
#include <deque>
#include <dlfcn.h>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <unistd.h>
#include <utility>
#include <vector>

namespace {

std::map<CUdeviceptr, size_t> allocations;
CUdeviceptr latestAllocation = 0;
thread_local int contextDepth = 0;
int modules = 0;
/// The process that called cuInit. Its children cannot use CUDA.
pid_t owner = 0;
/// The stream that is being recorded, if any.
CUstream capturing = nullptr;
uint64_t captures = 0;
thread_local CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
/// Graphs count as gone once recorded, since a replay runs nothing.
std::vector<std::pair<CUhostFn, void *>> userObjects;
const bool isIdle = std::getenv("MOCK_CUDA_IDLE");
constexpr size_t bandBytes = 4096;

struct Module {
  /// The words after `// mock DIRECTIVE`.
  std::vector<std::string> words(const std::string &directive) const {
    std::string start = "// mock " + directive;
    size_t at = text.find(start);
    if (at == std::string::npos)
      return {};
    at += start.size();
    std::istringstream line(text.substr(at, text.find('\n', at) - at));
    return {std::istream_iterator<std::string>(line), {}};
  }
  bool says(const std::string &directive) const {
    return text.find("// mock " + directive) != std::string::npos;
  }

  std::string text;
  size_t samples = 0;
};
std::deque<Module> loaded;
Module *latestModule = nullptr;

using Size = std::array<unsigned, 3>;

struct Function {
  /// The numbers after a directive of the entry, such as `.maxntid`. They are
  /// all zero without it, as for any cubin.
  Size bound(const std::string &directive) const {
    const std::string &text = module->text;
    size_t entry = text.find(".entry " + name + "(");
    size_t at = text.find(directive, entry);
    if (at >= text.find('{', entry))
      return {};
    Size size = {1, 1, 1};
    std::istringstream numbers(text.substr(at + directive.size(), 32));
    char comma = ',';
    for (size_t i = 0; i < size.size() && comma == ','; ++i)
      numbers >> size[i] >> comma;
    return size;
  }

  Module *module;
  std::string name;
  size_t allowedShared = 48 << 10;
};
std::deque<Function> functions;

Function &functionOf(CUfunction handle) {
  return *reinterpret_cast<Function *>(handle);
}

uint64_t volume(const Size &size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

std::string spell(const Size &size) {
  std::string text = std::to_string(size[0]);
  if (volume(size) == size[0])
    return text;
  return text + "," + std::to_string(size[1]) + "," + std::to_string(size[2]);
}

bool isWithin(const Size &size, const Size &limits) {
  return volume(size) > 0 &&
         std::ranges::equal(size, limits, std::less_equal());
}

void compute(const Function &function, const Size &grid, const Size &block,
             unsigned sharedBytes, void **parameters) {
  const char *path = std::getenv("MOCK_CUDA_KERNELS");
  if (!path)
    return;
  static void *library = dlopen(path, RTLD_NOW);
  if (!library) {
    std::fprintf(stderr, "mock: %s\n", dlerror());
    std::abort();
  }
  using Body = void(const unsigned *, const unsigned *, unsigned, void **);
  if (void *body = dlsym(library, ("mock_" + function.name).c_str()))
    reinterpret_cast<Body *>(body)(grid.data(), block.data(), sharedBytes,
                                   parameters);
}

void showParameters(const Module &module, void **parameters) {
  for (const std::string &kind : module.words("show")) {
    uint64_t word = 0;
    std::memcpy(&word, *parameters++, kind == "w" ? 4 : 8);
    if (kind != "b") {
      std::fprintf(stderr, "mock: value %lu\n", word);
      continue;
    }
    const auto *elements = reinterpret_cast<const uint32_t *>(word);
    size_t count = allocations.at(word) / 4;
    std::fprintf(stderr, "mock: %zu elements", count);
    for (size_t i = 0; i < count && i < 5; ++i)
      std::fprintf(stderr, " %x", elements[i]);
    std::fprintf(stderr, "; counts of 0 to 3:");
    for (uint32_t value = 0; value < 4; ++value)
      std::fprintf(stderr, " %td",
                   std::count(elements, elements + count, value));
    std::fprintf(stderr, "\n");
  }
}

int setting(const char *name, int fallback) {
  const char *text = std::getenv(name);
  return text ? std::atoi(text) : fallback;
}

CUresult injected(const std::string &function) {
  const char *text = std::getenv("MOCK_CUDA_FAIL");
  if (!text || !std::string(text).starts_with(function + ":"))
    return CUDA_SUCCESS;
  return CUresult(std::atoi(text + function.size() + 1));
}

bool isAllocated(CUdeviceptr start, size_t bytes) {
  auto next = allocations.upper_bound(start);
  return next != allocations.begin() &&
         start + bytes <= std::prev(next)->first + std::prev(next)->second;
}

template <typename Handle>
CUresult makeHandle(Handle *handle) {
  *handle = reinterpret_cast<Handle>(&modules);
  return CUDA_SUCCESS;
}

/// Work on another stream would run at once, and be missing from the graph.
bool escapesRecording(CUstream stream) {
  return capturing && stream != capturing;
}

bool forbidsUnsafeCalls() {
  return capturing && captureMode != CU_STREAM_CAPTURE_MODE_RELAXED;
}

template <typename Word>
CUresult fill(CUdeviceptr to, size_t pitch, Word value, size_t count,
              CUstream stream) {
  if (escapesRecording(stream))
    return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  if (!contextDepth)
    return CUDA_ERROR_INVALID_CONTEXT;
  if (to % sizeof value || !isAllocated(to, (count - 1) * pitch + sizeof value))
    return CUDA_ERROR_INVALID_VALUE;
  for (size_t i = 0; i < count; ++i)
    *reinterpret_cast<Word *>(to + i * pitch) = value;
  return CUDA_SUCCESS;
}

CUlaunchAttributeValue attributeOf(const CUlaunchConfig &config,
                                   CUlaunchAttributeID id) {
  for (unsigned i = 0; i < config.numAttrs; ++i)
    if (config.attrs[i].id == id)
      return config.attrs[i].value;
  return {};
}

unsigned clusterOf(const CUlaunchConfig &config) {
  unsigned given =
      attributeOf(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim.x;
  return given ? given : 1;
}

} // namespace

#define REQUIRE(condition, status)                                             \
  if (!(condition))                                                            \
  return CUDA_ERROR_##status
#define ENTER()                                                                \
  if (CUresult status = injected(__func__))                                    \
    return status;                                                             \
  REQUIRE(owner == getpid(), NOT_INITIALIZED);                                 \
  REQUIRE(contextDepth > 0, INVALID_CONTEXT)

#undef cuEventElapsedTime

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0, INVALID_VALUE);
  REQUIRE(owner == 0 || owner == getpid(), NOT_INITIALIZED);
  owner = getpid();
  return injected(__func__);
}

CUresult cuGetErrorName(CUresult status, const char **name) {
  static const std::map<CUresult, const char *> names = {
      {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE"},
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
      {CUDA_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX"},
      {CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
       "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"},
      {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS"}};
  REQUIRE(names.contains(status), INVALID_VALUE);
  *name = names.at(status);
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult, const char **meaning) {
  *meaning = "so says the mock";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(ordinal == 0, INVALID_DEVICE);
  *device = 0;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice) {
  const char *given = std::getenv("MOCK_CUDA_NAME");
  std::snprintf(name, length, "%s", given ? given : "Mock GPU");
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *version) {
  *version = setting("MOCK_CUDA_VERSION", 12040);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice) {
  int capability = setting("MOCK_CUDA_CAPABILITY", 90);
  std::map<CUdevice_attribute, int> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, capability % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 7},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 32 << 10},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 232448}};
  REQUIRE(values.contains(which), INVALID_VALUE);
  *value = values[which];
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
  return makeHandle(context);
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  std::fprintf(stderr, "mock: left %zu allocations, %d modules, %d contexts\n",
               allocations.size(), modules, contextDepth);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext) {
  ++contextDepth;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *) {
  if (!isIdle) {
    ENTER();
  }
  --contextDepth;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  ENTER();
  REQUIRE(bytes > 0, INVALID_VALUE);
  REQUIRE(!forbidsUnsafeCalls(), STREAM_CAPTURE_UNSUPPORTED);
  constexpr size_t deviceBytes = size_t(80) << 30;
  REQUIRE(bytes <= deviceBytes, OUT_OF_MEMORY);
  *pointer = latestAllocation = reinterpret_cast<CUdeviceptr>(
      std::aligned_alloc(256, (bytes + 255) / 256 * 256));
  allocations[*pointer] = bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags) {
  REQUIRE(flags == CU_MEM_ATTACH_GLOBAL, INVALID_VALUE);
  return cuMemAlloc(pointer, bytes);
}

CUresult cuPointerGetAttribute(void *value, CUpointer_attribute which,
                               CUdeviceptr pointer) {
  ENTER();
  REQUIRE(which == CU_POINTER_ATTRIBUTE_DEVICE_POINTER &&
              isAllocated(pointer, 1),
          INVALID_VALUE);
  *static_cast<CUdeviceptr *>(value) = pointer;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
  ENTER();
  REQUIRE(!forbidsUnsafeCalls(), STREAM_CAPTURE_UNSUPPORTED);
  REQUIRE(allocations.erase(pointer), INVALID_VALUE);
  std::free(reinterpret_cast<void *>(pointer));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
  ENTER();
  REQUIRE(isAllocated(to, bytes) && !capturing, INVALID_VALUE);
  std::memcpy(reinterpret_cast<void *>(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes,
                           CUstream) {
  ENTER();
  REQUIRE(isAllocated(to, bytes), INVALID_VALUE);
  std::memcpy(reinterpret_cast<void *>(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
  ENTER();
  REQUIRE(isAllocated(from, bytes) && !capturing, INVALID_VALUE);
  std::memcpy(to, reinterpret_cast<void *>(from), bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                       CUstream stream) {
  ENTER();
  REQUIRE(!escapesRecording(stream), STREAM_CAPTURE_IMPLICIT);
  // An address outside every allocation is the host's.
  for (CUdeviceptr side : {to, from})
    REQUIRE(isAllocated(side, bytes) || !isAllocated(side, 1), INVALID_VALUE);
  std::memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from),
              bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count,
                         CUstream stream) {
  return fill(to, 1, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count,
                          CUstream stream) {
  return fill(to, 2, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count,
                          CUstream stream) {
  return fill(to, 4, value, count, stream);
}

CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value,
                            size_t width, size_t height, CUstream stream) {
  REQUIRE(width == 1, NOT_SUPPORTED);
  return fill(to, pitch, value, height, stream);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  bool isCubin = std::memcmp(image, "\177ELF", 4) == 0;
  if (count > 0 && options[0] == CU_JIT_ERROR_LOG_BUFFER && injected(__func__))
    std::strcpy(static_cast<char *>(values[0]), "the assembler's log");
  ENTER();
  REQUIRE(!isCubin || !std::getenv("MOCK_CUDA_NO_CUBIN"), NO_BINARY_FOR_GPU);
  REQUIRE(isCubin || std::strstr(static_cast<const char *>(image), ".entry"),
          INVALID_PTX);
  std::fprintf(stderr, "mock: load %s\n", isCubin ? "cubin" : "PTX");
  ++modules;
  loaded.push_back({isCubin ? "" : static_cast<const char *>(image)});
  *module = reinterpret_cast<CUmodule>(&loaded.back());
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule) {
  ENTER();
  --modules;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  ENTER();
  std::fprintf(stderr, "mock: function %s\n", name);
  functions.push_back({reinterpret_cast<Module *>(module), name});
  *function = reinterpret_cast<CUfunction>(&functions.back());
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which,
                            int value) {
  ENTER();
  REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
              value <= 232448,
          INVALID_VALUE);
  functionOf(function).allowedShared = value;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks,
                                                     CUfunction function, int,
                                                     size_t shared) {
  ENTER();
  *blocks = shared <= functionOf(function).allowedShared;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction function,
                                      const CUlaunchConfig *config) {
  ENTER();
  REQUIRE(config->gridDimX % clusterOf(*config) == 0, INVALID_CLUSTER_SIZE);
  *clusters = config->sharedMemBytes <= functionOf(function).allowedShared
                  ? 7 / int(clusterOf(*config))
                  : 0;
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base,
    const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave, CUtensorMapSwizzle swizzle,
    CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  if (isIdle)
    return CUDA_SUCCESS;
  ENTER();
  REQUIRE(type <= CU_TENSOR_MAP_DATA_TYPE_UINT32, NOT_SUPPORTED);
  unsigned bytes = 1U << type, swizzleBytes = swizzle ? 16U << swizzle : 0;
  auto address = reinterpret_cast<CUdeviceptr>(base);
  REQUIRE(reinterpret_cast<uintptr_t>(map) % 64 == 0 && address % 16 == 0 &&
              rank >= 1 && rank <= 5 && box[0] * bytes % 16 == 0 &&
              (!swizzle || box[0] * bytes <= swizzleBytes),
          INVALID_VALUE);
  std::string text;
  size_t span = extents[0] * bytes;
  for (unsigned i = 0; i < rank; ++i) {
    REQUIRE(extents[i] >= 1 && extents[i] <= 1ULL << 32 && box[i] >= 1 &&
                box[i] <= 256 && steps[i] == 1,
            INVALID_VALUE);
    text += " " + std::to_string(box[i]) + "/" + std::to_string(extents[i]);
    if (i == 0)
      continue;
    REQUIRE(strides[i - 1] % 16 == 0 && strides[i - 1] < 1ULL << 40 &&
                strides[i - 1] >= extents[i - 1],
            INVALID_VALUE);
    span += (extents[i] - 1) * strides[i - 1];
  }
  REQUIRE(isAllocated(address, span), INVALID_VALUE);
  std::fprintf(stderr, "mock: map%s of %u bytes, swizzle %u\n", text.c_str(),
               bytes, swizzleBytes);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction handle,
                          void **parameters, void **extra) {
  if (isIdle)
    return CUDA_SUCCESS;
  ENTER();
  REQUIRE(!escapesRecording(config->hStream), STREAM_CAPTURE_IMPLICIT);
  const Function &function = functionOf(handle);
  Size grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
       block = {config->blockDimX, config->blockDimY, config->blockDimZ};
  uint64_t maxThreads = volume(function.bound(".maxntid"));
  REQUIRE(parameters && !extra && isWithin(grid, {INT32_MAX, 65535, 65535}) &&
              isWithin(block, {1024, 1024, 64}) &&
              volume(block) <= (maxThreads ? maxThreads : 1024) &&
              config->sharedMemBytes <= function.allowedShared,
          INVALID_VALUE);
  unsigned cluster = clusterOf(*config),
           ownCluster = function.bound(".reqnctapercluster")[0];
  REQUIRE(cluster <= 8 && grid[0] % cluster == 0 &&
              (!ownCluster || cluster == 1 || cluster == ownCluster),
          INVALID_CLUSTER_SIZE);
  bool early =
      attributeOf(*config,
                  CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed;
  std::fprintf(stderr, "mock: %s %s x %s, cluster %u%s\n",
               capturing ? "record" : "launch", spell(grid).c_str(),
               spell(block).c_str(), cluster, early ? ", early" : "");
  if (std::getenv("MOCK_CUDA_SHOW_SHARED"))
    std::fprintf(stderr, "mock: %u shared bytes\n", config->sharedMemBytes);
  if (!capturing)
    compute(function, grid, block, config->sharedMemBytes, parameters);
  if (int offset = setting("MOCK_CUDA_STRAY", -1); offset >= 0)
    reinterpret_cast<char *>(latestAllocation)[offset] = 0;
  if (std::getenv("MOCK_CUDA_ZERO") && allocations.contains(latestAllocation))
    std::memset(reinterpret_cast<char *>(latestAllocation) + bandBytes, 0,
                allocations[latestAllocation] - 2 * bandBytes);
  latestModule = function.module;
  showParameters(*latestModule, parameters);
  if (latestModule->says("hang"))
    pause();
  if (latestModule->says("crash"))
    std::abort();
  REQUIRE(!latestModule->says("fault"), ILLEGAL_ADDRESS);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream) {
  ENTER();
  REQUIRE(!forbidsUnsafeCalls(), STREAM_CAPTURE_UNSUPPORTED);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  ENTER();
  REQUIRE(stream, STREAM_CAPTURE_UNSUPPORTED);
  REQUIRE(!capturing, ILLEGAL_STATE);
  capturing = stream;
  ++captures;
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph) {
  ENTER();
  REQUIRE(stream && stream == capturing, ILLEGAL_STATE);
  capturing = nullptr;
  for (auto [destroy, object] : std::exchange(userObjects, {}))
    destroy(object);
  return makeHandle(graph);
}

CUresult cuStreamGetCaptureInfo_v2(CUstream stream,
                                   CUstreamCaptureStatus *status,
                                   cuuint64_t *id, CUgraph *graph,
                                   const CUgraphNode **, size_t *) {
  *status = stream == capturing ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                : CU_STREAM_CAPTURE_STATUS_NONE;
  *id = captures;
  return makeHandle(graph);
}

CUresult cuStreamGetId(CUstream stream, unsigned long long *id) {
  *id = reinterpret_cast<uintptr_t>(stream);
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  std::swap(*mode, captureMode);
  return CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *object, void *pointer,
                            CUhostFn destroy, unsigned, unsigned) {
  userObjects.emplace_back(destroy, pointer);
  return makeHandle(object);
}
CUresult cuUserObjectRelease(CUuserObject, unsigned) { return CUDA_SUCCESS; }
CUresult cuGraphRetainUserObject(CUgraph, CUuserObject, unsigned, unsigned) {
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *replay, CUgraph, unsigned long long) {
  *replay = reinterpret_cast<CUgraphExec>(latestModule);
  return CUDA_SUCCESS;
}

/// The default is 6.4 ms.
CUresult cuEventElapsedTime(float *milliseconds, CUevent, CUevent) {
  *milliseconds = 6.4F;
  if (!latestModule)
    return CUDA_SUCCESS;
  if (std::vector<std::string> times = latestModule->words("times");
      !times.empty())
    *milliseconds = std::stof(times[latestModule->samples++ % times.size()]);
  const char *given = std::getenv("MOCK_CUDA_TIMES");
  std::istringstream pairs(given ? given : "");
  std::string text;
  for (float time = 0; pairs >> text >> time;)
    if (latestModule->text.find(text) != std::string::npos)
      *milliseconds = time;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) {
  return makeHandle(stream);
}
CUresult cuEventCreate(CUevent *event, unsigned) { return makeHandle(event); }
CUresult cuEventRecord(CUevent, CUstream) { return injected(__func__); }
CUresult cuGraphLaunch(CUgraphExec replay, CUstream) {
  if (isIdle)
    return CUDA_SUCCESS;
  latestModule = reinterpret_cast<Module *>(replay);
  return injected(__func__);
}
CUresult cuStreamDestroy(CUstream) { return CUDA_SUCCESS; }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuGraphDestroy(CUgraph) { return CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec) { return CUDA_SUCCESS; }

} // extern "C"
// NOLINTEND(readability-identifier-naming)
