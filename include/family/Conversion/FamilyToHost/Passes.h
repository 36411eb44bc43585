// The host side of a program: its buffers, and its launches in upstream ops.

#ifndef FAMILY_CONVERSION_FAMILYTOHOST_PASSES_H
#define FAMILY_CONVERSION_FAMILYTOHOST_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

/// Lets upstream's One-Shot Bufferize handle `family.launch`.
/// `registerFamilyDialects` calls this.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Conversion/FamilyToHost/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_CONVERSION_FAMILYTOHOST_PASSES_H
