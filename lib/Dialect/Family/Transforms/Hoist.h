// Keeps the operands that a walk does not step through in registers.

#ifndef FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_HOIST_H
#define FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_HOIST_H

#include "family/Dialect/Family/IR/KernelOps.h"

namespace mlir::family {

/// Moves each load of an input out of the walks that step along none of its
/// axes, so that an operand which is broadcast over them stays in registers.
void hoistLoads(KernelOp kernel);

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_HOIST_H
