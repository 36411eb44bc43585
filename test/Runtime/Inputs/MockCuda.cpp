// A libcuda.so.1 that passes for a GPU, logs calls to standard error and fails
// on request. It is a layer over the simulated driver, which has all the rules.
// A test that needs none of this uses fam-sim.
//
// MOCK_CUDA_RUN makes it run kernels. Otherwise any code loads, and none runs.
// MOCK_CUDA_FAIL=function:status makes one function fail.
// MOCK_CUDA_NO_CUBIN makes it refuse cubins, as an old driver does.
// MOCK_CUDA_STRAY=n makes a launch clear byte n of the latest allocation.
// MOCK_CUDA_CAPABILITY=87, MOCK_CUDA_NAME and MOCK_CUDA_VERSION=12020 change
// what it says of itself.
// MOCK_CUDA_IDLE makes the calls of a launch succeed at once, unchecked.
// MOCK_CUDA_SHOW_SHARED logs each launch's dynamic shared memory.
// MOCK_CUDA_TIMES="a 2 b 3" gives PTX that holds a or b the time 2 or 3.
//
// Comments in the PTX that was launched last say what else happens:
//   // mock times 1 2 3    the milliseconds between events, in a cycle
//   // mock show b d w     log each parameter: a buffer, a 64- or 32-bit word
//   // mock hang, // mock crash, // mock fault

#include "SimCuda/Entries.h"
#include "SimCuda/Settings.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <cuda.h>
#include <iterator>
#include <map>
#include <mutex>
#include <unistd.h>

#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float *, CUevent, CUevent);

#define SYMBOL(name) familySim_##name
/// The simulated driver's function.
#define BELOW(name) reinterpret_cast<decltype(&(name))>(SYMBOL(name))
#define TRY(...)                                                               \
  if (CUresult status = (__VA_ARGS__))                                         \
  return status

namespace {

const bool runs = std::getenv("MOCK_CUDA_RUN"),
           isIdle = std::getenv("MOCK_CUDA_IDLE");
constexpr int multiprocessors = 7;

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

std::mutex lock;
/// By the handle of a module, or of a function or graph that has its code.
auto &owners = *new std::map<const void *, std::shared_ptr<Module>>;
auto &latestModule = *new std::shared_ptr<Module>;
std::atomic<CUdeviceptr> latestAllocation;
std::atomic<int> allocations, modules;
thread_local int contextDepth = 0;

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

std::string spell(unsigned x, unsigned y, unsigned z) {
  std::string text = std::to_string(x);
  if (y * z == 1)
    return text;
  return text + "," + std::to_string(y) + "," + std::to_string(z);
}

CUlaunchAttributeValue attributeOf(const CUlaunchConfig &config,
                                   CUlaunchAttributeID id) {
  for (unsigned i = 0; i < config.numAttrs; ++i)
    if (config.attrs[i].id == id)
      return config.attrs[i].value;
  return {};
}

unsigned clusterOf(const CUlaunchConfig &config) {
  return std::max(
      attributeOf(config, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION).clusterDim.x,
      1U);
}

CUresult showLaunch(const CUlaunchConfig &config) {
  CUstreamCaptureStatus capture = {};
  TRY(BELOW(cuStreamIsCapturing)(config.hStream, &capture));
  bool early =
      attributeOf(config, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
          .programmaticStreamSerializationAllowed;
  std::fprintf(
      stderr, "mock: %s %s x %s, cluster %u%s\n", capture ? "record" : "launch",
      spell(config.gridDimX, config.gridDimY, config.gridDimZ).c_str(),
      spell(config.blockDimX, config.blockDimY, config.blockDimZ).c_str(),
      clusterOf(config), early ? ", early" : "");
  if (std::getenv("MOCK_CUDA_SHOW_SHARED"))
    std::fprintf(stderr, "mock: %u shared bytes\n", config.sharedMemBytes);
  return CUDA_SUCCESS;
}

CUresult showParameters(const Module &module, void **parameters) {
  for (const std::string &kind : module.words("show")) {
    uint64_t word = 0;
    std::memcpy(&word, *parameters++, kind == "w" ? 4 : 8);
    if (kind != "b") {
      std::fprintf(stderr, "mock: value %lu\n", word);
      continue;
    }
    size_t bytes = 0;
    TRY(BELOW(cuMemGetAddressRange)(nullptr, &bytes, word));
    std::vector<uint32_t> elements(bytes / 4);
    TRY(BELOW(cuMemcpyDtoH)(elements.data(), word, 4 * elements.size()));
    std::fprintf(stderr, "mock: %zu elements", elements.size());
    for (size_t i = 0; i < elements.size() && i < 5; ++i)
      std::fprintf(stderr, " %x", elements[i]);
    std::fprintf(stderr, "; counts of 0 to 3:");
    for (uint32_t value = 0; value < 4; ++value)
      std::fprintf(stderr, " %td", std::ranges::count(elements, value));
    std::fprintf(stderr, "\n");
  }
  return CUDA_SUCCESS;
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

CUresult cuInit(unsigned flags) {
  TRY(injected(__func__));
  // With no such folder, a fault goes to standard error.
  mlir::family::simcuda::Settings settings{
      "sm_90a", {.multiprocessors = multiprocessors}, "/dev/null"};
  setenv(settings.variable, settings.print().c_str(), /*replace=*/false);
  return BELOW(cuInit)(flags);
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

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which,
                              CUdevice device) {
  TRY(BELOW(cuDeviceGetAttribute)(value, which, device));
  int capability = setting("MOCK_CUDA_CAPABILITY", 90);
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
    *value = capability / 10;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
    *value = capability % 10;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  std::fprintf(stderr, "mock: left %d allocations, %d modules, %d contexts\n",
               allocations.load(), modules.load(), contextDepth);
  return BELOW(cuDevicePrimaryCtxRelease)(device);
}

/// When idle, a context stays current for ever.
CUresult cuCtxPushCurrent(CUcontext context) {
  static thread_local bool hasOne = false;
  ++contextDepth;
  if (isIdle && std::exchange(hasOne, true))
    return CUDA_SUCCESS;
  return BELOW(cuCtxPushCurrent)(context);
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  --contextDepth;
  return isIdle ? CUDA_SUCCESS : BELOW(cuCtxPopCurrent)(context);
}

CUresult cuMemAlloc(CUdeviceptr *pointer, size_t bytes) {
  TRY(injected(__func__));
  TRY(BELOW(cuMemAlloc)(pointer, bytes));
  latestAllocation = *pointer;
  ++allocations;
  return CUDA_SUCCESS;
}

CUresult cuMemAllocManaged(CUdeviceptr *pointer, size_t bytes, unsigned flags) {
  TRY(BELOW(cuMemAllocManaged)(pointer, bytes, flags));
  ++allocations;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr pointer) {
  TRY(BELOW(cuMemFree)(pointer));
  --allocations;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *handle, const void *image, unsigned count,
                            CUjit_option *options, void **values) {
  if (count > 0 && options[0] == CU_JIT_ERROR_LOG_BUFFER && injected(__func__))
    std::strcpy(static_cast<char *>(values[0]), "the assembler's log");
  TRY(injected(__func__));
  auto module =
      std::make_shared<Module>(Module{static_cast<const char *>(image)});
  bool isCubin = module->text.starts_with("\177ELF");
  if (isCubin && std::getenv("MOCK_CUDA_NO_CUBIN"))
    return CUDA_ERROR_NO_BINARY_FOR_GPU;
  std::fprintf(stderr, "mock: load %s\n", isCubin ? "cubin" : "PTX");
  *handle = reinterpret_cast<CUmodule>(module.get());
  if (runs)
    TRY(BELOW(cuModuleLoadDataEx)(handle, image, count, options, values));
  std::scoped_lock guard(lock);
  owners[*handle] = module;
  ++modules;
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  --modules;
  return runs ? BELOW(cuModuleUnload)(module) : CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module,
                             const char *name) {
  std::fprintf(stderr, "mock: function %s\n", name);
  *function = reinterpret_cast<CUfunction>(module);
  if (runs)
    TRY(BELOW(cuModuleGetFunction)(function, module, name));
  std::scoped_lock guard(lock);
  owners[*function] = owners[module];
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which,
                            int value) {
  return runs ? BELOW(cuFuncSetAttribute)(function, which, value)
              : CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *cubes, CUfunction,
                                                     int, size_t) {
  *cubes = 1;
  return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveClusters(int *clusters, CUfunction,
                                      const CUlaunchConfig *config) {
  *clusters = multiprocessors / int(clusterOf(*config));
  return CUDA_SUCCESS;
}

CUresult cuTensorMapEncodeTiled(
    CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank, void *base,
    const cuuint64_t *extents, const cuuint64_t *strides, const cuuint32_t *box,
    const cuuint32_t *steps, CUtensorMapInterleave interleave,
    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
    CUtensorMapFloatOOBfill fill) {
  if (isIdle)
    return CUDA_SUCCESS;
  TRY(BELOW(cuTensorMapEncodeTiled)(map, type, rank, base, extents, strides,
                                    box, steps, interleave, swizzle, promotion,
                                    fill));
  std::string text;
  for (unsigned i = 0; i < rank; ++i)
    text += " " + std::to_string(box[i]) + "/" + std::to_string(extents[i]);
  std::fprintf(stderr, "mock: map%s of %u bytes, swizzle %u\n", text.c_str(),
               1U << type, swizzle ? 16U << swizzle : 0);
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function,
                          void **parameters, void **extra) {
  if (isIdle)
    return CUDA_SUCCESS;
  TRY(injected(__func__));
  std::scoped_lock guard(lock);
  latestModule = owners[function];
  TRY(showLaunch(*config));
  TRY(showParameters(*latestModule, parameters));
  if (runs)
    TRY(BELOW(cuLaunchKernelEx)(config, function, parameters, extra));
  if (int offset = setting("MOCK_CUDA_STRAY", -1); offset >= 0)
    TRY(BELOW(cuMemsetD8)(latestAllocation + offset, 0, 1));
  if (latestModule->says("hang"))
    pause();
  if (latestModule->says("crash"))
    std::abort();
  return latestModule->says("fault") ? CUDA_ERROR_ILLEGAL_ADDRESS
                                     : CUDA_SUCCESS;
}

CUresult cuGraphInstantiate(CUgraphExec *replay, CUgraph graph,
                            unsigned long long flags) {
  TRY(BELOW(cuGraphInstantiate)(replay, graph, flags));
  std::scoped_lock guard(lock);
  owners[*replay] = latestModule;
  return CUDA_SUCCESS;
}

/// A graph is only timed here, so it runs nothing.
CUresult cuGraphLaunch(CUgraphExec replay, CUstream) {
  if (isIdle)
    return CUDA_SUCCESS;
  std::scoped_lock guard(lock);
  latestModule = owners[replay];
  return injected(__func__);
}

/// The default is 6.4 ms.
CUresult cuEventElapsedTime(float *milliseconds, CUevent, CUevent) {
  std::scoped_lock guard(lock);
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

} // extern "C"
// NOLINTEND(readability-identifier-naming)
