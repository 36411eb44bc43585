// Matrix products in linalg, with the elementwise ops around them.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H

#include "mlir/IR/Operation.h"

namespace mlir::family {

/// Makes a `linear` or `gated_linear` node of each product under `root` that
/// tensor cores or the f32 kernel can take.
void convertProducts(Operation *root);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H
