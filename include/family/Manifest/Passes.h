// Passes over manifests.

#ifndef FAMILY_MANIFEST_PASSES_H
#define FAMILY_MANIFEST_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::family {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "family/Manifest/Passes.h.inc"

} // namespace mlir::family

#endif // FAMILY_MANIFEST_PASSES_H
