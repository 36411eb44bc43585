// A PTX file that the simulator has loaded.

#ifndef FAMILY_SIMULATOR_MODULE_H
#define FAMILY_SIMULATOR_MODULE_H

#include "Simulator/Machine/GlobalMemory.h"
#include "family/Simulator/Simulator.h"

namespace mlir::family::sim {

/// Its kernels are `CompiledKernel`s, and its variables live in `memory` for as
/// long as it does.
llvm::Expected<std::unique_ptr<SimulatedModule>>
loadModule(llvm::StringRef text, llvm::StringRef name, const Chip &chip,
           const SimulatorOptions &options, GlobalMemory &memory);

/// One of the module's kernels, which keeps the module's variables alive.
std::unique_ptr<Kernel> takeKernel(std::unique_ptr<SimulatedModule> module,
                                   llvm::StringRef entry);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MODULE_H
