// The family dialect and its passes, for a host that uses MLIR's own C API.

#ifndef FAMILY_C_DIALECT_H
#define FAMILY_C_DIALECT_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(Family, family);

/// Adds the family dialect, and all that its pipelines read and write.
void familyRegisterDialects(MlirDialectRegistry registry);

/// Makes the passes and pipelines available to `mlirParsePassPipeline`.
void familyRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // FAMILY_C_DIALECT_H
