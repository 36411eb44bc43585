// Reduces a front end's arithmetic on dynamic sizes to polynomials in the sizes
// of the arguments, and with those turns reshapes and broadcasts into views.

#include "Conversion/LinalgToFamily/Model.h"
#include "Conversion/LinalgToFamily/Polynomial.h"
#include "Conversion/LinalgToFamily/Shapes.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/CSE.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::family;
using Predicate = arith::CmpIPredicate;
using Size = std::optional<Polynomial>;
using Shape = SmallVector<Polynomial, 0>;

static bool isSizeType(Type type) {
  return type.isIndex() || type.isSignlessInteger(64);
}

namespace {
class SizeSimplifier {
public:
  explicit SizeSimplifier(func::FuncOp function)
      : function(function), b(function.getLoc(), function.getContext()) {}

  void run();

private:
  /// A dimension of a tensor, or a number that is computed from such in a way
  /// that no polynomial describes. The arguments' dimensions come first.
  struct Variable {
    Value value;
    std::optional<int64_t> dim;
  };
  /// An assertion that two dimensions of the arguments are equal.
  struct Equality {
    Variable left, right;
    StringAttr message;
    DictionaryAttr attributes;
    Location loc;
  };

  void sweep();
  Polynomial addVariable(Variable variable);
  void visitAssertion(cf::AssertOp op);

  Shape getShape(Value tensor);
  SmallVector<Size, 0> inferShape(OpResult tensor);
  Size getSize(OpFoldResult number);
  Size inferSize(Operation *op);
  Size evaluate(AffineExpr expr, affine::AffineApplyOp op);
  bool isAtLeast(const Polynomial &left, const Polynomial &right,
                 int64_t margin = 0) const;
  std::optional<bool> decide(arith::CmpIOp op);

  Value build(Variable variable);
  Value build(const Polynomial &size);
  void visitScalarOp(Operation *op);
  void visitReshape(Operation *op);
  Value reshape(Value source, const Shape &to);
  AffineMap getMapOfRead(linalg::GenericOp op, tensor::ExtractOp read);
  void makeReadsOperands(linalg::GenericOp op);

  func::FuncOp function;
  /// Inserts before the op that is being visited.
  ImplicitLocOpBuilder b;
  SmallVector<Variable> variables;
  unsigned argumentDims = 0;
  /// The classes of those that a valid call makes equal.
  llvm::IntEqClasses equal;
  SmallVector<Equality> asserted;
  DenseMap<Value, Size> sizes;
  DenseMap<Value, Shape> shapes;
  std::map<Polynomial, Value> built;
};
} // namespace

//===----------------------------------------------------------------------===//
// What sizes are
//===----------------------------------------------------------------------===//

Polynomial SizeSimplifier::addVariable(Variable variable) {
  variables.push_back(variable);
  return Polynomial::variable(variables.size() - 1);
}

Shape SizeSimplifier::getShape(Value tensor) {
  if (auto known = shapes.find(tensor); known != shapes.end())
    return known->second;
  auto type = cast<RankedTensorType>(tensor.getType());
  SmallVector<Size, 0> inferred;
  if (!type.hasStaticShape() && isa<OpResult>(tensor))
    inferred = inferShape(cast<OpResult>(tensor));
  inferred.resize(type.getRank());
  Shape shape;
  for (auto [dim, size] : llvm::enumerate(inferred))
    shape.push_back(!type.isDynamicDim(dim)
                        ? Polynomial::constant(type.getDimSize(dim))
                    : size ? *size
                           : addVariable({tensor, dim}));
  return shapes[tensor] = shape;
}

/// The sizes that follow from the op's operands; none if it does not say.
SmallVector<Size, 0> SizeSimplifier::inferShape(OpResult tensor) {
  OpBuilder::InsertionGuard guard(b);
  b.setInsertionPoint(tensor.getOwner());
  Dims listed = deriveExtents(b, tensor).value_or(Dims());
  return llvm::map_to_vector<0>(
      listed, [&](OpFoldResult number) { return getSize(number); });
}

/// Nothing for a number that depends on more than sizes.
Size SizeSimplifier::getSize(OpFoldResult number) {
  auto value = dyn_cast<Value>(number);
  if (value && !isSizeType(value.getType()))
    return std::nullopt;
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return Polynomial::constant(*constant);
  if (auto known = sizes.find(value); known != sizes.end())
    return known->second;
  Operation *op = value.getDefiningOp();
  Size size = op ? inferSize(op) : std::nullopt;
  if (!size && op && op->getBlock() == &function.front() &&
      isa_and_nonnull<arith::ArithDialect, affine::AffineDialect>(
          op->getDialect()) &&
      llvm::all_of(op->getOperands(), [&](Value operand) {
        return operand.getType().isInteger(1) || getSize(operand);
      }))
    size = addVariable({value, std::nullopt});
  return sizes[value] = size;
}

Size SizeSimplifier::evaluate(AffineExpr expr, affine::AffineApplyOp op) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return Polynomial::constant(constant.getValue());
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return getSize(op.getDimOperands()[dim.getPosition()]);
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getSize(op.getSymbolOperands()[symbol.getPosition()]);
  auto binary = cast<AffineBinaryOpExpr>(expr);
  Size left = evaluate(binary.getLHS(), op),
       right = evaluate(binary.getRHS(), op);
  if (!left || !right || expr.getKind() == AffineExprKind::Mod)
    return std::nullopt;
  return expr.getKind() == AffineExprKind::Add   ? left->plus(*right)
         : expr.getKind() == AffineExprKind::Mul ? left->times(*right)
                                                 : left->dividedBy(*right);
}

Size SizeSimplifier::inferSize(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op)) {
    auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
    std::optional<int64_t> index = dim.getConstantIndex();
    if (!type || !index || *index < 0 || *index >= type.getRank())
      return std::nullopt;
    return getShape(dim.getSource())[*index];
  }
  if (auto apply = dyn_cast<affine::AffineApplyOp>(op))
    return evaluate(apply.getMap().getResult(0), apply);
  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return getSize(op->getOperand(0));
  if (op->getNumOperands() != 2)
    return std::nullopt;
  Size left = getSize(op->getOperand(0)), right = getSize(op->getOperand(1));
  if (!left || !right)
    return std::nullopt;
  auto choose = [&](const Size &ifGreater, const Size &ifLess) {
    return isAtLeast(*left, *right)   ? ifGreater
           : isAtLeast(*right, *left) ? ifLess
                                      : Size();
  };
  return TypeSwitch<Operation *, Size>(op)
      .Case([&](arith::AddIOp) { return left->plus(*right); })
      .Case([&](arith::SubIOp) { return left->minus(*right); })
      .Case([&](arith::MulIOp) { return left->times(*right); })
      .Case<arith::DivSIOp, arith::FloorDivSIOp, arith::CeilDivSIOp>(
          [&](auto) { return left->dividedBy(*right); })
      .Case([&](arith::DivUIOp) {
        return isAtLeast(*left, {}) && isAtLeast(*right, {})
                   ? left->dividedBy(*right)
                   : Size();
      })
      .Case([&](arith::MaxSIOp) { return choose(left, right); })
      .Case([&](arith::MinSIOp) { return choose(right, left); })
      .Default([](Operation *) { return Size(); });
}

/// Whether `left` is never less than `right` plus `margin`.
bool SizeSimplifier::isAtLeast(const Polynomial &left, const Polynomial &right,
                               int64_t margin) const {
  Size gap = left.minus(right);
  return gap && gap->getConstantTerm() >= margin &&
         llvm::all_of(gap->terms, [&](const auto &term) {
           return term.second > 0 && llvm::all_of(term.first, [&](unsigned i) {
                    return variables[i].dim.has_value();
                  });
         });
}

std::optional<bool> SizeSimplifier::decide(arith::CmpIOp op) {
  Size left = getSize(op.getLhs()), right = getSize(op.getRhs());
  if (!left || !right)
    return std::nullopt;
  auto holds = [&](Predicate predicate) {
    switch (predicate) {
    case Predicate::eq:
      return left == right;
    case Predicate::ne:
      return isAtLeast(*left, *right, 1) || isAtLeast(*right, *left, 1);
    case Predicate::sge:
    case Predicate::sgt:
      return isAtLeast(*left, *right, predicate == Predicate::sgt);
    case Predicate::sle:
    case Predicate::slt:
      return isAtLeast(*right, *left, predicate == Predicate::slt);
    default:
      return false;
    }
  };
  if (holds(op.getPredicate()))
    return true;
  if (holds(arith::invertPredicate(op.getPredicate())))
    return false;
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Equal dimensions of the arguments
//===----------------------------------------------------------------------===//

/// Two dimensions of the arguments that are asserted to be equal count as one
/// from the next sweep on. The assertion would then prove itself, so it is set
/// aside until the end.
void SizeSimplifier::visitAssertion(cf::AssertOp op) {
  auto test = op.getArg().getDefiningOp<arith::CmpIOp>();
  auto getDimension = [&](unsigned side) -> std::optional<unsigned> {
    Size size = test && test.getPredicate() == Predicate::eq
                    ? getSize(test.getOperand(side))
                    : Size();
    std::optional<unsigned> number = size ? size->asVariable() : std::nullopt;
    return number && *number < argumentDims ? number : std::nullopt;
  };
  if (auto left = getDimension(0), right = getDimension(1); left && right) {
    if (equal.findLeader(*left) != equal.findLeader(*right))
      asserted.push_back({variables[*left], variables[*right], op.getMsgAttr(),
                          op->getDiscardableAttrDictionary(), op.getLoc()});
    equal.join(*left, *right);
    return op.erase();
  }
  if (matchPattern(op.getArg(), m_One()))
    op.erase();
}

//===----------------------------------------------------------------------===//
// Rewriting scalars
//===----------------------------------------------------------------------===//

Value SizeSimplifier::build(Variable variable) {
  if (variable.dim)
    return tensor::DimOp::create(b, variable.value, *variable.dim);
  return getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                         variable.value);
}

/// The one value of type `index` that stands for `size`.
Value SizeSimplifier::build(const Polynomial &size) {
  Value &sum = built[size];
  if (sum)
    return sum;
  if (std::optional<unsigned> number = size.asVariable()) {
    sum = build(variables[*number]);
  } else {
    sum = arith::ConstantIndexOp::create(b, 0);
    for (const auto &[monomial, coefficient] : size.terms) {
      Value term = arith::ConstantIndexOp::create(b, coefficient);
      for (unsigned factor : monomial)
        term = b.createOrFold<arith::MulIOp>(
            build(Polynomial::variable(factor)), term);
      sum = b.createOrFold<arith::AddIOp>(term, sum);
    }
  }
  sizes[sum] = size;
  return sum;
}

/// The ops that this replaces stay, since the tables may name their results.
void SizeSimplifier::visitScalarOp(Operation *op) {
  Value result = op->getResult(0);
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    if (std::optional<bool> answer = decide(comparison))
      return result.replaceAllUsesWith(
          arith::ConstantOp::create(b, b.getBoolAttr(*answer)));
  if (SmallVector<Value> folded;
      succeeded(b.tryFold(op, folded)) && !folded.empty())
    return result.replaceAllUsesWith(folded.front());
  Size size = getSize(result);
  std::optional<unsigned> number = size ? size->asVariable() : std::nullopt;
  if (!size || (number && variables[*number].value == result))
    return;
  Value simple = getValueOrCreateCastToIndexLike(
      b, b.getLoc(), result.getType(), build(*size));
  sizes[simple] = size;
  result.replaceAllUsesWith(simple);
}

//===----------------------------------------------------------------------===//
// Reshapes and broadcasts
//===----------------------------------------------------------------------===//

/// The product of the first size, of the first two, and so on.
static SmallVector<Size, 0> getRunningProducts(const Shape &shape) {
  SmallVector<Size, 0> products;
  Size product = Polynomial::constant(1);
  for (const Polynomial &size : shape)
    products.push_back(product = product ? product->times(size) : Size());
  return products;
}

/// Splits two shapes into as many runs of equal products as can be shown.
static std::array<SmallVector<ReassociationIndices>, 2>
groupDimensions(const Shape &from, const Shape &to) {
  SmallVector<Size, 0> left = getRunningProducts(from),
                       right = getRunningProducts(to);
  bool maySplit =
      left.back() && left.back() == right.back() && left.back() != Polynomial();
  SmallVector<ReassociationIndices> sources(1), results;
  Size *next = right.begin();
  auto endGroup = [&](Size *end) {
    results.push_back(llvm::to_vector<2>(
        llvm::seq<int64_t>(next - right.begin(), end - right.begin())));
    next = end;
  };
  for (auto [dim, product] : llvm::enumerate(left)) {
    sources.back().push_back(dim);
    Size *cut = std::find(next, &right.back(), product);
    if (maySplit && dim + 1 < left.size() && cut != &right.back()) {
      endGroup(cut + 1);
      sources.emplace_back();
    }
  }
  endGroup(right.end());
  return {sources, results};
}

/// A collapse and an expansion, each only where needed. Null if the sizes
/// contradict each other.
Value SizeSimplifier::reshape(Value source, const Shape &to) {
  Shape from = getShape(source);
  auto isNegative = [](const Polynomial &size) {
    return size.asConstant().value_or(0) < 0;
  };
  if (from.empty() || to.empty() || llvm::any_of(from, isNegative) ||
      llvm::any_of(to, isNegative))
    return nullptr;
  auto getType = [&](const Shape &shape) {
    auto extents = llvm::map_to_vector(shape, [](const Polynomial &size) {
      return size.asConstant().value_or(ShapedType::kDynamic);
    });
    return cast<RankedTensorType>(source.getType()).clone(extents);
  };
  auto [sources, results] = groupDimensions(from, to);
  auto collapsed =
      tensor::CollapseShapeOp::inferCollapsedType(getType(from), sources);
  auto unexpanded =
      tensor::CollapseShapeOp::inferCollapsedType(getType(to), results);
  if (failed(verifyCompatibleShape(collapsed, unexpanded)))
    return nullptr;
  Value view = b.createOrFold<tensor::CastOp>(getType(from), source);
  if (sources.size() < from.size())
    view = tensor::CollapseShapeOp::create(b, view, sources);
  view = b.createOrFold<tensor::CastOp>(unexpanded, view);
  if (results.size() == to.size())
    return view;
  auto extents = llvm::map_to_vector(to, [&](const Polynomial &size) {
    return getAsOpFoldResult(build(size));
  });
  return tensor::ExpandShapeOp::create(b, getType(to), view, results, extents);
}

/// Goes straight from the start of a chain of reshapes to its end.
void SizeSimplifier::visitReshape(Operation *op) {
  Value source = op->getOperand(0), result = op->getResult(0);
  auto type = dyn_cast<RankedTensorType>(result.getType());
  bool isListed = isa<tensor::ReshapeOp>(op);
  if (!type)
    return;
  // Sizes that are known only from the reshape itself are of no help.
  Shape to = getShape(result);
  for (const Polynomial &size : to)
    if (auto number = size.asVariable();
        number && variables[*number].value == result)
      return;
  // A step that is not proved to keep the number of elements checks it.
  auto count = [&](Value tensor) {
    SmallVector<Size, 0> products = getRunningProducts(getShape(tensor));
    return products.empty() ? Size() : products.back();
  };
  if (!isa<RankedTensorType>(source.getType()))
    return;
  while (isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::CastOp>(source.getDefiningOp())) {
    Value earlier = source.getDefiningOp()->getOperand(0);
    if (!isa<RankedTensorType>(earlier.getType()) || !count(earlier) ||
        count(earlier) != count(source))
      break;
    source = earlier;
  }
  if (!isListed && source == op->getOperand(0))
    return;
  if (Value view = reshape(source, to))
    result.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(type, view));
}

/// The map by which `read` takes its element, if it only transposes and
/// broadcasts a whole tensor.
AffineMap SizeSimplifier::getMapOfRead(linalg::GenericOp op,
                                       tensor::ExtractOp read) {
  Shape loops = getShape(op.getResult(0));
  SmallVector<AffineExpr> indices;
  for (auto [index, size] :
       llvm::zip_equal(read.getIndices(), getShape(read.getTensor()))) {
    if (isZeroInteger(index) && size.asConstant() == 1) {
      indices.push_back(b.getAffineConstantExpr(0));
      continue;
    }
    // torch-mlir reads at 0 where a size is 1, and there the loop is at 0 too.
    Value step = index;
    if (auto select = step.getDefiningOp<arith::SelectOp>())
      if (auto test = select.getCondition().getDefiningOp<arith::CmpIOp>();
          test && test.getPredicate() == Predicate::eq &&
          isOneInteger(test.getRhs()) && getSize(test.getLhs()) == size &&
          isZeroInteger(select.getTrueValue()))
        step = select.getFalseValue();
    auto loop = step.getDefiningOp<linalg::IndexOp>();
    if (!loop || loops[loop.getDim()] != size)
      return {};
    indices.push_back(b.getAffineDimExpr(loop.getDim()));
  }
  return AffineMap::get(op.getNumLoops(), 0, indices, b.getContext());
}

void SizeSimplifier::makeReadsOperands(linalg::GenericOp op) {
  if (op.getNumResults() != 1 || !op.hasPureTensorSemantics() ||
      !op.getIndexingMapsArray().back().isIdentity())
    return;
  for (auto read : llvm::to_vector(op.getOps<tensor::ExtractOp>())) {
    if (read.getTensor().getParentBlock() == op.getBlock())
      continue;
    AffineMap map = getMapOfRead(op, read);
    if (!map)
      continue;
    unsigned position = op.getNumDpsInputs();
    SmallVector<AffineMap> maps = op.getIndexingMapsArray();
    maps.insert(maps.begin() + position, map);
    op.setIndexingMapsAttr(b.getAffineMapArrayAttr(maps));
    op.getInputsMutable().append(read.getTensor());
    read.replaceAllUsesWith(
        op.getBlock()->insertArgument(position, read.getType(), read.getLoc()));
  }
}

//===----------------------------------------------------------------------===//
// The walk
//===----------------------------------------------------------------------===//

void SizeSimplifier::sweep() {
  variables.clear(), sizes.clear(), shapes.clear(), built.clear();
  for (Value argument : function.getArguments())
    if (isa<RankedTensorType>(argument.getType()))
      getShape(argument);
  argumentDims = variables.size();
  equal.grow(argumentDims);
  for (Shape &shape : llvm::make_second_range(shapes))
    for (Polynomial &size : shape)
      if (std::optional<unsigned> number = size.asVariable())
        size = Polynomial::variable(equal.findLeader(*number));

  for (Operation &op : llvm::make_early_inc_range(function.front())) {
    b.setInsertionPoint(&op);
    b.setLoc(op.getLoc());
    // In program order, so that no question reaches far back.
    for (Value result : op.getResults())
      if (isa<RankedTensorType>(result.getType()))
        getShape(result);
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      makeReadsOperands(generic);
    else if (auto assertion = dyn_cast<cf::AssertOp>(op))
      visitAssertion(assertion);
    else if (isa<tensor::ReshapeOp, tensor::ExpandShapeOp,
                 tensor::CollapseShapeOp>(op))
      visitReshape(&op);
    else if (op.getNumResults() == 1 && op.getNumRegions() == 0 &&
             op.getResult(0).getType().isIntOrIndex() &&
             !op.hasTrait<OpTrait::ConstantLike>())
      visitScalarOp(&op);
  }
}

void SizeSimplifier::run() {
  // The second sweep has the equalities that the first one found.
  for (int turn = 0; turn < 2; ++turn) {
    sweep();
    IRRewriter rewriter(function);
    DominanceInfo dominance;
    eliminateCommonSubExpressions(rewriter, dominance, function);
  }
  b.setInsertionPointToStart(&function.front());
  for (const Equality &each : asserted) {
    b.setLoc(each.loc);
    Value left = build(each.left), right = build(each.right);
    cf::AssertOp::create(
        b, arith::CmpIOp::create(b, Predicate::eq, left, right), each.message)
        ->setDiscardableAttrs(each.attributes);
  }
}

void family::simplifySizes(func::FuncOp function) {
  if (function.getBody().hasOneBlock())
    SizeSimplifier(function).run();
}
