// Recognition of linalg ops as nodes.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Conversion/LinalgToFamily/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_H
