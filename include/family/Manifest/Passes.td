// Passes over manifests.

#ifndef FAMILY_MANIFEST_PASSES_TD
#define FAMILY_MANIFEST_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_MANIFEST_PASSES_TD
