// Lowering of the ops that compute on tiles in registers.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "Dialect/Family/Transforms/Layouts.h"

using namespace mlir;
using namespace mlir::family;

/// Defines `tile` by `compute`. If its one use comes later in the same block
/// and takes it element by element, each is computed only then.
void KernelLowering::computeLazily(
    Value tile, std::function<void(Fragment &, int64_t)> compute,
    bool mayWait) {
  Fragment &result = define(tile);
  result.compute = [this, loc = b.getLoc(), compute = std::move(compute)](
                       Fragment &self, int64_t index) {
    Location outer = b.getLoc();
    b.setLoc(loc);
    compute(self, index);
    b.setLoc(outer);
  };
  Operation *user = tile.hasOneUse() ? *tile.user_begin() : nullptr;
  if (!mayWait || !isa_and_nonnull<MapOp, CastOp, MaskOp, StoreOp>(user) ||
      user->getBlock() != tile.getParentBlock())
    (void)result.getAll();
}

SmallVector<Value> KernelLowering::evaluate(Region &body,
                                            ValueRange arguments) {
  scalars.map(body.getArguments(), arguments);
  for (Operation &op : body.front().without_terminator()) {
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      scalars.map(constant.getResult(), b.constant(constant.getValue()));
    else
      b.clone(op, scalars);
  }
  return flatten(body.front().getTerminator()->getOperands());
}

/// How many elements lie between the origin of `region` and the edge, as an
/// i32.
Int KernelLowering::remaining(Value region, StringAttr axis) {
  return (getSpaceExtent(axis) - getOrigin(region, axis))
      .clamp(0, INT32_MAX)
      .to(32);
}

LogicalResult KernelLowering::lower(FillOp op) {
  llvm::fill(define(op).registers, b.constant(op.getValue()));
  return success();
}

LogicalResult KernelLowering::lower(CoordinatesOp op) {
  StringAttr axis = op.getType().getAxes()[0];
  Fragment &result = define(op);
  Type element = op.getType().getElementType();
  Int first = b.asInt(b.convert(getOrigin(op.getAt(), axis) +
                                    coordinate(result.layout(), axis).to(64),
                                element));
  for (auto [i, value] : llvm::enumerate(result.registers))
    value = b.convert(first + result.layout().getOffset(i, axis), element);
  return success();
}

LogicalResult KernelLowering::lower(CastOp op) {
  computeLazily(op, [this, source = &fragment(op.getSource())](Fragment &self,
                                                               int64_t i) {
    self.registers[i] = b.convert(source->get(i), self.type.getElementType());
  });
  return success();
}

LogicalResult KernelLowering::lower(MapOp op) {
  auto element = [this, op](Fragment &like, int64_t i) mutable {
    Offsets offsets = like.offsetsOf(i);
    return evaluate(op.getBody(),
                    llvm::map_to_vector(op.getInputs(), [&](Value input) {
                      return fragment(input).at(offsets);
                    }));
  };
  if (op.getNumResults() == 1) {
    computeLazily(op.getResult(0),
                  [element](Fragment &self, int64_t i) mutable {
                    self.registers[i] = element(self, i)[0];
                  });
    return success();
  }
  auto results = llvm::map_to_vector(op.getResults(),
                                     [&](Value tile) { return &define(tile); });
  for (int64_t i = 0; i < results[0]->size(); ++i)
    for (auto [result, value] : llvm::zip(results, element(*results[0], i)))
      result->registers[i] = value;
  return success();
}

LogicalResult KernelLowering::lower(MaskOp op) {
  Fragment *source = &fragment(op.getSource());
  SmallVector<std::pair<StringAttr, Int>> limits;
  for (StringAttr axis : op.getAxes().getAsRange<StringAttr>())
    if (geometry.overhangs(axis))
      limits.emplace_back(axis, remaining(op.getAt(), axis) -
                                    coordinate(source->layout(), axis));
  computeLazily(op, [this, source, limits,
                     filler = op.getValue()](Fragment &self, int64_t i) {
    Int inside = b.i1(true);
    for (auto [axis, limit] : limits)
      inside = inside & (limit > self.layout().getOffset(i, axis));
    self.registers[i] = b.select(inside, source->get(i), b.constant(filler));
  });
  return success();
}

/// The values that the digits without their axis in `kept` add to a worker's
/// index.
static SmallVector<int64_t> listFolded(ArrayRef<Digit> digits, TileType kept) {
  SmallVector<int64_t> steps = {0};
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (digit.axis && !kept.hasAxis(digit.axis))
      for (int64_t count = steps.size(), i = count; i < count * digit.size; ++i)
        steps.push_back(steps[i - count] + weight);
    weight *= digit.size;
  }
  return steps;
}

/// `index` with zero for each digit that `listFolded` counts.
static Int clearFolded(Int index, ArrayRef<Digit> digits, TileType kept) {
  Int first = index;
  int64_t weight = 1;
  for (const Digit &digit : digits) {
    if (digit.axis && !kept.hasAxis(digit.axis))
      first = first - index / weight % digit.size * weight;
    weight *= digit.size;
  }
  return first;
}

LogicalResult KernelLowering::lower(ReduceOp op) {
  using Values = SmallVector<Value>;
  auto merge = [&](const Values &earlier, const Values &later) {
    if (earlier.empty())
      return later;
    Values arguments = earlier;
    arguments.append(later);
    return evaluate(op.getBody(), arguments);
  };
  Fragment &input = fragment(op.getInputs()[0]);
  Fragment &first = define(op.getResult(0));
  LayoutAttr layout = input.layout();

  SmallVector<Values> totals(first.size());
  for (int64_t i = 0; i < input.size(); ++i) {
    Values &total = totals[first.indexOf(input.offsetsOf(i))];
    total = merge(total, llvm::map_to_vector(op.getInputs(), [&](Value v) {
                    return fragment(v).get(i);
                  }));
  }

  // Unit digits have powers of two for sizes, so partners differ in one bit.
  for (int64_t distance : listFolded(layout.getUnits(), first.type)) {
    if (!llvm::isPowerOf2_64(distance))
      continue;
    for (Values &total : totals)
      total =
          merge(total, llvm::map_to_vector(total, [&](Value value) {
                  return shuffle(NVVM::ShflKind::bfly, value, b.i32(distance));
                }));
  }

  if (crossesPlanes(op)) {
    BarrierScope scope = geometry.teamOf(op.getAt()).barrierScope();
    if (failed(verifyTeam(op, scope)))
      return failure();
    int64_t units = countUnits(BarrierScope::Cube), parts = op.getNumResults();
    auto wordOf = [&](Int owner, int64_t index, int64_t part) {
      return b.sharedPointer(sharedAddress(plan.buffers.at(op)) +
                             (owner + (index * parts + part) * units) * 8);
    };
    for (auto [i, total] : llvm::enumerate(totals))
      for (auto [part, value] : llvm::enumerate(total))
        b.store(value, wordOf(unit, i, part));
    barrier(scope);
    Int leader =
        clearFolded(plane, layout.getPlanes(), first.type) * Chip::planeSize +
        lane;
    for (auto [i, total] : llvm::enumerate(totals)) {
      Values sum;
      for (int64_t step : listFolded(layout.getPlanes(), first.type)) {
        Values other;
        for (auto [part, value] : llvm::enumerate(total))
          other.append(
              b.load(value.getType(), 1,
                     wordOf(leader + step * Chip::planeSize, i, part)));
        sum = merge(sum, other);
      }
      total = sum;
    }
    barrier(scope);
  }

  for (auto [part, result] : llvm::enumerate(op.getResults()))
    for (auto [value, total] : llvm::zip(define(result).registers, totals))
      value = total[part];
  return success();
}

LogicalResult KernelLowering::lower(RelayoutOp op) {
  Fragment &source = fragment(op.getSource());
  Fragment &result = define(op);
  TileType type = op.getType();
  auto position = [&](Fragment &tile, int64_t index, StringAttr axis) {
    return coordinate(tile.layout(), axis) +
           tile.layout().getOffset(index, axis);
  };

  if (auto staged = dyn_cast<StagedAttr>(source.type.getLayout())) {
    StringAttr inner = staged.getInner();
    int64_t width = getLineWidth(type, inner);
    for (int64_t i = 0; i < result.size(); ++i) {
      if (result.layout().getOffset(i, inner) % width != 0)
        continue;
      Int offset = stagedOffset(source.type,
                                position(result, i, getOtherAxis(type, inner)),
                                position(result, i, inner));
      result.setLine(i, inner,
                     b.load(type.getElementType(), width,
                            b.sharedPointer(source.address + offset)));
    }
    return success();
  }

  BarrierScope scope = op.getTeam();
  int64_t planes = geometry.planesIn(scope);
  if (countValues(source.layout().getPlanes()) > planes ||
      countValues(result.layout().getPlanes()) > planes)
    return op.emitOpError(
        "cannot move a tile between workers inside a loop that gives "
        "each of them a region of its own");
  if (failed(verifyTeam(op, scope)))
    return failure();
  Int buffer = sharedAddress(plan.buffers.at(op)) +
               teamIndex(scope) * getTileBytes(type);
  auto pointerTo = [&](Fragment &tile, int64_t index) {
    Int element = b.i32(0);
    for (auto [axis, extent] : llvm::zip(type.getAxes(), type.getExtents()))
      element = element * extent + position(tile, index, axis);
    return b.sharedPointer(buffer + element * type.getElementBytes());
  };
  ArrayRef<Value> values = source.getAll();
  b.when(holdsOriginal(source.layout(), {Scope::Plane, planes}), [&] {
    for (auto [i, value] : llvm::enumerate(values))
      b.store(value, pointerTo(source, i));
  });
  barrier(scope);
  for (auto [i, value] : llvm::enumerate(result.registers))
    value = b.load(type.getElementType(), 1, pointerTo(result, i))[0];
  barrier(scope);
  return success();
}

LogicalResult KernelLowering::lower(UnpackOp op) {
  bindFlattened(op.getElements(), flatten(op.getTile()));
  return success();
}

LogicalResult KernelLowering::lower(PackOp op) {
  bindFlattened(op.getTile(), flatten(op.getElements()));
  return success();
}
