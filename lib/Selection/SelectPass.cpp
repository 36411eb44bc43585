// The pass that records selections and turns nodes into launches.

#include "Selection/ExternalLaunch.h"
#include "Selection/InstanceShape.h"
#include "Selection/Query.h"
#include "family/Selection/SelectionAnalysis.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYSELECT
#include "family/Selection/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;

namespace {
/// Copies instances, their kernels and hand-written code into modules, each at
/// most once.
class Importer {
public:
  /// The name of the copy of `shape`'s instance that `user` can refer to.
  FlatSymbolRefAttr import(const InstanceShape &shape, Operation *user) {
    auto module = user->getParentOfType<ModuleOp>();
    Operation *kernel = copy(shape.kernel, module);
    auto instance = cast<InstanceOp>(copy(shape.instance, module));
    instance.setKernel(SymbolTable::getSymbolName(kernel));
    return SymbolRefAttr::get(instance);
  }

  /// The name of a binary of `kernel` that suits the operands of `user`.
  FlatSymbolRefAttr import(const ExternalKernel &kernel, const Node &node,
                           const Chip &chip, LaunchOp user) {
    auto module = user->getParentOfType<ModuleOp>();
    SignatureAttr signature = getSignature(
        kernel, llvm::cantFail(fitToNode(kernel, node, chip)), user);
    gpu::BinaryOp &binary = binaries[{kernel.point, signature, module}];
    if (!binary) {
      binary = createBinary(kernel, chip, signature, user.getLoc());
      // As any kernel of a launch, it is named after its point, with a number.
      unsigned number = 0;
      do
        binary.setSymName(
            (kernel.point.getName() + "_" + Twine(number++)).str());
      while (tables.getSymbolTable(module).lookup(binary.getSymName()));
      insert(binary, module);
    }
    return SymbolRefAttr::get(binary);
  }

private:
  Operation *copy(Operation *symbol, ModuleOp module) {
    Operation *&copy = copies[{symbol, module}];
    if (!copy)
      insert(copy = symbol->clone(), module);
    return copy;
  }

  /// Imports go in order before everything that the module had.
  void insert(Operation *symbol, ModuleOp module) {
    Operation *first =
        firstOps.try_emplace(module, &module.front()).first->second;
    tables.getSymbolTable(module).insert(symbol, first->getIterator());
  }

  SymbolTableCollection tables;
  DenseMap<std::pair<Operation *, Operation *>, Operation *> copies;
  DenseMap<std::tuple<Attribute, Attribute, Operation *>, gpu::BinaryOp>
      binaries;
  DenseMap<Operation *, Operation *> firstOps;
};

struct FamilySelect : QueryPass<family::impl::FamilySelectBase<FamilySelect>> {
  using QueryPass::QueryPass;

  void runOnOperation() override;

private:
  /// The variants of each node that is to become a launch.
  using Launches = SmallVector<ExtentRanges, 0>;

  LogicalResult selectFor(const Graph &graph, Query &query, Launches &launches);
  FailureOr<ExtentRanges> findVariants(const Choice &choice, Query &query);
};
} // namespace

template <typename Attr>
static void setList(Operation *op, ArrayRef<Attr> list) {
  if (list.empty())
    op->removeDiscardableAttr(Attr::key);
  else
    op->setDiscardableAttr(
        Attr::key,
        ArrayAttr::get(op->getContext(), llvm::to_vector_of<Attribute>(list)));
}

template <typename Attr>
static SmallVector<Attr> getList(Operation *op) {
  SmallVector<Attr> list;
  if (auto array = op->getAttrOfType<ArrayAttr>(Attr::key))
    for (Attribute element : array)
      if (auto attr = dyn_cast<Attr>(element))
        list.push_back(attr);
  return list;
}

/// A kernel stores whole tiles, so a destination needs each axis on which a
/// tile is longer than 1. Gives result `index` of `launch` those that it lacks,
/// in front and with an extent of 1.
static void addUnitAxes(LaunchOp launch, unsigned index,
                        ArrayRef<const InstanceShape *> shapes) {
  OpOperand &operand = launch.getOutputsMutable()[index];
  SmallVector<Attribute> lists(launch.getAxesAttr().getValue());
  Attribute &list = lists[operand.getOperandNumber()];
  SmallVector<Attribute> axes(cast<ArrayAttr>(list).getValue());
  auto type = cast<RankedTensorType>(operand.get().getType());
  SmallVector<int64_t> extents(type.getShape());
  for (const InstanceShape *shape : shapes)
    for (StringAttr axis : shape->getViewAxes(shape->kernel.getViews().size() -
                                              launch.getNumResults() + index))
      if (std::optional<unsigned> position = shape->partitioning.findAxis(axis);
          position && shape->step[*position] > 1 &&
          !llvm::is_contained(axes, axis)) {
        axes.insert(axes.begin(), axis);
        extents.insert(extents.begin(), 1);
      }
  int64_t added = axes.size() - type.getRank();
  if (added == 0)
    return;

  SmallVector<ReassociationIndices> groups(type.getRank());
  for (int64_t dim = 0; !groups.empty() && dim < int64_t(axes.size()); ++dim)
    groups[std::max<int64_t>(dim - added, 0)].push_back(dim);
  OpBuilder builder(launch);
  list = builder.getArrayAttr(axes);
  launch.setAxesAttr(builder.getArrayAttr(lists));
  operand.set(tensor::ExpandShapeOp::create(
      builder, launch.getLoc(), type.clone(extents), operand.get(), groups));
  Value result = launch.getResult(index);
  result.setType(operand.get().getType());
  builder.setInsertionPointAfter(launch);
  auto collapse = tensor::CollapseShapeOp::create(builder, launch.getLoc(),
                                                  type, result, groups);
  result.replaceAllUsesExcept(collapse, collapse);
}

/// The instance of the choice's point, or its twin if that can run the node.
static const InstanceShape *findShape(const Choice &choice,
                                      const Selector &selector) {
  PointAttr point = choice.primary->point;
  const InstanceShape *shape = selector.getShape(point);
  std::string why;
  if (!point.hasTwin() || shape->canRun(*choice.node, selector.getChip(), &why))
    return shape;
  emitWarning(choice.node->op.getLoc())
      << "the twin of point '" << point.getName() << "' is left out: " << why;
  return nullptr;
}

/// What a launch says of the variant that is a hand-written point's twin.
static SelectionAttr describeTwin(Choice choice) {
  PointAttr &point = choice.primary->point;
  Attribute name = StringAttr::get(point.getContext(), point.getTwin());
  point = withField(withField(point, "launch", nullptr), "instance", name);
  choice.primary->verdict = Verdict::SharedUnmeasured;
  choice.primary->measured = false;
  choice.timeUs.reset();
  return choice.getAttr();
}

static void replaceWithLaunch(ArrayRef<ExtentRange> ranges,
                              const Selector &selector, Importer &importer) {
  NodeOp node = ranges.front().choice.node->op;
  OpBuilder builder(node);
  SmallVector<StringRef> policies = getNeededPolicies(node);
  auto launch = LaunchOp::create(
      builder, node.getLoc(), node.getResultTypes(), builder.getArrayAttr({}),
      node.getInputs(), node.getDestinations(), node.getAxesAttr(),
      builder.getStrArrayAttr(policies), policies.size());
  for (auto [name, body] : llvm::zip_equal(policies, launch->getRegions())) {
    IRMapping mapping;
    node.getPolicy(name)->getParent()->cloneInto(&body, mapping);
  }
  node->replaceAllUsesWith(launch);
  auto shapes = llvm::map_to_vector(ranges, [&](const ExtentRange &range) {
    return findShape(range.choice, selector);
  });
  for (unsigned index : llvm::seq(launch.getNumResults()))
    addUnitAxes(launch, index,
                llvm::filter_to_vector(shapes, llvm::identity()));

  SmallVector<Attribute> variants;
  SmallVector<SelectionAttr> selections;
  for (auto [range, shape] : llvm::zip_equal(ranges, shapes)) {
    auto add = [&](FlatSymbolRefAttr kernel, SelectionAttr selection) {
      variants.push_back(VariantAttr::get(
          node.getContext(), kernel,
          range.limit ? builder.getStringAttr(range.axis) : nullptr,
          range.limit.value_or(0)));
      selections.push_back(selection);
    };
    const Choice &choice = range.choice;
    const ExternalKernel *external =
        selector.getExternal(choice.primary->point);
    if (external)
      add(importer.import(*external, *choice.node, selector.getChip(), launch),
          choice.getAttr());
    if (shape)
      add(importer.import(*shape, launch),
          external ? describeTwin(choice) : choice.getAttr());
  }
  launch.setVariantsAttr(builder.getArrayAttr(variants));
  setList<SelectionAttr>(launch, selections);
  node.erase();
}

static bool hasInstances(ManifestAttr manifest) {
  return llvm::any_of(manifest.getFamilies(), [](FamilyAttr family) {
    return llvm::any_of(family.getPoints(),
                        [](PointAttr point) { return point.isLaunchable(); });
  });
}

/// The variants of the launch for a node on tensors; none if it stays a node.
FailureOr<ExtentRanges> FamilySelect::findVariants(const Choice &choice,
                                                   Query &query) {
  const Node &node = *choice.node;
  Selector &selector = query.getSelector();
  PointAttr point = choice.primary ? choice.primary->point : nullptr;
  ExtentRanges ranges;
  if (!node.getDynamicAxes().empty()) {
    std::optional<uint64_t> expected;
    if (rows.size() == 1)
      expected = rows[0];
    auto found = selector.chooseVariants(node, expected);
    if (failed(found))
      return failure();
    ranges = std::move(*found);
  } else if (point && point.isLaunchable()) {
    ranges.push_back({choice});
  }
  bool isOnlyListed = point && !point.isLaunchable();
  if (!ranges.empty() || isOnlyListed ||
      !hasInstances(selector.getCatalog().getManifest()))
    return ranges;
  // Variants start at one row, so that is where a dynamic count was refused.
  FailureOr<Choice> refused = selector.choose(node, {});
  if (succeeded(refused))
    query.emitRefusals(*refused) << "no point is eligible for this "
                                 << node.name << " on " << chip.getValue();
  return failure();
}

LogicalResult FamilySelect::selectFor(const Graph &graph, Query &query,
                                      Launches &launches) {
  FailureOr<GraphSelection> selection =
      query.getSelector().select(graph, query.getRuns());
  if (failed(selection))
    return failure();
  bool ok = true;
  for (auto [index, node] : llvm::enumerate(graph.nodes)) {
    SmallVector<SelectionAttr> attrs;
    for (const std::vector<Choice> &choices : selection->choices) {
      // A node that fixes its own rows has one choice for all runs.
      SelectionAttr attr = choices[index].getAttr();
      if (llvm::is_contained(attrs, attr))
        continue;
      attrs.push_back(attr);
      ok &= succeeded(query.check(choices[index]));
    }
    setList<SelectionAttr>(node.op, attrs);
    if (!ok || !node.op.isOnTensors())
      continue;
    auto ranges = findVariants(selection->choices.front()[index], query);
    if (failed(ranges))
      return failure();
    if (!ranges->empty())
      launches.push_back(std::move(*ranges));
  }
  setList<WorkspaceSizeAttr>(graph.scope, selection->workspaces);
  setList<FlagAttr>(graph.scope, selection->flags);
  return success(ok);
}

void FamilySelect::runOnOperation() {
  std::unique_ptr<Query> query = Query::open(getQueryOptions(), getOperation());
  if (!query)
    return signalPassFailure();
  Launches launches;
  bool ok = true;
  for (const Graph &graph : query->getGraphs())
    ok &= graph.nodes.empty() || succeeded(selectFor(graph, *query, launches));
  if (!ok || query->getSelector().hasFailedStrictly())
    return signalPassFailure();
  Importer importer;
  for (ArrayRef<ExtentRange> ranges : launches)
    replaceWithLaunch(ranges, query->getSelector(), importer);
}

SmallVector<SelectionAttr> family::getSelections(Operation *op) {
  return getList<SelectionAttr>(op);
}

SelectionAnalysis::SelectionAnalysis(Operation *root) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (SmallVector<SelectionAttr> own = getSelections(op); !own.empty())
      selections[op] = std::move(own);
    llvm::append_range(workspaces, getList<WorkspaceSizeAttr>(op));
    llvm::append_range(flags, getList<FlagAttr>(op));
  });
}

void family::printSelections(Operation *root, raw_ostream &os) {
  root->walk([&](LaunchOp launch) {
    for (auto [selection, variant] :
         llvm::zip(getSelections(launch),
                   launch.getVariants().getAsRange<VariantAttr>())) {
      os << "family " << selection.getFamily() << ", point "
         << selection.getInstance();
      if (selection.getPoint())
        os << " (" << joinValues(selection.getPoint()) << ")";
      if (variant.getAxis())
        os << ", for " << variant.getAxis().getValue() << " up to "
           << variant.getLimit();
      if (std::optional<int64_t> time = selection.getTimeNs())
        os << llvm::formatv(": {0} {1:F1} us at {2} rows",
                            selection.getMeasured() ? "measured" : "estimated",
                            *time / 1e3, selection.getRows());
      os << "\n";
    }
  });
}
