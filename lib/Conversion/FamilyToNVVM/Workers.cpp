// Where a unit stands in its cube, and how it meets and talks to the others.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::family;

// Hardware barrier 0 serves the whole cube.
static constexpr int64_t computingRoleBarrier = 1;
static constexpr int64_t firstGroupBarrier = 2;
static constexpr int64_t hardwareBarriers = 16;

/// How long one try of an mbarrier wait may sleep, in nanoseconds.
static constexpr int64_t suspendTimeHint = 10'000'000;

int64_t KernelLowering::countUnits(BarrierScope scope) {
  return geometry.planesIn(scope) * levels.planeWidth();
}

Int KernelLowering::unitIn(BarrierScope scope) {
  return scope == BarrierScope::Cube ? unit : unit % countUnits(scope);
}

Int KernelLowering::teamIndex(BarrierScope scope) {
  return scope == BarrierScope::Cube ? b.i32(0)
                                     : plane / geometry.planesIn(scope);
}

Int KernelLowering::decode(ArrayRef<Digit> digits, Int index, StringAttr axis) {
  Int result = b.i32(0);
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (digit.axis == axis)
      result = result + index / weight % digit.size * digit.stride;
    weight *= digit.size;
  }
  return result;
}

/// Where the unit's first register lies on `axis`, within its tile.
Int KernelLowering::coordinate(LayoutAttr layout, StringAttr axis) {
  return decode(layout.getUnits(), lane, axis) +
         decode(layout.getPlanes(), plane, axis);
}

/// Whether the unit is the first of its team to hold its elements.
Int KernelLowering::holdsOriginal(LayoutAttr layout, Team team) {
  Int result = b.i1(true);
  auto check = [&](ArrayRef<Digit> digits, Int index, int64_t workers) {
    int64_t weight = 1;
    for (const Digit &digit : digits) {
      if (!digit.axis)
        result = result & (index / weight % digit.size).equals(0);
      weight *= digit.size;
    }
    if (weight < workers)
      result = result & (index % workers < weight);
  };
  check(layout.getUnits(), lane,
        team.scope == Scope::Unit ? 1 : levels.planeWidth());
  check(layout.getPlanes(), plane, team.planes);
  return result;
}

/// Checks that the hardware can make the workers of `scope` meet.
LogicalResult KernelLowering::verifyTeam(Operation *op, BarrierScope scope) {
  int64_t width = levels.planeWidth();
  if (scope == BarrierScope::Plane && Chip::planeSize % width != 0 &&
      levels.unitsPerCube() > Chip::planeSize)
    return op->emitOpError()
           << "needs each plane to lie within a warp, which planes of " << width
           << " units in a cube of " << levels.unitsPerCube() << " do not";
  if (scope != BarrierScope::Group)
    return success();
  if (geometry.groupSize() == 1)
    return op->emitOpError("needs a level of plane groups in the partitioning");
  int64_t groups = geometry.computingPlanes() / geometry.groupSize();
  if (firstGroupBarrier + groups > hardwareBarriers)
    return op->emitOpError()
           << "needs a barrier for each of " << groups
           << " groups, but the hardware has "
           << hardwareBarriers - firstGroupBarrier << " to spare";
  return success();
}

/// The lanes of the warp that make up the unit's plane.
Int KernelLowering::planeMask() {
  if (levels.planeWidth() == Chip::planeSize)
    return b.i32(-1);
  return b.i32((int64_t{1} << levels.planeWidth()) - 1)
         << (unit % Chip::planeSize - lane);
}

void KernelLowering::barrier(BarrierScope scope) {
  auto named = [&](Int id) {
    NVVM::BarrierOp::create(b, Type(), id, b.i32(countUnits(scope)), nullptr,
                            Value());
  };
  if (scope == BarrierScope::Plane)
    NVVM::SyncWarpOp::create(b, planeMask());
  else if (scope == BarrierScope::Group)
    named(teamIndex(scope) + firstGroupBarrier);
  else if (role == Role::Computing)
    named(b.i32(computingRoleBarrier));
  else
    NVVM::Barrier0Op::create(b);
}

void KernelLowering::syncCluster() {
  NVVM::ClusterArriveOp::create(b, UnitAttr());
  NVVM::ClusterWaitOp::create(b, UnitAttr());
}

/// Whether a cluster barrier follows `op` on every path to the kernel's end.
static bool precedesClusterBarrier(Operation *op) {
  for (; !isa<gpu::GPUFuncOp>(op); op = op->getParentOp())
    for (Operation *next = op->getNextNode(); next; next = next->getNextNode())
      if (auto barrier = dyn_cast<BarrierOp>(next);
          barrier && barrier.getScope() == BarrierScope::Cluster)
        return true;
  return false;
}

/// Whether a cube could exit while a peer still uses its shared memory.
bool KernelLowering::mustMeetBeforeExit() {
  auto isGuarded = [](ReadOp read) -> WalkResult {
    return success(!read.getCube() || precedesClusterBarrier(read));
  };
  return levels.clusterSize() > 1 &&
         (levels.fillers() > 0 || kernel.walk(isGuarded).wasInterrupted());
}

/// The hardware's cluster barrier would wait for the fillers too. Two mbarriers
/// take turns, so that a fast cube's next arrival cannot count towards this
/// one.
void KernelLowering::meetComputingRolesOfCluster() {
  Int count = b.get(clusterMeetings);
  Int address =
      sharedAddress(*plan.clusterBarriers) + count % 2 * mbarrierBytes;
  barrier(BarrierScope::Cube);
  b.when(unit < levels.clusterSize(), [&] {
    NVVM::MBarrierArriveOp::create(
        b, Type(), b.peerPointer(b.sharedPointer(address), unit), Value(),
        NVVM::MemScopeKind::CLUSTER);
  });
  waitForPhase(address, count / 2 % 2, /*acrossCluster=*/true);
  b.set(clusterMeetings, count + 1);
}

void KernelLowering::waitForPhase(Int barrier, Int parity, bool acrossCluster) {
  if (chip.capability >= 90 && !acrossCluster) {
    NVVM::MBarrierTryWaitParityOp::create(b, b.sharedPointer(barrier), parity,
                                          b.i32(suspendTimeHint));
    return;
  }
  StringRef test = acrossCluster ? "try_wait.parity.acquire.cluster.shared::cta"
                                 : "test_wait.parity.shared";
  std::string text = ("{ .reg .pred p; mbarrier." + test +
                      ".b64 p, [$1], $2; selp.u32 $0, 1, 0, p; }")
                         .str();
  b.repeatUntil([&] {
    return b.asInt(b.inlineAsm(b.getI32Type(), text, "=r,r,r,~{memory}",
                               {barrier, parity}));
  });
}

/// Orders ordinary writes to shared memory before TMA's and wgmma's reads.
void KernelLowering::fenceAsyncProxy() {
  NVVM::FenceProxyOp::create(
      b, NVVM::ProxyKind::async_shared,
      NVVM::SharedSpaceAttr::get(b.getContext(),
                                 NVVM::SharedSpace::shared_cta));
}

/// A warp shuffle of any scalar, in words of 32 bits.
Value KernelLowering::shuffle(NVVM::ShflKind kind, Value value, Int operand) {
  auto move = [&](Value word) -> Value {
    return NVVM::ShflOp::create(b, word.getType(), planeMask(), word, operand,
                                b.i32(kind == NVVM::ShflKind::up ? 0 : 31),
                                kind, UnitAttr());
  };
  Type type = value.getType();
  if (type.isF32())
    return move(value);
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  Int bits =
      b.asInt(isa<FloatType>(type)
                  ? arith::BitcastOp::create(b, b.getIntegerType(width), value)
                  : value);
  Int moved = b.asInt(move(bits.to(32))).to(width);
  if (width > 32) {
    constexpr int64_t word = int64_t{1} << 32;
    moved = moved | b.asInt(move((bits / word).to(32))).to(width) * word;
  }
  return isa<FloatType>(type) ? arith::BitcastOp::create(b, type, moved)
                              : b.convert(moved, type);
}

/// The value of unit `source` of the plane.
Value KernelLowering::readUnit(Value value, Int source) {
  if (levels.planeWidth() != Chip::planeSize)
    source = source + (unit % Chip::planeSize - lane);
  return shuffle(NVVM::ShflKind::idx, value, source);
}

static Value combine(Emitter &b, Combiner kind, Value lhs, Value rhs) {
  using Kind = arith::AtomicRMWKind;
  static constexpr Kind integers[] = {Kind::addi, Kind::muli, Kind::maxs,
                                      Kind::mins, Kind::andi, Kind::ori,
                                      Kind::xori};
  static constexpr Kind floats[] = {Kind::addf, Kind::mulf, Kind::maximumf,
                                    Kind::minimumf};
  Kind upstream = isa<FloatType>(lhs.getType()) ? floats[size_t(kind)]
                                                : integers[size_t(kind)];
  Type type = isFloat8(lhs.getType()) ? b.getF32Type() : lhs.getType();
  Value left = b.convert(lhs, type), right = b.convert(rhs, type);
  return b.convert(arith::getReductionOp(upstream, b, b.getLoc(), left, right),
                   lhs.getType());
}

Value KernelLowering::scanPlane(Combiner kind, Value value) {
  for (int64_t distance = 1; distance < levels.planeWidth(); distance *= 2) {
    Int isFirst = lane < distance;
    Value earlier = readUnit(value, isFirst.select(lane, lane - distance));
    value = b.select(isFirst, value, combine(b, kind, earlier, value));
  }
  return value;
}

LogicalResult KernelLowering::lower(BarrierOp op) {
  BarrierScope scope = op.getScope();
  if (failed(verifyTeam(op, scope)))
    return failure();
  if (scope != BarrierScope::Cluster || levels.clusterSize() == 1)
    barrier(std::min(scope, BarrierScope::Cube));
  else if (role == Role::Computing)
    meetComputingRolesOfCluster();
  else
    syncCluster();
  return success();
}

LogicalResult KernelLowering::lower(ShuffleOp op) {
  if (failed(verifyTeam(op, BarrierScope::Plane)))
    return failure();
  Int self = lane.to(64), source = b.asInt(scalars.lookup(op.getOffset()));
  if (op.getKind() == ShuffleKind::Xor)
    source = self ^ source;
  else if (op.getKind() != ShuffleKind::Index)
    source = op.getKind() == ShuffleKind::Up ? self - source : self + source;
  source = source.isBelow(b.i64(levels.planeWidth())).select(source, self);
  scalars.map(op.getResult(),
              readUnit(scalars.lookup(op.getValue()), source.to(32)));
  return success();
}

LogicalResult KernelLowering::lower(PlaneReduceOp op) {
  if (failed(verifyTeam(op, BarrierScope::Plane)))
    return failure();
  Value value = scalars.lookup(op.getValue());
  int64_t width = levels.planeWidth();
  if (!llvm::isPowerOf2_64(width))
    value = readUnit(scanPlane(op.getKind(), value), b.i32(width - 1));
  else
    for (int64_t distance = 1; distance < width; distance *= 2)
      value = combine(b, op.getKind(), value,
                      shuffle(NVVM::ShflKind::bfly, value, b.i32(distance)));
  scalars.map(op.getResult(), value);
  return success();
}

LogicalResult KernelLowering::lower(PlaneScanOp op) {
  if (failed(verifyTeam(op, BarrierScope::Plane)))
    return failure();
  scalars.map(op.getResult(),
              scanPlane(op.getKind(), scalars.lookup(op.getValue())));
  return success();
}

LogicalResult KernelLowering::lower(BroadcastOp op) {
  BarrierScope scope = op.getScope();
  if (failed(verifyTeam(op, scope)))
    return failure();
  Value value = scalars.lookup(op.getValue());
  if (scope == BarrierScope::Plane) {
    scalars.map(op.getResult(), readUnit(value, b.i32(0)));
    return success();
  }
  Value word = b.sharedPointer(sharedAddress(plan.buffers.at(op)) +
                               teamIndex(scope) * 8);
  b.when(unitIn(scope).equals(0), [&] { b.store(value, word); });
  barrier(scope);
  scalars.map(op.getResult(), b.load(value.getType(), 1, word)[0]);
  barrier(scope);
  return success();
}
