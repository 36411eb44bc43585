// The PTX and the cubins of a bundle's kernels.

#ifndef FAMILY_TARGET_BUNDLE_CODE_H
#define FAMILY_TARGET_BUNDLE_CODE_H

#include "Target/Bundle/HostExport.h"
#include "family/Target/Bundle/Export.h"

namespace mlir::family {

/// Gives each kernel in `builder` its code: from the cache, or else from
/// `serialize`, which turns the kernels left in `module` into binaries.
LogicalResult addCode(ModuleOp module, const CompileOptions &options,
                      TimingScope &timing, BundleBuilder &builder,
                      function_ref<LogicalResult()> serialize);

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_CODE_H
