// The memory traffic that the simulator counts for each kernel.

#ifndef FAMILY_SIMULATOR_STATISTICS_H
#define FAMILY_SIMULATOR_STATISTICS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <cstdint>
#include <string>

namespace mlir::family {

/// Accesses of one direction to one memory. A request is one execution of one
/// instruction by a warp, or one TMA copy.
struct Traffic {
  uint64_t bytes = 0;
  uint64_t requests = 0;
  /// Global memory: the 32-byte sectors that each request touches, summed.
  uint64_t sectors = 0;
  /// Shared memory: the passes that requests take beyond the fewest possible.
  uint64_t bankConflicts = 0;
  /// Threads' accesses of 1, 2, 4, 8 and 16 bytes.
  std::array<uint64_t, 5> widths = {};
  /// The part of `bytes` that TMA moved.
  uint64_t tmaBytes = 0;
};

/// Sums over every launch of one kernel.
struct KernelStatistics {
  std::string kernel;
  uint64_t launches = 0;
  uint64_t cubes = 0;
  Traffic globalLoads, globalStores, sharedLoads, sharedStores;
  uint64_t atomics = 0;
  /// Two for each multiply-add of `wgmma` and `mma.sync`.
  uint64_t tensorOperations = 0;
};

/// Prints a table for each kernel.
void printStatistics(llvm::ArrayRef<KernelStatistics> kernels,
                     llvm::raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_SIMULATOR_STATISTICS_H
