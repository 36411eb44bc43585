// The layouts that a region's levels allow, and what can be read off a layout.

#ifndef FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_LAYOUTS_H
#define FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_LAYOUTS_H

#include "Dialect/Family/IR/KernelGeometry.h"

namespace mlir::family {

/// The rows of one wgmma instruction, and the planes that issue it.
constexpr int64_t wgmmaRows = 64;
constexpr int64_t wgmmaPlanes = 4;
constexpr int64_t wgmmaMaxColumns = 256;

/// The layout of a tensor-core accumulator or row operand at `region`, or null
/// after an error at `op`.
LayoutAttr getMatrixLayout(Operation *op, const KernelGeometry &geometry,
                           Value region, TileType tile, StringAttr rows);

/// A layout for wide accesses along `inner`, or null after an error at `op`.
LayoutAttr getLineLayout(Operation *op, const KernelGeometry &geometry,
                         Value region, TileType tile, StringAttr inner);

/// The elements of `operand` that one tensor-core instruction sums.
inline int64_t getSummedStep(TileType operand) {
  return 32 / operand.getElementBytes();
}

/// The axis along which the rows of a staged tile run.
inline StringAttr getInnerAxis(TileType tile) {
  return cast<StagedAttr>(tile.getLayout()).getInner();
}

/// How far along `axis` a tile in registers goes before another plane takes
/// over.
int64_t getPlaneRun(TileType tile, StringAttr axis);

/// How many elements that are adjacent on `axis` a unit can move in one access.
int64_t getLineWidth(TileType tile, StringAttr axis);

/// Whether each four planes hold blocks of 64 rows as wgmma leaves them.
bool hasWgmmaLayout(TileType tile, StringAttr rows, StringAttr columns);

/// Whether every tile of `kernel` has a layout.
bool hasLayouts(Operation *kernel);

/// Checks that each tile of `kernel` has a layout, and one that its op can
/// take.
LogicalResult verifyLayouts(Operation *kernel);

/// The widest swizzle whose panels divide a run of `bytes`, or 0.
int64_t getWidestSwizzle(int64_t bytes);

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_LAYOUTS_H
