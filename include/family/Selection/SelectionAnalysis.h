// What `--family-select` left in the IR, for later passes and for tools.

#ifndef FAMILY_SELECTION_SELECTIONANALYSIS_H
#define FAMILY_SELECTION_SELECTIONANALYSIS_H

#include "family/Dialect/Family/IR/NodeOps.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::family {

/// The selections of a node, one for each run, or of a launch, one for each
/// variant. Empty if selection has not seen `op`.
SmallVector<SelectionAttr> getSelections(Operation *op);

/// The results of selection under an op: `getAnalysis<SelectionAnalysis>()`.
struct SelectionAnalysis {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SelectionAnalysis)

  explicit SelectionAnalysis(Operation *root);

  /// The nodes and launches, in program order.
  llvm::MapVector<Operation *, SmallVector<SelectionAttr>> selections;
  /// Those of each function in turn.
  SmallVector<WorkspaceSizeAttr> workspaces;
  SmallVector<FlagAttr> flags;
};

/// Prints a line for each variant of each launch under `root`, with its family,
/// its point and its time.
void printSelections(Operation *root, raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_SELECTION_SELECTIONANALYSIS_H
