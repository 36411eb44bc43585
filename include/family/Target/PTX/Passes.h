// Serialisation of kernels to PTX.

#ifndef FAMILY_TARGET_PTX_PASSES_H
#define FAMILY_TARGET_PTX_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Target/PTX/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_TARGET_PTX_PASSES_H
