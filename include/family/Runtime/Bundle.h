// A compiled program with its files, and the folder that stores it.

#ifndef FAMILY_RUNTIME_BUNDLE_H
#define FAMILY_RUNTIME_BUNDLE_H

#include "family/Runtime/Program.h"

#include <map>

namespace mlir::family::inline runtime {

struct Bundle {
  static constexpr int64_t version = 2;

  Program program;
  /// The contents of each file that the program names.
  std::map<std::string, std::string> files;

  /// Stores `contents` under a free, portable name like `stem` + `suffix`.
  FileName add(llvm::StringRef stem, llvm::StringRef suffix,
               std::string contents);
  /// Empty if `file` names none.
  llvm::StringRef contents(const FileName &file) const;

  /// Loads a folder. A damaged or newer bundle, or one that names a file
  /// outside the folder, is an error.
  static llvm::Expected<Bundle> read(llvm::StringRef folder);

  /// Writes the whole folder or nothing. An existing folder is replaced only if
  /// it holds nothing but a bundle's own files.
  llvm::Error write(llvm::StringRef folder) const;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_BUNDLE_H
