// What the source of an instance says about where it runs and how fast.

#ifndef FAMILY_SELECTION_INSTANCESHAPE_H
#define FAMILY_SELECTION_INSTANCESHAPE_H

#include "Selection/Roofline.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/Partitioning.h"

namespace mlir::family {

/// The policy of a kernel that takes the epilogue of a node.
constexpr StringLiteral epiloguePolicy = "epilogue";

struct InstanceShape {
  /// A view that the kernel brings into a ring in shared memory.
  struct Ring {
    unsigned view;
    ArrayRef<StringAttr> axes;
    int64_t depth;
  };

  mutable InstanceOp instance;
  mutable KernelOp kernel;
  Partitioning partitioning;
  /// By axis, what one cube covers in one step; dynamic for a whole axis.
  Box step;
  SmallVector<Ring, 2> rings;
  bool takesEpilogue = false;

  /// Fails, with an error, if the bindings give no valid partitioning.
  static FailureOr<InstanceShape> read(InstanceOp instance);

  /// Whether the kernel takes the operands of `node` and fits on `chip`.
  bool canRun(const Node &node, const Chip &chip, std::string *why) const;

  /// A roofline in which time goes by whole waves of whole tiles.
  double estimateUs(const Node &node, uint64_t rows, const Work &work,
                    uint64_t multiprocessors) const;
};

/// Whether each row of operand `index` is known to start on a multiple of
/// `bytes`. `ifDynamic` is the answer when that depends on a dynamic extent.
bool hasAlignedRows(const Node &node, unsigned index, uint64_t bytes,
                    bool ifDynamic);

/// Whether the epilogue of `op` does more than round the sum.
bool needsEpilogue(NodeOp op);

} // namespace mlir::family

#endif // FAMILY_SELECTION_INSTANCESHAPE_H
