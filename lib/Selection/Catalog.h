// Look-ups in a manifest: which families run a node, and with what values.

#ifndef FAMILY_SELECTION_CATALOG_H
#define FAMILY_SELECTION_CATALOG_H

#include "Selection/Graph.h"
#include "family/Selection/Queries.h"

namespace mlir::family {

/// The kernels, or else the emitter, that a plan gives a node.
struct Group {
  AttrList<StringRef> kernels;
  StringRef emitter;

  static Group of(NodeOp op);
};

/// The values that a family's parameters take for a node.
struct NodePoint {
  /// Lacks the parameters that the node's op does not carry, and tuning ones.
  DictionaryAttr values;
  DictionaryAttr runtime;

  /// Whether `declared` equals `values` on the keys of `values`.
  bool fits(DictionaryAttr declared) const;
};

/// An index over a verified manifest. Families are numbered in file order.
class Catalog {
public:
  explicit Catalog(ManifestAttr manifest);

  ManifestAttr getManifest() const { return manifest; }
  const Vocabulary &getVocabulary() const { return vocabulary; }
  FamilyAttr getFamily(unsigned index) const {
    return manifest.getFamilies()[index];
  }

  /// The families that have a spec for the base op `op`, in file order.
  ArrayRef<unsigned> getFamiliesFor(StringRef op) const;

  /// The unit that `kernel` runs on, if a family lists it and states one.
  std::optional<ComputeUnit> computeOf(StringRef kernel) const;
  /// The highest unit among the kernels of `group`.
  std::optional<ComputeUnit> computeOf(const Group &group) const;

  /// The first family that lists a kernel of `group`, or its emitter, and has a
  /// spec for the qualified op `op`. Of the constraints only roles count.
  std::optional<unsigned> ofGroup(const Group &group, StringRef op) const;

  ReductionVerdict getReductionVerdict(StringRef kernel) const;

  /// Whether a spec of `family` matches `node`. If none does and `why` is
  /// given, it receives the constraints that failed.
  bool implements(FamilyAttr family, const Node &node,
                  std::string *why = nullptr) const;

  /// Whether `family` implements `node` and takes `rows` rows in one launch.
  bool isCandidate(FamilyAttr family, const Node &node, uint64_t rows,
                   std::string *why = nullptr) const;

  /// Fails if a parameter that the node carries has no value.
  llvm::Expected<NodePoint> extract(FamilyAttr family, const Node &node) const;

  /// The pipeline of a node in `group`. Nothing if its family declares none.
  llvm::Expected<std::optional<Pipeline>>
  resolvePipeline(const Node &node, const Group &group) const;

  /// The pipeline of `node` at a point of `family` that has no plan.
  llvm::Expected<std::optional<Pipeline>>
  resolvePipeline(const Node &node, FamilyAttr family, PointAttr point) const;

private:
  /// The families that list a kernel of `group` or its emitter, in file order.
  SmallVector<unsigned> getFamiliesListing(const Group &group) const;
  bool hasFormat(AttrList<StringRef> accepted, const Format *format) const;
  bool hasOp(AttrList<StringRef> accepted, StringRef op) const;
  bool names(OpSpecAttr spec, StringRef op) const;
  bool meetsNeighbours(OpSpecAttr spec, const Node &node,
                       std::string *why) const;
  bool meetsConstraints(OpSpecAttr spec, const Node &node,
                        std::string *why) const;

  ManifestAttr manifest;
  Vocabulary vocabulary;
  DenseMap<StringRef, SmallVector<unsigned>> familiesByOp;
  DenseMap<StringRef, unsigned> familyByKernel, familyByEmitter;
};

/// As in `hd=64 kv=bf16`, for a dictionary of strings; empty for a null one.
std::string joinValues(DictionaryAttr values);

} // namespace mlir::family

#endif // FAMILY_SELECTION_CATALOG_H
