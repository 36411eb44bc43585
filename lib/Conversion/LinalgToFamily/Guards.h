// Assertions of what each op requires of the sizes of its operands.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_GUARDS_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_GUARDS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::family {

Value compare(ImplicitLocOpBuilder &b, arith::CmpIPredicate order,
              OpFoldResult left, OpFoldResult right);

/// Asserts `holds`, unless it is the constant true.
void addGuard(ImplicitLocOpBuilder &b, Value holds, const Twine &message);

/// Guards each op, so that the rewrites which follow may take the program to be
/// valid, and lose no check when they drop or merge a dimension. With
/// `forBundle`, the host cannot read an element of a tensor.
void addGuards(func::FuncOp function, bool forBundle);

/// Fails at a guard that every call reaches and none can meet.
LogicalResult checkConstantGuards(func::FuncOp function);

/// Drops repeated guards, and moves those that need only the arguments' sizes
/// before all other work.
void hoistGuards(func::FuncOp function);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_GUARDS_H
