// Decides how each `family.for` will run, or says why it cannot.

#include "Conversion/FamilyToGPU/Loops.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::distribution;

AffineExpr LoopPlan::tiles(const Cut &cut) const {
  if (cut.kind == CountKind::Stated || cut.kind == CountKind::InTurns)
    return getAffineConstantExpr(cut.count, context);
  AffineExpr extent = ShapedType::isStatic(box[cut.axis])
                          ? getAffineConstantExpr(box[cut.axis], context)
                          : getAffineSymbolExpr(cut.axis, context);
  return extent.ceilDiv(cut.tile);
}

bool LoopPlan::stepsAlong(const Cut &cut) const {
  if (!level.isWalk())
    return cut.kind == CountKind::InTurns ||
           (cut.kind == CountKind::Across && !steppingWalk);
  for (const LoopPlan *above = outer; above; above = above->outer) {
    const Cut *across = above->level.acrossCut();
    if (above->steppingWalk == depth - 1 &&
        (!across || across->axis == cut.axis))
      return true;
  }
  return tiles(cut) != 1;
}

/// The workers that a level inside a cube employs.
static int64_t employed(const Level &level, int64_t planeWidth) {
  Count count = std::max<int64_t>(level.sharedBy, 1);
  for (const Cut &cut : level.cuts)
    count = count * (cut.kind == CountKind::InTurns ? planeWidth : cut.count);
  return count.most();
}

/// The workers that there are for such a level.
static int64_t available(const LoopPlan &plan, int64_t planeWidth) {
  return plan.level.scope == Scope::Unit
             ? planeWidth
             : plan.teamPlanes / plan.level.groupSize;
}

static bool isInsideCube(const Level &level) {
  return !level.isWalk() && level.scope != Scope::Cube && !level.spansLaunch();
}

LogicalResult LoopLowering::chooseLevel(LoopPlan &plan) {
  const Partitioning &partitioning = workers.partitioning;
  PartitioningAttr over = plan.loop.getOverAttr();
  if (!over) {
    plan.level = partitioning.level(plan.depth++);
    return success();
  }
  Partitioning own = over.resolve();
  plan.level = own.level(0);
  for (Cut &cut : plan.level.cuts)
    cut.axis = *partitioning.findAxis(own.axes()[cut.axis]);
  if (plan.level.scope == Scope::Cube || plan.level.spansLaunch() ||
      plan.level.isShared() || plan.level.fillers)
    return plan.loop.emitOpError()
           << "is 'over' a level that would shape the launch, which only the "
              "kernel's partitioning can; use a walk, units, planes or plane "
              "groups, without 'shared_by' or 'filled_by'";
  return success();
}

LogicalResult LoopLowering::checkLevel(const LoopPlan &plan) {
  const Level &level = plan.level;
  ForOp loop = plan.loop;
  for (const Cut &cut : level.cuts) {
    StringRef axis = workers.partitioning.axes()[cut.axis];
    int64_t extent = plan.box[cut.axis];
    auto count = dyn_cast<AffineConstantExpr>(plan.tiles(cut));
    if (!count)
      continue;
    // Past the space's edge accesses are masked, but past a tile's lies
    // another.
    int64_t covered = count.getValue() * cut.tile;
    bool isTile = false;
    for (const LoopPlan *above = plan.outer; above; above = above->outer)
      isTile |= above->level.cutOf(cut.axis) != nullptr;
    if (ShapedType::isDynamic(extent))
      return loop.emitOpError()
             << "covers " << covered << " positions on '" << axis
             << "', whose extent is known only at launch";
    if (covered < extent || (isTile && covered > extent))
      return loop.emitOpError() << "covers " << covered << " positions on '"
                                << axis << "', but its region has " << extent;
  }
  if (!isInsideCube(level))
    return success();

  for (const LoopPlan *above = plan.outer; above; above = above->outer)
    if (!above->level.isWalk() && above->level.scope <= level.scope)
      return loop.emitOpError("distributes a region that belongs to one such "
                              "worker already")
                 .attachNote(above->loop->getLoc())
             << "it was distributed here";
  int64_t width = workers.partitioning.planeWidth();
  if (employed(level, width) > available(plan, width))
    return loop.emitOpError()
           << "needs " << employed(level, width)
           << (level.scope == Scope::Unit    ? " units"
               : level.scope == Scope::Plane ? " planes"
                                             : " plane groups")
           << ", but can have " << available(plan, width);
  return success();
}

/// Calls `visit` on the variable of `loop` and of each loop that refines it
/// through the partitioning's own levels, with the number of levels open.
static void visitRefinements(ForOp loop, unsigned depth,
                             function_ref<void(Value, unsigned)> visit) {
  visit(loop.getVariable(), depth);
  for (Operation *user : loop.getVariable().getUsers())
    if (auto inner = dyn_cast<ForOp>(user); inner && !inner.getOverAttr())
      visitRefinements(inner, depth + 1, visit);
}

/// Whether `op`, which uses a region, covers all of the region's `axis`.
static bool spansAxis(Operation *op, StringAttr axis) {
  if (auto loop = dyn_cast<ForOp>(op))
    return loop.getOverAttr() &&
           llvm::any_of(loop.getOverAttr().getSteps().list, [&](auto &step) {
             return step.addsLevel() &&
                    llvm::any_of(step.terms,
                                 [&](auto &term) { return term.axis == axis; });
           });
  auto spans = [&](Type type) {
    auto tile = dyn_cast<TileType>(type);
    return tile && tile.hasAxis(axis);
  };
  return !isa<CombineOp>(op) && (llvm::any_of(op->getOperandTypes(), spans) ||
                                 llvm::any_of(op->getResultTypes(), spans));
}

LogicalResult LoopLowering::findSteppingWalk(LoopPlan &plan) {
  if (plan.loop.getOverAttr())
    return success();
  const Partitioning &partitioning = workers.partitioning;
  std::optional<unsigned> walkDepth = partitioning.steppingWalk(plan.depth - 1);
  if (!walkDepth)
    return success();
  const Cut *across = plan.level.acrossCut();
  ArrayRef<Cut> divided = across
                              ? ArrayRef(*across)
                              : ArrayRef(partitioning.level(*walkDepth).cuts);
  Operation *spanning = nullptr;
  visitRefinements(plan.loop, plan.depth, [&](Value region, unsigned depth) {
    if (depth > *walkDepth) {
      plan.steppingWalk = walkDepth;
      return;
    }
    for (Operation *user : region.getUsers())
      for (const Cut &cut : divided)
        if (spansAxis(user, partitioning.axes()[cut.axis]))
          spanning = user;
  });
  if (plan.steppingWalk && spanning)
    return spanning
               ->emitOpError("spans an axis along which the walk below "
                             "makes only this worker's steps; move it "
                             "into that walk")
               .attachNote(plan.loop.getLoc())
           << "the steps are divided here";
  return success();
}

LogicalResult LoopLowering::plan(ForOp loop) {
  LoopPlan &plan = storage.emplace_back();
  plans[loop] = &plan;
  plan.loop = loop;
  plan.context = loop.getContext();
  plan.box = workers.partitioning.space();
  plan.teamPlanes = workers.computingPlanes;
  if (Value region = loop.getOuter()) {
    ForOp outer = ForOp::of(region);
    if (!outer)
      return loop.emitOpError("refines a region that is no loop's variable");
    plan.outer = plans.at(outer);
    plan.depth = plan.outer->depth;
    plan.box = plan.outer->box;
    for (const Cut &cut : plan.outer->level.cuts)
      plan.box[cut.axis] = cut.tile;
    const Level &above = plan.outer->level;
    plan.teamPlanes = above.isWalk() || above.scope == Scope::Cube
                          ? plan.outer->teamPlanes
                          : above.groupSize;
  }
  if (failed(chooseLevel(plan)) || failed(checkLevel(plan)))
    return failure();
  int64_t width = workers.partitioning.planeWidth();
  plan.hasSurplus = isInsideCube(plan.level) &&
                    (employed(plan.level, width) < available(plan, width) ||
                     (plan.level.scope == Scope::Unit && plan.teamPlanes > 1));
  return findSteppingWalk(plan);
}

ForOp LoopLowering::createClosing(const LoopPlan &original, Value outer) {
  ImplicitLocOpBuilder &b = workers.b;
  auto loop = ForOp::create(b, TypeRange(), outer, ValueRange(), ValueRange(),
                            ValueRange(), ArrayAttr(), PartitioningAttr());
  OpBuilder::InsertionGuard guard(b);
  b.createBlock(&loop.getBodyRegion(), {}, b.getType<RegionType>(), b.getLoc());
  YieldOp::create(b);

  LoopPlan &plan = storage.emplace_back(original);
  plans[loop] = &plan;
  plan.loop = loop;
  plan.isClosing = true;
  return loop;
}
