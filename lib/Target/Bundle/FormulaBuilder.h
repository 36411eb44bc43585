// Builds a bundle's formulas, folding what is known at compile time.

#ifndef FAMILY_TARGET_BUNDLE_FORMULABUILDER_H
#define FAMILY_TARGET_BUNDLE_FORMULABUILDER_H

#include "family/Runtime/Program.h"
#include "mlir/IR/AffineExpr.h"

#include <map>

namespace mlir::family {

class FormulaBuilder {
public:
  FormulaBuilder(Formula &formula, size_t inputs)
      : formula(formula), trailingZeros(inputs, 0) {}

  Scalar emit(Operator op, std::vector<Scalar> operands);
  Scalar add(Scalar a, Scalar b) { return emit(Operator::Add, {a, b}); }
  Scalar mul(Scalar a, Scalar b) { return emit(Operator::Mul, {a, b}); }
  Scalar less(Scalar a, Scalar b) { return emit(Operator::Less, {a, b}); }
  Scalar negate(Scalar truth) { return emit(Operator::Xor, {truth, 1}); }
  Scalar lower(AffineExpr expr, ArrayRef<Scalar> dims,
               ArrayRef<Scalar> symbols);

  /// The strides of a dense row-major tensor.
  std::vector<Scalar> denseStrides(ArrayRef<Scalar> extents);

  /// Whether `scalar` times `factor` is surely a multiple of `divisor`.
  bool isMultiple(Scalar scalar, int64_t factor, int64_t divisor) const;

private:
  int countZeros(Scalar scalar) const;

  Formula &formula;
  std::map<Term, Scalar> emitted;
  /// For each value, how many of its low bits are known to be zero.
  std::vector<int> trailingZeros;
};

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_FORMULABUILDER_H
