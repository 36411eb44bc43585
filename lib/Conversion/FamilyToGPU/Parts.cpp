// The parts of a `family.combine` as a unit's registers, and their storage.

#include "Conversion/FamilyToGPU/Parts.h"

#include "Dialect/Family/IR/KernelGeometry.h"
#include "family/Support/Chip.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::distribution;

static int64_t registersOf(Type part) {
  auto tile = dyn_cast<TileType>(part);
  return tile ? tile.getRegisterCount() : 1;
}

/// Converts between an element and its register, which differ for i1 and index.
static Value convert(Value value, Type type, ImplicitLocOpBuilder &b) {
  if (value.getType() == type)
    return value;
  if (type.isIndex() || value.getType().isIndex())
    return arith::IndexCastOp::create(b, type, value);
  if (type.isInteger(1))
    return arith::TruncIOp::create(b, type, value);
  return arith::ExtUIOp::create(b, type, value);
}

static Type registerOf(Type element, Builder &b) {
  if (element.isIndex())
    return b.getI64Type();
  return element.isInteger(1) ? b.getI32Type() : element;
}

Parts::Parts(CombineOp combine, bool mayBeAbsent, ImplicitLocOpBuilder &b)
    : combine(combine), mayBeAbsent(mayBeAbsent), b(b) {
  for (Type part : combine.getParts().getTypes())
    types.append(registersOf(part), registerOf(elementOf(part), b));
  if (mayBeAbsent)
    types.push_back(b.getI32Type());
}

Values Parts::toRegisters(ValueRange parts, Value present) {
  Values registers;
  for (Value part : parts) {
    Values elements = {part};
    if (isa<TileType>(part.getType()))
      elements = UnpackOp::create(b, part).getResults();
    for (Value element : elements)
      registers.push_back(convert(element, types[registers.size()], b));
  }
  if (present)
    registers.push_back(present);
  return registers;
}

Values Parts::fromRegisters(ValueRange registers) {
  Values parts;
  for (Type type : combine.getParts().getTypes()) {
    Values elements;
    for (Value value : registers.take_front(registersOf(type)))
      elements.push_back(convert(value, elementOf(type), b));
    registers = registers.drop_front(elements.size());
    parts.push_back(isa<TileType>(type) ? PackOp::create(b, type, elements)
                                        : elements.front());
  }
  return parts;
}

Values Parts::zeros() {
  return llvm::map_to_vector(types, [&](Type type) -> Value {
    return arith::ConstantOp::create(b, b.getZeroAttr(type));
  });
}

Values Parts::applyBody(ValueRange earlier, ValueRange later) {
  Block &body = combine.getMerge().front();
  Values arguments = fromRegisters(earlier);
  llvm::append_range(arguments, fromRegisters(later));
  IRMapping mapping;
  mapping.map(body.getArguments(), arguments);
  for (Operation &op : body.without_terminator())
    b.clone(op, mapping);
  return toRegisters(llvm::map_to_vector(
      body.getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); }));
}

Values Parts::merge(ValueRange earlier, ValueRange later) {
  Values merged = applyBody(earlier, later);
  if (!mayBeAbsent)
    return merged;
  merged.push_back(earlier.back());
  merged = select(convert(later.back(), b.getI1Type(), b), merged, earlier);
  return select(convert(earlier.back(), b.getI1Type(), b), merged, later);
}

Values Parts::shuffle(ShuffleKind kind, ValueRange values, Count operand) {
  Value index = operand.asIndex(b);
  return llvm::map_to_vector(values, [&](Value own) -> Value {
    return ShuffleOp::create(b, own.getType(), kind, own, index);
  });
}

Values Parts::select(Value condition, ValueRange ifTrue, ValueRange ifFalse) {
  Values chosen;
  for (auto [x, y] : llvm::zip_equal(ifTrue, ifFalse))
    chosen.push_back(b.createOrFold<arith::SelectOp>(condition, x, y));
  return chosen;
}

Slots::Slots(ArrayRef<Type> registerTypes, int64_t holders,
             ImplicitLocOpBuilder &b,
             function_ref<Value(int64_t, Type)> declare)
    : types(registerTypes), holders(holders), b(b) {
  for (Type type : types)
    ++arrays[type].registers;
  for (auto &[type, array] : arrays)
    array.view = declare(array.registers * holders, type);
}

SmallVector<std::pair<Value, Value>> Slots::locate(Count slot, Count holder) {
  llvm::SmallDenseMap<Type, std::pair<Count, int64_t>> next;
  for (auto &[type, array] : arrays)
    next[type] = {slot * (array.registers * holders) + holder, 0};
  SmallVector<std::pair<Value, Value>> places;
  for (Type type : types) {
    auto &[start, ordinal] = next[type];
    places.emplace_back(arrays[type].view,
                        (start + ordinal++ * holders).asIndex(b));
  }
  return places;
}

void Slots::write(ValueRange registers, Count slot, Count holder) {
  for (auto [value, place] : llvm::zip_equal(registers, locate(slot, holder)))
    WriteOp::create(b, value, place.first, place.second, /*release=*/false);
}

Values Slots::read(Count slot, Count holder, Value rank) {
  Values registers;
  for (auto [type, place] : llvm::zip_equal(types, locate(slot, holder)))
    registers.push_back(ReadOp::create(b, type, place.first, place.second, rank,
                                       /*acquire=*/false));
  return registers;
}

/// The powers of two by which the units of a plane that hold the very same
/// parts differ, as far as `holders` parts are worth sharing out among such
/// twins.
static SmallVector<int64_t> findTwinDistances(CombineOp combine,
                                              const Partitioning &levels,
                                              int64_t holders) {
  bool isElementwise =
      llvm::all_of(combine.getMerge().front(), [](Operation &op) {
        return isa<MapOp, CastOp, YieldOp, arith::ConstantOp>(op);
      });
  if (!isElementwise || levels.planeWidth() != Chip::planeSize ||
      levels.levelDistributed(Scope::Unit) ||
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

HolderMerger::HolderMerger(CombineOp combine, Parts &parts, Workers &workers,
                           Count holders)
    : parts(parts), workers(workers), b(workers.b), holders(holders),
      twins(findTwinDistances(combine, workers.partitioning, holders.most())) {}

Count HolderMerger::distanceToFirstTwin() const {
  Count sum = 0;
  for (int64_t distance : twins)
    sum = sum + workers.lane / distance % 2 * distance;
  return sum;
}

/// Merges parts 0 to `end - 1` in order, reading several at once.
Values HolderMerger::mergeRun(Count end, function_ref<Values(Count)> read) {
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

Values HolderMerger::merge(function_ref<Values(Count)> read) {
  if (twins.empty())
    return mergeRun(holders, read);
  Count position = 0;
  for (auto [bit, distance] : llvm::enumerate(twins))
    position = position + workers.lane / distance % 2 * (int64_t{1} << bit);
  Count run = ceilDiv(holders, int64_t{1} << twins.size());
  Count first = lesser(position * run, holders - 1);
  Values total = mergeRun(lesser(run, holders - first),
                          [&](Count index) { return read(first + index); });
  for (auto [bit, distance] : llvm::enumerate(twins)) {
    Count hasLater = isLess((position + (int64_t{1} << bit)) * run, holders);
    Values later = parts.shuffle(ShuffleKind::Xor, total, distance);
    total =
        parts.select(hasLater.asCondition(b), parts.merge(total, later), total);
  }
  return parts.shuffle(ShuffleKind::Index, total,
                       workers.lane - distanceToFirstTwin());
}
