// The built-in families: their manifest and sources, embedded at build time.

#ifndef FAMILY_KERNELS_BUILTIN_H
#define FAMILY_KERNELS_BUILTIN_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::family {

struct BuiltinFile {
  /// The path as the built-in manifest spells it, such as `linear.mlir`.
  llvm::StringRef path;
  /// The contents, followed by a null byte.
  llvm::StringRef text;
};

constexpr llvm::StringLiteral builtinManifestPath = "KERNEL_FAMILIES.toml";

llvm::ArrayRef<BuiltinFile> builtinFiles();

} // namespace mlir::family

#endif // FAMILY_KERNELS_BUILTIN_H
