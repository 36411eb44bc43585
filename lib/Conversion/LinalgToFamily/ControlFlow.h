// The `scf.for` and `scf.if` ops that stand round ops on tensors.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_CONTROLFLOW_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_CONTROLFLOW_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::family {

/// Leaves only the control flow that a bundle has: loops that count from 0 to a
/// size, and carry tensors of fixed shapes. Short loops are unrolled.
LogicalResult simplifyControlFlow(func::FuncOp function);

/// Makes each loop update what it carries in place.
void carryInPlace(func::FuncOp function);

/// Whether `op` is a loop or a branch whose body becomes launches. Outside a
/// bundle, one that only reads and writes single elements is left to the CPU.
bool holdsDeviceWork(Operation *op, bool isForBundle);

/// Moves the body of each outermost such op into a function, so that every step
/// of the front end sees straight-line code.
SmallVector<func::CallOp> outlineBodies(func::FuncOp function,
                                        SymbolTable &symbols, bool isForBundle);

/// Undoes that for one call.
void restoreBody(func::CallOp call, SymbolTable &symbols);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_CONTROLFLOW_H
