// Passes that report on kernels and leave them unchanged.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD
#define FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD
