// Distribution of a kernel's levels over the GPU's workers.

#ifndef FAMILY_CONVERSION_FAMILYTOGPU_PASSES_H
#define FAMILY_CONVERSION_FAMILYTOGPU_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Conversion/FamilyToGPU/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_CONVERSION_FAMILYTOGPU_PASSES_H
