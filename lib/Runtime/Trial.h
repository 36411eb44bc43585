// Runs an entry on host tensors, watching for writes that go astray.

#ifndef FAMILY_RUNTIME_TRIAL_H
#define FAMILY_RUNTIME_TRIAL_H

#include "family/Runtime/Executable.h"

namespace mlir::family::inline runtime {

/// Values for an entry's dynamic sizes: by name, or else in order.
struct SizeChoice {
  std::vector<std::pair<std::string, int64_t>> named;
  std::vector<int64_t> ordered;

  /// Reads `m=3,k=5` or `3x5`.
  static llvm::Expected<SizeChoice> parse(llvm::StringRef text);
  /// An error if a name is not a size of any of `entries`.
  llvm::Error checkNames(llvm::ArrayRef<const Entry *> entries) const;
};

struct InputOptions {
  /// The value of a dynamic size that neither a file nor `sizes` fixes.
  static constexpr int64_t defaultSize = 72;

  /// A `.npy` file for each of the first inputs; an empty path skips one.
  llvm::ArrayRef<std::string> paths;
  SizeChoice sizes;
  uint64_t seed = 0;
  /// Seeded integers lie below this.
  uint64_t integerLimit = 128;
};

/// Reads the inputs that have a file, and seeds the others.
llvm::Expected<std::vector<HostTensor>> makeInputs(const Entry &entry,
                                                   const InputOptions &options);

/// The bits with which a trial fills outputs: a NaN that no arithmetic makes
/// from ordinary inputs, or an unlikely integer.
uint64_t poisonBits(DataType type);

/// One call's tensors on a device.
class Trial {
public:
  /// Uploads `inputs`, which must outlive the result. With `guardBands`, each
  /// tensor lies between two stretches of poison.
  static llvm::Expected<Trial> create(Executable &executable,
                                      const Entry &entry,
                                      llvm::ArrayRef<HostTensor> inputs,
                                      bool guardBands);

  Trial(Trial &&) = default;

  const Call &call() const { return bound; }

  /// Only enqueues the call, as for timing.
  llvm::Error enqueue(const RunOptions &options);

  /// Fills the outputs with poison, and waits for that.
  llvm::Error poisonOutputs();
  /// What the outputs hold, once the work is done. A changed guard band or
  /// input is an error.
  llvm::Expected<std::vector<HostTensor>> fetchResults();

  /// Poisons the outputs and temporaries, runs the call and gives its results.
  llvm::Expected<std::vector<HostTensor>> run(RunOptions options = {});

private:
  Trial(Executable &executable, Call bound, llvm::ArrayRef<HostTensor> inputs,
        uint64_t bandBytes)
      : executable(&executable), bound(std::move(bound)), inputs(inputs),
        bandBytes(bandBytes) {}

  llvm::Error place(int64_t buffer);
  llvm::Error poison(size_t slot, int64_t buffer);
  llvm::Expected<HostTensor> fetch(size_t slot, int64_t buffer);

  Executable *executable;
  Call bound;
  llvm::ArrayRef<HostTensor> inputs;
  uint64_t bandBytes;
  /// Inputs, then outputs. A pointer is past its allocation's first band.
  llvm::SmallVector<DeviceBuffer> allocations;
  std::vector<DevicePointer> pointers;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_TRIAL_H
