// The pass that turns linalg into nodes and accounts for what is left.

#include "Conversion/LinalgToFamily/ControlFlow.h"
#include "Conversion/LinalgToFamily/General.h"
#include "Conversion/LinalgToFamily/Guards.h"
#include "Conversion/LinalgToFamily/Model.h"
#include "Conversion/LinalgToFamily/Patterns.h"
#include "Conversion/LinalgToFamily/Product.h"
#include "Conversion/LinalgToFamily/Shapes.h"
#include "Conversion/LinalgToFamily/Softmax.h"
#include "family/Conversion/LinalgToFamily/Passes.h"
#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/Extensions/InlinerExtension.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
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
    registry
        .insert<bufferization::BufferizationDialect, cf::ControlFlowDialect>();
    func::registerInlinerExtension(registry);
  }

  LogicalResult initialize(MLIRContext *context) override {
    tidying = getTidyingPatterns(context);
    normalizing = getNormalizingPatterns(context);
    sinking = getSinkingPatterns(context);
    fusing = getFusingPatterns(context);
    return success();
  }

  void runOnOperation() override {
    if (wholeModel &&
        failed(inlineCalls(getOperation(), *this, getAnalysisManager())))
      return signalPassFailure();
    SmallVector<func::FuncOp> functions;
    getOperation().walk([&](func::FuncOp function) {
      if (!function.isExternal())
        functions.push_back(function);
    });
    SymbolTableCollection tables;
    for (func::FuncOp function : functions) {
      auto module = dyn_cast<ModuleOp>(function->getParentOp());
      if (failed(prepare(function)))
        signalPassFailure();
      else
        convert(function, module && wholeModel ? &tables.getSymbolTable(module)
                                               : nullptr);
    }
  }

  bool isForBundle() const { return strict && wholeModel; }

  /// What must see the program as it was written.
  LogicalResult prepare(func::FuncOp function) {
    if (failed(checkStaticSizes(function)) ||
        (isForBundle() && failed(simplifyControlFlow(function))))
      return failure();
    addGuards(function, isForBundle());
    return checkConstantGuards(function);
  }

  /// `symbols` receives the kernels that are built; without it none is.
  void convert(func::FuncOp function, SymbolTable *symbols) {
    SmallVector<func::CallOp> bodies;
    if (symbols)
      bodies = outlineBodies(function, *symbols, isForBundle());
    for (func::CallOp call : bodies)
      convert(symbols->lookup<func::FuncOp>(call.getCallee()), symbols);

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
    if (symbols) {
      stackProducts(function);
      generalizeTensorOps(function, isForBundle());
      convertLeftovers(function, *symbols);
      apply(tidying);
    }
    markSoftmaxes(function);
    hoistGuards(function);
    reportLeftovers(function);
    // Folding may have made a type of sizes that were computed.
    if (failed(checkStaticSizes(function)))
      signalPassFailure();

    for (func::CallOp call : bodies)
      restoreBody(call, *symbols);
    if (isForBundle())
      carryInPlace(function);
  }

  void reportLeftovers(func::FuncOp function) {
    for (Operation &op : function.getOps()) {
      auto linalgOp = dyn_cast<LinalgOp>(op);
      // A host compiler's own ops are no concern of this pass.
      if (isHostOp(&op) ||
          (isForBundle() ? isa<scf::ForOp, scf::IfOp>(op)
                         : wholeModel && holdsDeviceWork(&op, false)) ||
          (!strict && !linalgOp && !touchesTensors(&op)))
        continue;
      InFlightDiagnostic diag =
          strict ? emitError(op.getLoc()) : emitRemark(op.getLoc());
      diag << "cannot compile '" << op.getName() << "': "
           << (linalgOp ? explainLeftover(linalgOp)
               : isa<tensor::ExtractOp>(op)
                   ? "the host cannot read the elements of tensors, so no size "
                     "or assertion outside a linalg op may depend on one"
                   : "it is neither a structured op nor a host op");
      if (strict)
        signalPassFailure();
    }
  }

  FrozenRewritePatternSet tidying, normalizing, sinking, fusing;
};
} // namespace
