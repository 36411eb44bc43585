// The sizes of a function's tensors, as products that can be compared.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONSIZES_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONSIZES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::family::attention {

/// A number times symbols that are known only at run time. The size 0 divides
/// nothing, so it also stands for one that is too large.
struct Size {
  int64_t factor;
  /// Sorted.
  SmallVector<unsigned, 2> symbols;

  Size(int64_t factor = 1) : factor(factor) {}
  Size operator*(const Size &other) const;
  /// The quotient, if it is exact.
  std::optional<Size> over(const Size &divisor) const;
  bool divides(const Size &other) const { return bool(other.over(*this)); }
  /// The extent as a type has it.
  int64_t getStatic() const {
    return symbols.empty() ? factor : ShapedType::kDynamic;
  }
  bool operator==(const Size &) const = default;
};
using Shape = SmallVector<Size, 4>;

Size multiply(ArrayRef<Size> sizes);

/// Sizes get the same form wherever an op or an assertion needs them equal.
class Sizes {
public:
  explicit Sizes(func::FuncOp function);

  /// What a symbol stands for: a dimension of a tensor, or an integer.
  struct Origin {
    Value value;
    unsigned dim = 0;
  };
  Origin getOrigin(unsigned symbol) const { return origins[symbol]; }
  /// Empty for anything but a ranked tensor.
  Shape getShape(Value tensor);

  SmallVector<OpFoldResult> build(ImplicitLocOpBuilder &b,
                                  const Shape &shape) const;
  /// `tensor` in another shape with as many elements.
  Value reshape(ImplicitLocOpBuilder &b, Value tensor, const Shape &to);
  /// Says that `tensor` has the sizes `shape`.
  void define(Value tensor, const Shape &shape);

private:
  Size makeSymbol(Origin origin);
  Size resolve(const Size &size) const;
  Size getSize(OpFoldResult number);
  std::optional<Size> getSize(AffineExpr expr, ValueRange symbols);
  void equate(Size left, Size right);
  void visit(Operation *op);

  SmallVector<Origin> origins;
  /// The symbols below this number are sizes of the function's arguments.
  unsigned argumentSymbols = 0;
  DenseMap<unsigned, Size> bindings;
  DenseMap<Value, Shape> shapes;
  DenseMap<Value, Size> numbers;
};

/// Whether `op` keeps the elements of a ranked tensor and their order.
bool isReshape(Operation *op);

} // namespace mlir::family::attention

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_ATTENTIONSIZES_H
