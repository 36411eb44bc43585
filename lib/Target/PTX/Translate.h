// From the llvm and nvvm dialects to PTX text.

#ifndef FAMILY_LIB_TARGET_PTX_TRANSLATE_H
#define FAMILY_LIB_TARGET_PTX_TRANSLATE_H

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace mlir::family {

/// Registers what `translateToPtx` needs.
void registerPtxTranslation(DialectRegistry &registry);

/// The PTX of a module's functions, in `version`, which is 10 * major + minor.
/// It starts with `ptx::ownHeader`, and has a `.loc` for each op. The module is
/// spoilt.
FailureOr<std::string> translateToPtx(Operation *module,
                                      NVVM::NVVMTargetAttr target, int version);

} // namespace mlir::family

#endif // FAMILY_LIB_TARGET_PTX_TRANSLATE_H
