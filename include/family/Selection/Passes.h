// Passes that choose a family and a point for each node.

#ifndef FAMILY_SELECTION_PASSES_H
#define FAMILY_SELECTION_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Selection/Passes.h.inc"

/// The report pass, printing to `os` and not to standard output.
std::unique_ptr<Pass> createFamilyReport(FamilyReportOptions options,
                                         raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_SELECTION_PASSES_H
