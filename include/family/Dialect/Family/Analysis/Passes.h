// Passes that report on kernels and leave them unchanged.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_H
#define FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Dialect/Family/Analysis/Passes.h.inc"

/// `--family-describe`, printing to `os` in place of standard output.
std::unique_ptr<Pass> createFamilyDescribe(FamilyDescribeOptions options,
                                           raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_H
