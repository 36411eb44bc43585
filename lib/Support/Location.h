// Locations as text, for messages that outlive the IR.

#ifndef FAMILY_SUPPORT_LOCATION_H
#define FAMILY_SUPPORT_LOCATION_H

#include "mlir/IR/Location.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::family {

/// `file:line:column`
inline std::string describeLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "<unknown>";
  return llvm::formatv("{0}:{1}:{2}", place.getFilename().getValue(),
                       place.getLine(), place.getColumn());
}

} // namespace mlir::family

#endif // FAMILY_SUPPORT_LOCATION_H
