// The pass that records selections and turns nodes into launches.

#include "Selection/InstanceShape.h"
#include "Selection/Query.h"
#include "family/Selection/SelectionAnalysis.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYSELECT
#include "family/Selection/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;

namespace {
/// Copies instances and their kernels into modules, each at most once.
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

private:
  Operation *copy(Operation *symbol, ModuleOp module) {
    Operation *&copy = copies[{symbol, module}];
    if (!copy) {
      copy = symbol->clone();
      // Copies go in order before everything that the module had.
      Operation *first =
          firstOps.try_emplace(module, &module.front()).first->second;
      tables.getSymbolTable(module).insert(copy, first->getIterator());
    }
    return copy;
  }

  SymbolTableCollection tables;
  DenseMap<std::pair<Operation *, Operation *>, Operation *> copies;
  DenseMap<Operation *, Operation *> firstOps;
};

struct FamilySelect : QueryPass<family::impl::FamilySelectBase<FamilySelect>> {
  using QueryPass::QueryPass;

  void runOnOperation() override;

private:
  /// The variants of each node that is to become a launch.
  using Launches = SmallVector<SmallVector<RowRange, 3>, 0>;

  LogicalResult selectFor(const Graph &graph, Query &query, Launches &launches);
  FailureOr<SmallVector<RowRange, 3>> findVariants(const Choice &choice,
                                                   Query &query);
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

static void replaceWithLaunch(ArrayRef<RowRange> ranges,
                              const Selector &selector, Importer &importer) {
  NodeOp node = ranges.front().choice.node->op;
  OpBuilder builder(node);
  SmallVector<Attribute> variants;
  SmallVector<SelectionAttr> selections;
  for (const auto &[choice, maxRows] : ranges) {
    variants.push_back(VariantAttr::get(
        node.getContext(),
        importer.import(*selector.getShape(choice.primary->point), node),
        maxRows ? builder.getStringAttr(Node::rowAxis) : nullptr,
        maxRows.value_or(0)));
    selections.push_back(choice.getAttr());
  }
  bool hasPolicy = needsEpilogue(node);
  auto launch =
      LaunchOp::create(builder, node.getLoc(), node.getResultTypes(),
                       builder.getArrayAttr(variants), node.getInputs(),
                       node.getDestination(), node.getAxesAttr(),
                       builder.getStrArrayAttr(
                           SmallVector<StringRef>(hasPolicy, epiloguePolicy)),
                       hasPolicy);
  if (hasPolicy)
    launch.getBodies()[0].takeBody(node.getEpilogue());
  setList<SelectionAttr>(launch, selections);
  node->replaceAllUsesWith(launch);
  node.erase();
}

static bool hasInstances(ManifestAttr manifest) {
  return llvm::any_of(manifest.getFamilies(), [](FamilyAttr family) {
    return llvm::any_of(family.getPoints(),
                        [](PointAttr point) { return point.hasInstance(); });
  });
}

/// The variants of the launch for a node on tensors; none if it stays a node.
FailureOr<SmallVector<RowRange, 3>>
FamilySelect::findVariants(const Choice &choice, Query &query) {
  const Node &node = *choice.node;
  Selector &selector = query.getSelector();
  PointAttr point = choice.primary ? choice.primary->point : nullptr;
  SmallVector<RowRange, 3> ranges;
  if (!node.getStaticRows()) {
    std::optional<uint64_t> expected;
    if (rows.size() == 1)
      expected = rows[0];
    auto found = selector.chooseForAnyRows(node, expected);
    if (failed(found))
      return failure();
    ranges = std::move(*found);
  } else if (point && point.hasInstance()) {
    ranges.push_back({choice});
  }
  bool isHandWritten = point && !point.hasInstance();
  if (!ranges.empty() || isHandWritten ||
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
  std::unique_ptr<Query> query = openQuery();
  if (!query)
    return signalPassFailure();
  Launches launches;
  bool ok = true;
  for (const Graph &graph : query->getGraphs())
    ok &= succeeded(selectFor(graph, *query, launches));
  if (!ok || query->getSelector().hasFailedStrictly())
    return signalPassFailure();
  Importer importer;
  for (ArrayRef<RowRange> ranges : launches)
    replaceWithLaunch(ranges, query->getSelector(), importer);
  numLaunches += launches.size();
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
        os << ", up to " << variant.getLimit() << " rows";
      if (std::optional<int64_t> time = selection.getTimeNs())
        os << llvm::formatv(": {0} {1:F1} us at {2} rows",
                            selection.getMeasured() ? "measured" : "estimated",
                            *time / 1e3, selection.getRows());
      os << "\n";
    }
  });
}
