// The verdict on a result of floats, wherever one is checked.

#ifndef FAMILY_RUNTIME_FLOATJUDGE_H
#define FAMILY_RUNTIME_FLOATJUDGE_H

#include "family/Runtime/Tensor.h"

namespace mlir::family::inline runtime {

/// How a message says that a result is neither shown right nor shown wrong.
constexpr llvm::StringLiteral inconclusiveWords = "cannot be judged";

/// Judges the elements of one result against their values and bounds.
///
/// A bound can show that an element is wrong, but not always that it is right:
/// it grows with the depth of a model faster than real errors do, until zeros
/// lie within it. So a result must also be near the reference by measures that
/// owe nothing to the bounds. One that is within them but not near is in doubt.
class FloatJudge {
public:
  /// `result` must outlive this.
  explicit FloatJudge(const HostTensor &result);

  /// Takes note of an element, and returns whether it is within its bound.
  bool add(int64_t element, double expected, double bound);

  /// Why the elements so far do not show the result to be right, even if all
  /// are within their bounds. Empty if they do.
  std::string findDoubt() const;

  /// The largest ratio of an element's error to its bound.
  double worstRatio() const { return worst; }
  /// The norm of the error over that of the reference.
  double relativeL2() const;

private:
  /// Holds the square of any double.
  using Squares = long double;

  struct Stray {
    int64_t element = 0;
    double error = 0, expected = 0, bound = 0;
  };

  double round(double value);
  bool addNonFinite(int64_t element, double expected, double bound);

  const HostTensor &result;
  /// Room for one element of the result's type.
  HostTensor scratch;
  int64_t added = 0, poisoned = 0;
  double worst = 0;
  Squares errorSquares = 0, referenceSquares = 0;

  /// Over the elements that may have an error. Copies and constants, such as
  /// the -3e38 of a mask, would hide all others.
  int64_t inexact = 0;
  Squares inexactSquares = 0;
  /// Of the errors that rounding the reference does not explain: all of them,
  /// and those that are no jumps.
  Squares excessSquares = 0, driftSquares = 0;
  /// The largest error that is no jump and is over half its element's value.
  Stray stray;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_FLOATJUDGE_H
