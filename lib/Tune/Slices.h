// The parts of a model that are tuned alone.

#ifndef FAMILY_LIB_TUNE_SLICES_H
#define FAMILY_LIB_TUNE_SLICES_H

#include "family/Runtime/Tensor.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family::tune {

using OwnedModule = OwningOpRef<ModuleOp>;

/// The function that runs a candidate.
constexpr llvm::StringLiteral entryName = "candidate";

LogicalResult runPass(std::unique_ptr<Pass> pass, ModuleOp module);

/// For each node that `model` would have, a module with the linalg behind it.
FailureOr<std::vector<OwnedModule>> cutIntoNodes(ModuleOp model);

/// Gives the arguments of `function` these shapes.
void fixShapes(func::FuncOp function, ArrayRef<Extents> shapes);

} // namespace mlir::family::tune

#endif // FAMILY_LIB_TUNE_SLICES_H
