// The options of the simulator that tools share.

#ifndef FAMILY_TOOLS_SIMULATORFLAGS_H
#define FAMILY_TOOLS_SIMULATORFLAGS_H

#include "family/Simulator/Simulator.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::family {

/// All but --multiprocessors, which in fam-run also limits a GPU. Make one
/// before parsing the command line.
struct SimulatorFlags {
  explicit SimulatorFlags(llvm::cl::OptionCategory &category)
      : category(category) {}

  SimulatorOptions get() const {
    return {.seed = seed,
            .sanitize = sanitize,
            .statistics = statistics,
            .loopLimit = loopLimit,
            .strict = strict};
  }

  /// LLVM has a --stats of its own, for its passes, which must go first.
  struct WithoutLlvmStatistics {
    WithoutLlvmStatistics() {
      llvm::cl::getRegisteredOptions().lookup("stats")->removeArgument();
    }
  } withoutLlvmStatistics;

  llvm::cl::cat category;
  llvm::cl::opt<uint64_t> seed{
      "seed", category,
      llvm::cl::desc(
          "Simulator: picks the order of threads and cubes (0: ascending)")};
  llvm::cl::opt<bool> sanitize{
      "sanitize", llvm::cl::init(true), category,
      llvm::cl::desc("Simulator: look for races and unwritten memory (true)")};
  llvm::cl::opt<bool> strict{
      "strict", category,
      llvm::cl::desc("Simulator: hold every kernel to the rules of Family's")};
  llvm::cl::opt<bool> statistics{
      "stats", category,
      llvm::cl::desc("Simulator: print each kernel's traffic")};
  llvm::cl::opt<uint64_t> loopLimit{
      "loop-limit", llvm::cl::init(SimulatorOptions().loopLimit), category,
      llvm::cl::desc(
          "Simulator: the iterations after which a thread counts as hung")};
};

} // namespace mlir::family

#endif // FAMILY_TOOLS_SIMULATORFLAGS_H
