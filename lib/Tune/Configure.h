// Applies a configuration of a space to a kernel in the dialect.

#ifndef FAMILY_LIB_TUNE_CONFIGURE_H
#define FAMILY_LIB_TUNE_CONFIGURE_H

#include "Tune/Space.h"
#include "family/Dialect/Family/IR/KernelOps.h"

namespace mlir::family::tune {

/// The threads of the configuration's block.
uint64_t countThreads(const Configuration &configuration);

/// Warns of each dimension that could make no difference to `kernel`.
void checkDimensions(const Space &space, KernelOp kernel);

/// Binds the parameters of `kernel`, over its defaults and its instances.
LogicalResult bind(KernelOp kernel, const Configuration &configuration);

/// The arguments under `family.args` on `kernel`.
FailureOr<std::vector<bench::ArgSpec>> readArgs(KernelOp kernel);

/// Adds a function that launches `kernel` on the inputs among `args`, then on
/// the outputs, zeroed. A view carries its own extent, so `len_of` is dropped.
void addLauncher(KernelOp kernel, ArrayRef<bench::ArgSpec> args,
                 bench::Workload &workload);

/// The only instance of `kernel` that is launched; null if there is none.
InstanceOp findLaunchedInstance(KernelOp kernel);

} // namespace mlir::family::tune

#endif // FAMILY_LIB_TUNE_CONFIGURE_H
