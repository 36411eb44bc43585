// Whose parts a `family.combine` merges, and where they meet. `FamilyToGPU`
// emits what this plan says, and the convergence check takes from it who must
// reach the op together.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_COMBINEPLAN_H
#define FAMILY_DIALECT_FAMILY_ANALYSIS_COMBINEPLAN_H

#include "Dialect/Family/Analysis/LoopPlan.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::family::distribution {

/// How the parts of several cubes come together.
enum class CubeProtocol {
  None,
  /// In each other's shared memory.
  OneCluster,
  /// First that, and then by LastArrival among the clusters.
  WholeClusters,
  Relay,
  LastArrival,
  /// LastArrival among the holders of a shared level's box.
  Portions
};

struct CombinePlan {
  CombinePlan(CombineOp combine, LoopPlans &loops);

  /// Workers whose parts are merged: those on one cut of a loop or, without a
  /// cut, those who hold the portions of a shared level.
  struct Division {
    const LoopPlan *loop;
    const Cut *cut;
  };

  /// Whether the workers on a cut of a distributed level are merged.
  bool merges(const LoopPlan &loop, const Cut &cut) const {
    return axes[cut.axis] && loop.workersOn(cut) != 1;
  }
  /// Whether the workers of a shared level are merged.
  bool mergesPortions(const LoopPlan &loop) const;
  /// Whether cubes meet at a barrier of their cluster.
  bool meetsInCluster() const {
    return cubes == CubeProtocol::OneCluster ||
           cubes == CubeProtocol::WholeClusters;
  }

  const Partitioning *partitioning;
  /// The axes of the space that the op is `over`.
  llvm::SmallBitVector axes;
  /// The loop of the op's region and those that it refines, outermost first.
  SmallVector<const LoopPlan *> lineage;
  /// The end of `lineage`, from the outermost loop in which a worker may not
  /// have exactly one part. Each worker gathers its parts over the steps of
  /// these, and the op then runs in closing copies of them.
  SmallVector<const LoopPlan *> closed;
  SmallVector<Division> divisions;
  /// The merged axes past whose edge the op's region may lie as a whole. It
  /// then has no part.
  SmallVector<unsigned> ragged;
  /// The narrowest scope whose workers an open loop brings to the op unequally
  /// often, by steps or portions of its own.
  std::optional<Scope> uneven;
  CubeProtocol cubes = CubeProtocol::None;
};

} // namespace mlir::family::distribution

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_COMBINEPLAN_H
