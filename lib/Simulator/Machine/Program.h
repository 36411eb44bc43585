// A kernel compiled for the host: what the JIT hands to the machine.

#ifndef FAMILY_SIMULATOR_MACHINE_PROGRAM_H
#define FAMILY_SIMULATOR_MACHINE_PROGRAM_H

#include <array>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace mlir::family::sim {

struct Thread;

/// One of the GPU's own operations. Each operand arrives in a slot, a 32-bit
/// one in the low half, and results overwrite the slots from the first on.
using Operation = void(Thread &thread, uint64_t *slots);

/// NVPTX's address spaces.
enum class Space : uint8_t {
  Generic = 0,
  Global = 1,
  Shared = 3,
  Local = 5,
  Cluster = 7
};

/// An instruction of the kernel that calls the machine.
struct Site {
  std::string location;
  /// What messages call it, such as "store" or "ldmatrix".
  const char *name = "";
  /// The position of its op in the kernel's text.
  uint32_t order = 0;
  Operation *operation = nullptr;
  /// The text of an assertion.
  std::string message;

  // The rest describes a load, a store or an atomic.
  Space space = Space::Generic;
  uint32_t bytes = 0;
  uint32_t alignment = 1;
  bool reads = false;
  bool writes = false;
  bool atomic = false;
  bool acquires = false;
  bool releases = false;
  bool deviceScope = true;
};

/// A 64-bit address is a window number above an offset. Every allocation has a
/// window to itself, so no overrun lands in another.
namespace window {
constexpr unsigned shift = 36;
constexpr uint64_t shared = 1, local = 2, parameter = 3, firstGlobal = 4;

/// Local arrays and parameters split their windows in the same way.
constexpr unsigned objectShift = 24;
constexpr uint64_t maxObjects = uint64_t{1} << (shift - objectShift);
constexpr uint64_t objectStart = uint64_t{1} << (objectShift - 1);
constexpr uint64_t objectAddress(uint64_t window, uint64_t index) {
  return window << shift | index << objectShift | objectStart;
}
} // namespace window

/// A shared address is the cube's rank in its cluster above an offset, whose
/// first kilobyte belongs to the system.
constexpr unsigned rankShift = 24;
constexpr uint32_t reservedSharedBytes = 1024;

/// The special registers, as compiled code reads them.
struct UnitRegisters {
  std::array<uint32_t, 3> id;
  uint32_t lane, warp;
};
struct CubeRegisters {
  std::array<uint32_t, 3> id, gridSize, size;
  std::array<uint32_t, 3> clusterId, clusterCount, idInCluster, clusterSize;
  uint32_t dynamicSharedBytes;
  /// The shared address of offset zero.
  uint32_t sharedBase;
};

struct Program {
  struct Parameter {
    uint64_t bytes;
    bool isGridConstant;
  };
  struct LocalArray {
    uint32_t offset, bytes;
  };
  using Entry = void(Thread *, const UnitRegisters *, const CubeRegisters *,
                     const char *const *parameters);

  std::string name;
  Entry *entry = nullptr;
  std::deque<Site> sites;
  std::vector<Parameter> parameters;
  std::vector<LocalArray> localArrays;
  uint32_t localBytes = 0;
  /// A bound on the entry's own stack frame.
  uint64_t frameBytes = 0;

  /// The offsets at which the first shared array and the dynamic one start.
  uint32_t sharedStart = reservedSharedBytes;
  uint32_t dynamicSharedStart = reservedSharedBytes;
  uint32_t staticSharedBytes = 0;

  /// Launch bounds; zero where the kernel states none.
  uint32_t maxThreads = 0, minCubes = 0, clusterSize = 0;
  std::array<uint32_t, 3> requiredThreads = {};

  /// Whether it does anything but compute, load and store.
  bool usesOperations = false;
  bool usesGlobalAtomics = false;
};

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_PROGRAM_H
