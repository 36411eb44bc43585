// The linalg ops that are no matrix products, as nodes of the general families.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_GENERAL_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_GENERAL_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::family {

/// Makes nodes of the linalg ops under `root`, and leaves the ops that they
/// replace without uses other than size queries.
void convertGeneralOps(Operation *root);

/// Why `convertGeneralOps` leaves `op` in place.
const char *explainLeftover(linalg::LinalgOp op);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_GENERAL_H
