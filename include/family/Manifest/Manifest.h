// Manifests to and from TOML.

#ifndef FAMILY_MANIFEST_MANIFEST_H
#define FAMILY_MANIFEST_MANIFEST_H

#include "family/Dialect/Family/IR/ManifestOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::family {

/// Reads and verifies the manifest in `text`. On failure it emits every error,
/// located in the file `name`, and returns null. The context must have the
/// family dialect loaded, or be able to load it.
OwningOpRef<ManifestOp> parseManifest(StringRef text, StringRef name,
                                      MLIRContext *context);

/// The same for the file at `path`, which may also be a `.mlir` file with one
/// `family.manifest`. A file that cannot be read is an error at `from`.
OwningOpRef<ManifestOp> loadManifest(StringRef path, Location from);

/// The manifest of `module`, or null if it has none. Several are an error.
FailureOr<ManifestOp> findManifest(ModuleOp module);

/// The manifest of the built-in families. Its files are
/// `SourceTree::builtin()`.
OwningOpRef<ManifestOp> loadBuiltinManifest(MLIRContext *context);

/// Writes the manifest as TOML that loads to an equal attribute.
LogicalResult exportManifest(ManifestOp op, raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_MANIFEST_MANIFEST_H
