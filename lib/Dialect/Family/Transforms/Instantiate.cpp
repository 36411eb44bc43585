// --family-instantiate: which concrete kernels a module's launches need.

#include "Dialect/Family/Transforms/Instantiate.h"

#include "Dialect/Family/Transforms/Steps.h"
#include "family/Dialect/Family/Checks/Passes.h"
#include "family/Dialect/Family/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYINSTANTIATE
#include "family/Dialect/Family/Transforms/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;

LogicalResult
family::forEachKernel(ModuleOp module,
                      function_ref<LogicalResult(KernelOp)> step) {
  for (KernelOp kernel : module.getOps<KernelOp>()) {
    if (!kernel.getConcrete())
      return kernel.emitOpError(
          "is a template; run --family-instantiate first");
    if (failed(step(kernel)))
      return failure();
  }
  return success();
}

/// The dense view of an operand, or null after an error.
static ViewType getCheckedView(Location loc, ArrayRef<StringAttr> axes,
                               ArrayRef<int64_t> extents, Type element) {
  auto emit = [&] { return emitError(loc, "an operand cannot be a view: "); };
  if (failed(ViewType::verify(emit, axes, {}, element, {}, 0)))
    return {};
  return ViewType::getDense(axes, extents, element);
}

static ViewType withStrides(ViewType view, ArrayRef<int64_t> strides,
                            int64_t alignment) {
  return ViewType::get(view.getContext(), view.getAxes(), view.getExtents(),
                       view.getElementType(), strides, alignment);
}

/// `view` at its best, when what is only known at launch turns out well.
static ViewType assumeAligned(ViewType view) {
  if (view.getRank() == 0 || (ShapedType::isStatic(view.getExtents().back()) &&
                              view.getStrides().back() == 1))
    return view;
  SmallVector<int64_t> strides(view.getStrides());
  strides.back() = 1;
  return withStrides(view, strides, 16);
}

static bool isSlice(Value tensor) {
  while (isa_and_nonnull<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor.getDefiningOp<tensor::ExtractSliceOp>();
}

static Specialization resolve(Operation *target, SymbolTable &symbols) {
  auto instance = dyn_cast<InstanceOp>(target);
  return {instance ? symbols.lookup<KernelOp>(instance.getKernel())
                   : cast<KernelOp>(target),
          instance};
}

/// Gives `request` the views of its launch's operands.
static LogicalResult describeOperands(Specialization &request) {
  LaunchOp launch = request.launch;
  KernelOp kernel = request.kernel;
  auto fail = [&](InFlightDiagnostic diag) -> LogicalResult {
    diag.attachNote(kernel.getLoc()) << "the kernel is defined here";
    return diag;
  };
  size_t wanted = kernel.getViews().size(), given = launch.getNumOperands();
  if (given < wanted || launch.getOutputs().size() > wanted ||
      (given > wanted && (launch.getBodies().empty() || !launch.getAxes())))
    return fail(
        launch.emitOpError()
        << "has " << given << " operands for a kernel of " << wanted
        << " views; only a policy takes more inputs, and they need 'axes'");

  for (auto [i, operand] : llvm::enumerate(launch.getOperands())) {
    auto tensor = cast<RankedTensorType>(operand.getType());
    SmallVector<StringAttr> axes;
    if (ArrayAttr lists = launch.getAxesAttr())
      llvm::append_range(axes,
                         cast<ArrayAttr>(lists[i]).getAsRange<StringAttr>());
    else
      llvm::append_range(
          axes, cast<ViewType>(kernel.getViews()[i].getType()).getAxes());
    if (int64_t(axes.size()) != tensor.getRank())
      return fail(launch.emitOpError()
                  << "passes " << tensor << " for the axes [" << axes << "]");
    ViewType view = getCheckedView(launch.getLoc(), axes, tensor.getShape(),
                                   tensor.getElementType());
    if (!view)
      return failure();
    if (i < launch.getInputs().size() && isSlice(operand))
      view = withStrides(
          view, SmallVector<int64_t>(axes.size(), ShapedType::kDynamic),
          view.getElementBytes());
    request.views.push_back(view);
  }
  return success();
}

/// Gives `request`, which has no launch, aligned operands of any size.
static LogicalResult assumeOperands(Specialization &request) {
  for (Type type : request.kernel.getBody()->getArgumentTypes()) {
    auto view = cast<ViewType>(type);
    Type element = view.getElementType();
    if (auto open = dyn_cast<ElementType>(element)) {
      auto bound = request.getBindings().getAs<TypeAttr>(open.getSymbol());
      if (!bound)
        return emitError(request.getLoc())
               << "element type " << open.getSymbol()
               << " has no binding, no default and no launch to take it from";
      element = bound.getValue();
    }
    view = getCheckedView(
        request.getLoc(), view.getAxes(),
        SmallVector<int64_t>(view.getRank(), ShapedType::kDynamic), element);
    if (!view)
      return failure();
    request.views.push_back(assumeAligned(view));
  }
  return success();
}

static bool isTemplate(Operation *op) {
  auto kernel = dyn_cast<KernelOp>(op);
  return kernel ? !kernel.getConcrete() : isa<InstanceOp>(op);
}

static LogicalResult instantiateLaunch(LaunchOp launch, SymbolTable &symbols) {
  SmallVector<Attribute> variants;
  for (VariantAttr variant : launch.getVariants().getAsRange<VariantAttr>()) {
    Operation *target = symbols.lookup(variant.getKernel().getAttr());
    if (!isTemplate(target)) {
      variants.push_back(variant);
      continue;
    }
    Specialization general = resolve(target, symbols);
    general.launch = launch;
    if (variant.getAxis() &&
        !llvm::is_contained(general.kernel.getPartitioning().getAxisNames(),
                            variant.getAxis()))
      return launch.emitOpError() << "limits axis " << variant.getAxis()
                                  << ", which is not in the kernel's space";
    if (failed(describeOperands(general)))
      return failure();
    SmallVector<Specialization, 2> requests = {general};
    llvm::transform(general.views, requests[0].views.begin(), assumeAligned);
    // Only tile ops gain from alignment.
    bool usesTiles =
        general.kernel
            .walk([](Operation *op) {
              return isa<LoadOp, GatherOp, PolicyOp, StoreOp, StageOp>(op)
                         ? WalkResult::interrupt()
                         : WalkResult::advance();
            })
            .wasInterrupted();
    if (!usesTiles)
      requests.clear();
    if (requests.empty() || requests[0].views != general.views)
      requests.push_back(general);
    for (const Specialization &request : requests) {
      FailureOr<KernelOp> kernel = specialize(request, symbols);
      if (failed(kernel))
        return failure();
      variants.push_back(
          VariantAttr::get(launch.getContext(), FlatSymbolRefAttr::get(*kernel),
                           variant.getAxis(), variant.getLimit()));
    }
  }
  OpBuilder builder(launch);
  auto bound = LaunchOp::create(
      builder, launch.getLoc(), launch.getResultTypes(),
      builder.getArrayAttr(variants), launch.getInputs(), launch.getOutputs(),
      launch.getAxesAttr(), builder.getArrayAttr({}), /*bodiesCount=*/0);
  bound->setDiscardableAttrs(launch->getDiscardableAttrDictionary());
  launch.replaceAllUsesWith(bound);
  launch.erase();
  return success();
}

LogicalResult family::checkInstance(InstanceOp instance, const Chip &chip) {
  Specialization request{SymbolTable::lookupNearestSymbolFrom<KernelOp>(
                             instance, instance.getKernelAttr()),
                         instance};
  request.usesStandIns = true;
  OwningOpRef<ModuleOp> scratch = ModuleOp::create(instance.getLoc());
  SymbolTable symbols(*scratch);
  if (failed(assumeOperands(request)))
    return failure();
  FailureOr<KernelOp> kernel = specialize(request, symbols);
  return success(succeeded(kernel) && succeeded(assignLayouts(*kernel)) &&
                 succeeded(pipelineStages(*kernel, chip)) &&
                 succeeded(checkConvergence(*kernel)));
}

static LogicalResult instantiateModule(ModuleOp module) {
  SymbolTable symbols(module);
  SmallVector<Operation *> templates;
  DenseSet<Operation *> haveInstances;
  for (Operation &op : module.getOps()) {
    if (isTemplate(&op))
      templates.push_back(&op);
    if (auto instance = dyn_cast<InstanceOp>(op))
      haveInstances.insert(symbols.lookup(instance.getKernel()));
  }
  SmallVector<LaunchOp> launches;
  module.walk([&](LaunchOp launch) {
    if (SymbolTable::getNearestSymbolTable(launch) == module)
      launches.push_back(launch);
  });

  for (LaunchOp launch : launches)
    if (failed(instantiateLaunch(launch, symbols)))
      return failure();
  for (Operation *op : templates) {
    if (!launches.empty() || haveInstances.contains(op))
      continue;
    Specialization request = resolve(op, symbols);
    if (failed(assumeOperands(request)) || failed(specialize(request, symbols)))
      return failure();
  }
  for (Operation *op : templates)
    symbols.erase(op);
  return success();
}

namespace {

struct InstantiatePass : family::impl::FamilyInstantiateBase<InstantiatePass> {
  void runOnOperation() override {
    if (failed(instantiateModule(getOperation())))
      signalPassFailure();
  }
};

} // namespace
