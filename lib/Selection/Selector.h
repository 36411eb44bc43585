// The choice of a family and a point for each node of a graph.

#ifndef FAMILY_SELECTION_SELECTOR_H
#define FAMILY_SELECTION_SELECTOR_H

#include "Selection/Catalog.h"
#include "family/Dialect/Family/IR/ManifestOps.h"
#include "family/Manifest/SourceTree.h"
#include "family/Support/Chip.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::family {

struct ExternalKernel;
struct InstanceShape;

/// The classes of a node, best first.
enum class Verdict {
  Shared,
  SharedUnmeasured,
  PolicyVariant,
  ParamOpportunity,
  Novel
};

/// As reports spell it, such as `Shared, unmeasured`.
StringRef getSpelling(Verdict verdict);

/// Rounds a time for an attribute.
int64_t toNanoseconds(double microseconds);

/// A mode and a row count at which a graph is queried.
struct Run {
  StringRef mode;
  uint64_t rows = 1;
};

/// A parameter whose value for a node is not the one it was compared with.
struct Difference {
  ParameterAttr param;
  StringRef ours, theirs;
};

/// A node of a supported model, as its plan places it.
struct Usage {
  /// As in `model/site`.
  std::string label;
  NodePoint point;
};

/// How one family serves one node.
struct Finding {
  unsigned familyIndex = 0;
  FamilyAttr family;
  Verdict verdict = Verdict::Novel;
  NodePoint nodePoint;
  /// What the node was compared with: a usage or, if that is null, a point.
  const Usage *usage = nullptr;
  PointAttr comparedPoint;
  /// Those of runtime parameters are listed but never counted.
  SmallVector<Difference, 1> differences;
  /// The eligible declared point that runs the node, or null.
  PointAttr point;
  /// The fitting records, for the two shared classes.
  SmallVector<EvidenceAttr, 1> evidence;
  /// The one among them that makes the node `Shared`, or null.
  EvidenceAttr voucher;
  /// The time of `point` itself, where evidence or its kernel tells it.
  std::optional<double> timeUs;
  bool measured = false;

  bool isReuse() const { return verdict <= Verdict::SharedUnmeasured; }
  /// As in `hd is 128, not 64`, for the point parameters.
  std::string describeDifferences() const;
};

/// What selection says of one node in one run.
struct Choice {
  const Node *node = nullptr;
  /// With the node's own row count, if its tensors fix one.
  Run run;
  /// Nothing for a `Novel` node.
  std::optional<Finding> primary;
  /// The other families that would need a new point.
  std::vector<Finding> secondary;
  /// The time of the primary point or else the roofline; nothing if the circuit
  /// lacks what the roofline needs.
  std::optional<double> timeUs;
  std::optional<ComputeUnit> unit;
  std::optional<Pipeline> pipeline;

  Verdict getVerdict() const {
    return primary ? primary->verdict : Verdict::Novel;
  }
  /// The values of the primary point, or those that a new one would need.
  DictionaryAttr getPointValues() const;
  SelectionAttr getAttr() const;
};

/// The choices for a whole graph.
struct GraphSelection {
  /// For each run, a choice for each node.
  std::vector<std::vector<Choice>> choices;
  /// By family, then by name.
  SmallVector<WorkspaceSizeAttr> workspaces;
  /// Dearest first.
  SmallVector<FlagAttr> flags;
};

/// The choice for the extents of `axis` up to `limit` that no earlier range
/// takes.
struct ExtentRange {
  Choice choice;
  StringRef axis;
  std::optional<uint64_t> limit;
};
using ExtentRanges = SmallVector<ExtentRange, 3>;

/// Why one family or point did not get a node.
struct Refusal {
  StringRef family;
  /// Null if the reason is about the whole family.
  PointAttr point;
  std::string reason;
  /// Whether the family has no spec for the node's op at all.
  bool unrelated = false;
};

struct SelectorOptions {
  const Chip *chip = nullptr;
  /// If set, only the point with this name is eligible for the ops of its
  /// family.
  std::string forcedInstance;
  /// If set, evidence from another device is ignored.
  std::string device;
  /// Overrides the manifest's `sm_count`.
  uint64_t multiprocessors = 0;
  /// Makes an error of a time, pipeline or workspace that cannot be worked out.
  bool strict = false;
};

/// Selects against one manifest. Each method that fails has emitted an error.
class Selector {
public:
  /// `sources` holds the `.mlir` files of the points that name an instance.
  Selector(ManifestOp manifest, SourceTree &sources, SelectorOptions options);
  ~Selector();

  const Catalog &getCatalog() const { return catalog; }

  /// Adds the nodes of a supported model, all of which a plan must place.
  LogicalResult addUsages(const Graph &model);

  /// Classifies `node` and picks its point.
  FailureOr<Choice> choose(const Node &node, Run run);

  /// The point of `variant` on `sized`, which is its node with the extents of a
  /// call that the variant serves.
  Choice chooseAgain(const Choice &variant, const Node &sized);

  /// Chooses for every node in every run, and works out units, pipelines,
  /// workspaces and flags.
  FailureOr<GraphSelection> select(const Graph &graph, ArrayRef<Run> runs);

  /// Splits the extents of one dynamic axis of a node on tensors among at most
  /// three instances; the axis is the one on which that gains most. Empty if no
  /// instance takes the smallest extent. With `expectedRows`, only the time at
  /// that row count matters.
  FailureOr<ExtentRanges> chooseVariants(const Node &node,
                                         std::optional<uint64_t> expectedRows);

  /// The reason for each family, and each point of a family that could run the
  /// node, other than the chosen one.
  std::vector<Refusal> explain(const Choice &choice);

  /// Whether a strict selector has left anything unknown, with an error.
  bool hasFailedStrictly() const { return options.strict && !warnings.empty(); }

  /// Whether the family of the forced point has a spec for the node's op.
  bool isForced(const Node &node) const;
  /// That family, which must exist.
  FamilyAttr getForcedFamily() const {
    return catalog.getFamily(*forcedFamily);
  }

  /// What the source says of the instance or the twin of a point that was
  /// considered; null if it has neither.
  const InstanceShape *getShape(PointAttr point) const;
  /// The code of such a point; null if it has no launch.
  const ExternalKernel *getExternal(PointAttr point) const;
  const Chip &getChip() const { return *options.chip; }
  uint64_t getMultiprocessors() const;

  /// A record that the point failed on such a node, or null.
  EvidenceAttr findFailure(FamilyAttr family, PointAttr point,
                           const Node &node) const;

private:
  struct Timing {
    std::optional<double> us;
    bool measured = false;
  };

  class AxisSplitter;

  /// Reads the code of a family's points, the first time it is considered.
  LogicalResult loadInstances(unsigned familyIndex);

  bool isEligible(FamilyAttr family, PointAttr point, const Node &node,
                  uint64_t rows, std::string *why = nullptr) const;
  bool isAbout(EvidenceAttr evidence, const Node &node) const;
  bool appliesTo(EvidenceAttr evidence, const Node &node, uint64_t rows) const;
  /// Whether a forced point rules this one out.
  bool isExcluded(unsigned familyIndex, PointAttr point,
                  const Node &node) const;
  Timing time(FamilyAttr family, PointAttr point, const Node &node,
              const Run &run) const;
  /// Considers all points of the family, or `only` that one. Nothing if none is
  /// eligible.
  FailureOr<std::optional<Finding>> classify(unsigned familyIndex,
                                             const Node &node, const Run &run,
                                             PointAttr only = {});
  void explainPoints(unsigned familyIndex, const Choice &choice,
                     std::vector<Refusal> &refusals) const;
  void grade(Finding &finding, const Node &node, uint64_t rows) const;
  FailureOr<unsigned> placeInPlan(const Node &node) const;

  /// Reports what could not be worked out for `node`, once for each cause.
  void warn(const Node &node, const Twine &what, llvm::Error cause);
  void complete(Choice &choice);
  SmallVector<WorkspaceSizeAttr>
  sizeWorkspaces(const GraphSelection &selection);

  ManifestOp manifest;
  SourceTree &sources;
  SelectorOptions options;
  Catalog catalog;
  /// The family of `options.forcedInstance`.
  std::optional<unsigned> forcedFamily;
  /// Whether the instances of each family considered so far could be read.
  DenseMap<unsigned, bool> loadedFamilies;
  DenseMap<PointAttr, std::unique_ptr<InstanceShape>> shapes;
  DenseMap<PointAttr, std::unique_ptr<ExternalKernel>> externals;
  /// By family and base op, the first usage at each point.
  DenseMap<std::pair<unsigned, StringRef>, llvm::MapVector<Attribute, Usage>>
      usages;
  llvm::StringSet<> warnings;
};

} // namespace mlir::family

#endif // FAMILY_SELECTION_SELECTOR_H
