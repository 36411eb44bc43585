// The sizes of a function's tensors, as products that can be compared.

#include "Conversion/LinalgToFamily/AttentionSizes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::attention;

Size Size::operator*(const Size &other) const {
  constexpr size_t maxSymbols = 16;
  Size product;
  if (llvm::MulOverflow(factor, other.factor, product.factor) ||
      symbols.size() + other.symbols.size() > maxSymbols)
    return 0;
  std::merge(symbols.begin(), symbols.end(), other.symbols.begin(),
             other.symbols.end(), std::back_inserter(product.symbols));
  return product;
}

std::optional<Size> Size::over(const Size &divisor) const {
  if (factor <= 0 || divisor.factor <= 0 || factor % divisor.factor != 0 ||
      !llvm::includes(symbols, divisor.symbols))
    return std::nullopt;
  Size quotient = factor / divisor.factor;
  std::set_difference(symbols.begin(), symbols.end(), divisor.symbols.begin(),
                      divisor.symbols.end(),
                      std::back_inserter(quotient.symbols));
  return quotient;
}

Size attention::multiply(ArrayRef<Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(), std::multiplies());
}

bool attention::isReshape(Operation *op) {
  return isa_and_nonnull<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
                         tensor::CastOp>(op) &&
         isa<RankedTensorType>(op->getOperand(0).getType()) &&
         isa<RankedTensorType>(op->getResult(0).getType());
}

//===----------------------------------------------------------------------===//
// Finding sizes
//===----------------------------------------------------------------------===//

Sizes::Sizes(func::FuncOp function) {
  // In a single block, whatever is visited earlier dominates.
  if (!function.getBody().hasOneBlock())
    return;
  for (Value argument : function.getArguments())
    getShape(argument);
  argumentSymbols = origins.size();
  for (Operation &op : function.front())
    visit(&op);
}

Size Sizes::makeSymbol(Origin origin) {
  Size size;
  size.symbols.push_back(origins.size());
  origins.push_back(origin);
  return size;
}

Size Sizes::resolve(const Size &size) const {
  Size resolved = size.factor;
  for (unsigned symbol : size.symbols) {
    Size alone;
    alone.symbols.push_back(symbol);
    auto bound = bindings.find(symbol);
    resolved =
        resolved * (bound == bindings.end() ? alone : resolve(bound->second));
  }
  return resolved;
}

Shape Sizes::getShape(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return {};
  if (type.hasStaticShape())
    return Shape(type.getShape());
  auto [entry, isNew] = shapes.try_emplace(tensor);
  for (unsigned dim = 0; isNew && dim < type.getRank(); ++dim)
    entry->second.push_back(type.isDynamicDim(dim) ? makeSymbol({tensor, dim})
                                                   : type.getDimSize(dim));
  for (Size &size : entry->second)
    size = resolve(size);
  return entry->second;
}

Size Sizes::getSize(OpFoldResult number) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return *constant;
  auto [entry, isNew] = numbers.try_emplace(cast<Value>(number));
  if (isNew)
    entry->second = makeSymbol({entry->first});
  return resolve(entry->second);
}

std::optional<Size> Sizes::getSize(AffineExpr expr, ValueRange symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return getSize(symbols[symbol.getPosition()]);
  auto pair = dyn_cast<AffineBinaryOpExpr>(expr);
  bool multiplies = expr.getKind() == AffineExprKind::Mul;
  if (!multiplies && expr.getKind() != AffineExprKind::FloorDiv)
    return std::nullopt;
  std::optional<Size> left = getSize(pair.getLHS(), symbols),
                      right = getSize(pair.getRHS(), symbols);
  if (!left || !right)
    return std::nullopt;
  return multiplies ? *left * *right : left->over(*right);
}

/// Binds a symbol to ones that are available wherever it is, if that solves the
/// equation.
void Sizes::equate(Size left, Size right) {
  left = resolve(left);
  right = resolve(right);
  if (left.factor <= 0 || right.factor <= 0)
    return;
  Size common = std::gcd(left.factor, right.factor);
  std::set_intersection(left.symbols.begin(), left.symbols.end(),
                        right.symbols.begin(), right.symbols.end(),
                        std::back_inserter(common.symbols));
  left = *left.over(common);
  right = *right.over(common);
  auto bind = [&](const Size &unknown, const Size &value) {
    return unknown.factor == 1 && unknown.symbols.size() == 1 &&
           (value.symbols.empty() ||
            value.symbols.back() <
                std::max(unknown.symbols[0], argumentSymbols)) &&
           bindings.try_emplace(unknown.symbols[0], value).second;
  };
  if (left.symbols < right.symbols)
    std::swap(left, right);
  if (!bind(left, right))
    bind(right, left);
}

void Sizes::define(Value tensor, const Shape &shape) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type)
    return;
  Shape &known = shapes[tensor] = shape;
  for (auto [size, extent] : llvm::zip_equal(known, type.getShape()))
    if (ShapedType::isStatic(extent))
      equate(std::exchange(size, extent), extent);
}

void Sizes::visit(Operation *op) {
  auto getSizes = [&](ArrayRef<OpFoldResult> mixed) {
    return llvm::map_to_vector<4>(
        mixed, [&](OpFoldResult number) { return getSize(number); });
  };
  auto setNumber = [&](std::optional<Size> size) {
    if (size && size->factor > 0)
      numbers[op->getResult(0)] = *size;
  };
  auto operand = [&](unsigned index) { return getSize(op->getOperand(index)); };
  auto collapse = [](ArrayRef<Size> fine, auto reshape) {
    return llvm::map_to_vector<4>(
        reshape.getReassociationIndices(), [&](ReassociationIndicesRef group) {
          return multiply(fine.slice(group.front(), group.size()));
        });
  };
  auto isSize = [](Type type) { return type.isIndex() || type.isInteger(64); };
  if (isa_and_nonnull<arith::ArithDialect>(op->getDialect()) &&
      !(llvm::all_of(op->getOperandTypes(), isSize) &&
        llvm::all_of(op->getResultTypes(), isSize)))
    return;

  llvm::TypeSwitch<Operation *>(op)
      .Case([&](arith::IndexCastOp) { setNumber(operand(0)); })
      .Case([&](arith::MulIOp) { setNumber(operand(0) * operand(1)); })
      .Case<arith::DivSIOp, arith::DivUIOp>(
          [&](auto) { setNumber(operand(0).over(operand(1))); })
      .Case([&](affine::AffineApplyOp apply) {
        setNumber(getSize(
            apply.getMap().getResult(0),
            apply.getOperands().drop_front(apply.getMap().getNumDims())));
      })
      .Case([&](tensor::DimOp query) {
        Shape shape = getShape(query.getSource());
        if (uint64_t dim = query.getConstantIndex().value_or(-1);
            dim < shape.size())
          setNumber(shape[dim]);
      })
      .Case([&](cf::AssertOp check) {
        auto test = check.getArg().getDefiningOp<arith::CmpIOp>();
        if (test && test.getPredicate() == arith::CmpIPredicate::eq &&
            isSize(test.getLhs().getType()))
          equate(getSize(test.getLhs()), getSize(test.getRhs()));
      })
      .Case([&](tensor::EmptyOp empty) {
        define(empty, getSizes(empty.getMixedSizes()));
      })
      .Case([&](tensor::CastOp cast) {
        if (isReshape(cast))
          define(cast, getShape(cast.getSource()));
      })
      .Case([&](tensor::CollapseShapeOp reshape) {
        define(reshape, collapse(getShape(reshape.getSrc()), reshape));
      })
      .Case([&](tensor::ExpandShapeOp reshape) {
        Shape coarse = getShape(reshape.getSrc());
        define(reshape, getSizes(reshape.getMixedOutputShape()));
        for (auto [whole, parts] :
             llvm::zip_equal(coarse, collapse(getShape(reshape), reshape)))
          equate(whole, parts);
      })
      .Case([&](tensor::ExtractSliceOp slice) {
        Shape shape = getSizes(slice.getMixedSizes());
        llvm::SmallBitVector dropped = slice.getDroppedDims();
        for (unsigned dim : llvm::reverse(llvm::seq(dropped.size())))
          if (dropped[dim])
            shape.erase(shape.begin() + dim);
        define(slice, shape);
      })
      .Case([&](tensor::ConcatOp concat) {
        Shape whole = getShape(concat);
        for (Value piece : concat.getInputs())
          for (auto [dim, size] : llvm::enumerate(getShape(piece)))
            if (dim != concat.getDim())
              equate(whole[dim], size);
      })
      .Case([&](linalg::LinalgOp structured) {
        SmallVector<std::optional<Size>> loops(structured.getNumLoops());
        for (OpOperand &each : op->getOpOperands())
          for (auto [index, size] :
               llvm::zip(structured.getMatchingIndexingMap(&each).getResults(),
                         getShape(each.get())))
            if (auto loop = dyn_cast<AffineDimExpr>(index)) {
              std::optional<Size> &extent = loops[loop.getPosition()];
              equate(extent.value_or(size), size);
              extent = size;
            }
      });
  if (auto passing = dyn_cast<DestinationStyleOpInterface>(op))
    for (OpResult result : op->getResults())
      define(result, getShape(passing.getTiedOpOperand(result)->get()));
}

//===----------------------------------------------------------------------===//
// Building
//===----------------------------------------------------------------------===//

SmallVector<OpFoldResult> Sizes::build(ImplicitLocOpBuilder &b,
                                       const Shape &shape) const {
  return llvm::to_vector_of<OpFoldResult>(
      llvm::map_range(shape, [&](const Size &size) -> OpFoldResult {
        if (size.symbols.empty())
          return b.getIndexAttr(size.factor);
        Value product = arith::ConstantIndexOp::create(b, size.factor);
        for (unsigned symbol : size.symbols) {
          auto [value, dim] = origins[symbol];
          product = b.createOrFold<arith::MulIOp>(
              isa<TensorType>(value.getType())
                  ? tensor::DimOp::create(b, value, dim)
                  : getValueOrCreateCastToIndexLike(b, b.getLoc(),
                                                    b.getIndexType(), value),
              product);
        }
        return product;
      }));
}

namespace {
/// The coarsest shape that two others are both collapsed from.
struct Refinement {
  Shape fine;
  SmallVector<ReassociationIndices> groups[2];
};
} // namespace

static std::optional<Refinement> refine(const Shape &from, const Shape &to) {
  Refinement result;
  // What is left of each dimension, and the one that each side is at.
  Shape left[] = {from, to};
  size_t at[] = {0, 0};
  for (unsigned side : {0, 1})
    result.groups[side].resize(left[side].size());
  while (at[0] < from.size() || at[1] < to.size()) {
    auto next = [&](unsigned side) {
      return at[side] < left[side].size() ? left[side][at[side]] : 1;
    };
    bool takesUnit = (at[0] < from.size() && next(0) == 1) ||
                     (at[1] < to.size() && next(1) == 1);
    Size piece = takesUnit ? 1 : next(!next(0).divides(next(1)));
    if (!piece.divides(next(0)) || !piece.divides(next(1)) ||
        (piece == 1 && !takesUnit))
      return std::nullopt;
    for (unsigned side : {0, 1}) {
      if (left[side].empty())
        continue;
      size_t dim = std::min(at[side], left[side].size() - 1);
      result.groups[side][dim].push_back(result.fine.size());
      left[side][dim] = *left[side][dim].over(piece);
      if (left[side][dim] == 1)
        at[side] = dim + 1;
    }
    result.fine.push_back(piece);
  }
  return result;
}

Value Sizes::reshape(ImplicitLocOpBuilder &b, Value tensor, const Shape &to) {
  auto typeOf = [&](const Shape &shape) {
    return cast<RankedTensorType>(tensor.getType())
        .clone(llvm::map_to_vector(shape, std::mem_fn(&Size::getStatic)));
  };
  Shape from = getShape(tensor);
  std::optional<Refinement> common = refine(from, to);
  if (!common)
    return reshape(b, reshape(b, tensor, {multiply(from)}), to);
  tensor = b.createOrFold<tensor::CastOp>(typeOf(from), tensor);
  if (common->fine.size() > from.size())
    tensor = tensor::ExpandShapeOp::create(b, typeOf(common->fine), tensor,
                                           common->groups[0],
                                           build(b, common->fine));
  if (common->fine.size() > to.size())
    tensor = tensor::CollapseShapeOp::create(b, typeOf(to), tensor,
                                             common->groups[1]);
  define(tensor, to);
  return tensor;
}
