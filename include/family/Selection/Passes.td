// Passes that choose a family and a point for each node.

#ifndef FAMILY_SELECTION_PASSES_TD
#define FAMILY_SELECTION_PASSES_TD

include "mlir/Pass/PassBase.td"

#endif // FAMILY_SELECTION_PASSES_TD
