// Lowering of tiles, rings and scalar ops to the nvvm dialect.

#ifndef FAMILY_CONVERSION_FAMILYTONVVM_PASSES_TD
#define FAMILY_CONVERSION_FAMILYTONVVM_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_CONVERSION_FAMILYTONVVM_PASSES_TD
