// Moves a kernel's assertions about sizes to the host.

#ifndef FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_PRECONDITIONS_H
#define FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_PRECONDITIONS_H

#include "family/Dialect/Family/IR/KernelOps.h"

namespace mlir::family {

/// Takes from the concrete `kernel` the assertions outside its loops that
/// depend only on extents, and puts them before `launch`, if there is one, for
/// the calls that its variant number `variant` serves. One that is known to
/// fail is an error.
LogicalResult movePreconditions(KernelOp kernel, LaunchOp launch,
                                size_t variant);

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_PRECONDITIONS_H
