// Passes that take a kernel from a template to a schedule.

#ifndef FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD
#define FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_TD
