// Which variant of a launch suits a call's operands and the device.

#ifndef FAMILY_RUNTIME_VARIANTS_H
#define FAMILY_RUNTIME_VARIANTS_H

#include "Runtime/Launch.h"

namespace mlir::family::inline runtime {

/// The first that suits, or an error that gives the reason against each.
llvm::Expected<const VariantSpec &>
chooseVariant(const Program &program, const Call &call, const Step &step,
              llvm::ArrayRef<Operand> operands, const DeviceInfo &device);

/// An error unless the device can run the last, most general, variant of every
/// launch.
llvm::Error checkDevice(const Program &program, const DeviceInfo &device);

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_VARIANTS_H
