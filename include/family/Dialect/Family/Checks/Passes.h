// Passes that check a concrete kernel's body, and sum up what it uses.

#ifndef FAMILY_DIALECT_FAMILY_CHECKS_PASSES_H
#define FAMILY_DIALECT_FAMILY_CHECKS_PASSES_H

#include "family/Dialect/Family/IR/KernelOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Dialect/Family/Checks/Passes.h.inc"

/// Reports each barrier or collective of a concrete kernel that its
/// participants may not reach together; see `--family-check-convergence`.
LogicalResult checkConvergence(KernelOp kernel);

/// The attribute that `--family-summarize-body` sets.
inline constexpr llvm::StringLiteral bodySummaryName = "family.body";

} // namespace mlir::family

#endif // FAMILY_DIALECT_FAMILY_CHECKS_PASSES_H
