// The running error analysis behind `--check`.
//
// Each rounding adds half a unit in the last place of its type. Roundings are
// taken as independent, so they add as squares; only those of a contraction's
// accumulator add linearly, because tensor cores truncate.

#include "Check/ErrorModel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::family;

/// The relative error of the hardware's `tanh.approx`, as an estimate.
static constexpr double fastTanhError = 0x1p-12;
/// How many roundings a division or a library function may be worth.
static constexpr double libraryRoundings = 4;

/// A new tensor that holds `convert` of each element of `source`.
static Value mapElements(OpBuilder &builder, Value source, Type elementType,
                         function_ref<Value(OpBuilder &, Value)> convert) {
  Location loc = source.getLoc();
  int64_t rank = cast<ShapedType>(source.getType()).getRank();
  Value empty = tensor::EmptyOp::create(
      builder, loc, tensor::getMixedSizes(builder, loc, source), elementType);
  AffineMap identity = builder.getMultiDimIdentityMap(rank);
  return linalg::GenericOp::create(
             builder, loc, empty.getType(), source, empty,
             ArrayRef{identity, identity},
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [&](OpBuilder &body, Location, ValueRange elements) {
               linalg::YieldOp::create(body, loc, convert(body, elements[0]));
             })
      .getResult(0);
}

/// Makes all present users of `value` use `wrap(value)` in its place.
static void interpose(Value value, function_ref<Value()> wrap) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  Value wrapped = wrap();
  for (OpOperand *use : uses)
    use->set(wrapped);
}

static bool isNarrow(Type type) {
  return isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32;
}

/// Whether `value` is the running total of a reduction.
static bool isAccumulator(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto generic =
      argument ? dyn_cast<linalg::GenericOp>(argument.getOwner()->getParentOp())
               : nullptr;
  return generic && generic.getNumReductionLoops() > 0 &&
         argument.getArgNumber() >= generic.getNumDpsInputs();
}

static bool accumulates(Operation *op) {
  return isa<arith::AddFOp, arith::MulFOp>(op) &&
         llvm::any_of(op->getOperands(), isAccumulator);
}

/// The product that `op` adds to a running total, if that is what it does.
static arith::MulFOp getAccumulatedProduct(Operation *op) {
  if (!isa<arith::AddFOp>(op) || !accumulates(op))
    return nullptr;
  Value term = op->getOperand(isAccumulator(op->getOperand(0)));
  if (auto widening = term.getDefiningOp<arith::ExtFOp>())
    term = widening.getIn();
  return term.getDefiningOp<arith::MulFOp>();
}

/// A kernel accumulates in f32 whatever the result's type, and rounds once at
/// the end. This spells that rounding out, as the addition of minus zero.
static void roundReductionsOnce(func::FuncOp function) {
  SmallVector<Value> totals;
  function.walk([&](linalg::GenericOp generic) {
    for (auto [result, total] :
         llvm::zip(generic.getResults(), generic.getRegionOutputArgs()))
      if (isNarrow(total.getType()) &&
          llvm::any_of(total.getUsers(), accumulates))
        totals.push_back(result);
  });
  for (Value total : totals) {
    OpBuilder builder(function.getContext());
    builder.setInsertionPointAfterValue(total);
    Type type = getElementTypeOrSelf(total);
    interpose(total, [&] {
      return mapElements(builder, total, type, [&](OpBuilder &b, Value x) {
        Value zero = arith::ConstantOp::create(b, x.getLoc(),
                                               b.getFloatAttr(type, -0.0));
        return arith::AddFOp::create(b, x.getLoc(), x, zero);
      });
    });
  }
}

namespace {

struct Estimate {
  Value value, error;
};

/// A scalar op with what must be known of it before types change.
struct ScalarOp {
  Operation *op;
  SmallVector<Type, 3> operandTypes;
  Type resultType;
  /// The type whose rounding the op costs; null if it is exact.
  FloatType roundsTo;
  enum { Plain, ContractedProduct, ContractedSum } role = Plain;
};

class Tracker {
public:
  explicit Tracker(func::FuncOp function)
      : function(function), b(function.getLoc(), function.getContext()),
        f64(b.getF64Type()), pairType(ComplexType::get(f64)) {
    for (Type type : function.getArgumentTypes())
      if (Type element = getElementTypeOrSelf(type); isNarrow(element))
        matrixType = element.isF16() && !(matrixType && matrixType.isBF16())
                         ? b.getF16Type()
                         : b.getBF16Type();
    hasNarrowResults = llvm::all_of(function.getResultTypes(), [](Type type) {
      return isNarrow(getElementTypeOrSelf(type));
    });
  }

  void run();

private:
  SmallVector<ScalarOp> survey();
  void rewrite(const ScalarOp &scalar);
  Value evaluate(const ScalarOp &scalar, ArrayRef<Value> operands);
  Value propagate(const ScalarOp &scalar, ArrayRef<Value> values,
                  ArrayRef<Value> errors, Value result);
  Value ownError(const ScalarOp &scalar, Value result);
  Estimate contractedProduct(const ScalarOp &scalar);
  Estimate contractedSum(const ScalarOp &scalar);
  Estimate select(arith::SelectOp op);

  Value number(double value) {
    return arith::ConstantOp::create(b, b.getF64FloatAttr(value));
  }
  Value add(Value x, Value y) { return arith::AddFOp::create(b, x, y); }
  Value sub(Value x, Value y) { return arith::SubFOp::create(b, x, y); }
  Value mul(Value x, Value y) { return arith::MulFOp::create(b, x, y); }
  Value mul(Value x, double y) { return mul(x, number(y)); }
  Value abs(Value x) { return math::AbsFOp::create(b, x); }
  /// Ignores a NaN, which is how the error of an infinity drops out.
  Value max(Value x, Value y) { return arith::MaxNumFOp::create(b, x, y); }
  Value less(Value x, Value y) {
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLT, x, y);
  }
  Value choose(Value condition, Value x, Value y) {
    return arith::SelectOp::create(b, condition, x, y);
  }
  Value rootOfSquares(ArrayRef<Value> terms) {
    Value sum = mul(terms.front(), terms.front());
    for (Value term : terms.drop_front())
      sum = add(sum, mul(term, term));
    return math::SqrtOp::create(b, sum);
  }
  Estimate unpack(Value pair) {
    return {complex::ReOp::create(b, pair), complex::ImOp::create(b, pair)};
  }
  Value convertFloat(Value x, Type to);

  static double halfUlp(FloatType type) {
    return std::ldexp(1.0, -int(type.getFPMantissaWidth()));
  }
  /// The most that rounding `x` to `type` can move it. Below the normal range
  /// f16 and fp8 have subnormals, and the wider types may flush to zero.
  Value rounding(Value x, FloatType type) {
    int lowest = APFloat::semanticsMinExponent(type.getFloatSemantics());
    double floor =
        std::ldexp(lowest > -126 ? halfUlp(type) : 1.0, std::max(lowest, -500));
    return add(mul(abs(x), halfUlp(type)), number(floor));
  }
  FloatType atLeastF32(Type type) {
    return isNarrow(type) ? b.getF32Type() : cast<FloatType>(type);
  }

  func::FuncOp function;
  ImplicitLocOpBuilder b;
  FloatType f64;
  Type pairType;
  /// What tensor cores would multiply in; null if no argument is narrow.
  FloatType matrixType;
  bool hasNarrowResults = false;
  /// For a comparison of floats: whether their errors could reverse it.
  DenseMap<Value, Value> inDoubt;
};

} // namespace

static bool isExact(Operation *op) {
  return isa<arith::ConstantOp, arith::ExtFOp, arith::NegFOp, arith::BitcastOp,
             arith::SelectOp, arith::MaximumFOp, arith::MinimumFOp,
             arith::MaxNumFOp, arith::MinNumFOp, math::AbsFOp, math::CopySignOp,
             math::CeilOp, math::FloorOp, math::RoundOp, math::RoundEvenOp,
             math::TruncOp, math::ClampFOp>(op);
}

static bool isLibraryFunction(Operation *op) {
  return !isExact(op) && !isa<math::FmaOp>(op) &&
         (isa<math::MathDialect>(op->getDialect()) || isa<arith::DivFOp>(op));
}

SmallVector<ScalarOp> Tracker::survey() {
  DenseSet<Operation *> products;
  function.walk([&](Operation *op) {
    if (arith::MulFOp product = getAccumulatedProduct(op))
      products.insert(product);
  });
  SmallVector<ScalarOp> scalars;
  function.walk([&](Operation *op) {
    if (!isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
        op->getNumResults() != 1)
      return;
    ScalarOp scalar{op, llvm::to_vector<3>(op->getOperandTypes()),
                    op->getResult(0).getType()};
    auto result = dyn_cast<FloatType>(scalar.resultType);
    if (!result && llvm::none_of(scalar.operandTypes, llvm::IsaPred<FloatType>))
      return;
    if (products.contains(op))
      scalar.role = ScalarOp::ContractedProduct;
    else if (getAccumulatedProduct(op))
      scalar.role = ScalarOp::ContractedSum;
    if (result && !isExact(op))
      scalar.roundsTo = scalar.role != ScalarOp::Plain || accumulates(op)
                            ? atLeastF32(result)
                            : result;
    scalars.push_back(scalar);
  });
  return scalars;
}

Value Tracker::convertFloat(Value x, Type to) {
  if (x.getType() == to)
    return x;
  if (to == f64)
    return arith::ExtFOp::create(b, to, x);
  return arith::TruncFOp::create(b, to, x);
}

/// The op itself, on f64 in place of any other float.
Value Tracker::evaluate(const ScalarOp &scalar, ArrayRef<Value> operands) {
  Operation *op = scalar.op;
  bool givesFloat = isa<FloatType>(scalar.resultType);
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return number(cast<FloatAttr>(constant.getValue()).getValueAsDouble());
  if (isa<arith::ExtFOp, arith::TruncFOp>(op))
    return operands[0];
  if (isa<arith::BitcastOp>(op)) {
    Value bits = arith::BitcastOp::create(
        b, scalar.resultType,
        convertFloat(operands[0], scalar.operandTypes[0]));
    return givesFloat ? convertFloat(bits, f64) : bits;
  }
  Operation *copy = b.clone(*op);
  copy->setOperands(operands);
  if (auto fast = dyn_cast<arith::ArithFastMathInterface>(copy))
    copy->setAttr(
        fast.getFastMathAttrName(),
        b.getAttr<arith::FastMathFlagsAttr>(arith::FastMathFlags::none));
  copy->getResult(0).setType(givesFloat ? f64 : scalar.resultType);
  return copy->getResult(0);
}

/// How far the result moves when each operand moves to the ends of its bound.
/// This needs no derivative, and so also serves for `max` and `floor`.
Value Tracker::propagate(const ScalarOp &scalar, ArrayRef<Value> values,
                         ArrayRef<Value> errors, Value result) {
  SmallVector<Value> shifts = {number(0)};
  OperandRange operands = scalar.op->getOperands();
  for (auto [index, error] : llvm::enumerate(errors)) {
    if (!error ||
        llvm::is_contained(operands.take_front(index), operands[index]))
      continue;
    Value shift = number(0);
    for (double side : {-boundPerEstimate, boundPerEstimate}) {
      Value moved = add(values[index], mul(error, side));
      SmallVector<Value, 3> nearby(values);
      for (auto [operand, value] : llvm::zip_equal(operands, nearby))
        if (operand == operands[index])
          value = moved;
      shift = max(shift, abs(sub(evaluate(scalar, nearby), result)));
    }
    shifts.push_back(mul(shift, 1 / boundPerEstimate));
  }
  return rootOfSquares(shifts);
}

/// The error that the op adds, given exact operands.
Value Tracker::ownError(const ScalarOp &scalar, Value result) {
  Operation *op = scalar.op;
  Value error = rounding(result, scalar.roundsTo);
  if (!isLibraryFunction(op))
    return error;
  // Near their zeros, these approximations keep an absolute error.
  Value scale = abs(result);
  if (isa<math::LogOp, math::Log2Op, math::Log10Op, math::Log1pOp,
          math::ExpM1Op, math::SinOp, math::CosOp, math::TanhOp, math::ErfOp,
          math::ErfcOp>(op))
    scale = max(scale, number(1));
  error = add(error, mul(scale, libraryRoundings *
                                    halfUlp(atLeastF32(scalar.roundsTo))));
  if (isa<math::TanhOp>(op) && hasNarrowResults)
    error = add(error, mul(abs(result), fastTanhError));
  return error;
}

Estimate Tracker::contractedProduct(const ScalarOp &scalar) {
  Estimate x = unpack(scalar.op->getOperand(0)),
           y = unpack(scalar.op->getOperand(1));
  // A computed factor is rounded on its way into a tensor core.
  if (matrixType)
    for (Estimate *factor : {&x, &y})
      factor->error =
          choose(less(number(0), factor->error),
                 add(factor->error, rounding(factor->value, matrixType)),
                 factor->error);
  return {mul(x.value, y.value), add(mul(abs(x.value), y.error),
                                     mul(add(abs(y.value), y.error), x.error))};
}

Estimate Tracker::contractedSum(const ScalarOp &scalar) {
  Estimate x = unpack(scalar.op->getOperand(0)),
           y = unpack(scalar.op->getOperand(1));
  Value value = add(x.value, y.value);
  Value truncation = rounding(add(abs(x.value), abs(y.value)), scalar.roundsTo);
  // A short sum still ends with one truncation, which is worth two roundings.
  Value error = add(rootOfSquares({x.error, y.error, truncation}),
                    mul(truncation, 1 / boundPerEstimate));
  return {value, error};
}

Estimate Tracker::select(arith::SelectOp op) {
  Estimate x = unpack(op.getTrueValue()), y = unpack(op.getFalseValue());
  Value error = choose(op.getCondition(), x.error, y.error);
  if (Value doubt = inDoubt.lookup(op.getCondition())) {
    Value gap = mul(abs(sub(x.value, y.value)), 1 / boundPerEstimate);
    error = choose(doubt, add(max(x.error, y.error), gap), error);
  }
  return {choose(op.getCondition(), x.value, y.value), error};
}

void Tracker::rewrite(const ScalarOp &scalar) {
  Operation *op = scalar.op;
  b.setInsertionPoint(op);
  b.setLoc(op->getLoc());
  Estimate result;
  if (scalar.role == ScalarOp::ContractedProduct) {
    result = contractedProduct(scalar);
  } else if (scalar.role == ScalarOp::ContractedSum) {
    result = contractedSum(scalar);
  } else if (auto selectOp = dyn_cast<arith::SelectOp>(op)) {
    result = select(selectOp);
  } else {
    SmallVector<Value, 3> values, errors;
    for (auto [operand, type] :
         llvm::zip_equal(op->getOperands(), scalar.operandTypes)) {
      Estimate in = isa<FloatType>(type) ? unpack(operand) : Estimate{operand};
      // An approximation first scales its argument, which rounds it.
      if (in.error && scalar.roundsTo && isLibraryFunction(op))
        in.error = add(in.error, mul(abs(in.value), halfUlp(atLeastF32(type))));
      values.push_back(in.value);
      errors.push_back(in.error);
    }
    result.value = evaluate(scalar, values);
    if (isa<arith::CmpFOp>(op))
      inDoubt[result.value] =
          less(abs(sub(values[0], values[1])),
               mul(add(errors[0], errors[1]), boundPerEstimate));
    if (isa<arith::ExtFOp, arith::TruncFOp>(op))
      result.error = errors[0];
    else if (isa<FloatType>(scalar.resultType))
      result.error = propagate(scalar, values, errors, result.value);
    if (scalar.roundsTo)
      result.error =
          rootOfSquares({result.error, ownError(scalar, result.value)});
  }
  op->getResult(0).replaceAllUsesWith(
      result.error
          ? complex::CreateOp::create(b, pairType, result.value, result.error)
          : result.value);
  op->erase();
}

void Tracker::run() {
  SmallVector<ScalarOp> scalars = survey();
  auto widen = [&](Value value) {
    Type type = value.getType();
    if (!isa<FloatType>(getElementTypeOrSelf(type)))
      return;
    auto tensor = dyn_cast<TensorType>(type);
    value.setType(tensor ? tensor.clone(pairType) : pairType);
  };
  function.walk([&](Block *block) {
    llvm::for_each(block->getArguments(), widen);
    for (Operation &op : *block)
      llvm::for_each(op.getResults(), widen);
  });
  for (const ScalarOp &scalar : scalars)
    rewrite(scalar);

  Block &body = function.front();
  for (auto [argument, original] :
       llvm::zip_equal(body.getArguments(), function.getArgumentTypes())) {
    auto tensor = cast<TensorType>(original);
    if (!isa<FloatType>(tensor.getElementType()))
      continue;
    argument.setType(tensor.clone(atLeastF32(tensor.getElementType())));
    OpBuilder start = OpBuilder::atBlockBegin(&body);
    interpose(argument, [&] {
      return mapElements(start, argument, pairType,
                         [&](OpBuilder &in, Value x) {
                           b.restoreInsertionPoint(in.saveInsertionPoint());
                           return complex::CreateOp::create(
                               b, pairType, convertFloat(x, f64), number(0));
                         });
    });
  }
  function.setType(b.getFunctionType(body.getArgumentTypes(),
                                     body.getTerminator()->getOperandTypes()));
}

void family::trackRoundingErrors(func::FuncOp function) {
  function.getContext()
      ->loadDialect<arith::ArithDialect, complex::ComplexDialect,
                    linalg::LinalgDialect, math::MathDialect,
                    tensor::TensorDialect>();
  roundReductionsOnce(function);
  Tracker(function).run();
}
