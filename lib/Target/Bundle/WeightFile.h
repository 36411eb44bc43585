// Gathers a bundle's constants into one safetensors file.

#ifndef FAMILY_TARGET_BUNDLE_WEIGHTFILE_H
#define FAMILY_TARGET_BUNDLE_WEIGHTFILE_H

#include "family/Runtime/Bundle.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::family {

class WeightFile {
public:
  /// Returns a number for the constant, which equal constants share.
  int64_t add(ElementsAttr constant, Location loc) {
    return constants.try_emplace(constant, loc).first - constants.begin();
  }

  /// Adds the file to `bundle`, whose constant buffers have such numbers as
  /// their offsets, and points those buffers at it.
  LogicalResult store(Bundle &bundle) const;

private:
  llvm::MapVector<ElementsAttr, Location> constants;
};

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_WEIGHTFILE_H
