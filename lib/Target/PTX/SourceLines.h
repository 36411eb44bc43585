// Carries the ops' locations through LLVM, into the `.loc` lines of PTX.

#ifndef FAMILY_LIB_TARGET_PTX_SOURCELINES_H
#define FAMILY_LIB_TARGET_PTX_SOURCELINES_H

#include "mlir/IR/Location.h"

namespace mlir::family {

/// LLVM 22 writes only the innermost place of a location. So each location
/// passes through it as a line number, and is spelt out afterwards.
class SourceLines {
public:
  /// Gives the ops of the module's functions their numbers. Diagnostics still
  /// show the locations that they had.
  explicit SourceLines(Operation *module);

  /// `ptx` with the places that its numbers stand for. `version` is 10 * major
  /// + minor.
  std::string spellOut(StringRef ptx, int version) const;

private:
  /// By their number, less one.
  SmallVector<Location> locations;
};

} // namespace mlir::family

#endif // FAMILY_LIB_TARGET_PTX_SOURCELINES_H
