// The public face of the catalog and the selector.

#include "family/Selection/Queries.h"

#include "Selection/Query.h"

using namespace mlir;
using namespace mlir::family;

ManifestIndex::ManifestIndex(ManifestAttr manifest)
    : catalog(std::make_shared<Catalog>(manifest)) {}

static Group makeGroup(const Catalog &catalog, ArrayRef<StringRef> kernels,
                       StringRef emitter) {
  Builder builder(catalog.getManifest().getContext());
  return {builder.getStrArrayAttr(kernels).getValue(), emitter};
}

std::optional<ComputeUnit>
ManifestIndex::computeOf(ArrayRef<StringRef> kernels) const {
  return catalog->computeOf(makeGroup(*catalog, kernels, ""));
}

FamilyAttr ManifestIndex::ofGroup(ArrayRef<StringRef> kernels,
                                  StringRef emitter, StringRef op) const {
  std::optional<unsigned> index =
      catalog->ofGroup(makeGroup(*catalog, kernels, emitter), op);
  return index ? catalog->getFamily(*index) : nullptr;
}

ReductionVerdict ManifestIndex::getReductionVerdict(StringRef kernel) const {
  return catalog->getReductionVerdict(kernel);
}

FailureOr<std::string> ManifestIndex::resolvePipeline(NodeOp op) const {
  FailureOr<Graph> graph =
      Graph::read(Graph::findScopes(op).front(), catalog->getVocabulary());
  if (failed(graph))
    return failure();
  const Node &node = *llvm::find_if(
      graph->nodes, [&](const Node &each) { return each.op == op; });
  auto pipeline = catalog->resolvePipeline(node, Group::of(op));
  if (!pipeline)
    return LogicalResult(
        emitError(op.getLoc(), llvm::toString(pipeline.takeError())));
  return *pipeline ? (*pipeline)->str() : "";
}

FailureOr<llvm::MapVector<NodeOp, SmallVector<SelectionAttr>>>
family::selectNodes(ModuleOp module, const FamilySelectOptions &options) {
  std::unique_ptr<Query> query = Query::open(options, module);
  if (!query)
    return failure();
  llvm::MapVector<NodeOp, SmallVector<SelectionAttr>> selections;
  for (const Graph &graph : query->getGraphs()) {
    FailureOr<GraphSelection> selection =
        query->getSelector().select(graph, query->getRuns());
    if (failed(selection))
      return failure();
    for (const std::vector<Choice> &choices : selection->choices)
      for (const Choice &choice : choices) {
        if (failed(query->check(choice)))
          return failure();
        selections[choice.node->op].push_back(choice.getAttr());
      }
  }
  if (query->getSelector().hasFailedStrictly())
    return failure();
  return selections;
}
