// The boxes and teams of a concrete kernel's regions.

#ifndef FAMILY_LIB_DIALECT_FAMILY_IR_KERNELGEOMETRY_H
#define FAMILY_LIB_DIALECT_FAMILY_IR_KERNELGEOMETRY_H

#include "family/Dialect/Family/IR/KernelOps.h"

namespace mlir::family {

/// The workers that share a region, and so hold its tiles together.
struct Team {
  Scope scope;
  int64_t planes;

  /// Where the team meets. A lone unit counts as its plane.
  BarrierScope barrierScope() const;
};

/// Answers questions about a `family.kernel` without parameters, or about the
/// `gpu.func` that it became.
class KernelGeometry {
public:
  /// The attribute in which instantiation lists the axes that need masks.
  /// Without it, all do.
  static constexpr llvm::StringLiteral overhangsName = "family.overhangs";

  explicit KernelGeometry(Operation *kernel);

  const Partitioning &partitioning() const { return levels; }
  bool overhangs(StringAttr axis) const;
  /// The planes that are not fillers.
  int64_t computingPlanes() const;
  /// The planes in a group; 1 without a level of plane groups.
  int64_t groupSize() const;
  int64_t planesIn(BarrierScope scope) const;
  Team teamOf(Value region) const;

  /// The box of a loop's variable; the whole space for null.
  Box boxOf(Value region) const;
  /// The extent of `box` on `axis`, which must be in the space.
  int64_t extentOf(const Box &box, StringAttr axis) const;
  /// The variable of the innermost loop around `op` whose box has the extents
  /// of `tile`, or null.
  Value findRegion(Operation *op, TileType tile) const;

  /// How many levels are open at `region`.
  static unsigned depthOf(Value region);

private:
  Partitioning levels;
  ArrayAttr overhangingAxes;
};

/// The axis of a tile of two that is not `axis`.
inline StringAttr getOtherAxis(TileType tile, StringAttr axis) {
  return tile.getAxes()[tile.getAxes()[0] == axis];
}

/// The element type of a view or a tile; a scalar's own type.
Type elementOf(Type type);
SmallVector<Type> elementsOf(ValueRange values);

/// The axis that `slice`, a part of `whole`, has where `whole` has `axis`.
StringAttr getSlicedAxis(TileType slice, TileType whole, StringAttr axis);

/// Whether some op writes to `view`.
bool isWritten(Value view);

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_IR_KERNELGEOMETRY_H
