// What the driver asks of the machine.

#ifndef FAMILY_SIMULATOR_MACHINE_LAUNCH_H
#define FAMILY_SIMULATOR_MACHINE_LAUNCH_H

#include "Simulator/Machine/GlobalMemory.h"
#include "Simulator/Machine/Program.h"
#include "family/Simulator/Simulator.h"

namespace mlir::family::sim {

/// A launch that the driver has checked.
struct Launch {
  const Program &program;
  LaunchShape shape;
  llvm::ArrayRef<llvm::ArrayRef<char>> parameters;
  uint32_t residentClusters;
  SimulatorOptions options;
  /// Null when nothing is counted.
  KernelStatistics *statistics;
  /// Launches count from one. On a GPU, those from `oldestRunning` on could
  /// still be running as this one starts.
  uint64_t number, oldestRunning;
};

/// What a finished launch means for the next one that starts early.
struct Overlap {
  /// It let that one start before it had itself waited for earlier launches.
  bool passesOn = false;
};

/// Runs the launch to its end or its first fault.
llvm::Expected<Overlap> run(const Launch &launch, GlobalMemory &memory);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_LAUNCH_H
