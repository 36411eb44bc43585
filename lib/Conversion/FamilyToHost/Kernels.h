// Lowered kernels as a host sees them, for bundles and for `gpu.launch_func`.

#ifndef FAMILY_CONVERSION_FAMILYTOHOST_KERNELS_H
#define FAMILY_CONVERSION_FAMILYTOHOST_KERNELS_H

#include "family/Dialect/Family/IR/KernelOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::family {

/// The signature of a `gpu.module` or a `gpu.binary`, with every index and
/// formula in it checked; or an error at `kernel`.
FailureOr<SignatureAttr> getCheckedSignature(Operation *kernel);

inline ViewType getView(SignatureAttr signature, size_t index) {
  return cast<ViewType>(cast<TypeAttr>(signature.getViews()[index]).getValue());
}

/// Checks that `launch` has an operand for each view of `variant`, whose
/// signature is null if it is not a lowered kernel.
LogicalResult checkOperands(LaunchOp launch, VariantAttr variant,
                            SignatureAttr signature);

/// The memref that `memref` is a view of.
Value findRoot(Value memref);
/// Whether the device surely cannot reach such a root.
bool isOnlyOnHost(Value root);

/// Each is empty if the binary has none.
StringRef findPtx(gpu::BinaryOp binary);
StringRef findCubin(gpu::BinaryOp binary);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_FAMILYTOHOST_KERNELS_H
