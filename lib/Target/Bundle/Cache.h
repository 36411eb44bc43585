// A folder that keeps compiled code by what it was compiled from.

#ifndef FAMILY_TARGET_BUNDLE_CACHE_H
#define FAMILY_TARGET_BUNDLE_CACHE_H

#include "family/Target/Bundle/Export.h"

namespace mlir::family {

/// Without a folder in the options, it finds and keeps nothing. Several threads
/// and processes may use one folder.
class Cache {
public:
  explicit Cache(const CompileOptions &options) : options(options) {}

  bool isOn() const { return !options.cache.empty(); }
  llvm::Error open() const;

  /// The file for the code that follows from `source`.
  std::string locate(StringRef source, StringRef suffix) const;
  /// Empty if the file is missing or damaged.
  std::string lookUp(StringRef path) const;
  llvm::Error keep(StringRef path, StringRef code) const;

  /// Removes the files that were used longest ago, down to the limit.
  void prune() const;

private:
  const CompileOptions &options;
};

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_CACHE_H
