// Recognition of the `rows` nodes whose two reductions need only one pass.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_SOFTMAX_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_SOFTMAX_H

#include "mlir/IR/Operation.h"

namespace mlir::family {

/// Sets `second = "exp"` on each `rows` node under `root` that takes the
/// maximum of its f32 terms and then sums exp(term - maximum). The policies
/// must have been folded.
void markSoftmaxes(Operation *root);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_SOFTMAX_H
