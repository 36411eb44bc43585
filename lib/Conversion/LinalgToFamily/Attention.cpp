// Recognition of attention in its decomposed form, and stacking of products.

#include "Conversion/LinalgToFamily/Model.h"
#include "Conversion/LinalgToFamily/NodeBuilder.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/NodeOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

#include <set>

using namespace mlir;
using namespace mlir::family;
using linalg::LinalgOp;

//===----------------------------------------------------------------------===//
// Following elements through reshapes and transpositions
//===----------------------------------------------------------------------===//

namespace {
/// The part `index / low % size` of an axis's index.
struct IndexDigit {
  char axis;
  int64_t low, size;
  bool operator==(const IndexDigit &) const = default;
};
using Digits = SmallVector<IndexDigit, 6>;

/// A tensor of static shape whose elements, in row-major order, are counted by
/// `digits`. No reshape changes those.
struct Counted {
  Value tensor;
  Digits digits;

  Counted() = default;
  /// Drops digits of size 1, and joins those that continue one another.
  Counted(Value tensor, ArrayRef<IndexDigit> parts) : tensor(tensor) {
    for (IndexDigit part : parts) {
      if (part.size == 1)
        continue;
      if (!digits.empty() && digits.back().axis == part.axis &&
          digits.back().low == part.low * part.size)
        part.size *= digits.pop_back_val().size;
      digits.push_back(part);
    }
  }
  bool operator==(const Counted &) const = default;
  explicit operator bool() const { return bool(tensor); }
};
} // namespace

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<ShapedType>(tensor.getType()).getShape();
}

static bool isStaticAndFilled(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.hasStaticShape() && tensor.getNumElements() > 0;
}

/// The op that computes `tensor`, if it reads static tensors plainly.
static LinalgOp getPlainOp(Value tensor) {
  auto op = tensor ? tensor.getDefiningOp<LinalgOp>() : nullptr;
  return op && !whyUnsupported(op) &&
                 llvm::all_of(op->getOperandTypes(), isStaticAndFilled) &&
                 llvm::all_of(op->getOpOperands(),
                              [&](auto &each) { return isPlainRead(op, each); })
             ? op
             : nullptr;
}

/// How `op` counts the elements of `to`, given how it counts those of `from`.
/// A loop that `from` lacks counts the axis `other`. Null if a dimension cuts a
/// digit unevenly.
static Counted across(LinalgOp op, OpOperand &from, Digits digits,
                      OpOperand &to, char other = 0) {
  SmallVector<Digits> loops;
  for (int64_t extent : op.getStaticLoopRanges())
    loops.push_back({{other, 1, extent}});
  AffineMap map = op.getMatchingIndexingMap(&from);
  for (unsigned dim : llvm::reverse(llvm::seq(map.getNumResults()))) {
    Digits own;
    for (int64_t left = op.getShape(&from)[dim]; left > 1;) {
      IndexDigit &last = digits.back();
      int64_t size = std::min(left, last.size);
      if (left % size != 0 || last.size % size != 0)
        return {};
      own.insert(own.begin(), {last.axis, last.low, size});
      last = {last.axis, last.low * size, last.size / size};
      left /= size;
      if (last.size == 1)
        digits.pop_back();
    }
    if (auto loop = dyn_cast<AffineDimExpr>(map.getResult(dim)))
      loops[loop.getPosition()] = own;
  }
  for (AffineExpr index : op.getMatchingIndexingMap(&to).getResults())
    if (auto loop = dyn_cast<AffineDimExpr>(index))
      digits.append(loops[loop.getPosition()]);
  return {to.get(), digits};
}

static bool isStaticReshape(Operation *op) {
  return isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(op) &&
         isStaticAndFilled(op->getOperand(0).getType()) &&
         isStaticAndFilled(op->getResult(0).getType());
}

/// The input that `scalar` is an element of, where `result` is computed from
/// it.
static Counted getSource(const Counted &result, Value scalar, char other = 0) {
  auto op = result.tensor.getDefiningOp<LinalgOp>();
  OpOperand *input = getCopiedOperand(op, scalar);
  if (!input || !op.isDpsInput(input))
    return {};
  return across(op, getInit(result.tensor), result.digits, *input, other);
}

/// Steps back over reshapes and over ops that transpose, repeat or widen.
static Counted trace(Counted value) {
  while (value) {
    if (Operation *op = value.tensor.getDefiningOp(); isStaticReshape(op)) {
      value.tensor = op->getOperand(0);
      continue;
    }
    LinalgOp op = getPlainOp(value.tensor);
    Counted source = op && isPointwise(op)
                         ? getSource(value, getYielded(value.tensor))
                         : Counted();
    if (!source)
      break;
    value = source;
  }
  return value;
}

/// The traced inputs of `value`, if it is just one elementwise `Op` of them.
template <typename Op>
static SmallVector<Counted, 2> matchElementwise(const Counted &value) {
  LinalgOp op = getPlainOp(value.tensor);
  Operation *scalar = op && isPointwise(op)
                          ? getYielded(value.tensor).getDefiningOp<Op>()
                          : nullptr;
  SmallVector<Counted, 2> inputs;
  for (Value operand :
       scalar ? ValueRange(scalar->getOperands()) : ValueRange())
    inputs.push_back(trace(getSource(value, operand)));
  if (llvm::is_contained(inputs, Counted()))
    inputs.clear();
  return inputs;
}

/// The scalar that the reduction `result` folds in with one of `Ops`, if it has
/// one such loop and starts from `identity`.
template <typename... Ops>
static Value matchFold(Value result, double identity) {
  LinalgOp op = getPlainOp(result);
  if (!op || op.getNumReductionLoops() != 1)
    return nullptr;
  Operation *fold = getYielded(result).getDefiningOp();
  Value total = op.getMatchingBlockArgument(&getInit(result));
  Value start = getInit(result).get();
  if (auto fill = start.getDefiningOp<linalg::FillOp>())
    start = fill.value();
  APFloat first(0.0);
  if (!isa_and_nonnull<Ops...>(fold) ||
      !llvm::is_contained(fold->getOperands(), total) ||
      !matchPattern(start, m_ConstantFloat(&first)) ||
      !first.isExactlyValue(identity))
    return nullptr;
  return fold->getOperand(fold->getOperand(0) == total);
}

/// The two factors of `value`, traced, if it is a sum of products over `axis`.
static SmallVector<Counted, 2> matchProduct(const Counted &value, char axis) {
  Value term = matchFold<arith::AddFOp>(value.tensor, 0);
  auto multiply =
      term ? skipWidening(term).getDefiningOp<arith::MulFOp>() : nullptr;
  if (!multiply)
    return {};
  return {trace(getSource(value, multiply.getLhs(), axis)),
          trace(getSource(value, multiply.getRhs(), axis))};
}

/// The extent of `axis`, if it is one whole digit of `value`; else 1 or 0.
static int64_t getExtent(const Counted &value, char axis) {
  int64_t extent = 1;
  for (IndexDigit digit : value.digits)
    if (digit.axis == axis)
      extent = extent == 1 && digit.low == 1 ? digit.size : 0;
  return extent;
}

/// The scores of which `weights` is the softmax along the keys.
static Counted matchSoftmax(Counted weights) {
  if (auto wide = matchElementwise<arith::TruncFOp>(weights); !wide.empty())
    weights = wide[0];
  auto folds = [](const Counted &total, Value term, const Counted &row) {
    return term && getExtent(total, 's') == 1 &&
           trace(getSource(total, term, 's')) == row;
  };
  auto ratio = matchElementwise<arith::DivFOp>(weights);
  if (ratio.empty() ||
      !folds(ratio[1], matchFold<arith::AddFOp>(ratio[1].tensor, 0), ratio[0]))
    return {};
  auto power = matchElementwise<math::ExpOp>(ratio[0]);
  auto gap = power.empty() ? power : matchElementwise<arith::SubFOp>(power[0]);
  if (gap.empty())
    return {};
  Value term =
      matchFold<arith::MaximumFOp, arith::MaxNumFOp>(gap[1].tensor, -INFINITY);
  return folds(gap[1], term, gap[0]) ? gap[0] : Counted();
}

/// `tensor` in another static shape, with no detour where a direct way exists.
static Value reshape(ImplicitLocOpBuilder &b, Value tensor,
                     ArrayRef<int64_t> shape) {
  auto withoutOnes = [](ArrayRef<int64_t> sizes) {
    return llvm::filter_to_vector(sizes,
                                  [](int64_t size) { return size != 1; });
  };
  auto step = [&](ArrayRef<int64_t> sizes) {
    auto from = cast<RankedTensorType>(tensor.getType()),
         to = from.clone(sizes);
    auto groups = getReassociationIndicesForReshape(from, to);
    if (groups && from.getRank() > to.getRank())
      tensor = tensor::CollapseShapeOp::create(b, to, tensor, *groups);
    else if (groups)
      tensor = tensor::ExpandShapeOp::create(b, to, tensor, *groups);
    return tensor.getType() == to;
  };
  step(withoutOnes(getShape(tensor)));
  if (!step(withoutOnes(shape)))
    step(ShapedType::getNumElements(shape));
  step(shape);
  return tensor;
}

//===----------------------------------------------------------------------===//
// Attention
//===----------------------------------------------------------------------===//

namespace {
/// The axes are the kernel's, but `b` stands for all of b, h and g.
class Attention {
public:
  /// Starts at the product of the weights and the values.
  bool match(linalg::BatchMatmulOp op);
  void replace();

private:
  bool matchScores(const Counted &scores, unsigned depth);
  void followResult();
  bool nameBatches();
  Value buildScore(ImplicitLocOpBuilder &b, Block &policy);

  Counted queries, keys, values, result;
  /// The product of queries and keys, the elementwise ops that lead from it to
  /// the softmax, and the tensors that they read besides.
  Counted product;
  SmallVector<Counted> steps, extras;
  /// The batch's digits, outermost first, under the kernel's names.
  Digits batches;
};
} // namespace

bool Attention::matchScores(const Counted &scores, unsigned depth) {
  constexpr unsigned maxSteps = 8;
  if (auto factors = matchProduct(scores, 'd'); !factors.empty()) {
    bool keysFirst = getExtent(factors[0], 's') != 1;
    queries = factors[keysFirst];
    keys = factors[!keysFirst];
    product = scores;
    return queries && keys;
  }
  LinalgOp op = getPlainOp(scores.tensor);
  if (!op || !isPointwise(op) || op.hasIndexSemantics() || depth == maxSteps ||
      op.getNumDpsInputs() > 3 ||
      op.payloadUsesValueFromOperand(op.getDpsInitOperand(0)))
    return false;
  for (Operation &scalar : *op.getBlock())
    for (Value used : scalar.getOperands())
      if (isa<cf::AssertOp>(scalar) ||
          (used.getParentBlock() != op.getBlock() &&
           !matchPattern(used, m_Constant())))
        return false;
  SmallVector<Counted> inputs;
  for (Value element : op.getRegionInputArgs())
    inputs.push_back(trace(getSource(scores, element)));
  if (llvm::is_contained(inputs, Counted()))
    return false;
  for (const Counted &input : inputs) {
    if (!matchScores(input, depth + 1))
      continue;
    for (const Counted &other : inputs)
      if (other != input && !llvm::is_contained(extras, other))
        extras.push_back(other);
    steps.push_back(scores);
    return true;
  }
  return false;
}

/// Moves the result forward over its rounding and over transpositions, which
/// the kernel's store then does.
void Attention::followResult() {
  Type stored = getElementTypeOrSelf(values.tensor);
  for (Counted next = result; next && next.tensor.hasOneUse();) {
    OpOperand &use = *next.tensor.use_begin();
    Operation *user = use.getOwner();
    if (isStaticReshape(user)) {
      next.tensor = user->getResult(0);
      continue;
    }
    LinalgOp op =
        user->getNumResults() == 1 ? getPlainOp(user->getResult(0)) : nullptr;
    if (!op || !isPointwise(op) || !op.isDpsInput(&use) ||
        getElementTypeOrSelf(user->getResult(0)) != stored)
      return;
    Value moved = getYielded(user->getResult(0));
    if (auto rounding = moved.getDefiningOp<arith::TruncFOp>())
      moved = rounding.getIn();
    next = across(op, use, next.digits, *op.getDpsInitOperand(0));
    if (!next || getExtent(next, 0) != 1 || getCopiedOperand(op, moved) != &use)
      return;
    next.tensor = user->getResult(0);
    result = next;
  }
}

/// Cuts the batch wherever a tensor does. Keys and values may lack only `g`.
bool Attention::nameBatches() {
  std::set<int64_t> cuts = {1};
  SmallVector<Counted> tensors = {queries, keys, values, result};
  tensors.append(extras);
  for (const Counted &tensor : tensors)
    for (IndexDigit digit : tensor.digits) {
      if (digit.axis == 'b')
        cuts.insert({digit.low, digit.low * digit.size});
      else if (getExtent(tensor, digit.axis) != getExtent(result, digit.axis) &&
               getExtent(tensor, digit.axis) != getExtent(keys, digit.axis))
        return false;
    }
  SmallVector<char> names = {'b', 'h'};
  for (auto [low, high] : llvm::zip(cuts, llvm::drop_begin(cuts))) {
    bool isShared =
        llvm::none_of(llvm::concat<IndexDigit>(keys.digits, values.digits),
                      [&](IndexDigit digit) {
                        return digit.axis == 'b' && digit.low <= low &&
                               high <= digit.low * digit.size;
                      });
    if (low == 1 && isShared)
      names.push_back('g');
    if (high % low != 0 || names.empty())
      return false;
    batches.insert(batches.begin(), {names.pop_back_val(), low, high / low});
  }
  return true;
}

bool Attention::match(linalg::BatchMatmulOp op) {
  if (!op.hasPureTensorSemantics() || !getPlainOp(op.getResult(0)))
    return false;
  ArrayRef<int64_t> shape = getShape(op.getResult(0));
  result = {op.getResult(0),
            {{'b', 1, shape[0]}, {'q', 1, shape[1]}, {'v', 1, shape[2]}}};
  SmallVector<Counted, 2> factors = matchProduct(result, 's');
  if (factors.empty() || !factors[1])
    return false;
  values = factors[1];
  Counted scores = matchSoftmax(factors[0]);
  if (!scores || !matchScores(scores, 0))
    return false;
  followResult();
  Type type = getElementTypeOrSelf(values.tensor);
  auto hasHead = [&](const Counted &tensor, char axis) {
    return getElementTypeOrSelf(tensor.tensor) == type &&
           getExtent(tensor, axis) == shape[2];
  };
  return isa<BFloat16Type, Float16Type>(type) &&
         llvm::is_contained({64, 96, 128, 256}, shape[2]) &&
         hasHead(queries, 'd') && hasHead(keys, 'd') && hasHead(values, 'v') &&
         hasHead(result, 'v') && getExtent(queries, 's') == 1 &&
         getExtent(keys, 'q') == 1 && getExtent(values, 'q') == 1 &&
         getExtent(queries, 'q') == shape[1] && getExtent(keys, 's') > 1 &&
         getExtent(values, 's') == getExtent(keys, 's') && nameBatches();
}

/// The input of the softmax, from the f32 product and an element of each extra.
Value Attention::buildScore(ImplicitLocOpBuilder &b, Block &policy) {
  auto convert = [&](Value value, Type type) {
    return isa<FloatType>(type) ? convertFloat(b, value, type) : value;
  };
  Value score =
      convert(policy.getArgument(0), getElementTypeOrSelf(product.tensor));
  for (const Counted &step : steps) {
    auto op = step.tensor.getDefiningOp<LinalgOp>();
    IRMapping mapping;
    for (Value element : op.getRegionInputArgs()) {
      const Counted *extra =
          llvm::find(extras, trace(getSource(step, element)));
      mapping.map(element,
                  convert(extra == extras.end()
                              ? score
                              : policy.getArgument(1 + extra - extras.begin()),
                          element.getType()));
    }
    for (Operation &scalar : op.getBlock()->without_terminator()) {
      for (Value used : scalar.getOperands())
        if (!mapping.contains(used))
          b.clone(*used.getDefiningOp(), mapping);
      b.clone(scalar, mapping);
    }
    Value yielded = getYielded(step.tensor);
    if (!mapping.contains(yielded))
      b.clone(*yielded.getDefiningOp(), mapping);
    score = mapping.lookup(yielded);
  }
  score = convert(score, b.getF32Type());
  if (extras.empty())
    return score;
  // Masks hold the lowest finite number, which the kernel's change of base
  // would overflow. A power of two goes through it exactly.
  auto number = [&](float value) {
    return arith::ConstantOp::create(b, b.getF32FloatAttr(value));
  };
  Value hidden = arith::CmpFOp::create(b, arith::CmpFPredicate::OEQ, score,
                                       number(-INFINITY));
  return arith::SelectOp::create(
      b, hidden, score, arith::MaximumFOp::create(b, score, number(-0x1p30F)));
}

void Attention::replace() {
  Operation *last = result.tensor.getDefiningOp();
  ImplicitLocOpBuilder b(
      FusedLoc::get(last->getContext(),
                    {product.tensor.getLoc(), last->getLoc()}),
      last);
  SmallVector<Attribute> lists;
  auto describe = [&](const Counted &tensor) {
    SmallVector<int64_t> shape;
    SmallVector<Attribute> names;
    for (IndexDigit digit : tensor.digits)
      for (IndexDigit part : digit.axis == 'b' ? batches : Digits{digit})
        if (part.low >= digit.low && part.low < digit.low * digit.size) {
          shape.push_back(part.size);
          names.push_back(b.getStringAttr(Twine(part.axis)));
        }
    lists.push_back(b.getArrayAttr(names));
    return shape;
  };
  Value one = arith::ConstantOp::create(
      b, DenseFPElementsAttr::get(RankedTensorType::get({}, b.getF32Type()),
                                  1.0F));
  SmallVector<Counted> tensors = {queries, keys, values, {one, {}}};
  tensors.append(extras);
  SmallVector<Value> inputs;
  for (const Counted &tensor : tensors)
    inputs.push_back(reshape(b, tensor.tensor, describe(tensor)));
  Value empty = tensor::EmptyOp::create(b, describe(result),
                                        getElementTypeOrSelf(result.tensor));
  auto node = NodeOp::create(b, "attention", inputs, empty,
                             b.getArrayAttr(lists), StringRef("score"));
  if (auto site = last->getAttrOfType<StringAttr>("family.site"))
    node.setSiteAttr(site);
  Value replacement = reshape(b, node.getResult(0), getShape(result.tensor));

  Block *policy = b.createBlock(&node.getBodies().front());
  policy->addArgument(b.getF32Type(), b.getLoc());
  for (const Counted &extra : extras)
    policy->addArgument(getElementTypeOrSelf(extra.tensor), b.getLoc());
  YieldOp::create(b, buildScore(b, *policy));
  result.tensor.replaceAllUsesWith(replacement);
}

unsigned family::convertAttention(func::FuncOp function) {
  unsigned made = 0;
  for (auto op : llvm::to_vector(function.getOps<linalg::BatchMatmulOp>()))
    if (Attention attention; attention.match(op)) {
      attention.replace();
      ++made;
    }
  return made;
}

//===----------------------------------------------------------------------===//
// Stacked products
//===----------------------------------------------------------------------===//

/// The bytes of the weight of a plain `linear` node with no batch, if that is a
/// resource which nothing else reads.
static ArrayRef<char> getOwnWeight(NodeOp node) {
  DenseResourceElementsAttr weight;
  if (node.getOpName() != "linear" || !node.isOnTensors() || node.getSite() ||
      node.getInputs().size() != 2 || !node.getInputs()[1].hasOneUse() ||
      !matchPattern(node.getInputs()[1], m_Constant(&weight)) ||
      !node.getDestinations()[0].getDefiningOp<tensor::EmptyOp>() ||
      llvm::is_contained(node.getOperandAxes(2), "b") ||
      !weight.getRawHandle().getBlob())
    return {};
  ArrayRef<char> bytes = weight.getRawHandle().getBlob()->getData();
  int64_t bits = weight.getElementType().getIntOrFloatBitWidth();
  return int64_t(bytes.size()) * 8 == weight.size() * bits ? bytes
                                                           : ArrayRef<char>();
}

static bool differOnlyInWeight(NodeOp first, NodeOp second) {
  auto sameBody = [](Region &left, Region &right) {
    return OperationEquivalence::isRegionEquivalentTo(
        &left, &right, OperationEquivalence::IgnoreLocations);
  };
  return first->getPropertiesAsAttribute() ==
             second->getPropertiesAsAttribute() &&
         llvm::equal(first->getOperandTypes(), second->getOperandTypes()) &&
         llvm::equal(first.getBodies(), second.getBodies(), sameBody);
}

/// Makes `first` a batch of two, of which `second` is the other.
static void stack(NodeOp first, NodeOp second) {
  ImplicitLocOpBuilder b(first.getLoc(), first);
  ArrayRef<char> upper = getOwnWeight(first), lower = getOwnWeight(second);
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(
      upper.size() + lower.size(), alignof(uint64_t));
  llvm::copy(lower, llvm::copy(upper, blob.getMutableData().begin()));
  auto weight = cast<RankedTensorType>(first.getInputs()[1].getType());
  RankedTensorType pair = RankedTensorType::Builder(weight).insertDim(2, 0);
  first->setOperand(
      1, arith::ConstantOp::create(b, DenseResourceElementsAttr::get(
                                          pair, "stacked", std::move(blob))));

  auto type = cast<RankedTensorType>(first.getResult(0).getType());
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(b, b.getLoc(), first.getDestinations()[0]);
  sizes.insert(sizes.begin(), b.getIndexAttr(2));
  Value empty = tensor::EmptyOp::create(b, sizes, type.getElementType());
  first->setOperand(2, empty);
  SmallVector<Attribute> lists(first.getAxesAttr().getValue());
  for (Attribute &list : llvm::drop_begin(lists)) {
    SmallVector<Attribute> axes = {b.getStringAttr("b")};
    llvm::append_range(axes, cast<ArrayAttr>(list));
    list = b.getArrayAttr(axes);
  }
  first.setAxesAttr(b.getArrayAttr(lists));

  Operation *both = clone(b, first, empty.getType(), first->getOperands());
  sizes[0] = b.getIndexAttr(1);
  SmallVector<OpFoldResult> offsets(sizes.size(), b.getIndexAttr(0)),
      strides(sizes.size(), b.getIndexAttr(1));
  for (auto [index, node] : llvm::enumerate(std::array{first, second})) {
    offsets[0] = b.getIndexAttr(index);
    node->replaceAllUsesWith(tensor::ExtractSliceOp::create(
        b, type, both->getResult(0), offsets, sizes, strides));
  }
  first.erase();
  second.erase();
}

void family::stackProducts(func::FuncOp function) {
  // For each left factor, the last node that still waits for a partner.
  DenseMap<Value, NodeOp> waiting;
  SmallVector<std::pair<NodeOp, NodeOp>> pairs;
  for (NodeOp node : function.getOps<NodeOp>()) {
    if (getOwnWeight(node).empty())
      continue;
    NodeOp &earlier = waiting[node.getInputs()[0]];
    if (earlier && differOnlyInWeight(earlier, node))
      pairs.emplace_back(std::exchange(earlier, nullptr), node);
    else
      earlier = node;
  }
  for (auto [first, second] : pairs)
    stack(first, second);
}
