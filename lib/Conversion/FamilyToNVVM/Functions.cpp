// Expansions of the f32 functions that MLIR's own would get wrong somewhere.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

#include <bit>
#include <numbers>

using namespace mlir;
using namespace mlir::family;

static constexpr double infinity = std::numeric_limits<double>::infinity();
static constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

namespace {

/// A float value whose operators emit arithmetic. A comparison with a NaN is
/// false.
struct Real {
  Emitter *b;
  Value value;

  Real like(double number) const {
    return {b, b->constant(b->getFloatAttr(value.getType(), number))};
  }
  template <typename Op, typename... Others>
  Real apply(Others... others) const {
    return {b, Op::create(*b, value, others.value...)};
  }
  Int compare(arith::CmpFPredicate predicate, Real other) const {
    return b->asInt(arith::CmpFOp::create(*b, predicate, value, other.value));
  }

  Real operator-() const { return apply<arith::NegFOp>(); }
  Real operator+(Real other) const { return apply<arith::AddFOp>(other); }
  Real operator-(Real other) const { return apply<arith::SubFOp>(other); }
  Real operator*(Real other) const { return apply<arith::MulFOp>(other); }
  Real operator/(Real other) const { return apply<arith::DivFOp>(other); }
  Real operator+(double number) const { return *this + like(number); }
  Real operator*(double number) const { return *this * like(number); }
  Int operator<(Real other) const {
    return compare(arith::CmpFPredicate::OLT, other);
  }
  Int operator<(double number) const { return *this < like(number); }
  Int operator>(double number) const { return like(number) < *this; }
  Int equals(Real other) const {
    return compare(arith::CmpFPredicate::OEQ, other);
  }
  Int equals(double number) const { return equals(like(number)); }

  Real abs() const { return apply<math::AbsFOp>(); }
  Real withSignOf(Real other) const { return apply<math::CopySignOp>(other); }
  Real to(Type type) const { return {b, b->convert(value, type)}; }
  Int bits() const {
    return b->asInt(arith::BitcastOp::create(
        *b, b->getIntegerType(value.getType().getIntOrFloatBitWidth()), value));
  }
  /// A value of the same type with these bits.
  Real fromBits(Int bits) const {
    return {b, arith::BitcastOp::create(*b, value.getType(), bits)};
  }
  /// An integer as a value of the same type.
  Real fromInt(Int number) const {
    return {b, b->convert(number, value.getType())};
  }
  /// The sum of each coefficient times a power of this value, lowest first.
  Real polynomial(ArrayRef<double> coefficients) const {
    Real sum = like(coefficients.back());
    for (double coefficient : llvm::reverse(coefficients.drop_back()))
      sum = sum.apply<math::FmaOp>(*this, like(coefficient));
    return sum;
  }
};

struct SineAndCosine {
  Real sine, cosine;
};

} // namespace

/// The layout of an f32.
static constexpr int64_t exponentUnit = 1 << 23, exponentBias = 127;

static Real pick(Int condition, Real ifTrue, Real ifFalse) {
  return {ifTrue.b, ifTrue.b->select(condition, ifTrue.value, ifFalse.value)};
}

/// The base-2 logarithm of the f32 `x`, which is not negative, as an f64 with
/// 34 good bits.
static Real wideLog2(Real x) {
  Type f32 = x.value.getType(), f64 = x.b->getF64Type();
  constexpr int64_t unit = int64_t{1} << 52, bias = 1023;
  // x is m * 2^e, with m within a factor of sqrt(2) of 1.
  Real wide = x.to(f64);
  Int biased =
      (wide.bits() + (std::bit_cast<int64_t>(1.0) -
                      std::bit_cast<int64_t>(std::numbers::sqrt2 / 2))) /
      unit;
  Real m = wide.fromBits(wide.bits() - (biased - bias) * unit);
  // ln m is 2 atanh((m - 1) / (m + 1)). One Newton step spares an f64 division.
  Real sum = m + 1, rough = (x.like(1) / sum.to(f32)).to(f64);
  Real s = (m + -1) * rough * (-sum * rough + 2);
  Real series =
      (s * s).polynomial({1, 1. / 3, 1. / 5, 1. / 7, 1. / 9, 1. / 11});
  Real result = s * series * (2 * std::numbers::log2e) +
                wide.fromInt(biased.to(32) - bias);
  return pick(x < infinity, pick(x > 0, result, wide.like(-infinity)), wide);
}

/// 2 to the power of the f64 `t`, as an f32.
static Real narrowExp2(Real t) {
  Type f32 = t.b->getF32Type();
  constexpr double beyondRange = 200;
  t = pick(t.abs() > beyondRange, t.like(beyondRange).withSignOf(t), t);
  Real whole = t.apply<math::RoundEvenOp>();
  Real result = (t - whole).to(f32).apply<math::Exp2Op>();
  // Two factors reach the subnormals, and overflow only if the result does.
  Int exponents =
      t.b->asInt(t.b->convert(pick(t.equals(t), whole, t.like(0)).value,
                              t.b->getI32Type())) +
      2 * exponentBias;
  return result * result.fromBits(exponents / 2 * exponentUnit) *
         result.fromBits((exponents - exponents / 2) * exponentUnit);
}

/// With the special cases of C's `pow`.
static Real power(Real x, Real y) {
  Real logarithm = wideLog2(x.abs());
  Real result = narrowExp2(logarithm * y.to(logarithm.value.getType()));
  Real half = y * 0.5;
  Int isWhole = y.equals(y.apply<math::TruncOp>());
  Int isEven = isWhole & half.equals(half.apply<math::TruncOp>());
  result = pick(isWhole ^ isEven, result.withSignOf(x), result);
  result = pick(isWhole, result,
                pick((x < 0) & (x > -infinity), x.like(notANumber), result));
  return pick(y.equals(0) | x.equals(1) | (x.equals(-1) & isEven), x.like(1),
              result);
}

/// C's `fmod`, which is exact: long division of the significands.
static Real remainderOf(Real x, Real y) {
  Emitter &b = *x.b;
  auto split = [&](Real number) {
    Int bits = number.abs().bits();
    Int exponent = (bits / exponentUnit).clamp(1, INT32_MAX);
    return std::pair(bits - (exponent - 1) * exponentUnit, exponent);
  };
  auto [dividend, high] = split(x);
  auto [significand, low] = split(y);
  Int divisor = significand.clamp(1, INT32_MAX), distance = high - low;
  // What is left has 24 bits, so a word has room for 8 more.
  constexpr int64_t bitsPerStep = 8;
  Value first = arith::RemUIOp::create(b, dividend, divisor);
  auto loop =
      scf::ForOp::create(b, b.i32(0), distance, b.i32(bitsPerStep), first);
  {
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(loop.getBody());
    Int shift =
        (distance - b.asInt(loop.getInductionVar())).clamp(0, bitsPerStep);
    Value left = arith::RemUIOp::create(
        b, b.asInt(loop.getRegionIterArg(0)) << shift, divisor);
    scf::YieldOp::create(b, left);
  }
  Real result = x.fromInt(b.asInt(loop.getResult(0))) * (1.0 / exponentUnit) *
                x.fromBits(low * exponentUnit);
  return pick((x.abs() < infinity) & (y.abs() > 0),
              pick(x.abs() < y.abs(), x, result.withSignOf(x)),
              x.like(notANumber));
}

/// Quarter turns are taken off in f64, which keeps the angles of a rotary
/// embedding right at any position.
static SineAndCosine sineAndCosine(Real x) {
  Emitter &b = *x.b;
  // A quarter turn, and what its f64 lacks.
  constexpr double quarter = std::numbers::pi / 2,
                   lacking = 6.123233995736766e-17;
  // Adding this rounds to an integer, and leaves it in the low bits.
  constexpr double rounder = 0x1.8p52;
  Real wide = x.to(b.getF64Type());
  Real rounded = wide * (1 / quarter) + rounder, turns = rounded + -rounder;
  for (double part : {quarter, lacking})
    wide = turns.apply<math::FmaOp>(wide.like(-part), wide);
  Real angle = pick(x.abs() > 0x1p50, x * 0, wide.to(b.getF32Type()));
  Real square = angle * angle;
  Real sine = angle * square.polynomial(
                          {1, -1. / 6, 1. / 120, -1. / 5040, 1. / 362880});
  Real cosine = square.polynomial(
      {1, -1. / 2, 1. / 24, -1. / 720, 1. / 40320, -1. / 3628800});
  auto turned = [&](Int quadrant) {
    Real magnitude = pick((quadrant & 1) > 0, cosine, sine);
    return pick((quadrant & 2) > 0, -magnitude, magnitude);
  };
  Int quadrant = rounded.bits().to(32);
  return {turned(quadrant), turned(quadrant + 1)};
}

static Real tangent(Real x) {
  auto [sine, cosine] = sineAndCosine(x);
  return sine / cosine;
}

/// The arc tangent of `x`, from 0 to 1.
static Real smallArcTangent(Real x) {
  Int isLarge = x > std::numbers::sqrt2 - 1;
  Real t = pick(isLarge, (x + -1) / (x + 1), x);
  Real angle = t * (t * t).polynomial({1, -1. / 3, 1. / 5, -1. / 7, 1. / 9,
                                       -1. / 11, 1. / 13, -1. / 15, 1. / 17});
  return pick(isLarge, angle + std::numbers::pi / 4, angle);
}

/// With the special cases of C's `atan2`.
static Real angleOf(Real y, Real x) {
  Int isSteep = x.abs() < y.abs();
  Real ratio = pick(isSteep, x, y).abs() / pick(isSteep, y, x).abs();
  ratio = pick(x.abs().equals(y.abs()), pick(y.equals(0), y.like(0), y.like(1)),
               ratio);
  Real angle = smallArcTangent(ratio);
  angle = pick(isSteep, -angle + std::numbers::pi / 2, angle);
  return pick(x.bits() < 0, -angle + std::numbers::pi, angle).withSignOf(y);
}

static Real arcSine(Real x) {
  return angleOf(x, ((-x + 1) * (x + 1)).apply<math::SqrtOp>());
}

static Real cubeRoot(Real x) {
  return narrowExp2(wideLog2(x.abs()) * (1. / 3)).withSignOf(x);
}

/// Half of e^a, for an `a` so large that e^a may overflow.
static Real halfExponential(Real a) {
  return narrowExp2(a.to(a.b->getF64Type()) * std::numbers::log2e + -1);
}

static Real hyperbolicCosine(Real x) {
  Real half = halfExponential(x.abs());
  return half + x.like(0.25) / half;
}

static Real hyperbolicSine(Real x) {
  Real half = halfExponential(x.abs());
  Real series =
      x * (x * x).polynomial({1, 1. / 6, 1. / 120, 1. / 5040, 1. / 362880});
  return pick(x.abs() < 1, series, (half - x.like(0.25) / half).withSignOf(x));
}

/// ln(1 + `excess`), or ln 2a where `a` is too large to be squared.
static Real inverseHyperbolic(Real a, Real excess) {
  Int isLarge = a > 0x1p30;
  Real result = pick(isLarge, a, excess).apply<math::Log1pOp>();
  return pick(isLarge, result + std::numbers::ln2, result);
}

static Real inverseHyperbolicSine(Real x) {
  Real a = x.abs(), square = a * a;
  Real root = (square + 1).apply<math::SqrtOp>();
  return inverseHyperbolic(a, a + square / (root + 1)).withSignOf(x);
}

static Real inverseHyperbolicCosine(Real x) {
  Real t = x + -1;
  return pick(x < 1, x.like(notANumber),
              inverseHyperbolic(x, t + (t * (t + 2)).apply<math::SqrtOp>()));
}

static Real inverseHyperbolicTangent(Real x) {
  Real a = x.abs();
  return (((a + a) / (-a + 1)).apply<math::Log1pOp>() * 0.5).withSignOf(x);
}

/// The value of `op`, whose operands are `x` and, if it has two, `y`.
static Real expand(Operation *op, Real x, Real y) {
  return llvm::TypeSwitch<Operation *, Real>(op)
      .Case([&](math::PowFOp) { return power(x, y); })
      .Case([&](arith::RemFOp) { return remainderOf(x, y); })
      .Case([&](math::SinOp) { return sineAndCosine(x).sine; })
      .Case([&](math::CosOp) { return sineAndCosine(x).cosine; })
      .Case([&](math::TanOp) { return tangent(x); })
      .Case([&](math::Atan2Op) { return angleOf(x, y); })
      .Case([&](math::AtanOp) { return angleOf(x, x.like(1)); })
      .Case([&](math::AsinOp) { return arcSine(x); })
      .Case([&](math::CbrtOp) { return cubeRoot(x); })
      .Case([&](math::SinhOp) { return hyperbolicSine(x); })
      .Case([&](math::CoshOp) { return hyperbolicCosine(x); })
      .Case([&](math::AsinhOp) { return inverseHyperbolicSine(x); })
      .Case([&](math::AcoshOp) { return inverseHyperbolicCosine(x); })
      .Case([&](math::AtanhOp) { return inverseHyperbolicTangent(x); })
      .Case([&](math::Log10Op) {
        return x.apply<math::LogOp>() * std::numbers::log10e;
      });
}

namespace {

/// Its benefit is the lowest, so that a simple constant exponent goes first.
struct ExpandFunction : RewritePattern {
  ExpandFunction(MLIRContext *context, StringRef name)
      : RewritePattern(name, /*benefit=*/0, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!op->getResult(0).getType().isF32())
      return failure();
    Emitter b(op->getLoc(), rewriter);
    b.setEntry(op->getBlock());
    rewriter.replaceOp(op, expand(op, {&b, op->getOperands().front()},
                                  {&b, op->getOperands().back()})
                               .value);
    return success();
  }
};

} // namespace

/// MLIR's logarithms take a subnormal for the least normal number, so it is
/// scaled up first.
template <typename Op>
static LogicalResult scaleLogarithm(Op op, PatternRewriter &rewriter) {
  constexpr llvm::StringLiteral scaledName = "family.scaled";
  if (!op.getType().isF32() || op->hasAttr(scaledName))
    return failure();
  Emitter b(op.getLoc(), rewriter);
  b.setEntry(op->getBlock());
  Real x{&b, op.getOperand()};
  Int isTiny = x < std::numeric_limits<float>::min();
  Real result = pick(isTiny, x * exponentUnit, x).apply<Op>();
  result.value.getDefiningOp()->setAttr(scaledName, b.getUnitAttr());
  double excess =
      isa<math::LogOp>(*op) ? std::log(exponentUnit) : std::log2(exponentUnit);
  rewriter.replaceOp(op, pick(isTiny, result + -excess, result).value);
  return success();
}

/// Squares and multiplies. A negative power is 0, unless the base is 1 or -1.
static LogicalResult expandIntegerPower(math::IPowIOp op,
                                        PatternRewriter &rewriter) {
  Emitter b(op.getLoc(), rewriter);
  b.setEntry(op->getBlock());
  Int base = b.asInt(op.getLhs()), exponent = b.asInt(op.getRhs());
  unsigned width = Value(base).getType().getIntOrFloatBitWidth();
  Int result = base.like(1), square = base;
  for (unsigned bit = 0; bit + 1 < width; ++bit) {
    result =
        ((exponent & (int64_t{1} << bit)) > 0).select(result * square, result);
    square = square * square;
  }
  Int vanishes = (exponent < 0) & ((base > 1) | (base < -1) | base.equals(0));
  rewriter.replaceOp(
      op, b.convert(vanishes.select(base.like(0), result), op.getType()));
  return success();
}

static LogicalResult splitSincos(math::SincosOp op, PatternRewriter &rewriter) {
  Value sine = math::SinOp::create(rewriter, op.getLoc(), op.getOperand());
  Value cosine = math::CosOp::create(rewriter, op.getLoc(), op.getOperand());
  rewriter.replaceOp(op, {sine, cosine});
  return success();
}

void family::populateFunctionPatterns(RewritePatternSet &patterns) {
  for (StringRef name :
       {"math.powf", "arith.remf", "math.sin", "math.cos", "math.tan",
        "math.atan2", "math.atan", "math.asin", "math.cbrt", "math.sinh",
        "math.cosh", "math.asinh", "math.acosh", "math.atanh", "math.log10"})
    patterns.add<ExpandFunction>(patterns.getContext(), name);
  patterns.add(scaleLogarithm<math::LogOp>, /*benefit=*/10);
  patterns.add(scaleLogarithm<math::Log2Op>, /*benefit=*/10);
  patterns.add(expandIntegerPower, /*benefit=*/0);
  patterns.add(splitSincos);
}
