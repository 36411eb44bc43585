// The running unit's place in the launch, and what else a whole kernel shares.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_WORKERS_H
#define FAMILY_CONVERSION_FAMILYTOGPU_WORKERS_H

#include "Dialect/Family/Analysis/Count.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::family::distribution {

using Values = SmallVector<Value>;

/// Emits the positions at the start of a kernel, and control flow at the
/// insertion point of `b`, through which every `Count` of the kernel emits too.
class Workers {
public:
  Workers(const Partitioning &partitioning, Block &entry, Location loc);
  Workers(const Workers &) = delete;

  Count builtin(Builtin which);
  /// The value of a size whose symbols are the extents and the cubes launched.
  Count evaluate(AffineExpr size);
  /// The number of cubes launched, as a size.
  AffineExpr cubesLaunched();

  /// Numbers the cubes in the order in which they start rather than by block
  /// id, so that a cube may wait for any that has a lower number.
  void numberCubesByTicket();

  /// An array or a workspace of one axis, declared at the kernel's start.
  Value declareArray(ArraySpace space, int64_t elements, Type type);
  Value declareWorkspace(AffineExpr elements, Type type, bool zeroed);

  /// Runs `body` if `condition` holds; if not, the results are `otherwise`.
  Values when(Count condition, ValueRange otherwise,
              function_ref<Values()> body);
  void when(Count condition, function_ref<void()> body);
  /// Runs `body` for `from`, `from + step`, ... below `to`, carrying `inits`.
  /// The body is built exactly once, in a loop only if it can run twice.
  Values repeat(Count from, Count to, Count step, ValueRange inits,
                function_ref<Values(Count, ValueRange)> body);

  /// Drops the start-up code that nothing came to use.
  void finish();

  ImplicitLocOpBuilder b;
  const Partitioning &partitioning;
  /// Of the cube, fillers aside.
  int64_t computingPlanes, computingUnits;
  Count unit, lane, plane, cube, cubes;
  SmallVector<Count> extents;

private:
  Block &entry;
  /// The op that gives the cube's number, and the one that makes `plane`
  /// uniform.
  Operation *cubeNumber = nullptr;
  BroadcastOp planeBroadcast;
  bool hasTickets = false;
};

} // namespace mlir::family::distribution

#endif // FAMILY_CONVERSION_FAMILYTOGPU_WORKERS_H
