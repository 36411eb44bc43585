// Checking an instance without a launch.

#ifndef FAMILY_DIALECT_FAMILY_TRANSFORMS_INSTANTIATE_H
#define FAMILY_DIALECT_FAMILY_TRANSFORMS_INSTANTIATE_H

#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Support/Chip.h"

namespace mlir::family {

/// Instantiates, lays out and schedules a copy of `instance` for `chip`, with
/// default element types, aligned operands and policies that yield zero, and
/// emits any error it meets.
LogicalResult checkInstance(InstanceOp instance, const Chip &chip);

} // namespace mlir::family

#endif // FAMILY_DIALECT_FAMILY_TRANSFORMS_INSTANTIATE_H
