// Arithmetic on counts and positions that folds what it can and emits the rest.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_COUNT_H
#define FAMILY_DIALECT_FAMILY_ANALYSIS_COUNT_H

#include "mlir/IR/Builders.h"

namespace mlir::family::distribution {

/// A non-negative integer with an upper bound: a constant, or a value of the
/// kernel being built. Operations on constants need no builder, so one formula
/// serves both the lowering and the host. The others emit `arith` ops, in i32
/// where the bounds allow and else in `index`. A condition is a count of 0
/// or 1.
class Count {
public:
  Count(int64_t constant = 0) : bound(constant) {}
  Count(ImplicitLocOpBuilder &builder, Value value, int64_t most)
      : builder(&builder), value(most == 0 ? Value() : value), bound(most) {}

  bool isConstant() const { return !value; }
  bool is(int64_t constant) const { return isConstant() && bound == constant; }
  /// The upper bound, which for a constant is its value.
  int64_t most() const { return bound; }
  /// The same count, where the caller knows it to be at most `most`.
  Count atMost(int64_t most) const {
    return isConstant() ? *this : Count(*builder, value, std::min(bound, most));
  }

  /// The count as a value of an integer or index type that holds it.
  Value as(Type type, ImplicitLocOpBuilder &b) const;
  Value asIndex(ImplicitLocOpBuilder &b) const {
    return as(b.getIndexType(), b);
  }
  Value asCondition(ImplicitLocOpBuilder &b) const {
    return as(b.getI1Type(), b);
  }
  /// The narrowest type in which to compute with counts up to `most`.
  static Type typeFor(int64_t most, Builder &b);

private:
  friend struct CountEmitter;

  ImplicitLocOpBuilder *builder = nullptr;
  Value value;
  int64_t bound;
};

Count operator+(Count a, Count b);
/// `a` must not be less than `b`, unless the result goes unused.
Count operator-(Count a, Count b);
Count operator*(Count a, Count b);
/// A constant divisor of zero, which only code that never runs has, gives zero.
Count operator/(Count a, Count b);
Count operator%(Count a, Count b);
Count ceilDiv(Count a, Count b);
Count lesser(Count a, Count b);
Count greater(Count a, Count b);
/// `a - b`, or zero if that would be negative.
Count excess(Count a, Count b);

Count isLess(Count a, Count b);
Count isEqual(Count a, Count b);
Count both(Count a, Count b);
Count choose(Count condition, Count ifTrue, Count ifFalse);

Count product(ArrayRef<Count> factors);
/// The digits of `number`, last fastest. The first digit is not wrapped.
SmallVector<Count> splitDigits(Count number, ArrayRef<Count> radices);

} // namespace mlir::family::distribution

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_COUNT_H
