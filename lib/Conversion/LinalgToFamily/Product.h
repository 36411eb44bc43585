// A matrix product found in linalg, with the elementwise ops around it.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Error.h"

namespace mlir::family {

/// The axis of each dimension of a tensor, or of each loop of an op: one of
/// the letters b, m, n and k, or `noAxis`.
using Axes = std::string;
/// Marks a dimension of size 1 that is always read at index 0.
constexpr char noAxis = '0';

/// A tensor and the axes that index it.
struct Access {
  Value tensor;
  Axes axes;
};

struct Product {
  linalg::LinalgOp op;
  /// The factors as they are stored: one has the axis m, the other n.
  Access factors[2];
  /// The ops between the stored factors and `op`.
  SmallVector<Operation *> readThrough;
  /// The axes of the result of `op`.
  Axes sumAxes;
  /// The ops of the epilogue in program order, each with the axes of its loops.
  SmallVector<std::pair<linalg::LinalgOp, Axes>> followers;

  /// The axes of the result of the last op.
  Axes getResultAxes() const;

  /// The op whose result the node replaces.
  linalg::LinalgOp getLast() const {
    return followers.empty() ? op : followers.back().first;
  }
};

/// Recognises `op` as a product that a node can express, or says why it is not.
llvm::Expected<Product> matchProduct(linalg::LinalgOp op);

/// Finds the followers of `product`, leaving alone the ops in `taken`.
void findFollowers(Product &product, const DenseSet<Operation *> &taken);

/// Null if each element of `op`'s result depends on one element of each
/// operand; otherwise a phrase that says what stands in the way.
const char *whyNotElementwise(linalg::LinalgOp op);

/// The axes by which `op`, whose loops have the axes `loops`, reads `operand`.
Axes getOperandAxes(linalg::LinalgOp op, OpOperand &operand, StringRef loops);

/// The axes of the loops of `op`, given those of an operand that has them all.
Axes getLoopAxes(linalg::LinalgOp op, OpOperand &operand, StringRef axes);

/// Creates the node for `product` before its last op. `claimed` has the last op
/// of every product: their results become inputs, and are not computed again.
Value buildNode(const Product &product, const DenseSet<Operation *> &claimed);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_PRODUCT_H
