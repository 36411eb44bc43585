// The lowering of `family.for`, and what it knows of each region.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H
#define FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H

#include "Conversion/FamilyToGPU/Workers.h"
#include "Dialect/Family/Analysis/Assignment.h"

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
  /// The planes that have the outer region together.
  int64_t teamPlanes = 1;
  /// Whether they have more units or planes than the level has workers.
  bool hasSurplus = false;
  /// Set on a copy of a loop that every worker passes through exactly once, to
  /// finish a `family.combine` whose parts were gathered over the steps.
  bool isClosing = false;

  /// The tiles of a cut, as a size; see `Workers::evaluate`.
  AffineExpr tiles(const Cut &cut) const;
  /// Whether a worker can make any number of steps but one on a cut.
  bool stepsAlong(const Cut &cut) const;
};

/// How one distributed level divides an axis, as the running worker sees it.
struct Split {
  const Level *level;
  const Cut *cut;
  Count position;
  /// The number of workers, as a size.
  AffineExpr workers;
  /// The distance between neighbours, in units or in ranks of the cluster.
  int64_t stride;
};

/// The running worker's portion of a shared level.
struct Share {
  const LoopPlan *plan;
  Portions portions;
  Count worker, box;
};

/// A region, as the running worker sees it.
struct RegionState {
  /// One digit of a number that tells this region from the worker's others.
  struct Step {
    unsigned axis;
    Count index;
    AffineExpr count;
  };
  /// A run that a walk below will step through.
  struct PendingRun {
    unsigned axis;
    Run run;
    Count origin;
    AffineExpr longest;
  };

  SmallVector<Count> origins;
  /// Outermost first.
  SmallVector<Split, 4> splits;
  SmallVector<Step> steps;
  SmallVector<PendingRun, 1> runs;
  /// Each is kept until the walk that makes its portion's steps.
  SmallVector<Share, 0> shares;
  /// In a closing loop, false for the surplus workers.
  Count hasTile = 1;
  /// The narrowest scope whose workers may reach the region unequally often.
  std::optional<Scope> uneven;
};

class LoopLowering {
public:
  explicit LoopLowering(Workers &workers) : workers(workers) {}

  /// Plans a loop whose outer loop is planned, or explains why it cannot run.
  LogicalResult plan(ForOp loop);
  const LoopPlan &planOf(Operation *loop) const { return *plans.at(loop); }
  /// Creates the closing copy of a loop, with an empty body.
  ForOp createClosing(const LoopPlan &original, Value outer);

  /// Lowers a planned loop whose outer loop is lowered.
  LogicalResult lower(ForOp loop);
  /// What is known of the variable of a lowered loop.
  const RegionState &stateOf(Value region) const { return states.at(region); }

  /// Unrolls the loops that asked for it, once all else is lowered.
  LogicalResult unroll();

private:
  class Emitter;

  LogicalResult chooseLevel(LoopPlan &plan);
  LogicalResult checkLevel(const LoopPlan &plan);
  LogicalResult findSteppingWalk(LoopPlan &plan);

  Workers &workers;
  std::deque<LoopPlan> storage;
  DenseMap<Operation *, const LoopPlan *> plans;
  DenseMap<Value, RegionState> states;
  SmallVector<scf::ForOp> toUnroll;
};

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H
