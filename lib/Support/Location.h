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

/// The location of an op in a kernel that stands for several. Diagnostics show
/// `first`, but a fault may come from any of them, and names only `common`.
inline Location markShared(Location first, Location common) {
  return FusedLoc::get(first.getContext(), {first}, LocationAttr(common));
}

/// The `common` of such a location.
inline std::optional<Location> getSharedPart(Location loc) {
  if (auto fused = dyn_cast<FusedLocWith<LocationAttr>>(loc))
    return Location(fused.getMetadata());
  return std::nullopt;
}

} // namespace mlir::family

#endif // FAMILY_SUPPORT_LOCATION_H
