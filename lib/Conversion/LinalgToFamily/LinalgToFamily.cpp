// The pass that turns linalg into nodes and accounts for what is left.

#include "Conversion/LinalgToFamily/Access.h"
#include "Conversion/LinalgToFamily/General.h"
#include "Conversion/LinalgToFamily/Model.h"
#include "Conversion/LinalgToFamily/Product.h"
#include "Conversion/LinalgToFamily/Reduction.h"
#include "Conversion/LinalgToFamily/Softmax.h"
#include "family/Conversion/LinalgToFamily/Passes.h"
#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

namespace mlir::family {
#define GEN_PASS_DEF_CONVERTLINALGTOFAMILY
#include "family/Conversion/LinalgToFamily/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;
using linalg::LinalgOp;

namespace {
/// Makes a linalg op read the sources of casts that only forget sizes. Upstream
/// does so only for sources whose every size is static.
struct FoldCastsIntoUser : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.hasPureTensorSemantics() ||
        !tensor::hasFoldableTensorCastOperand(op))
      return failure();
    SmallVector<Type> types(op->getResultTypes());
    SmallVector<Value> operands = tensor::getUpdatedOperandsAfterCastOpFolding(
        cast<DestinationStyleOpInterface>(*op), types);
    Operation *sized = clone(rewriter, op, types, operands);
    SmallVector<Value> results;
    for (auto [type, result] :
         llvm::zip(op->getResultTypes(), sized->getResults()))
      results.push_back(
          rewriter.createOrFold<tensor::CastOp>(op.getLoc(), type, result));
    rewriter.replaceOp(op, results);
    return success();
  }
};
} // namespace

/// Whether `operand` expands a computed tensor for an op that may as well work
/// on that.
static bool shouldSinkExpansion(OpOperand *operand, bool pastReductions) {
  auto expand = operand->get().getDefiningOp<tensor::ExpandShapeOp>();
  auto user = dyn_cast<LinalgOp>(operand->getOwner());
  Operation *source = expand ? expand.getSrc().getDefiningOp() : nullptr;
  if (!source || !user || user->getNumResults() == 0)
    return false;
  if (!pastReductions)
    return isa<LinalgOp>(source) && isPointwise(user);
  return isa<LinalgOp, NodeOp>(source) &&
         (isPointwise(user) || (user.getNumDpsInputs() == 1 &&
                                Reduction::match(user->getResult(0))));
}

/// Adds the patterns that merge the reshapes and size queries which others
/// make.
static void addReshapeFolding(RewritePatternSet &patterns) {
  MLIRContext *context = patterns.getContext();
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::populateFoldTensorEmptyPatterns(patterns);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
}

/// Patterns that clear away what would pass for a second use of a result, or
/// stand between a product and its followers: size queries, casts, reshapes.
static FrozenRewritePatternSet getTidyingPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add<FoldCastsIntoUser>(context);
  addReshapeFolding(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, context);
  tensor::EmptyOp::getCanonicalizationPatterns(patterns, context);
  tensor::CastOp::getCanonicalizationPatterns(patterns, context);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  context->getLoadedDialect<linalg::LinalgDialect>()
      ->getCanonicalizationPatterns(patterns);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateFoldReshapeOpsByCollapsingPatterns(
      patterns, [](OpOperand *operand) {
        // The pair is an expansion and its user, or a collapse and its source.
        auto source = operand->get().getDefiningOp<LinalgOp>();
        return source ? isPointwise(source) && source->hasOneUse()
                      : shouldSinkExpansion(operand, /*pastReductions=*/false);
      });
  return patterns;
}

/// Patterns that move expansions down past the ops that follow a node, so that
/// the ops of one norm or softmax have one shape.
static FrozenRewritePatternSet getSinkingPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  linalg::populateFoldReshapeOpsByCollapsingPatterns(
      patterns, [](OpOperand *operand) {
        return shouldSinkExpansion(operand, /*pastReductions=*/true);
      });
  linalg::FillOp::getCanonicalizationPatterns(patterns, context);
  addReshapeFolding(patterns);
  return patterns;
}

static LogicalResult decompose(linalg::SoftmaxOp op,
                               PatternRewriter &rewriter) {
  if (!op.hasPureTensorSemantics())
    return failure();
  FailureOr<SmallVector<Value>> results = op.decomposeOperation(rewriter);
  if (succeeded(results))
    rewriter.replaceOp(op, *results);
  return results;
}

namespace {
/// Writes a named op as a generic one, which upstream's fusion needs. The host
/// makes fills itself.
struct Generalize : OpInterfaceRewritePattern<LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (isa<linalg::FillOp>(op) || whyUnsupported(op))
      return failure();
    return linalg::generalizeNamedOp(rewriter, op);
  }
};
} // namespace

/// Patterns that bring the ops other than products to one spelling: generic ops
/// without axes of extent 1.
static FrozenRewritePatternSet getNormalizingPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add<Generalize>(context);
  patterns.add(decompose);
  linalg::ControlDropUnitDims allDims;
  linalg::populateFoldUnitExtentDimsPatterns(patterns, allDims);
  addReshapeFolding(patterns);
  tensor::populateReassociativeReshapeFoldingPatterns(patterns);
  linalg::FillOp::getCanonicalizationPatterns(patterns, context);
  return patterns;
}

/// Whether `tensor` holds integers that take a few steps from their positions
/// alone, as a range or a triangular mask does.
static bool isMadeOfPositions(Value tensor) {
  constexpr unsigned maxSteps = 16;
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  return op && isPointwise(op) && op.getNumDpsInputs() == 0 &&
         getElementTypeOrSelf(tensor).isInteger() &&
         llvm::hasNItemsOrLess(*op.getBlock(), maxSteps);
}

/// Whether the op that makes `tensor` reads what it overwrites. Fused into a
/// user that visits an element twice, it would read its own result.
static bool readsDestination(Value tensor) {
  auto op = tensor.getDefiningOp<linalg::GenericOp>();
  return op && llvm::any_of(op.getRegionOutputArgs(),
                            [](Value start) { return !start.use_empty(); });
}

/// Patterns that fuse an op into its only user, across any reshape between
/// them, and ranges into every user.
static FrozenRewritePatternSet getFusingPatterns(MLIRContext *context) {
  auto hasOneUse = [](OpOperand *operand) {
    Operation *source = operand->get().getDefiningOp();
    auto isSupported = [](Operation *op) {
      return !isa<LinalgOp>(op) || !whyUnsupported(cast<LinalgOp>(op));
    };
    return source && source->hasOneUse() && isSupported(source) &&
           isSupported(operand->getOwner());
  };
  RewritePatternSet patterns(context);
  linalg::populateElementwiseOpsFusionPatterns(
      patterns, [=](OpOperand *operand) {
        return !readsDestination(operand->get()) &&
               (hasOneUse(operand) || isMadeOfPositions(operand->get()));
      });
  // A reshape is a free view, so it is moved only from between two ops.
  linalg::populateFoldReshapeOpsByExpansionPatterns(
      patterns, [=](OpOperand *operand) {
        auto collapse = operand->get().getDefiningOp<tensor::CollapseShapeOp>();
        Operation *after = operand->getOwner();
        if (!collapse && after->hasOneUse())
          after = *after->user_begin();
        Value before = collapse ? collapse.getSrc() : operand->get();
        auto source = before.getDefiningOp<linalg::GenericOp>();
        return hasOneUse(operand) && source && isPointwise(source) &&
               source->hasOneUse() && isa<linalg::GenericOp>(after);
      });
  addReshapeFolding(patterns);
  return patterns;
}

static bool isHostOp(Operation *op) {
  if (isa<arith::ConstantOp, cf::AssertOp, tensor::EmptyOp, tensor::DimOp,
          tensor::CastOp, tensor::ExtractSliceOp, tensor::CollapseShapeOp,
          tensor::ExpandShapeOp>(op) ||
      isa_and_nonnull<func::FuncDialect, FamilyDialect>(op->getDialect()))
    return true;
  if (auto fill = dyn_cast<linalg::FillOp>(op))
    return fill.hasPureTensorSemantics();
  StringRef dialect = op->getName().getDialectNamespace();
  return (dialect == "arith" || dialect == "index" ||
          isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
              op)) &&
         llvm::none_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>);
}

namespace {
struct ConvertLinalgToFamily
    : family::impl::ConvertLinalgToFamilyBase<ConvertLinalgToFamily> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    Base::getDependentDialects(registry);
    func::registerInlinerExtension(registry);
  }

  void runOnOperation() override {
    FrozenRewritePatternSet tidying = getTidyingPatterns(&getContext());
    FrozenRewritePatternSet normalizing = getNormalizingPatterns(&getContext());
    FrozenRewritePatternSet sinking = getSinkingPatterns(&getContext());
    FrozenRewritePatternSet fusing = getFusingPatterns(&getContext());
    if (wholeModel &&
        failed(inlineCalls(getOperation(), *this, getAnalysisManager())))
      return signalPassFailure();
    SymbolTableCollection symbols;
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      // Patterns need not reach a fixed point to be of use.
      auto apply = [&](const FrozenRewritePatternSet &patterns) {
        (void)applyPatternsGreedily(function, patterns);
        // Ops are grouped by the values they share, so equal views must be one.
        IRRewriter rewriter(function);
        DominanceInfo dominance;
        eliminateCommonSubExpressions(rewriter, dominance, function);
      };
      separateAssertions(function);
      if (wholeModel) {
        simplifySizes(function);
        exposeElementwiseOps(function);
        convertAttention(function);
      }
      apply(tidying);
      convertProducts(function);
      apply(normalizing);
      // Upstream leaves chains of reshapes that have several dynamic sizes.
      if (wholeModel)
        simplifySizes(function);
      apply(sinking);
      apply(fusing);
      convertGeneralOps(function);
      apply(tidying);
      if (auto module = dyn_cast<ModuleOp>(function->getParentOp());
          module && wholeModel) {
        stackProducts(function);
        generalizeTensorOps(function);
        convertLeftovers(function, symbols.getSymbolTable(module));
        apply(tidying);
      }
      markSoftmaxes(function);
      reportLeftovers(function);
      return WalkResult::skip();
    });
  }

  void reportLeftovers(func::FuncOp function) {
    for (Operation &op : function.getOps()) {
      auto linalgOp = dyn_cast<LinalgOp>(op);
      // A host compiler's own ops are no concern of this pass.
      if (isHostOp(&op) || (!strict && !linalgOp && !touchesTensors(&op)))
        continue;
      InFlightDiagnostic diag =
          strict ? emitError(op.getLoc()) : emitRemark(op.getLoc());
      diag << "cannot compile '" << op.getName() << "': "
           << (linalgOp ? explainLeftover(linalgOp)
                        : "it is neither a structured op nor a host op");
      if (strict)
        signalPassFailure();
    }
  }
};
} // namespace
