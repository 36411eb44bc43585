// What a cubin declares of one of its entries.

#ifndef FAMILY_LIB_MANIFEST_CUBIN_H
#define FAMILY_LIB_MANIFEST_CUBIN_H

#include "Support/Ptx.h"

namespace mlir::family {

/// Also fails if any part of the file lies past its end, since the driver is
/// not told a cubin's length.
llvm::Expected<DeviceEntry> readCubinEntry(llvm::StringRef cubin,
                                           llvm::StringRef name);

} // namespace mlir::family

#endif // FAMILY_LIB_MANIFEST_CUBIN_H
