// Folds the parts that one worker has for a `family.combine` into one.

#include "Conversion/FamilyToGPU/Combine.h"
#include "Conversion/FamilyToGPU/Parts.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::distribution;

llvm::SmallBitVector
distribution::mergedAxes(CombineOp combine, const Partitioning &partitioning) {
  llvm::SmallBitVector axes(partitioning.axes().size());
  for (StringRef axis : combine.getAxes().getAsValueRange<StringAttr>())
    axes.set(*partitioning.findAxis(axis));
  return axes;
}

/// Checks that the parts fit in registers, and `by` can be copied freely.
static LogicalResult checkParts(CombineOp combine) {
  for (Type type : combine.getParts().getTypes())
    if (auto tile = dyn_cast<TileType>(type);
        tile && !isa_and_present<LayoutAttr>(tile.getLayout()))
      return combine.emitOpError()
             << "needs its tiles in registers, but has " << type
             << "; run --family-assign-layouts first";
  if (combine->getParentOfType<CombineOp>())
    return combine.emitOpError("cannot be inside another, whose regions only "
                               "some workers run");
  return failure(combine.getMerge()
                     .walk([](Operation *op) -> WalkResult {
                       if (!isa<ForOp>(op))
                         return success();
                       return op->emitOpError("cannot be in the 'by' region of "
                                              "a family.combine");
                     })
                     .wasInterrupted());
}

/// The loops to close, outermost first: from the outermost one in which a
/// worker may not have exactly one part, down to the combine's own.
static SmallVector<const LoopPlan *>
findLoopsToClose(const LoopPlan *innermost, const llvm::SmallBitVector &axes) {
  SmallVector<const LoopPlan *> chain;
  bool cooperates = false;
  for (const LoopPlan *plan = innermost; plan; plan = plan->outer) {
    chain.push_back(plan);
    cooperates |= plan->level.isShared();
    for (const Cut &cut : plan->level.cuts)
      cooperates |= axes[cut.axis] && !plan->level.isWalk();
  }
  auto mustClose = [&](const LoopPlan *plan) {
    return (plan->hasSurplus && cooperates) ||
           llvm::any_of(plan->level.cuts, [&](const Cut &cut) {
             return axes[cut.axis] && plan->stepsAlong(cut);
           });
  };
  while (!chain.empty() && !mustClose(chain.back()))
    chain.pop_back();
  return llvm::to_vector(llvm::reverse(chain));
}

/// Checks that all the steps of the loops in `chain` add to a single result.
static LogicalResult checkOneResult(CombineOp combine,
                                    ArrayRef<const LoopPlan *> chain,
                                    const Partitioning &partitioning) {
  llvm::SmallBitVector axes = mergedAxes(combine, partitioning);
  auto refuse = [&](Operation *where, const Twine &why) -> LogicalResult {
    InFlightDiagnostic diag = combine.emitOpError()
                              << "must first gather each worker's parts over "
                                 "the steps of a loop, but "
                              << why;
    diag.attachNote(chain.front()->loop->getLoc()) << "this is that loop";
    if (where != chain.front()->loop)
      diag.attachNote(where->getLoc()) << "this is in the way";
    return diag;
  };
  Operation *inner = combine;
  for (const LoopPlan *plan : llvm::reverse(chain)) {
    if (inner->getParentOp() != plan->loop)
      return refuse(inner->getParentOp(), "other control flow lies between");
    inner = plan->loop;
    if (plan->level.persistent || plan->level.isShared())
      return refuse(inner, "those steps belong to several boxes; put a "
                           "'walk_every' of the merged axes below this level");
    for (const Cut &cut : plan->level.cuts)
      if (!axes[cut.axis] && plan->stepsAlong(cut))
        return refuse(inner, "they also move along '" +
                                 partitioning.axes()[cut.axis].getValue() +
                                 "'; step along that axis in a level above");
  }
  return success();
}

/// Copies the pure ops inside `loop` on which the regions of `combine` depend.
static LogicalResult recomputeCaptures(CombineOp combine, Operation *loop,
                                       IRMapping &mapping, OpBuilder &b) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(combine->getRegions(), captured);
  DenseSet<Operation *> needed;
  for (size_t i = 0; i < captured.size(); ++i) {
    Value value = captured[i];
    if (mapping.contains(value) ||
        !loop->isAncestor(value.getParentRegion()->getParentOp()))
      continue;
    Operation *definition = value.getDefiningOp();
    if (!definition || !isPure(definition))
      return combine
                 .emitOpError("runs its regions after the last step of a "
                              "loop, so they cannot use a value that one "
                              "step read or carried")
                 .attachNote(value.getLoc())
             << "the value is defined here";
    needed.insert(definition);
    captured.insert_range(definition->getOperands());
    getUsedValuesDefinedAbove(definition->getRegions(), captured);
  }
  loop->walk([&](Operation *op) {
    if (needed.contains(op))
      b.clone(*op, mapping);
  });
  return success();
}

FailureOr<Value> distribution::gatherParts(CombineOp combine,
                                           LoopLowering &loops,
                                           Workers &workers) {
  ForOp own = ForOp::of(combine.getAt());
  if (!own)
    return combine.emitOpError("is at a region that is no loop's variable");
  if (failed(checkParts(combine)))
    return failure();
  SmallVector<const LoopPlan *> chain = findLoopsToClose(
      &loops.planOf(own), mergedAxes(combine, workers.partitioning));
  if (chain.empty())
    return Value();
  if (combine.isForAll())
    return combine
               .emitOpError("gives every worker the totals, so each must have "
                            "exactly one part; carry the parts through the "
                            "loop, or use 'then'")
               .attachNote(chain.front()->loop->getLoc())
           << "in this loop a worker can have several, or none";
  if (failed(checkOneResult(combine, chain, workers.partitioning)))
    return failure();

  ImplicitLocOpBuilder &b = workers.b;
  b.setLoc(combine.getLoc());
  Parts parts(combine, /*mayBeAbsent=*/true, b);
  Slots gathered(parts.registerTypes(), 1, b, [&](int64_t size, Type type) {
    return workers.declareArray(ArraySpace::Local, size, type);
  });
  Operation *outermost = chain.front()->loop;
  b.setInsertionPoint(outermost);
  gathered.write(parts.zeros(), 0, 0);

  b.setInsertionPoint(combine);
  Values part =
      parts.toRegisters(combine.getParts(), Count(1).as(b.getI32Type(), b));
  gathered.write(parts.merge(gathered.read(0, 0), part), 0, 0);

  b.setInsertionPointAfter(outermost);
  IRMapping mapping;
  for (const LoopPlan *plan : chain) {
    ForOp original = plan->loop;
    ForOp closing = loops.createClosing(
        *plan, mapping.lookupOrDefault(original.getOuter()));
    mapping.map(original.getVariable(), closing.getVariable());
    b.setInsertionPointToStart(closing.getBody());
  }
  if (failed(recomputeCaptures(combine, outermost, mapping, b)))
    return failure();
  Values total = gathered.read(0, 0);
  Values totalParts = parts.fromRegisters(total);
  combine->moveBefore(b.getInsertionBlock()->getTerminator());
  combine->walk([&](Operation *op) {
    for (OpOperand &operand : op->getOpOperands())
      operand.set(mapping.lookupOrDefault(operand.get()));
  });
  combine.getPartsMutable().assign(totalParts);
  return total.back();
}
