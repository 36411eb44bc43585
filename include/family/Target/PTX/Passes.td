// Serialisation of kernels to PTX.

#ifndef FAMILY_TARGET_PTX_PASSES_TD
#define FAMILY_TARGET_PTX_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_TARGET_PTX_PASSES_TD
