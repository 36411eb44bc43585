// Rewrites math into what PTX has, so that no kernel needs libdevice.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Math/Transforms/Passes.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

#include <numbers>

using namespace mlir;
using namespace mlir::family;

static Value callIntrinsic(PatternRewriter &rewriter, Location loc,
                           StringRef name, ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(rewriter, loc, rewriter.getF32Type(),
                                       rewriter.getStringAttr(name), operands)
      .getResult(0);
}

static Value constant(PatternRewriter &rewriter, Location loc, float value) {
  return arith::ConstantOp::create(rewriter, loc,
                                   rewriter.getF32FloatAttr(value));
}

static bool isMath(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) || isa<arith::RemFOp>(op);
}

/// Computes a math op on f16 or bf16 in f32. An FMA has instructions of its
/// own.
static LogicalResult widen(Operation *op, PatternRewriter &rewriter) {
  Type type = op->getResult(0).getType();
  if (!isMath(op) || isa<math::FmaOp>(op) ||
      !isa<Float16Type, BFloat16Type>(type))
    return failure();
  IRMapping wide;
  for (Value operand : op->getOperands())
    if (operand.getType() == type)
      wide.map(operand, arith::ExtFOp::create(rewriter, op->getLoc(),
                                              rewriter.getF32Type(), operand));
  Value result = rewriter.clone(*op, wide)->getResult(0);
  result.setType(rewriter.getF32Type());
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(op, type, result);
  return success();
}

static constexpr llvm::StringLiteral exp2Name = "llvm.nvvm.ex2.approx.ftz.f32";

/// Whether `value` is one plus an exponential, as a sigmoid's divisor is.
static bool isSigmoidDivisor(Value value) {
  auto sum = value.getDefiningOp<arith::AddFOp>();
  auto isOne = [](Value term) { return matchPattern(term, m_OneFloat()); };
  auto isExponential = [](Value term) {
    auto call = term.getDefiningOp<LLVM::CallIntrinsicOp>();
    return call ? call.getIntrin() == exp2Name
                : isa_and_nonnull<math::ExpOp, math::Exp2Op>(
                      term.getDefiningOp());
  };
  return sum && llvm::any_of(sum->getOperands(), isOne) &&
         llvm::any_of(sum->getOperands(), isExponential);
}

static LogicalResult useInstruction(Operation *op, PatternRewriter &rewriter) {
  if (!op->getResult(0).getType().isF32())
    return failure();
  Location loc = op->getLoc();
  if (isa<math::ExpOp, math::Exp2Op>(op)) {
    Value power = op->getOperand(0);
    if (isa<math::ExpOp>(op))
      power = arith::MulFOp::create(
          rewriter, loc, power,
          constant(rewriter, loc, std::numbers::log2e_v<float>));
    rewriter.replaceOp(op, callIntrinsic(rewriter, loc, exp2Name, power));
    return success();
  }
  if (!isa<arith::DivFOp, math::RsqrtOp>(op) || !op->getParentOfType<MapOp>())
    return failure();
  StringRef name = "llvm.nvvm.rsqrt.approx.f";
  if (isa<arith::DivFOp>(op))
    name = isSigmoidDivisor(op->getOperand(1)) ? "llvm.nvvm.div.approx.ftz.f"
                                               : "llvm.nvvm.div.full";
  rewriter.replaceOp(op, callIntrinsic(rewriter, loc, name, op->getOperands()));
  return success();
}

namespace {

struct OwnExpansions : RewritePattern {
  explicit OwnExpansions(MLIRContext *context)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/10, context) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    return success(op->getNumResults() == 1 &&
                   (succeeded(widen(op, rewriter)) ||
                    succeeded(useInstruction(op, rewriter))));
  }
};

} // namespace

Int family::spreadFloat8(Int bytes) {
  Int magnitudes = bytes & 0x007F007F;
  // Only a NaN has all seven bits set. It needs the top bit of the exponent
  // too.
  Int nans = (magnitudes + 0x00010001) & 0x00800080;
  return (magnitudes | nans) * 128 | (bytes & 0x00800080) * 256;
}

static LogicalResult widenFloat8(arith::ExtFOp op, PatternRewriter &rewriter) {
  if (!isa<Float8E4M3FNType>(op.getIn().getType()))
    return failure();
  Emitter b(op.getLoc(), rewriter);
  b.setEntry(op->getBlock());
  Int byte = b.asInt(arith::BitcastOp::create(b, b.getI8Type(), op.getIn()));
  Value half = arith::BitcastOp::create(b, b.getF16Type(),
                                        spreadFloat8(byte.to(32)).to(16));
  Value wide = arith::MulFOp::create(b, b.convert(half, b.getF32Type()),
                                     b.constant(b.getF32FloatAttr(256)));
  rewriter.replaceOp(op, b.convert(wide, op.getType()));
  return success();
}

void family::populateFloat8Patterns(RewritePatternSet &patterns) {
  patterns.add(widenFloat8, /*benefit=*/10);
}

/// Whether `op` computes with f8E4M3FN, rather than moving or widening it.
static bool computesInFloat8(Operation *op) {
  auto isFloat8 = [](Type type) {
    auto tile = dyn_cast<TileType>(type);
    return isa<Float8E4M3FNType>(tile ? tile.getElementType() : type);
  };
  if (auto cast = dyn_cast<CastOp>(op))
    return isFloat8(cast.getType()) ||
           (isFloat8(cast.getSource().getType()) &&
            !isa<FloatType>(cast.getType().getElementType()));
  return isa<arith::ArithDialect, math::MathDialect>(op->getDialect()) &&
         !isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp,
              arith::SelectOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isFloat8) ||
          llvm::any_of(op->getResultTypes(), isFloat8));
}

/// Whether LLVM has PTX instructions for `op`, at every type.
static bool isNative(Operation *op) {
  return isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
             math::CountLeadingZerosOp, math::CountTrailingZerosOp,
             math::CtPopOp, math::FloorOp, math::FmaOp, math::IsFiniteOp,
             math::IsInfOp, math::IsNaNOp, math::IsNormalOp, math::RoundEvenOp,
             math::RoundOp, math::RsqrtOp, math::SqrtOp, math::TruncOp>(op);
}

LogicalResult family::expandMath(gpu::GPUFuncOp kernel) {
  RewritePatternSet patterns(kernel.getContext());
  patterns.add<OwnExpansions>(kernel.getContext());
  populateMathAlgebraicSimplificationPatterns(patterns);
  math::populateExpansionPatterns(patterns, {"fpowi", "clampf"});
  populateFunctionPatterns(patterns);
  populateMathPolynomialApproximationPatterns(patterns, [](StringRef name) {
    return llvm::is_contained<StringRef>({"math.erf", "math.erfc", "math.expm1",
                                          "math.log", "math.log1p", "math.log2",
                                          "math.tanh", "math.acos"},
                                         name);
  });
  arith::populateCeilFloorDivExpandOpsPatterns(patterns);

  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) {
    if (isMath(op) || isa<arith::DivFOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
                          arith::FloorDivSIOp>(op))
      ops.push_back(op);
  });
  GreedyRewriteConfig config;
  config.setStrictness(GreedyRewriteStrictness::ExistingAndNewOps)
      .enableConstantCSE(false);
  (void)applyOpPatternsGreedily(ops, std::move(patterns), config);

  WalkResult result = kernel.walk([](Operation *op) -> WalkResult {
    if (computesInFloat8(op))
      return op->emitOpError("cannot compute in f8E4M3FN, which can only be "
                             "moved, widened and contracted");
    if (isMath(op) && !isNative(op))
      return op->emitOpError() << "on " << op->getOperand(0).getType()
                               << " has no PTX instruction and no expansion "
                                  "that is accurate for all operands";
    return success();
  });
  return failure(result.wasInterrupted());
}
