// Launches, occupancy and tensor maps.

#include "SimCuda/Gate.h"

#include <cstring>

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;
using llvm::ArrayRef;
using llvm::StringRef;
using llvm::Twine;
using mlir::family::LaunchShape;

namespace {
struct Request {
  CUresult read(const CUlaunchConfig &config, const Function &function);

  LaunchShape shape;
  bool isCooperative = false;
};
} // namespace

CUresult Request::read(const CUlaunchConfig &config, const Function &function) {
  shape = {{config.gridDimX, config.gridDimY, config.gridDimZ},
           {config.blockDimX, config.blockDimY, config.blockDimZ},
           std::max(function.properties().clusterSize, 1U),
           config.sharedMemBytes};
  CU_REQUIRE(config.attrs || !config.numAttrs, INVALID_VALUE,
             "the attributes are null");
  for (const CUlaunchAttribute &given :
       ArrayRef(config.attrs, config.numAttrs)) {
    switch (given.id) {
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION: {
      auto [x, y, z] = given.value.clusterDim;
      CU_REQUIRE(x && y && z, INVALID_CLUSTER_SIZE, "a cluster is empty");
      CU_REQUIRE(y == 1 && z == 1, NOT_SUPPORTED,
                 "the simulator has clusters only along x");
      shape.cluster = x;
      break;
    }
    case CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION:
      shape.startsEarly = given.value.programmaticStreamSerializationAllowed;
      break;
    case CU_LAUNCH_ATTRIBUTE_COOPERATIVE:
      isCooperative = given.value.cooperative;
      break;
    // These are hints.
    case CU_LAUNCH_ATTRIBUTE_IGNORE:
    case CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW:
    case CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN:
    case CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP:
    case CU_LAUNCH_ATTRIBUTE_PRIORITY:
      break;
    default:
      return fail(CUDA_ERROR_NOT_SUPPORTED,
                  "the simulator lacks the launch attribute " +
                      Twine(int(given.id)));
    }
  }
  return CUDA_SUCCESS;
}

/// The driver's status for a launch that the simulator refuses.
static CUresult refuseIf(llvm::Error error) {
  if (!error)
    return CUDA_SUCCESS;
  std::string reason = llvm::toString(std::move(error));
  // The kernel's name comes first, in quotes.
  bool isCluster = StringRef(reason).split("': ").second.contains("cluster");
  return fail(isCluster ? CUDA_ERROR_INVALID_CLUSTER_SIZE
                        : CUDA_ERROR_INVALID_VALUE,
              reason);
}

static CUresult statusOfFault(StringRef report) {
  report = report.split('\n').first;
  if (report.contains_insensitive(": assertion"))
    return CUDA_ERROR_ASSERT;
  if (report.contains(": out-of-bounds"))
    return CUDA_ERROR_ILLEGAL_ADDRESS;
  return report.contains(": misaligned") ? CUDA_ERROR_MISALIGNED_ADDRESS
                                         : CUDA_ERROR_LAUNCH_FAILED;
}

/// Copies the parameters, which come one by one or in the buffer of `extra`.
static CUresult copyParameters(std::vector<std::vector<char>> &copies,
                               const Function &function, void **parameters,
                               void **extra) {
  CU_REQUIRE(!parameters || !extra, INVALID_VALUE,
             "the parameters are given in two ways");
  const char *buffer = nullptr;
  size_t bufferBytes = 0;
  for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      buffer = static_cast<const char *>(extra[1]);
    else if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
      bufferBytes = *static_cast<const size_t *>(extra[1]);
    else
      return fail(CUDA_ERROR_INVALID_VALUE, "an unknown extra option");
  }
  for (auto [offset, bytes] : function.properties().parameters) {
    const char *start = nullptr;
    if (parameters)
      start = static_cast<const char *>(parameters[copies.size()]);
    else if (buffer && offset + bytes <= bufferBytes)
      start = buffer + offset;
    CU_REQUIRE(start, INVALID_VALUE,
               "parameter " + Twine(copies.size()) + " of kernel '" +
                   function.name + "' is missing");
    copies.emplace_back(start, start + bytes);
  }
  return CUDA_SUCCESS;
}

CUresult simcuda::prepareLaunch(Work &work, const CUlaunchConfig &config,
                                Function &function, void **parameters,
                                void **extra) {
  CUcontext owner = function.module->context;
  CU_REQUIRE(!owner || owner == Context::current()->handle, INVALID_HANDLE,
             "kernel '" + function.name + "' was loaded in another context");
  Request request;
  CU_TRY(request.read(config, function));
  const LaunchShape &shape = request.shape;
  CU_REQUIRE(
      shape.dynamicSharedBytes <= function.allowedSharedBytes, INVALID_VALUE,
      "kernel '" + function.name + "' is allowed " +
          Twine(function.allowedSharedBytes) +
          " bytes of dynamic shared memory, not " +
          Twine(shape.dynamicSharedBytes) + "; cuFuncSetAttribute raises that");
  CU_TRY(refuseIf(simulator().checkLaunch(*function.kernel, shape)));
  if (request.isCooperative) {
    uint32_t resident = 0;
    CU_TRY(refuseIf(
        simulator().residentCubes(*function.kernel, shape).moveInto(resident)));
    CU_REQUIRE(uint64_t{shape.grid[0]} * shape.grid[1] * shape.grid[2] <=
                   resident,
               COOPERATIVE_LAUNCH_TOO_LARGE,
               "the device holds only " + Twine(resident) + " of the cubes");
  }
  std::vector<std::vector<char>> copies;
  CU_TRY(copyParameters(copies, function, parameters, extra));

  work.type = CU_GRAPH_NODE_TYPE_KERNEL;
  work.run = [shape, copies = std::move(copies), handle = function.handle] {
    Function *loaded = Function::find(handle);
    CU_REQUIRE(loaded, INVALID_HANDLE, "a kernel's module was unloaded");
    llvm::Error error = simulator().launch(
        *loaded->kernel, shape, llvm::to_vector_of<ArrayRef<char>>(copies), 0);
    reportStatistics();
    // As on a GPU, the launch succeeds and the next call fails.
    if (error) {
      std::string report = llvm::toString(std::move(error));
      reportFault(statusOfFault(report), report);
    }
    return CUDA_SUCCESS;
  };
  return CUDA_SUCCESS;
}

static CUresult launchWithAttributes(const CUlaunchConfig &config,
                                     Function &function, void **parameters,
                                     void **extra) {
  CU_TRY(Argument<Stream &>::check(config.hStream));
  Work work;
  CU_TRY(prepareLaunch(work, config, function, parameters, extra));
  return submit(*Stream::find(config.hStream), std::move(work));
}

static CUresult launch(Function &function, unsigned gridX, unsigned gridY,
                       unsigned gridZ, unsigned x, unsigned y, unsigned z,
                       unsigned sharedBytes, CUstream stream, void **parameters,
                       void **extra) {
  return launchWithAttributes(
      {gridX, gridY, gridZ, x, y, z, sharedBytes, stream}, function, parameters,
      extra);
}

static CUresult launchCooperative(Function &function, unsigned gridX,
                                  unsigned gridY, unsigned gridZ, unsigned x,
                                  unsigned y, unsigned z, unsigned sharedBytes,
                                  CUstream stream, void **parameters) {
  CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  attribute.value.cooperative = 1;
  return launchWithAttributes(
      {gridX, gridY, gridZ, x, y, z, sharedBytes, stream, &attribute, 1},
      function, parameters, nullptr);
}

static CUresult launchOnHost(Stream &stream, CUhostFn function, void *data) {
  CU_REQUIRE(function, INVALID_VALUE, "the function is null");
  return submit(stream, {CU_GRAPH_NODE_TYPE_HOST, [=] {
                           function(data);
                           return CUDA_SUCCESS;
                         }});
}

/// A cube that cannot be launched gives zero.
static uint32_t countResident(Function &function, const LaunchShape &shape) {
  if (shape.dynamicSharedBytes > function.allowedSharedBytes)
    return 0;
  return llvm::expectedToOptional(
             simulator().residentCubes(*function.kernel, shape))
      .value_or(0);
}

static CUresult countCubes(int &count, Function &function, int units,
                           size_t sharedBytes) {
  CU_REQUIRE(units > 0, INVALID_VALUE, "a cube is empty");
  const auto &declared = function.properties();
  LaunchShape shape{{1, 1, 1},
                    {uint32_t(units), 1, 1},
                    std::max(declared.clusterSize, 1U),
                    uint32_t(std::min<size_t>(sharedBytes, UINT32_MAX))};
  if (auto [x, y, z] = declared.requiredThreads; x * y * z == shape.block[0])
    shape.block = declared.requiredThreads;
  count = int(llvm::divideCeil(countResident(function, shape),
                               simulator().info().multiprocessors));
  return CUDA_SUCCESS;
}

static CUresult countCubesWithFlags(int &count, Function &function, int units,
                                    size_t sharedBytes, unsigned) {
  return countCubes(count, function, units, sharedBytes);
}

static CUresult countClusters(int &count, Function &function,
                              const CUlaunchConfig &config) {
  Request request;
  CU_TRY(request.read(config, function));
  uint32_t cluster = request.shape.cluster;
  CU_REQUIRE(config.gridDimX % cluster == 0, INVALID_CLUSTER_SIZE,
             "the grid is not whole clusters");
  count = int(countResident(function, request.shape) / cluster);
  return CUDA_SUCCESS;
}

static CUresult
encodeTiled(CUtensorMap &map, CUtensorMapDataType type, cuuint32_t rank,
            void *base, const cuuint64_t &extents, const cuuint64_t *strides,
            const cuuint32_t &box, const cuuint32_t &steps,
            CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
            CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill) {
  // In the order of CUtensorMapDataType, up to its packed types.
  constexpr unsigned elementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4};
  CU_REQUIRE(type < std::size(elementBytes) &&
                 swizzle <= CU_TENSOR_MAP_SWIZZLE_128B,
             NOT_SUPPORTED, "the simulator lacks this type or swizzle");
  CU_REQUIRE(rank >= 1 && rank <= 5 && (strides || rank == 1), INVALID_VALUE,
             "a tensor map has 1 to 5 axes, and their strides");
  CU_REQUIRE(reinterpret_cast<uintptr_t>(&map) % 64 == 0, INVALID_VALUE,
             "a tensor map must be aligned to 64 bytes");
  mlir::family::TensorMapSpec spec{reinterpret_cast<CUdeviceptr>(base),
                                   elementBytes[type],
                                   {&extents, &extents + rank},
                                   {strides, strides + rank - 1},
                                   {&box, &box + rank},
                                   swizzle ? 16U << swizzle : 0};
  mlir::family::TensorMapOptions more{
      type, {&steps, &steps + rank}, interleave, promotion, fill != 0};
  if (llvm::count(more.elementStrides, 1) == rank)
    more.elementStrides.clear();
  auto encoded = simulator().encode(spec, more);
  CU_TRY(failIf(encoded.takeError(), CUDA_ERROR_INVALID_VALUE));
  std::memcpy(&map, encoded->bytes.data(), sizeof map);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(LAUNCH)
