// A `Driver` that runs kernels on the CPU; see docs/simulator.md.

#ifndef FAMILY_SIMULATOR_SIMULATOR_H
#define FAMILY_SIMULATOR_SIMULATOR_H

#include "family/Runtime/Driver.h"
#include "family/Simulator/Statistics.h"
#include "family/Support/Chip.h"

#include <memory>

namespace mlir::family {

struct SimulatorOptions {
  /// Few by default, so that a persistent kernel sees more tiles than cubes.
  int multiprocessors = 4;
  /// Picks the order of threads and cubes. Zero runs them in ascending order.
  uint64_t seed = 0;
  /// Also look for races, reads of unwritten memory and missing proxy fences.
  bool sanitize = true;
  /// Count memory traffic for `Simulator::statistics`.
  bool statistics = false;
  /// A thread that takes more loop iterations than this is reported.
  uint64_t loopLimit = uint64_t{1} << 24;
};

/// Launches run to their end inside `launch`, which returns any fault as an
/// error that starts with the source location of the op at fault.
class Simulator : public Driver {
public:
  /// An allocation whose bytes are `host` itself, which must be aligned to 16
  /// bytes and last until `free`. They all count as written.
  virtual llvm::Expected<DevicePointer>
  map(llvm::MutableArrayRef<char> host) = 0;

  /// Replaces `SimulatorOptions::seed` for the launches that follow.
  virtual void setSeed(uint64_t seed) = 0;

  /// One entry for each kernel name, in the order of first launch. Empty unless
  /// `SimulatorOptions::statistics` is set.
  virtual llvm::ArrayRef<KernelStatistics> statistics() const = 0;
};

llvm::Expected<std::unique_ptr<Simulator>>
createSimulator(const Chip &chip, const SimulatorOptions &options = {});

} // namespace mlir::family

#endif // FAMILY_SIMULATOR_SIMULATOR_H
