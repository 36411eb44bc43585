// Symbolic evaluation of the elements of a mask, over a range of positions.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONMASK_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONMASK_H

#include "Conversion/LinalgToFamily/AttentionSizes.h"
#include "mlir/Analysis/Presburger/Simplex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

#include <map>
#include <variant>

namespace mlir::family::attention {

/// An integer: a constant plus multiples of variables. A truth is 0 or 1.
struct Linear {
  using Number = llvm::DynamicAPInt;
  Number constant;
  /// None is zero.
  std::map<unsigned, Number> multiples;

  Linear(int64_t constant = 0) : constant(constant) {}
  Linear operator+(const Linear &other) const;
  Linear operator-(const Linear &other) const { return *this + other * -1; }
  /// One of the two must be constant.
  Linear operator*(const Linear &other) const;
  bool isConstant() const { return multiples.empty(); }
  bool operator==(const Linear &) const = default;
  bool operator<(const Linear &other) const {
    return std::tie(constant, multiples) <
           std::tie(other.constant, other.multiples);
  }
};
using Indices = std::vector<Linear>;

/// A float: `scale` times the product of a query and a key, plus `offset`.
struct Scaled {
  double scale, offset;
  bool operator==(const Scaled &) const = default;
};

/// What is known of an element. The first kind is an unknown float.
using Term = std::variant<std::monostate, Linear, Scaled>;

/// For a constant and a band of its elements, the one value that they all have.
using BandCache = std::map<std::pair<const void *, std::vector<int64_t>>,
                           std::optional<APInt>>;

/// Each answer holds at all the values of the variables that are assumed.
class MaskEvaluator {
public:
  MaskEvaluator(Sizes &sizes, BandCache &bands) : sizes(sizes), bands(bands) {}

  Linear getSize(const Size &size);
  /// A new variable from 0 up to below `extent`, which is assumed not to be 0.
  Linear makeIndex(const Size &extent);
  void assumeNotNegative(const Linear &value);
  bool isNotNegative(const Linear &value);

  /// What `op` yields for its first result at the position `loops`. `given` has
  /// the arguments of its body that are not to be read from the operands.
  Term evaluate(linalg::LinalgOp op, const Indices &loops,
                DenseMap<Value, Term> given);

private:
  /// One run of the body of a linalg op; or, without an op, the host's code.
  struct Frame {
    linalg::LinalgOp op;
    Indices loops;
    DenseMap<Value, Term> values;
  };
  /// A comparison that could go either way: whether `gap` is zero, or whether
  /// it is not negative.
  struct Question {
    Linear gap;
    bool isEquality;
  };

  Linear makeVariable();
  Term getUnknown(Value value, const Indices &arguments);
  SmallVector<Linear::Number> getRow(const Linear &value) const;
  bool isZero(const Linear &value);
  Linear ask(const Question &question);
  Term choose(const Linear &truth, const Term &yes, const Term &no);
  Linear apply(AffineExpr expr, const Indices &operands, unsigned dims);

  Term getScalar(Value value, Frame &frame);
  Term computeScalar(Value value, Frame &frame);
  std::optional<Linear> computeInteger(Operation *op, const Indices &operands);
  Term getElement(Value tensor, const Indices &indices);
  std::optional<Term> computeElement(Value tensor, const Indices &indices);
  std::optional<Term> readConstant(ElementsAttr constant,
                                   const Indices &indices);
  std::optional<Term> readReshaped(Value tensor, const Indices &indices);
  std::optional<Term> readComputed(Value tensor, const Indices &indices);

  Sizes &sizes;
  BandCache &bands;
  presburger::Simplex assumed{0};
  Frame host;
  std::map<SmallVector<unsigned, 2>, Linear> symbols;
  /// By the result of an op and its operands, or a tensor and its indices.
  std::map<std::pair<void *, Indices>, Term> known;
  std::map<Linear, Question> questions;
  /// How many ops are being evaluated, and how many have been.
  unsigned depth = 0, steps = 0;
};

} // namespace mlir::family::attention

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONMASK_H
