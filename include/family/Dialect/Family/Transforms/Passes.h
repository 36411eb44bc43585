// Passes that take a kernel from a template to a schedule.

#ifndef FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_H
#define FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Dialect/Family/Transforms/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_DIALECT_FAMILY_TRANSFORMS_PASSES_H
