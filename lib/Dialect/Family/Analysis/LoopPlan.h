// How each `family.for` will run. `FamilyToGPU` emits what these plans say, and
// the convergence check judges barriers by them, so neither has a rule of its
// own about who makes which steps.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_LOOPPLAN_H
#define FAMILY_DIALECT_FAMILY_ANALYSIS_LOOPPLAN_H

#include "Dialect/Family/IR/KernelGeometry.h"

#include <deque>

namespace mlir::family::distribution {

/// What is known of a loop before any code is emitted.
struct LoopPlan {
  /// Valid until the loop is lowered.
  ForOp loop;
  MLIRContext *context = nullptr;
  const LoopPlan *outer = nullptr;
  /// With the axes numbered as in the kernel's space.
  Level level;
  /// The box that the level is handed.
  Box box;
  /// The levels of the kernel's partitioning that are open inside the loop.
  unsigned depth = 0;
  /// The depth of the walk that makes the steps of this level's runs or
  /// portions in its stead, if the kernel opens one.
  std::optional<unsigned> steppingWalk;
  /// For a walk, the loops above whose runs or portions it makes the steps of.
  SmallVector<const LoopPlan *, 1> dividers;
  int64_t planeWidth = 1;
  /// The planes that have the outer region together.
  int64_t teamPlanes = 1;
  /// Set on a copy of a loop that every worker passes through exactly once, to
  /// finish a `family.combine` whose parts were gathered over the steps.
  bool isClosing = false;

  /// The tiles of a cut, as a size; see `Workers::evaluate`.
  AffineExpr tiles(const Cut &cut) const;
  /// The workers on a cut of a distributed level, in whole clusters or blocks.
  AffineExpr workersOn(const Cut &cut) const;
  /// Whether a worker can make any number of steps but one on a cut.
  bool stepsAlong(const Cut &cut) const;
  /// Whether the workers on a cut may get unequal numbers of tiles.
  bool hasUnevenRuns(const Cut &cut) const;
  /// Whether a walk below makes the steps of the runs on a cut.
  bool leavesRunsToWalk(const Cut &cut) const {
    return cut.kind == CountKind::Across && steppingWalk;
  }
  /// Whether the loop of a shared level visits the boxes of a portion. Planes
  /// whose portions a walk steps through all enter their single box instead.
  bool visitsBoxes() const {
    return level.isShared() && (level.scope == Scope::Cube || !steppingWalk);
  }
  /// For a walk that makes the steps of a portion, the shared level's loop.
  const LoopPlan *portionsOf() const;

  /// Whether the level gives its tiles to units or planes of one cube.
  bool isInsideCube() const {
    return !level.isWalk() && level.scope != Scope::Cube &&
           !level.spansLaunch();
  }
  /// For such a level, the workers that it employs and that there are.
  int64_t employed() const;
  int64_t available() const;
  /// For such a level, how many units enter the loop: the first of their team.
  int64_t employedUnits() const;
  /// Whether some units that have the outer region skip the loop.
  bool hasSurplus() const {
    return isInsideCube() && employedUnits() < teamPlanes * planeWidth;
  }
};

/// Calls `visit` on the variable of `loop` and of each loop that refines it
/// through the partitioning's own levels, with the number of levels open.
void visitRefinements(ForOp loop, unsigned depth,
                      function_ref<void(Value, unsigned)> visit);

/// The plans of one concrete kernel. Any loop that verifies has one, even if
/// the lowering will refuse it.
class LoopPlans {
public:
  explicit LoopPlans(const KernelGeometry &geometry) : geometry(geometry) {}

  /// Plans the loop if it is not planned yet.
  const LoopPlan &of(ForOp loop);
  /// Makes `loop` the closing copy of a planned one.
  void addClosing(ForOp loop, const LoopPlan &original);
  /// For a loop that is about to be erased. Its plan stays valid.
  void forget(ForOp loop) { plans.erase(loop); }

  const Partitioning &partitioning() const { return geometry.partitioning(); }

  const KernelGeometry &geometry;

private:
  std::deque<LoopPlan> storage;
  DenseMap<Operation *, const LoopPlan *> plans;
};

} // namespace mlir::family::distribution

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_LOOPPLAN_H
