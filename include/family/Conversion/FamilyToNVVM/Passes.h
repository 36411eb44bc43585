// Lowering of tiles, rings and scalar ops to the nvvm dialect.

#ifndef FAMILY_CONVERSION_FAMILYTONVVM_PASSES_H
#define FAMILY_CONVERSION_FAMILYTONVVM_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Conversion/FamilyToNVVM/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_CONVERSION_FAMILYTONVVM_PASSES_H
