// The simulator's entry points.

#include "family/Simulator/Simulator.h"

using namespace mlir::family;

llvm::Expected<std::unique_ptr<Simulator>>
mlir::family::createSimulator(const Chip &, const SimulatorOptions &) {
  return llvm::createStringError("the simulator is not part of this build");
}

void mlir::family::printStatistics(llvm::ArrayRef<KernelStatistics>,
                                   llvm::raw_ostream &) {}
