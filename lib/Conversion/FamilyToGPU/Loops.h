// The lowering of `family.for`, and what it knows of each region.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H
#define FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H

#include "Conversion/FamilyToGPU/Workers.h"
#include "Dialect/Family/Analysis/Assignment.h"
#include "Dialect/Family/Analysis/LoopPlan.h"

namespace mlir::family::distribution {

/// Explains why a loop cannot run as planned, if it cannot.
LogicalResult checkLoop(const LoopPlan &plan, const Partitioning &partitioning);

/// How one distributed level divides an axis, as the running worker sees it.
struct Split {
  const LoopPlan *plan;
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
};

class LoopLowering {
public:
  /// All loops of the kernel must be planned before any is changed.
  LoopLowering(Workers &workers, LoopPlans &plans)
      : workers(workers), plans(plans) {}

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

  Workers &workers;
  LoopPlans &plans;
  DenseMap<Value, RegionState> states;
  SmallVector<scf::ForOp> toUnroll;
};

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_LOOPS_H
