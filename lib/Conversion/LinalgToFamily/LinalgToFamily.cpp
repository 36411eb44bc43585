// The pass that turns linalg into nodes and accounts for what is left.

#include "Conversion/LinalgToFamily/Product.h"

#include "family/Conversion/LinalgToFamily/Passes.h"
#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/MemRef/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Transforms/Transforms.h"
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

/// Patterns that clear away what would pass for a second use of a result, or
/// stand between a product and its followers: size queries, casts, reshapes.
static FrozenRewritePatternSet getTidyingPatterns(MLIRContext *context) {
  RewritePatternSet patterns(context);
  patterns.add<FoldCastsIntoUser>(context);
  memref::populateResolveRankedShapedTypeResultDimsPatterns(patterns);
  tensor::populateFoldTensorEmptyPatterns(patterns);
  tensor::DimOp::getCanonicalizationPatterns(patterns, context);
  tensor::EmptyOp::getCanonicalizationPatterns(patterns, context);
  tensor::CastOp::getCanonicalizationPatterns(patterns, context);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
  cf::AssertOp::getCanonicalizationPatterns(patterns, context);
  context->getLoadedDialect<linalg::LinalgDialect>()
      ->getCanonicalizationPatterns(patterns);
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  linalg::populateFoldReshapeOpsByCollapsingPatterns(
      patterns, [](OpOperand *operand) {
        // The pair is an expansion and its user, or a collapse and its source.
        Operation *source = operand->get().getDefiningOp();
        auto expand = dyn_cast<tensor::ExpandShapeOp>(source);
        auto moved = dyn_cast<LinalgOp>(expand ? operand->getOwner() : source);
        return moved && !whyNotElementwise(moved) &&
               (expand ? expand.getSrc().getDefiningOp<LinalgOp>() != nullptr
                       : source->hasOneUse());
      });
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

/// Why `op`, which is no host op, is still there after the conversion.
static std::string explainLeftover(Operation *op) {
  auto linalgOp = dyn_cast<LinalgOp>(op);
  if (!linalgOp)
    return "it is neither a matrix product, an elementwise op nor a host op";
  if (linalgOp.getNumReductionLoops() != 0)
    return llvm::toString(matchProduct(linalgOp).takeError());
  if (const char *cause = whyNotElementwise(linalgOp))
    return cause;
  for (Value operand : op->getOperands()) {
    Operation *source = operand.getDefiningOp();
    if (!source || !isa_and_nonnull<FamilyDialect>(source->getDialect()))
      continue;
    if (!llvm::all_equal(operand.getUsers()))
      return "the result it reads has another use, so it cannot join that "
             "product's epilogue";
    return "it does not visit each element of the product once and in the "
           "same block, so it cannot join the epilogue";
  }
  return "an elementwise op is compiled only in the epilogue of a matrix "
         "product";
}

namespace {
struct ConvertLinalgToFamily
    : family::impl::ConvertLinalgToFamilyBase<ConvertLinalgToFamily> {
  using Base::Base;

  void runOnOperation() override {
    FrozenRewritePatternSet tidying = getTidyingPatterns(&getContext());
    getOperation().walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
      // Tidying need not reach a fixed point to be of use.
      (void)applyPatternsGreedily(function, tidying);
      convertProducts(function);
      (void)applyPatternsGreedily(function, tidying);
      reportLeftovers(function);
      return WalkResult::skip();
    });
  }

  void convertProducts(func::FuncOp function) {
    SmallVector<Product, 0> products;
    // An op that one product reads through must not join the epilogue of
    // another, or the tensor before it would never be stored.
    DenseSet<Operation *> taken, claimed;
    function.walk([&](LinalgOp op) {
      if (op.getNumReductionLoops() == 0)
        return;
      if (std::optional<Product> product =
              expectedToOptional(matchProduct(op))) {
        taken.insert_range(product->readThrough);
        products.push_back(std::move(*product));
      }
    });
    for (Product &product : products) {
      findFollowers(product, taken);
      taken.insert_range(llvm::make_first_range(product.followers));
      claimed.insert(product.getLast());
    }
    // Products name each other's results, so none is replaced until all of
    // the nodes exist.
    auto results = llvm::map_to_vector(products, [&](const Product &product) {
      numFused += product.followers.size();
      return buildNode(product, claimed);
    });
    for (auto [product, result] : llvm::zip(products, results))
      product.getLast()->getResult(0).replaceAllUsesWith(result);
    numNodes += products.size();
  }

  void reportLeftovers(func::FuncOp function) {
    // An elementwise op mostly stays because another op did, so it comes last.
    SmallVector<Operation *> causes, effects;
    for (Operation &op : function.getOps()) {
      auto linalgOp = dyn_cast<LinalgOp>(op);
      if (!isHostOp(&op))
        (linalgOp && !whyNotElementwise(linalgOp) ? effects : causes)
            .push_back(&op);
    }
    for (Operation *op : llvm::concat<Operation *>(causes, effects)) {
      InFlightDiagnostic diag =
          strict ? emitError(op->getLoc()) : emitRemark(op->getLoc());
      diag << "cannot compile '" << op->getName()
           << "': " << explainLeftover(op);
      if (strict)
        signalPassFailure();
    }
  }
};
} // namespace
