// The one device and its attributes.

#include "SimCuda/Gate.h"

#include "llvm/Support/MD5.h"

#include <climits>
#include <cstring>

using namespace mlir::family;
using namespace mlir::family::simcuda;

CUresult simcuda::checkDevice(CUdevice device) {
  CU_REQUIRE(device == 0, INVALID_DEVICE, "there is only device 0");
  return CUDA_SUCCESS;
}

static CUresult getDevice(CUdevice &device, int ordinal) {
  device = 0;
  return checkDevice(ordinal);
}

static CUresult countDevices(int &count) {
  count = 1;
  return CUDA_SUCCESS;
}

static CUresult getName(char &name, int length, CUdevice device) {
  CU_REQUIRE(length > 0, INVALID_VALUE, "the name has no room");
  std::snprintf(&name, length, "%s", simulator().info().name.c_str());
  return checkDevice(device);
}

static CUresult getUuid(CUuuid &uuid, CUdevice device) {
  llvm::MD5 hash;
  hash.update(simulator().info().name);
  std::memcpy(uuid.bytes, hash.final().data(), sizeof uuid.bytes);
  return checkDevice(device);
}

/// Zero says that a feature is absent.
static int64_t valueOf(CUdevice_attribute attribute) {
  const Chip &chip = *process().chip;
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR:
    return chip.capability / 10;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR:
    return chip.capability % 10;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT:
    return simulator().info().multiprocessors;
  case CU_DEVICE_ATTRIBUTE_WARP_SIZE:
    return Chip::planeSize;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y:
    return Chip::maxUnitsPerCube;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return 64;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X:
  case CU_DEVICE_ATTRIBUTE_MAX_PITCH:
    return INT_MAX;
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y:
  case CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z:
    return 65535;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR:
    return chip.unitsPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR:
    return chip.cubesPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK:
  case CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR:
    return Chip::registersPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK:
    return defaultSharedBytes;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
    return chip.sharedBytesPerCube;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
    return chip.sharedBytesPerMultiprocessor;
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:
    return chip.sharedBytesPerMultiprocessor - chip.sharedBytesPerCube;
  case CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY:
    return 64 << 10;
  // Benchmarks rotate through buffers until they outgrow the cache.
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE:
    return 32 << 10;
  case CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED:
    return chip.capability >= 90;
  // The first three have no meaning here, but programs divide by them.
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH:
  case CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY:
  case CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM:
  case CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS:
  case CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:
  case CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY:
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED:
  case CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING:
    return 1;
  default:
    return 0;
  }
}

static CUresult getAttribute(int &value, CUdevice_attribute attribute,
                             CUdevice device) {
  CU_REQUIRE(attribute > 0 && attribute < CU_DEVICE_ATTRIBUTE_MAX,
             INVALID_VALUE, "unknown attribute of a device");
  value = int(valueOf(attribute));
  return checkDevice(device);
}

static CUresult getCapability(int &major, int &minor, CUdevice device) {
  major = process().chip->capability / 10;
  minor = process().chip->capability % 10;
  return checkDevice(device);
}

static CUresult getTotalMemory(size_t &bytes, CUdevice device) {
  bytes = process().chip->memoryBytes;
  return checkDevice(device);
}

FAMILY_DEFINE_ENTRIES(DEVICE)
