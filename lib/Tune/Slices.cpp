// Cuts a model into a function for each of its nodes.

#include "Tune/Slices.h"

#include "family/Conversion/LinalgToFamily/Passes.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Analysis/TopologicalSortUtils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::tune;

/// Larger constants become inputs, as weights would be.
static constexpr int64_t largestKeptConstant = 64;

LogicalResult tune::runPass(std::unique_ptr<Pass> pass, ModuleOp module) {
  PassManager pm(module.getContext());
  pm.addPass(std::move(pass));
  return pm.run(module);
}

/// A module whose one function computes `root` from values that `isInput`.
static OwnedModule cutOut(Value root, function_ref<bool(Value)> isInput) {
  SetVector<Operation *> ops;
  SetVector<Value> inputs;
  ops.insert(root.getDefiningOp());
  for (size_t next = 0; next < ops.size(); ++next) {
    SetVector<Value> used(ops[next]->operand_begin(), ops[next]->operand_end());
    getUsedValuesDefinedAbove(ops[next]->getRegions(), used);
    for (Value value : used)
      if (!value.getDefiningOp() || isInput(value))
        inputs.insert(value);
      else
        ops.insert(value.getDefiningOp());
  }
  Location loc = root.getLoc();
  OwnedModule module = ModuleOp::create(loc);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(
      builder, loc, entryName,
      builder.getFunctionType(ValueRange(inputs.getArrayRef()).getTypes(),
                              root.getType()));
  builder.setInsertionPointToStart(function.addEntryBlock());
  IRMapping mapping;
  mapping.map(inputs, function.getArguments());
  for (Operation *op : topologicalSort(ops))
    builder.clone(*op, mapping);
  func::ReturnOp::create(builder, loc, mapping.lookup(root));
  return module;
}

func::FuncOp tune::findTwin(func::FuncOp function) {
  auto name =
      function->getAttrOfType<FlatSymbolRefAttr>(referenceAttributeName);
  return name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(function,
                                                                   name)
              : nullptr;
}

/// Whether `op` is work for a kernel, and not for the host.
static bool computes(Operation *op) {
  return isa<NodeOp, LaunchOp, func::CallOp, linalg::LinalgOp>(op) &&
         !isa<linalg::FillOp>(op);
}

/// Moves out of `model` each function that is one node and has a twin, and
/// erases the twins, which are not part of the model.
static std::vector<Slice> takeWrittenNodes(ModuleOp model) {
  std::vector<Slice> slices;
  SetVector<Operation *> taken;
  for (auto function : model.getOps<func::FuncOp>()) {
    func::FuncOp twin = findTwin(function);
    if (!twin)
      continue;
    taken.insert(twin);
    auto work = llvm::filter_to_vector(
        llvm::make_pointer_range(function.getOps()), computes);
    if (work.size() != 1 || !isa<NodeOp>(work.front()))
      continue;
    taken.insert(function);
    func::FuncOp copy = function.clone();
    copy.setSymName(entryName);
    copy.setPublic();
    slices.push_back({ModuleOp::create(work.front()->getLoc()), twin.clone()});
    slices.back().module->push_back(copy);
  }
  for (auto function : model.getOps<func::FuncOp>())
    function->removeAttr(referenceAttributeName);
  for (Operation *function : taken)
    if (SymbolTable::symbolKnownUseEmpty(function, model))
      function->erase();
  return slices;
}

/// A node may span calls. The conversion, which inlines too, goes first on a
/// copy, since it refuses calls that would grow without bound.
static LogicalResult inlineCalls(ModuleOp model) {
  if (!model.walk([](func::CallOp) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return success();
  if (failed(runPass(createConvertLinalgToFamily({.wholeModel = true}),
                     *OwnedModule(model.clone()))))
    return failure();
  return runPass(createInlinerPass({}, [](OpPassManager &) {}), model);
}

/// The conversion itself says where the nodes are: each op gets its number in
/// its location, and a node's location includes that of the op whose result it
/// replaces.
FailureOr<std::vector<Slice>> tune::cutIntoNodes(ModuleOp model) {
  std::vector<Slice> parts = takeWrittenNodes(model);
  if (failed(inlineCalls(model)))
    return failure();
  SmallVector<Operation *> ops;
  model.walk([&](Operation *op) { ops.push_back(op); });
  OwnedModule converted = model.clone();
  uintptr_t count = 0;
  TypeID numbered = TypeID::get<ModuleOp>();
  converted->walk([&](Operation *op) {
    op->setLoc(OpaqueLoc::get(count++, numbered, op->getLoc()));
  });
  if (failed(runPass(createConvertLinalgToFamily({.wholeModel = true}),
                     *converted)))
    return failure();
  SetVector<Operation *> roots;
  DenseSet<Operation *> computed;
  converted->walk([&](Operation *op) {
    if (!computes(op))
      return;
    uintptr_t last = 0;
    op->getLoc()->walk([&](Location loc) {
      if (auto number = dyn_cast<OpaqueLoc>(loc))
        last = std::max(last, number.getUnderlyingLocation());
      return WalkResult::advance();
    });
    computed.insert(ops[last]);
    if (isa<NodeOp>(op) &&
        (isa<NodeOp>(ops[last]) || !ops[last]->getNumResults()))
      emitWarning(op->getLoc(), "this node is not tuned, since it has no "
                                "linalg to be checked against; put it alone "
                                "in a function with a family.reference");
    else if (isa<NodeOp>(op))
      roots.insert(ops[last]);
  });
  auto isInput = [&](Value value) {
    ElementsAttr constant;
    return computed.contains(value.getDefiningOp()) ||
           (matchPattern(value, m_Constant(&constant)) && !constant.isSplat() &&
            constant.size() > largestKeptConstant);
  };
  for (Operation *root : roots)
    parts.push_back({cutOut(root->getResult(0), isInput)});
  return parts;
}

void tune::takeStaticOperands(NodeOp node) {
  (void)tensor::foldTensorCast(node);
  OpBuilder builder(node.getContext());
  builder.setInsertionPointAfter(node);
  for (auto [result, destination] :
       llvm::zip(node.getResults(), node.getDestinations())) {
    if (result.getType() == destination.getType())
      continue;
    auto loose = tensor::CastOp::create(builder, node.getLoc(),
                                        result.getType(), result);
    result.replaceAllUsesExcept(loose, loose);
    result.setType(destination.getType());
  }
}

void tune::fixShapes(func::FuncOp function, ArrayRef<Extents> shapes) {
  auto builder = OpBuilder::atBlockBegin(&function.front());
  for (auto [argument, shape] : llvm::zip(function.getArguments(), shapes)) {
    auto type = cast<RankedTensorType>(argument.getType());
    auto loose =
        tensor::CastOp::create(builder, argument.getLoc(), type, argument);
    argument.replaceAllUsesExcept(loose, loose);
    argument.setType(type.clone(shape));
  }
  function.setType(builder.getFunctionType(function.front().getArgumentTypes(),
                                           function.getResultTypes()));
}
