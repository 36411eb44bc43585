// The lowering of `family.combine`.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_COMBINE_H
#define FAMILY_CONVERSION_FAMILYTOGPU_COMBINE_H

#include "Conversion/FamilyToGPU/Loops.h"
#include "Dialect/Family/Analysis/CombinePlan.h"

namespace mlir::family::distribution {

/// Leaves each worker one part to combine, before the loops are lowered.
///
/// A worker may reach the op for several regions that differ only along the
/// merged axes, or for none. Its parts are then folded into a local array, and
/// the op moves into closing copies of those loops, placed after them. The
/// result is an i32 there that says whether the worker has a part, or null if
/// all have one.
FailureOr<Value> gatherParts(CombineOp combine, const CombinePlan &plan,
                             LoopLowering &loops, Workers &workers);

/// Lowers a combine, given what `gatherParts` returned and its region's state.
LogicalResult lowerCombine(CombineOp combine, const CombinePlan &plan,
                           Value present, const RegionState &state,
                           Workers &workers);

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_COMBINE_H
