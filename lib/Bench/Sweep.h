// Checks and times the candidates of a plan; see docs/tuning.md.

#ifndef FAMILY_BENCH_SWEEP_H
#define FAMILY_BENCH_SWEEP_H

#include "Bench/Formats.h"
#include "family/Runtime/CudaDriver.h"

#include <functional>

namespace mlir::family::bench {

struct Device {
  std::unique_ptr<Driver> driver;
  /// The same driver, if it can time; null for the simulator.
  CudaDriver *gpu = nullptr;
};

/// Runs only in child processes, so that a fault never reaches the caller.
using OpenDevice = std::function<llvm::Expected<Device>()>;

OpenDevice openGpu(int ordinal);

/// Opens the device in a child process, and asks what it is.
llvm::Expected<DeviceInfo> probeDevice(const OpenDevice &open);

struct SweepOptions {
  /// If set, candidates are visited in the random order of this seed.
  std::optional<uint64_t> seed;
  std::optional<double> budgetSeconds;
  /// For a check, and for each batch of samples.
  double timeoutSeconds = 10;
  /// Takes the candidates whose place in the order is `shard` modulo `shards`.
  uint64_t shard = 0, shards = 1;
  /// Interleave candidates and stop clear losers; by default, for bundles only.
  std::optional<bool> race;
  /// Use a candidate's plain launch even if it has a bundle.
  bool plain = false;
  /// Replace the records of other code, in place of refusing to resume.
  bool retime = false;
  /// Replace the records of errors and timeouts.
  bool retry = false;
  bool progressBar = false;
};

/// Gives each candidate without a record in `resultsPath` one. The caller must
/// have no other threads, since the candidates run in forked processes.
llvm::Error sweep(llvm::StringRef planPath, llvm::StringRef resultsPath,
                  const OpenDevice &open, const SweepOptions &options);

/// Adds the records of the files `parts` to the file `into`.
llvm::Error mergeResults(llvm::StringRef into,
                         llvm::ArrayRef<std::string> parts);

/// As in `9.0`.
std::string formatCapability(int capability);

} // namespace mlir::family::bench

#endif // FAMILY_BENCH_SWEEP_H
