// A `Driver` that runs kernels on the CPU; see docs/simulator.md.

#ifndef FAMILY_SIMULATOR_SIMULATOR_H
#define FAMILY_SIMULATOR_SIMULATOR_H

#include "family/Runtime/Driver.h"
#include "family/Simulator/Statistics.h"
#include "family/Support/Chip.h"

#include <memory>
#include <optional>
#include <vector>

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
  /// Hold every kernel to the rules that Family's own are always held to.
  bool strict = false;
};

/// What a kernel's PTX declares.
struct KernelProperties {
  struct Parameter {
    uint32_t offset, bytes;
  };
  std::vector<Parameter> parameters;
  uint32_t staticSharedBytes = 0, localBytes = 0;
  /// Launch bounds; zero where the kernel states none.
  uint32_t maxThreads = 0, minCubes = 0, maxRegisters = 0, clusterSize = 0;
  std::array<uint32_t, 3> requiredThreads = {};
};

/// A PTX file whose every instruction is known. It must not outlive its
/// simulator, nor its kernels it.
class SimulatedModule {
public:
  virtual ~SimulatedModule() = default;

  struct Variable {
    DevicePointer address;
    uint64_t bytes;
  };
  virtual llvm::ArrayRef<std::string> entries() const = 0;
  /// Null if there is no such entry.
  virtual Kernel *kernel(llvm::StringRef entry) = 0;
  /// A `.global` or `.const` variable.
  virtual std::optional<Variable> variable(llvm::StringRef name) const = 0;
};

/// The arguments of `cuTensorMapEncodeTiled` that `TensorMapSpec` leaves at
/// zero, by the numbers of `cuda.h`.
struct TensorMapOptions {
  /// Without one, an unsigned integer of the spec's `elementBytes`.
  std::optional<unsigned> dataType;
  /// Empty if all are one.
  llvm::SmallVector<uint32_t, 5> elementStrides;
  unsigned interleave = 0, l2Promotion = 0;
  bool fillsWithNaN = false;
};

/// Launches run to their end inside `launch`, which returns any fault as an
/// error that starts with the source location of the op at fault.
class Simulator : public Driver {
public:
  /// An allocation whose bytes are `host` itself, which must be aligned to 16
  /// bytes and last until `free`. They all count as written.
  virtual llvm::Expected<DevicePointer>
  map(llvm::MutableArrayRef<char> host) = 0;

  /// Makes `host` an allocation at its own address, until `free`, as pinned and
  /// managed memory are. Its bytes all count as written.
  virtual llvm::Error adopt(llvm::MutableArrayRef<char> host) = 0;

  /// Checks all of the text; `name` stands for it in messages. A kernel is
  /// compiled at its first launch.
  virtual llvm::Expected<std::unique_ptr<SimulatedModule>>
  loadModule(llvm::StringRef ptx, llvm::StringRef name) = 0;
  virtual const KernelProperties &properties(const Kernel &kernel) const = 0;

  using Driver::encode;
  virtual llvm::Expected<TensorMap> encode(const TensorMapSpec &spec,
                                           const TensorMapOptions &more) = 0;

  /// The error that `launch` would give before running anything.
  virtual llvm::Error checkLaunch(Kernel &kernel, const LaunchShape &shape) = 0;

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
