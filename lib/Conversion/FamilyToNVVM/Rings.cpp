// Lowering of roles, of rings, and of the copies into and out of shared memory.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "Dialect/Family/Transforms/Copies.h"
#include "Dialect/Family/Transforms/Layouts.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::family;

static constexpr int64_t unitsPerWarpgroup = wgmmaPlanes * Chip::planeSize;

static RingOp ringOf(Operation *user) {
  return user->getOperand(0).getDefiningOp<RingOp>();
}

static TileType tileOf(RingOp ring, size_t index) {
  return cast<TileType>(cast<TypeAttr>(ring.getTiles()[index]).getValue());
}

static bool isWgmma(Operation *op) {
  auto contract = dyn_cast<ContractOp>(op);
  return contract && contract.getAsync();
}

/// The ops that read the tiles of `ring`.
static SmallVector<Operation *> readersOf(RingOp ring) {
  SmallVector<Operation *> readers;
  for (Operation *consume : ring->getUsers())
    llvm::append_range(readers, consume->getUsers());
  return readers;
}

static bool feedsWgmma(RingOp ring) {
  return llvm::any_of(readersOf(ring), isWgmma);
}

/// The byte offset of an element of a staged tile; `column` is on its inner
/// axis.
Int KernelLowering::stagedOffset(TileType tile, Int row, Int column) {
  int64_t swizzle = cast<StagedAttr>(tile.getLayout()).getSwizzle();
  Int bytes = column * tile.getElementBytes();
  if (swizzle == 0)
    return row * (tile.getExtent(getInnerAxis(tile)) * tile.getElementBytes()) +
           bytes;
  int64_t panelBytes =
      tile.getExtent(getOtherAxis(tile, getInnerAxis(tile))) * swizzle;
  Int flip = row / (128 / swizzle) % (swizzle / 16) * 16;
  return bytes / swizzle * panelBytes + row * swizzle +
         (bytes % swizzle ^ flip);
}

//===----------------------------------------------------------------------===//
// Roles
//===----------------------------------------------------------------------===//

void KernelLowering::initializeBarriers() {
  bool clustered = levels.clusterSize() > 1;
  if (plan.ringBarriers.empty() && !plan.clusterBarriers)
    return;
  auto initialize = [&](int64_t offset, int64_t barriers, int64_t arrivals) {
    for (int64_t i = 0; i < barriers; ++i)
      NVVM::MBarrierInitOp::create(
          b, b.sharedPointer(sharedAddress(offset + i * mbarrierBytes)),
          b.i32(arrivals), Value());
  };
  b.when(unit.equals(0), [&] {
    kernel.walk([&](RingOp ring) {
      int64_t offset = plan.ringBarriers.at(ring), depth = ring.getDepth();
      int64_t readers =
          geometry.computingPlanes() / geometry.planesIn(ring.getReaders());
      initialize(offset, depth,
                 ring.getDelivery() == Delivery::Tma
                     ? 1
                     : levels.fillers() * Chip::planeSize);
      initialize(offset + depth * mbarrierBytes, depth,
                 readers * (ring.getMulticast() ? levels.clusterSize() : 1));
    });
    if (plan.clusterBarriers)
      initialize(*plan.clusterBarriers, 2, levels.clusterSize());
    if (chip.capability >= 90)
      NVVM::FenceMbarrierInitOp::create(b);
  });
  if (plan.clusterBarriers)
    clusterMeetings = b.variable();
  if (clustered)
    syncCluster();
  else
    barrier(BarrierScope::Cube);
}

/// Whether the fillers can find their first tiles without reading global
/// memory. A prefetch is safe even if the launch before has yet to write the
/// data.
bool KernelLowering::canFetchAhead() {
  bool hasRings = false, isSimple = true;
  kernel.walk([&](Operation *op) {
    auto roles = op->getParentOfType<RolesOp>();
    if (auto ring = dyn_cast<RingOp>(op)) {
      hasRings = true;
      isSimple &= ring.getDelivery() == Delivery::Tma;
    }
    if (isa<ReadOp, WriteOp, AtomicOp, scf::WhileOp>(op))
      isSimple &=
          roles && roles.getComputing().isAncestor(op->getParentRegion());
  });
  return overlapsLaunches() && hasRings && isSimple;
}

/// Moves registers from the fillers to the rest, where an even share is too
/// few.
void KernelLowering::emitRegisterBudget(bool filling) {
  int64_t all = levels.unitsPerCube(),
          computing = countUnits(BarrierScope::Cube);
  int64_t even = llvm::alignDown(Chip::registersPerMultiprocessor / all, 8);
  // Copying by hand, or working out a share of stream-K, takes more registers.
  bool isLight = fillsAlone &&
                 llvm::none_of(levels.levels(), std::mem_fn(&Level::isShared));
  int64_t few = isLight ? 40 : 56;
  int64_t many =
      llvm::alignDown((even * all - few * (all - computing)) / computing, 8);
  if (!chip.hasSetMaxRegisters || all % unitsPerWarpgroup != 0 ||
      computing % unitsPerWarpgroup != 0 || many <= even || even >= 240)
    return;
  // ptxas honours setmaxnreg only if it can tell how many registers a unit
  // starts with.
  function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                    b.getI32IntegerAttr(1));
  if (filling)
    NVVM::SetMaxRegisterOp::create(b, few,
                                   NVVM::SetMaxRegisterAction::decrease);
  else
    NVVM::SetMaxRegisterOp::create(b, std::min<int64_t>(many, 240),
                                   NVVM::SetMaxRegisterAction::increase);
}

LogicalResult KernelLowering::lower(RolesOp op) {
  DenseSet<Delivery> deliveries;
  kernel.walk([&](RingOp ring) { deliveries.insert(ring.getDelivery()); });
  fillsAlone = deliveries.size() == size_t(deliveries.contains(Delivery::Tma));
  bool lowered = true;
  auto emitRole = [&](Role which, Region &region) {
    role = which;
    lowered = lowered && succeeded(lower(region.front()));
    role = Role::All;
    b.setLoc(op.getLoc());
  };
  b.branch(
      plane < geometry.computingPlanes(),
      [&] {
        emitRegisterBudget(/*filling=*/false);
        if (fetchesAhead)
          awaitEarlierLaunch();
        emitRole(Role::Computing, op.getComputing());
      },
      [&] {
        emitRegisterBudget(/*filling=*/true);
        b.when(fillsAlone ? unit.equals(countUnits(BarrierScope::Cube))
                          : b.i1(true),
               [&] {
                 if (fetchesAhead) {
                   emitRole(Role::Prefetching, op.getFilling());
                   awaitEarlierLaunch();
                 }
                 emitRole(Role::Filling, op.getFilling());
               });
        if (deliveries.contains(Delivery::CpAsync))
          awaitCpAsync();
      });
  return success(lowered);
}

//===----------------------------------------------------------------------===//
// Copies
//===----------------------------------------------------------------------===//

Value KernelLowering::getTensorMap(Value view, TileType tile, TmaBox box) {
  auto sides = llvm::map_to_vector(
      cast<ViewType>(view.getType()).getAxes(), [&](StringAttr axis) {
        if (!tile.hasAxis(axis))
          return int64_t{1};
        return axis == getInnerAxis(tile) ? box.width : box.rows;
      });
  return getParameter(ArgumentKind::TensorMap,
                      cast<BlockArgument>(view).getArgNumber(), 0, sides,
                      cast<StagedAttr>(tile.getLayout()).getSwizzle());
}

SmallVector<Value> KernelLowering::tmaCoordinates(Value view,
                                                  const Start &start,
                                                  TileType tile, Int row,
                                                  Int column) {
  SmallVector<Value> coordinates;
  for (StringAttr axis :
       llvm::reverse(cast<ViewType>(view.getType()).getAxes())) {
    Int origin = getOrigin(start, axis);
    if (!start.pins.empty())
      origin = origin.clamp(INT32_MIN, INT32_MAX);
    origin = origin.to(32);
    coordinates.push_back(tile.hasAxis(axis)
                              ? origin +
                                    (axis == getInnerAxis(tile) ? column : row)
                              : origin);
  }
  return coordinates;
}

Start KernelLowering::getStart(ProduceOp op) {
  Start start = {op.getAt()};
  for (auto [axis, pin] :
       llvm::zip(op.getPinnedAxes().getAsRange<StringAttr>(), op.getPins()))
    start.pins.emplace_back(axis, b.asInt(scalars.lookup(pin)));
  return start;
}

/// Each cube that shares a tile fetches a part of it for all of them.
void KernelLowering::copyByTma(ProduceOp op, Int slot, Int full) {
  RingOp ring = ringOf(op);
  int64_t bytes = 0;
  for (size_t i = 0; i < op.getViews().size(); ++i)
    bytes += getTileBytes(tileOf(ring, i));
  if (role != Role::Prefetching)
    NVVM::MBarrierArriveExpectTxOp::create(
        b, b.getI64Type(), b.sharedPointer(full), b.i32(bytes),
        NVVM::MemScopeKind::CTA, /*relaxed=*/false, Value());

  for (auto [i, view] : llvm::enumerate(op.getViews())) {
    TileType tile = tileOf(ring, i);
    auto type = cast<ViewType>(view.getType());
    int64_t sharers =
        ring.getMulticast() ? countSharers(levels, type, tile) : 1;
    TmaBox box = *findTmaBox(type, tile, sharers);
    int64_t boxBytes = box.width * box.rows * tile.getElementBytes();
    int64_t boxesPerPanel =
        tile.getExtent(getOtherAxis(tile, getInnerAxis(tile))) / box.rows;
    int64_t share = getTileBytes(tile) / boxBytes / sharers;
    Int rank =
        sharers == 1
            ? b.i32(0)
            : b.asInt(NVVM::BlockIdXOp::create(b, b.getI32Type())) % sharers;
    Value mask = sharers == 1 ? Value() : b.i32((1 << sharers) - 1).to(16);
    for (int64_t part = 0; part < share; ++part) {
      Int piece = rank * share + part;

      SmallVector<Value> coordinates = tmaCoordinates(
          view, getStart(op), tile, piece % boxesPerPanel * box.rows,
          piece / boxesPerPanel * box.width);
      if (role == Role::Prefetching) {
        NVVM::CpAsyncBulkTensorPrefetchOp::create(
            b, getTensorMap(view, tile, box), coordinates, ValueRange(),
            NVVM::TMALoadMode::TILE, Value());
        continue;
      }
      Value target = LLVM::AddrSpaceCastOp::create(
          b, b.pointerType(Emitter::clusterSpace),
          b.sharedPointer(slot + getSlotOffsets(ring)[i] + piece * boxBytes));
      NVVM::CpAsyncBulkTensorGlobalToSharedClusterOp::create(
          b, target, getTensorMap(view, tile, box), coordinates,
          b.sharedPointer(full), ValueRange(), mask, Value(),
          NVVM::TMALoadMode::TILE, /*isCTAOnly=*/false, nullptr, Value());
    }
  }
}

/// `units` units, of which this is number `self`, each copy every so many
/// lines.
void KernelLowering::copyByUnits(ProduceOp op, Int slot, Int self,
                                 int64_t units) {
  RingOp ring = ringOf(op);
  bool async = ring.getDelivery() == Delivery::CpAsync;
  for (auto [i, view] : llvm::enumerate(op.getViews())) {
    TileType tile = tileOf(ring, i);
    StringAttr inner = getInnerAxis(tile);
    int64_t elementBytes = tile.getElementBytes();
    int64_t lineBytes =
        async ? getCpAsyncBytes(cast<ViewType>(view.getType()), tile)
              : std::gcd<int64_t>(16, tile.getExtent(inner) * elementBytes);
    int64_t width = lineBytes / elementBytes,
            linesPerRow = tile.getExtent(inner) / width;
    b.loop(
        self, b.i32(getTileBytes(tile) / lineBytes), b.i32(units),
        [&](Int line) {
          Int row = line / linesPerRow, column = line % linesPerRow * width;
          Access access(*this, view, getStart(op), [&](StringAttr axis) {
            if (!tile.hasAxis(axis))
              return b.i32(0);
            return axis == inner ? column : row;
          });
          Value target = b.sharedPointer(slot + getSlotOffsets(ring)[i] +
                                         stagedOffset(tile, row, column));
          if (async) {
            NVVM::CpAsyncOp::create(
                b, target, access.pointer({}, access.contains({})), lineBytes,
                lineBytes == 16 ? NVVM::LoadCacheModifierKind::CG
                                : NVVM::LoadCacheModifierKind::CA,
                access.countInside(inner, width) * elementBytes);
            return;
          }
          b.store(llvm::map_to_vector(llvm::seq(width),
                                      [&](int64_t j) {
                                        return access.load({{inner, j}}, 1)[0];
                                      }),
                  target);
        });
  }
}

void KernelLowering::awaitCpAsync() {
  NVVM::CpAsyncCommitGroupOp::create(b);
  NVVM::CpAsyncWaitGroupOp::create(b, 0);
}

/// Copies the plane's 16 rows of a store's `buffer`, at `address`, to the view.
/// Neighbouring units take neighbouring elements, so a row costs few sectors.
void KernelLowering::drainRows(StoreOp op, Int address, Int firstRow,
                               Int firstColumn) {
  TileType buffer = getStoreBufferType(op);
  StringAttr columns = getInnerAxis(buffer);
  int64_t width = buffer.getExtent(columns);
  b.loop(lane, b.i32(16 * width), b.i32(Chip::planeSize), [&](Int element) {
    Int row = plane % wgmmaPlanes * 16 + element / width,
        column = element % width;
    Access access(*this, op.getView(), {op.getAt()}, [&](StringAttr axis) {
      if (!buffer.hasAxis(axis))
        return b.i32(0);
      return axis == columns ? firstColumn + column : firstRow + row;
    });
    SmallVector<Value> value =
        b.load(buffer.getElementType(), 1,
               b.sharedPointer(address + stagedOffset(buffer, row, column)));
    b.when(access.contains({}),
           [&] { b.store(value, access.pointer({}, b.i1(true))); });
  });
}

/// Each group writes its part to two buffers in turn, and sends each on its way
/// while it fills the other.
LogicalResult KernelLowering::lowerBufferedStore(StoreOp op) {
  if (failed(verifyTeam(op, BarrierScope::Group)))
    return failure();
  Fragment &tile = fragment(op.getTile());
  TileType buffer = getStoreBufferType(op);
  StringAttr columns = getInnerAxis(buffer),
             rows = getOtherAxis(buffer, columns);
  int64_t width = buffer.getExtent(columns);
  std::optional<TmaBox> box = findTmaBox(op.getView().getType(), buffer);
  Int buffers = sharedAddress(plan.buffers.at(op)) +
                teamIndex(BarrierScope::Group) * (2 * getTileBytes(buffer));
  Int isLeader = box ? unitIn(BarrierScope::Group).equals(0) : b.i1(false);
  Int ownRow = plane % wgmmaPlanes * 16 + lane % 16;
  BarrierScope team = box ? BarrierScope::Group : BarrierScope::Plane;

  int64_t turn = 0;
  for (int64_t row : tile.blocks(rows, wgmmaRows))
    for (int64_t column : tile.blocks(columns, width)) {
      Int address = buffers + turn % 2 * getTileBytes(buffer);
      Int firstRow = groupCoordinate(tile.layout(), rows) + row;
      Int firstColumn = groupCoordinate(tile.layout(), columns) + column;
      b.when(isLeader, [&] {
        NVVM::CpAsyncBulkWaitGroupOp::create(b, turn == 0 ? 0 : 1,
                                             b.getUnitAttr());
      });
      barrier(team);
      for (int64_t step = 0; step < width; step += 16)
        NVVM::StMatrixOp::create(
            b,
            b.sharedPointer(address +
                            stagedOffset(buffer, ownRow, lane / 16 * 8 + step)),
            packMatrices(tile, rows, row, columns, column + step),
            NVVM::MMALayout::row,
            NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
            NVVM::LdStMatrixEltType::B16);
      if (box)
        fenceAsyncProxy();
      barrier(team);
      if (!box)
        drainRows(op, address, firstRow, firstColumn);
      b.when(isLeader, [&] {
        SmallVector<Value> coordinates = tmaCoordinates(
            op.getView(), {op.getAt()}, buffer, firstRow, firstColumn);
        NVVM::CpAsyncBulkTensorSharedCTAToGlobalOp::create(
            b, getTensorMap(op.getView(), buffer, *box),
            b.sharedPointer(address), coordinates, Value(),
            NVVM::TMAStoreMode::TILE, Value());
        NVVM::CpAsyncBulkCommitGroupOp::create(b);
      });
      ++turn;
    }
  return success();
}

//===----------------------------------------------------------------------===//
// Rings
//===----------------------------------------------------------------------===//

Int KernelLowering::slotAddress(RingOp ring) {
  Int slot = levels.fillers() ? b.get(cursors[ring].slot)
                              : teamIndex(ring.getReaders());
  return sharedAddress(plan.buffers.at(ring)) +
         slot * getSlotOffsets(ring).back();
}

Int KernelLowering::ringBarrier(RingOp ring, bool empty) {
  int64_t first = plan.ringBarriers.at(ring) +
                  (empty ? ring.getDepth() * mbarrierBytes : 0);
  return sharedAddress(first) + b.get(cursors[ring].slot) * mbarrierBytes;
}

void KernelLowering::advance(RingOp ring) {
  RingCursor cursor = cursors[ring];
  Int next = b.get(cursor.slot) + 1;
  Int wraps = next.equals(ring.getDepth());
  b.set(cursor.slot, wraps.select(b.i32(0), next));
  b.set(cursor.lap, b.get(cursor.lap) ^ wraps.to(32));
}

LogicalResult KernelLowering::lower(RingOp op) {
  if (levels.fillers())
    cursors[op] = {b.variable(), b.variable(), b.variable(), b.variable()};
  return verifyTeam(op, op.getReaders());
}

LogicalResult KernelLowering::lower(ProduceOp op) {
  RingOp ring = ringOf(op);
  Int slot = slotAddress(ring);
  if (role == Role::Prefetching) {
    copyByTma(op, slot, /*full=*/{});
    return success();
  }
  if (!levels.fillers()) {
    barrier(ring.getReaders());
    copyByUnits(op, slot, unitIn(ring.getReaders()),
                countUnits(ring.getReaders()));
    return success();
  }

  Int filler = unit - countUnits(BarrierScope::Cube),
      full = ringBarrier(ring, /*empty=*/false);
  bool byTma = ring.getDelivery() == Delivery::Tma;
  b.when(byTma && !fillsAlone ? filler.equals(0) : b.i1(true), [&] {
    // A fresh barrier passes a wait on parity 1, so the first lap never blocks.
    waitForPhase(ringBarrier(ring, /*empty=*/true),
                 b.get(cursors[ring].lap) ^ b.i32(1));
    if (byTma)
      return copyByTma(op, slot, full);
    copyByUnits(op, slot, filler, levels.fillers() * Chip::planeSize);
    if (ring.getDelivery() == Delivery::CpAsync) {
      NVVM::CpAsyncMBarrierArriveOp::create(b, b.sharedPointer(full),
                                            /*noinc=*/true);
      return;
    }
    if (feedsWgmma(ring))
      fenceAsyncProxy();
    NVVM::MBarrierArriveOp::create(b, b.getI64Type(), b.sharedPointer(full),
                                   Value());
  });
  advance(ring);
  return success();
}

LogicalResult KernelLowering::lower(ConsumeOp op) {
  RingOp ring = ringOf(op);
  Int slot = slotAddress(ring);
  for (auto [tile, offset] : llvm::zip(op.getTiles(), getSlotOffsets(ring)))
    define(tile).address = slot + offset;
  bool byCpAsync = ring.getDelivery() == Delivery::CpAsync;
  if (!levels.fillers()) {
    if (byCpAsync)
      awaitCpAsync();
    if (feedsWgmma(ring))
      fenceAsyncProxy();
    barrier(ring.getReaders());
    return success();
  }
  waitForPhase(ringBarrier(ring, /*empty=*/false), b.get(cursors[ring].lap));
  if (byCpAsync && feedsWgmma(ring))
    fenceAsyncProxy();
  b.set(cursors[ring].consumed, ringBarrier(ring, /*empty=*/true));
  advance(ring);
  return success();
}

LogicalResult KernelLowering::lower(RetireOp op) {
  RingCursor cursor = cursors[ringOf(op)];
  b.set(cursor.retired, b.get(cursor.consumed));
  return success();
}

LogicalResult KernelLowering::lower(ReleaseOp op) {
  RingOp ring = ringOf(op);
  Value retired = cursors[ring].retired;
  Int empty = b.get(retired), self = unitIn(ring.getReaders());
  // Without a fence, TMA's refill could overtake ordinary reads of the slot.
  if (ring.getDelivery() == Delivery::Tma &&
      !llvm::all_of(readersOf(ring), isWgmma))
    fenceAsyncProxy();
  if (ring.getReaders() == BarrierScope::Plane)
    barrier(BarrierScope::Plane);
  b.when(
      (empty > 0) & (self < (ring.getMulticast() ? levels.clusterSize() : 1)),
      [&] {
        if (ring.getMulticast())
          NVVM::MBarrierArriveOp::create(
              b, Type(), b.peerPointer(b.sharedPointer(empty), self), Value());
        else
          NVVM::MBarrierArriveOp::create(b, b.getI64Type(),
                                         b.sharedPointer(empty), Value());
      });
  b.set(retired, b.i32(0));
  return success();
}
