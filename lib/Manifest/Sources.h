// Where the files of a manifest are, and whether it is held to them.

#ifndef FAMILY_MANIFEST_SOURCES_H
#define FAMILY_MANIFEST_SOURCES_H

#include "family/Dialect/Family/IR/ManifestOps.h"
#include "family/Manifest/SourceTree.h"

namespace mlir::family {

/// The `root` that leaves the sources unchecked.
constexpr llvm::StringLiteral noRoot = "none";

struct ManifestSources {
  enum class State {
    Found,
    /// The root is `noRoot`.
    Skipped,
    /// No root is given, and no default one has any of the files.
    Missing
  };

  /// The folder `root`. If that is empty or `noRoot`, the tree that the
  /// manifest was read from: the folder above `kernels/HARDWARE/common` or its
  /// own, whichever has more of its files.
  static FailureOr<ManifestSources> find(ManifestOp op, StringRef root,
                                         Location from);

  /// Warns that drift is not checked, if the sources are missing.
  void warnIfMissing(ManifestOp op) const;

  SourceTree tree;
  State state;
};

/// The folder above `kernels/HARDWARE/common`, if the manifest was read from
/// there, and that hardware.
struct ManifestHome {
  static std::optional<ManifestHome> of(ManifestOp op);

  std::string root, hardware;
};

/// Whether all the files that `family` names are built-in ones.
bool isBuiltinFamily(FamilyAttr family);

} // namespace mlir::family

#endif // FAMILY_MANIFEST_SOURCES_H
