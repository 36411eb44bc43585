// Merges the parts of a `family.combine` across units, planes and cubes.

#include "Conversion/FamilyToGPU/Combine.h"
#include "Conversion/FamilyToGPU/Parts.h"

#include "family/Support/Chip.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::distribution;

namespace {

/// Merges from the narrowest scope outward. After each stage one worker of
/// those merged, the leader, has their total; the others go on only to the
/// barriers. In a combine for all, every worker is a leader.
class CombineEmitter {
public:
  CombineEmitter(CombineOp combine, Value present, const RegionState &state,
                 Workers &workers)
      : combine(combine), state(state), workers(workers), b(workers.b),
        axes(mergedAxes(combine, workers.partitioning)),
        parts(combine, static_cast<bool>(present), b), present(present),
        leader(state.hasTile) {}

  LogicalResult emit();

private:
  /// A number, and the size that it stays below.
  struct Numbered {
    Count index;
    AffineExpr count;
  };

  LogicalResult findSplits();
  LogicalResult addShare(const Share &share);
  LogicalResult checkReachedTogether();
  LogicalResult checkReachesAll();

  void mergeAll();
  void mergeUnits(const Split &split);
  bool mustAwaitReaders(BarrierScope scope);
  void mergeThroughShared(const Split &split);
  void mergeCubes();
  void relay(const Split &split);
  void arriveAtBox();
  void mergePortions();
  void arrive(Slots &slots, Value counters, Count counter, Count holders,
              Count own, function_ref<Count(Count)> slotOf);

  SmallVector<int64_t> findTwinDistances(int64_t holders);
  Values mergeRun(Count end, function_ref<Values(Count)> read);
  Values mergeHolders(Count holders, ArrayRef<int64_t> twins,
                      function_ref<Values(Count)> read);
  Values shuffle(ShuffleKind kind, ValueRange values, Count operand);

  void append(Numbered &number, Count digit, AffineExpr radix);
  Numbered numberResult();
  Slots declareSlots(AffineExpr count);
  void barrier(BarrierScope scope) { BarrierOp::create(b, scope); }
  Count isFirstUnit() { return isEqual(workers.unit, 0); }

  CombineOp combine;
  const RegionState &state;
  Workers &workers;
  ImplicitLocOpBuilder &b;
  llvm::SmallBitVector axes;
  Parts parts;
  Value present;

  SmallVector<Split, 2> unitSplits, planeSplits, cubeSplits;
  const Share *cubeShare = nullptr;
  Values registers;
  Count leader;
};

} // namespace

static int64_t constantOf(AffineExpr size) {
  return cast<AffineConstantExpr>(size).getValue();
}

LogicalResult CombineEmitter::addShare(const Share &share) {
  const LoopPlan &plan = *share.plan;
  for (const Cut &cut : plan.level.cuts)
    if (axes[cut.axis] && plan.tiles(cut) != 1)
      return combine.emitOpError()
             << "cannot merge the boxes that a shared level cuts '"
             << workers.partitioning.axes()[cut.axis].getValue()
             << "' into; let a walk below it cover the whole axis";
  if (!plan.steppingWalk ||
      llvm::none_of(workers.partitioning.level(*plan.steppingWalk).cuts,
                    [&](const Cut &cut) { return axes[cut.axis]; }))
    return success();
  if (plan.level.sharedBy == 1)
    return success();
  if (plan.level.scope == Scope::Cube)
    cubeShare = &share;
  else
    planeSplits.push_back({&plan.level, nullptr, share.worker,
                           b.getAffineConstantExpr(plan.level.sharedBy),
                           workers.partitioning.planeWidth()});
  return success();
}

LogicalResult CombineEmitter::findSplits() {
  for (const Split &split : state.splits) {
    if (!axes[split.cut->axis] || split.workers == 1)
      continue;
    if (split.level->spansLaunch())
      return combine.emitOpError()
             << "cannot merge along '"
             << workers.partitioning.axes()[split.cut->axis].getValue()
             << "', because the workers of a launch-spanning level share "
                "neither a plane nor a cube; split it with 'cubes'";
    (split.level->scope == Scope::Unit   ? unitSplits
     : split.level->scope == Scope::Cube ? cubeSplits
                                         : planeSplits)
        .push_back(split);
  }
  for (const Share &share : state.shares)
    if (failed(addShare(share)))
      return failure();
  return success();
}

/// Checks that all who must meet at a shuffle or a barrier get here together.
LogicalResult CombineEmitter::checkReachedTogether() {
  bool crossesCubes = cubeShare || !cubeSplits.empty();
  bool needsCube = crossesCubes || !planeSplits.empty();
  if (!needsCube && unitSplits.empty())
    return success();
  if (state.uneven == Scope::Unit ||
      (needsCube && state.uneven.value_or(Scope::Cube) != Scope::Cube))
    return combine.emitOpError()
           << "needs every "
           << (state.uneven == Scope::Unit ? "unit of a plane"
                                           : "plane of a cube")
           << " to take part, but a level above gives them unequal numbers of "
              "tiles on an axis that is not merged";

  // A workspace has a slot for each region, not for each time round some loop.
  Block *own = combine.getAt().getParentBlock();
  for (Operation *op = combine;
       crossesCubes && !combine.isForAll() && op->getBlock() != own;)
    if (op = op->getParentOp(); isa<LoopLikeOpInterface>(op))
      return combine
                 .emitOpError("merges across cubes, so it must run once for "
                              "its region")
                 .attachNote(op->getLoc())
             << "this loop repeats it";
  return success();
}

/// Checks that the cubes of a combine for all can meet in their cluster.
LogicalResult CombineEmitter::checkReachesAll() {
  auto leavesCluster = [](const Split &split) {
    return split.cut->bundle == 1 || (isa<AffineConstantExpr>(split.workers) &&
                                      split.workers != split.cut->bundle);
  };
  if (combine.isForAll() &&
      (cubeShare || llvm::any_of(cubeSplits, leavesCluster) ||
       (state.uneven && !cubeSplits.empty())))
    return combine.emitOpError(
        "gives every worker the totals, so the cubes that it merges must be "
        "those of one cluster, and reach it together; use 'then' for others");
  return success();
}

Values CombineEmitter::shuffle(ShuffleKind kind, ValueRange values,
                               Count operand) {
  Value index = operand.asIndex(b);
  return llvm::map_to_vector(values, [&](Value own) -> Value {
    return ShuffleOp::create(b, own.getType(), kind, own, index);
  });
}

void CombineEmitter::mergeUnits(const Split &split) {
  int64_t count = constantOf(split.workers);
  for (int64_t offset = 1; offset < count; offset *= 2) {
    Values later = shuffle(ShuffleKind::Down, registers, offset * split.stride);
    Values merged = parts.merge(registers, later);
    // In a full tree, nothing that reaches the leader comes from past the end.
    if (!llvm::isPowerOf2_64(count))
      merged =
          parts.select(isLess(split.position + offset, count).asCondition(b),
                       merged, registers);
    registers = merged;
  }
  if (combine.isForAll())
    registers = shuffle(ShuffleKind::Index, registers,
                        workers.lane - split.position * split.stride);
  else
    leader = both(leader, isEqual(split.position, 0));
}

/// Whether a barrier must follow the reads of parts in shared memory. Nobody
/// may overwrite its part, or leave the cluster, before it is read.
bool CombineEmitter::mustAwaitReaders(BarrierScope scope) {
  if (combine->getParentOfType<LoopLikeOpInterface>())
    return true;
  // A cluster meets at the kernel's end if it has to, but then waits for its
  // stores too. It is better off meeting here, unless it will again anyway.
  if (scope != BarrierScope::Cluster || workers.partitioning.fillers())
    return false;
  for (Operation *op = combine->getNextNode(); op; op = op->getNextNode())
    if (auto next = dyn_cast<CombineOp>(op);
        next && next.getAxes() == combine.getAxes())
      return false;
  return true;
}

/// Merges planes, or the cubes of a cluster, in the order of their positions.
void CombineEmitter::mergeThroughShared(const Split &split) {
  bool inCluster = split.level->scope == Scope::Cube;
  BarrierScope scope = inCluster ? BarrierScope::Cluster : BarrierScope::Cube;
  Slots slots(parts.registerTypes(), workers.computingUnits, b,
              [&](int64_t size, Type type) {
                return workers.declareArray(ArraySpace::Shared, size, type);
              });
  workers.when(leader, [&] { slots.write(registers, 0, workers.unit); });
  barrier(scope);
  // How far this worker lies behind the first of those that it merges.
  Count behind = 0;
  if (combine.isForAll())
    behind = split.position * split.stride;
  else
    leader = both(leader, isEqual(split.position, 0));
  auto read = [&](Count position) {
    Count distance = position * split.stride;
    if (!inCluster)
      return slots.read(0, workers.unit - behind + distance);
    Count rank = workers.builtin(Builtin::CubeInCluster) - behind + distance;
    return slots.read(0, workers.unit, rank.asIndex(b));
  };
  registers = workers.when(leader, registers, [&] {
    return workers.repeat(1, constantOf(split.workers), 1,
                          combine.isForAll() ? read(0) : registers,
                          [&](Count position, ValueRange earlier) {
                            return parts.merge(earlier, read(position));
                          });
  });
  if (mustAwaitReaders(scope))
    barrier(scope);
}

void CombineEmitter::append(Numbered &number, Count digit, AffineExpr radix) {
  number = {number.index * workers.evaluate(radix) + digit,
            number.count * radix};
}

/// Numbers the results that cubes merge, leaving out a shared level's box.
CombineEmitter::Numbered CombineEmitter::numberResult() {
  Numbered result{0, b.getAffineConstantExpr(1)};
  for (const Split &split : state.splits)
    if (split.level->scope == Scope::Cube && !axes[split.cut->axis])
      append(result, split.position, split.workers);
  for (const RegionState::Step &step : state.steps)
    if (!axes[step.axis])
      append(result, step.index, step.count);
  return result;
}

Slots CombineEmitter::declareSlots(AffineExpr count) {
  return Slots(parts.registerTypes(), workers.computingUnits, b,
               [&](int64_t size, Type type) {
                 return workers.declareWorkspace(count * size, type, false);
               });
}

/// Relay: each cube in turn adds its part to a carry, and the last has the
/// total. A counter holds the turn. Tickets make sure that earlier turns have
/// started.
void CombineEmitter::relay(const Split &split) {
  workers.numberCubesByTicket();
  Type i32 = b.getI32Type();
  Numbered result = numberResult();
  Slots carry = declareSlots(result.count);
  Value counters = workers.declareWorkspace(result.count, i32, true);
  Value counter = result.index.asIndex(b);
  Count turn = split.position, next = turn + 1;
  Count turns = workers.evaluate(split.workers);
  Count follows = isLess(0, turn), passesOn = isLess(next, turns);

  workers.when(both(follows, isFirstUnit()), [&] {
    Value own = turn.as(i32, b);
    scf::WhileOp::create(
        b, TypeRange(), ValueRange(),
        [&](OpBuilder &in, Location loc, ValueRange) {
          Value current = ReadOp::create(in, loc, i32, counters, counter,
                                         Value(), /*acquire=*/true);
          Value waits = arith::CmpIOp::create(in, loc, arith::CmpIPredicate::ne,
                                              current, own);
          scf::ConditionOp::create(in, loc, waits, ValueRange());
        },
        [](OpBuilder &in, Location loc, ValueRange) {
          scf::YieldOp::create(in, loc);
        });
  });
  barrier(BarrierScope::Cube);
  registers = workers.when(both(leader, follows), registers, [&] {
    return parts.merge(carry.read(result.index, workers.unit), registers);
  });
  workers.when(both(leader, passesOn),
               [&] { carry.write(registers, result.index, workers.unit); });
  barrier(BarrierScope::Cube);
  workers.when(isFirstUnit(), [&] {
    Value value = choose(passesOn, next, 0).atMost(INT32_MAX).as(i32, b);
    WriteOp::create(b, value, counters, counter, /*release=*/true);
  });
  leader = both(leader, isEqual(next, turns));
}

/// The powers of two by which the units of a plane that hold the very same
/// parts differ, as far as `holders` parts are worth sharing out among such
/// twins.
SmallVector<int64_t> CombineEmitter::findTwinDistances(int64_t holders) {
  bool isElementwise =
      llvm::all_of(combine.getMerge().front(), [](Operation &op) {
        return isa<MapOp, CastOp, YieldOp, arith::ConstantOp>(op);
      });
  if (!isElementwise || workers.partitioning.planeWidth() != Chip::planeSize ||
      workers.partitioning.levelDistributed(Scope::Unit) ||
      !llvm::all_of(combine.getParts().getTypes(), llvm::IsaPred<TileType>))
    return {};
  int64_t distinct = 0;
  for (Type type : combine.getParts().getTypes()) {
    int64_t weight = 1;
    for (const Digit &digit :
         cast<LayoutAttr>(cast<TileType>(type).getLayout()).getUnits()) {
      distinct |= digit.axis ? (digit.size - 1) * weight : 0;
      weight *= digit.size;
    }
  }
  SmallVector<int64_t> distances;
  for (int64_t distance = 1; distance < Chip::planeSize; distance *= 2)
    if (!(distinct & distance) && (int64_t{4} << distances.size()) <= holders)
      distances.push_back(distance);
  return distances;
}

/// Merges parts 0 to `end - 1` in order, reading several at once.
Values CombineEmitter::mergeRun(Count end, function_ref<Values(Count)> read) {
  // Small parts must not cost the kernel its occupancy, nor large ones a spill.
  constexpr int64_t fewRegisters = 32, manyRegisters = 96, mostAtOnce = 16;
  int64_t size = parts.registerTypes().size();
  int64_t atOnce = std::clamp<int64_t>(
      std::min(std::clamp(3 * size, fewRegisters, manyRegisters) / size,
               end.most() - 1),
      1, mostAtOnce);
  return workers.repeat(
      1, end, atOnce, read(0), [&](Count next, ValueRange earlier) {
        SmallVector<Values> batch = {read(next)};
        for (int64_t i = 1; i < atOnce; ++i)
          batch.push_back(read(lesser(next + i, end - 1)));
        Values total = parts.merge(earlier, batch[0]);
        for (int64_t i = 1; i < atOnce; ++i)
          total = parts.select(isLess(next + i, end).asCondition(b),
                               parts.merge(total, batch[i]), total);
        return total;
      });
}

/// Merges the parts of all `holders`. Each twin takes a run of them, and a tree
/// joins the runs, so that the order still depends on nothing but their number.
Values CombineEmitter::mergeHolders(Count holders, ArrayRef<int64_t> twins,
                                    function_ref<Values(Count)> read) {
  Count position = 0, original = workers.lane;
  for (auto [bit, distance] : llvm::enumerate(twins)) {
    Count digit = workers.lane / distance % 2;
    position = position + digit * (int64_t{1} << bit);
    original = original - digit * distance;
  }
  Count run = ceilDiv(holders, int64_t{1} << twins.size());
  Count first = lesser(position * run, holders - 1);
  Values total = mergeRun(lesser(run, holders - first),
                          [&](Count index) { return read(first + index); });
  for (auto [bit, distance] : llvm::enumerate(twins)) {
    Count hasLater = isLess((position + (int64_t{1} << bit)) * run, holders);
    Values later = shuffle(ShuffleKind::Xor, total, distance);
    total =
        parts.select(hasLater.asCondition(b), parts.merge(total, later), total);
  }
  return twins.empty() ? total : shuffle(ShuffleKind::Index, total, original);
}

/// LastArrival: each of `holders` cubes leaves its part in slot `slotOf(own)`
/// and counts itself in. The last to do so merges the slots in order. Nobody
/// waits.
void CombineEmitter::arrive(Slots &slots, Value counters, Count counter,
                            Count holders, Count own,
                            function_ref<Count(Count)> slotOf) {
  Type i32 = b.getI32Type();
  Value index = counter.asIndex(b), zero = Count(0).as(i32, b);
  Count isShared = isLess(1, holders);
  // Of twins, only the first leaves its part.
  SmallVector<int64_t> twins = findTwinDistances(holders.most());
  Count original = workers.unit;
  for (int64_t distance : twins)
    original = original - workers.lane / distance % 2 * distance;
  Values arrivals = workers.when(isShared, zero, [&]() -> Values {
    workers.when(twins.empty() ? leader
                               : both(leader, isEqual(original, workers.unit)),
                 [&] { slots.write(registers, slotOf(own), original); });
    barrier(BarrierScope::Cube);
    Values before = workers.when(isFirstUnit(), zero, [&]() -> Values {
      return {AtomicOp::create(b, i32, Combiner::Add, Count(1).as(i32, b),
                               counters, index, /*fenced=*/true)};
    });
    return {
        BroadcastOp::create(b, b.getI32Type(), BarrierScope::Cube, before[0])};
  });
  Count isLast = isEqual({b, arrivals[0], INT32_MAX}, holders - 1);
  registers = workers.when(both(isShared, isLast), registers, [&] {
    barrier(BarrierScope::Cube);
    workers.when(isFirstUnit(),
                 [&] { WriteOp::create(b, zero, counters, index, true); });
    return workers.when(leader, registers, [&] {
      return mergeHolders(holders, twins, [&](Count holder) {
        return slots.read(slotOf(holder), original);
      });
    });
  });
  leader = both(leader, isLast);
}

/// LastArrival among the cubes that split a box, with a slot for each.
void CombineEmitter::arriveAtBox() {
  Numbered result = numberResult(), holder{0, b.getAffineConstantExpr(1)};
  for (const Split &split : cubeSplits)
    append(holder, split.position, split.workers);
  Slots slots = declareSlots(result.count * holder.count);
  Count holders = workers.evaluate(holder.count).atMost(INT32_MAX);
  arrive(slots, workers.declareWorkspace(result.count, b.getI32Type(), true),
         result.index, holders, holder.index,
         [&](Count index) { return result.index * holders + index; });
}

/// LastArrival among the holders of a shared level's box. Only the first and
/// last boxes of a portion have other holders, so a cube needs two slots.
void CombineEmitter::mergePortions() {
  const Share &share = *cubeShare;
  const Portions &portions = share.portions;
  Numbered result = numberResult();
  Count results = workers.evaluate(result.count);
  AffineExpr counters = result.count;
  for (const Cut &cut : share.plan->level.cuts)
    counters = counters * share.plan->tiles(cut);

  Count first = portions.holderOf(share.box, 0);
  Count last = portions.holderOf(share.box, portions.stepsPerBox - 1);
  Count boxStart = share.box * portions.stepsPerBox;
  Slots slots = declareSlots(workers.cubesLaunched() * 2 * result.count);
  arrive(slots, workers.declareWorkspace(counters, b.getI32Type(), true),
         share.box * results + result.index, last - first + 1,
         share.worker - first, [&](Count index) {
           Count holder = first + index;
           Count enters = isLess(holder * portions.length, boxStart);
           return (holder * 2 + enters) * results + result.index;
         });
}

void CombineEmitter::mergeCubes() {
  const Level &level = *cubeSplits.front().level;
  bool inOneCluster =
      !state.uneven && llvm::all_of(cubeSplits, [](const Split &split) {
        return split.workers == split.cut->bundle;
      });
  if (inOneCluster || combine.isForAll()) {
    for (const Split &split : cubeSplits)
      mergeThroughShared(split);
    return;
  }
  // A relay needs a cube for each turn, numbered in the order of the turns.
  bool turnsFollowNumbers = cubeSplits.size() == 1 && !level.persistent &&
                            level.bundleSize() == 1 &&
                            (level.order == CubeOrder::RowMajor ||
                             level.gridDimension(*cubeSplits.front().cut) == 2);
  if (turnsFollowNumbers)
    relay(cubeSplits.front());
  else
    arriveAtBox();
}

void CombineEmitter::mergeAll() {
  for (const Split &split : unitSplits)
    mergeUnits(split);
  for (const Split &split : planeSplits)
    mergeThroughShared(split);
  if (cubeShare)
    mergePortions();
  else if (!cubeSplits.empty())
    mergeCubes();
}

LogicalResult CombineEmitter::emit() {
  if (failed(findSplits()) || failed(checkReachesAll()) ||
      failed(checkReachedTogether()))
    return failure();
  Values totals = combine.getParts();
  if (cubeShare || !unitSplits.empty() || !planeSplits.empty() ||
      !cubeSplits.empty()) {
    registers = parts.toRegisters(totals, present);
    mergeAll();
    totals = parts.fromRegisters(registers);
  }

  for (auto [stated, total] : llvm::zip_equal(combine.getTotals(), totals))
    stated.replaceAllUsesWith(total);
  for (Block &then : combine.getThen())
    workers.when(leader, [&] {
      b.getInsertionBlock()->getOperations().splice(
          b.getInsertionPoint(), then.getOperations(), then.begin(),
          std::prev(then.end()));
    });
  combine.erase();
  return success();
}

LogicalResult distribution::lowerCombine(CombineOp combine, Value present,
                                         const RegionState &state,
                                         Workers &workers) {
  workers.b.setLoc(combine.getLoc());
  workers.b.setInsertionPoint(combine);
  return CombineEmitter(combine, present, state, workers).emit();
}
