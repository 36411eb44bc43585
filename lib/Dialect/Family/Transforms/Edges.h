// Keeps what lies past the edge out of reductions and contractions.

#ifndef FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_EDGES_H
#define FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_EDGES_H

#include "family/Dialect/Family/IR/KernelOps.h"

namespace mlir::family {

/// Masks the operands of each reduction and contraction of a concrete kernel.
void maskEdges(KernelOp kernel);

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_EDGES_H
