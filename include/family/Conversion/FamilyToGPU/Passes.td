// Distribution of a kernel's levels over the GPU's workers.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_PASSES_TD
#define FAMILY_CONVERSION_FAMILYTOGPU_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_CONVERSION_FAMILYTOGPU_PASSES_TD
