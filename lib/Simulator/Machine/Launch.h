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
};

/// Runs the launch to its end or its first fault.
llvm::Error run(const Launch &launch, GlobalMemory &memory);

/// Checks the rules of `cuTensorMapEncodeTiled`, and encodes the map.
llvm::Expected<TensorMap> encodeTensorMap(const TensorMapSpec &spec);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_LAUNCH_H
