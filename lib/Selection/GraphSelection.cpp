// Selection over a whole graph: times, pipelines, workspaces and flags.

#include "Selection/Selector.h"

#include "Selection/Roofline.h"

#include <map>

using namespace mlir;
using namespace mlir::family;

void Selector::warn(const Node &node, const Twine &what, llvm::Error cause) {
  std::string message =
      (what + " of " + node.name + ": " + llvm::toString(std::move(cause)))
          .str();
  if (!warnings.insert(message).second)
    return;
  Location loc = node.op.getLoc();
  (options.strict ? emitError(loc) : emitWarning(loc)) << message;
}

void Selector::complete(Choice &choice) {
  const Node &node = *choice.node;
  if (!choice.timeUs) {
    bool isLaunched = choice.primary && choice.primary->point &&
                      choice.primary->point.hasLaunch();
    if (llvm::Expected<Work> work = countWork(node, choice.run, catalog))
      choice.timeUs = work->getUs() + (isLaunched ? Work::startUs : 0);
    else
      warn(node, "cannot estimate the time", work.takeError());
  }
  if (!choice.primary)
    return;

  FamilyAttr family = choice.primary->family;
  PointAttr point = choice.primary->point;
  if (node.op.isPlanned()) {
    Group group = Group::of(node.op);
    choice.unit = catalog.computeOf(group);
    if (llvm::Error error =
            catalog.resolvePipeline(node, group).moveInto(choice.pipeline))
      warn(node, "cannot resolve the pipeline", std::move(error));
  } else if (point) {
    if (point.hasCompute())
      choice.unit = {point.getCompute(), point.getMma()};
    else if (family.hasCompute())
      choice.unit = {family.getCompute(), family.getMma()};
    if (llvm::Error error = catalog.resolvePipeline(node, family, point)
                                .moveInto(choice.pipeline))
      warn(node, "cannot resolve the pipeline", std::move(error));
  }
}

SmallVector<WorkspaceSizeAttr>
Selector::sizeWorkspaces(const GraphSelection &selection) {
  std::map<std::pair<StringRef, StringRef>, std::pair<uint64_t, bool>> sizes;
  for (const std::vector<Choice> &choices : selection.choices)
    for (const Choice &choice : choices) {
      const Node &node = *choice.node;
      if (!choice.primary ||
          !(node.op.isPlanned() || choice.primary->isReuse()))
        continue;
      auto lookUp = [&](StringRef name) -> std::optional<uint64_t> {
        if (name == "n")
          return choice.run.rows;
        if (name == "k")
          return node.inputs.empty() ? 0 : node.inputs.front()->width;
        if (name == "sm_count" && getMultiprocessors())
          return getMultiprocessors();
        return node.getDim(name);
      };
      FamilyAttr family = choice.primary->family;
      for (WorkspaceAttr workspace : family.getWorkspaces()) {
        uint64_t largest = 0;
        llvm::Error error = llvm::Error::success();
        for (StringRef text : workspace.getBytes()) {
          uint64_t bytes = 0;
          if (!error)
            error = llvm::cantFail(ByteExpression::parse(text))
                        .evaluate(lookUp)
                        .moveInto(bytes);
          largest = std::max(largest, bytes);
        }
        if (error) {
          warn(node, "cannot size workspace '" + workspace.getName() + "'",
               std::move(error));
          continue;
        }
        auto &[bytes, arena] = sizes[{family.getId(), workspace.getName()}];
        bytes = std::max(bytes, largest);
        arena = workspace.getArena();
      }
    }
  return llvm::map_to_vector(sizes, [&](const auto &entry) {
    auto [name, size] = entry;
    return WorkspaceSizeAttr::get(manifest.getContext(), name.first,
                                  name.second, size.first, size.second);
  });
}

static bool isLifted(LegacyPathAttr path, const Node &node) {
  return path.hasUnless() && !path.getUnless().empty() &&
         llvm::all_of(path.getUnless(), [&](NamedAttribute setting) {
           return node.getSetting(setting.getName()) ==
                  valueOf<StringRef>(setting.getValue());
         });
}

static bool loopsOver(LegacyPathAttr path, const Node &node, const Run &run) {
  return path.getArch() == node.circuit.getArch() &&
         path.getLayerKind() == node.getLayerKind() &&
         run.rows > path.getRowsAbove() &&
         llvm::is_contained(path.getPerSequence(), run.mode) &&
         (path.getSites().empty() ||
          llvm::is_contained(path.getSites(),
                             node.op.getSite().value_or(""))) &&
         !isLifted(path, node);
}

static bool hasCandidate(const Node &node, uint64_t rows,
                         const Catalog &catalog) {
  return llvm::any_of(catalog.getFamiliesFor(node.getBase()), [&](unsigned i) {
    return catalog.isCandidate(catalog.getFamily(i), node, rows);
  });
}

/// What launching once for each row costs beyond launching once; 0 if the time
/// of the node is not known.
static double getLoopCostUs(const Node &node, const Run &run,
                            const Catalog &catalog) {
  auto one = expectedToOptional(countWork(node, {run.mode, 1}, catalog));
  auto all = expectedToOptional(countWork(node, run, catalog));
  return one && all ? run.rows * one->getUs() - all->getUs() : 0;
}

static void raiseFlags(const Graph &graph, const Run &run,
                       const Catalog &catalog,
                       SmallVectorImpl<FlagAttr> &flags) {
  if (run.rows == 1)
    return;
  llvm::MapVector<LegacyPathAttr, double> ofPaths;
  llvm::MapVector<StringRef, double> ofLayerKinds;
  for (const Node &node : graph.nodes) {
    if (node.getLayerKind().empty() || node.op.isOnTensors())
      continue;
    for (LegacyPathAttr path : catalog.getManifest().getLegacyPaths())
      if (loopsOver(path, node, run))
        ofPaths[path] += getLoopCostUs(node, run, catalog);
    if (!hasCandidate(node, run.rows, catalog) &&
        hasCandidate(node, 1, catalog))
      ofLayerKinds[node.getLayerKind()] += getLoopCostUs(node, run, catalog);
  }
  auto raise = [&](StringRef source, StringRef note, double costUs) {
    flags.push_back(FlagAttr::get(graph.scope->getContext(), source, note,
                                  run.mode, run.rows, toNanoseconds(costUs)));
  };
  for (auto [path, costUs] : ofPaths)
    raise(path.getCite(), path.getNote(), costUs);
  for (auto [kind, costUs] : ofLayerKinds)
    raise(kind, "some nodes have a family at one row, but none at this many",
          costUs);
}

FailureOr<GraphSelection> Selector::select(const Graph &graph,
                                           ArrayRef<Run> runs) {
  GraphSelection selection;
  for (const Run &run : runs) {
    std::vector<Choice> &choices = selection.choices.emplace_back();
    choices.reserve(graph.nodes.size());
    for (const Node &node : graph.nodes) {
      FailureOr<Choice> choice = choose(node, run);
      if (failed(choice))
        continue;
      complete(*choice);
      choices.push_back(std::move(*choice));
    }
    if (choices.size() != graph.nodes.size())
      return failure();
    raiseFlags(graph, run, catalog, selection.flags);
  }
  selection.workspaces = sizeWorkspaces(selection);
  llvm::sort(selection.flags, [](FlagAttr a, FlagAttr b) {
    auto key = [](FlagAttr flag) {
      return std::tuple(-flag.getCostNs(), flag.getMode(), flag.getRows(),
                        flag.getSource(), flag.getNote());
    };
    return key(a) < key(b);
  });
  return selection;
}
