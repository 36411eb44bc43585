// Arithmetic on counts and positions that folds what it can and emits the rest.

#include "Dialect/Family/Analysis/Count.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::distribution;

Type Count::typeFor(int64_t most, Builder &b) {
  return most <= INT32_MAX ? Type(b.getI32Type()) : b.getIndexType();
}

Value Count::as(Type type, ImplicitLocOpBuilder &b) const {
  if (isConstant())
    return arith::ConstantOp::create(b, b.getIntegerAttr(type, bound));
  if (value.getType() == type)
    return value;
  if (type.isIndex() || value.getType().isIndex())
    return arith::IndexCastUIOp::create(b, type, value);
  if (type.isInteger(1))
    return arith::TruncIOp::create(b, type, value);
  return arith::ExtUIOp::create(b, type, value);
}

/// Emits an op on counts of which at least one is not a constant.
struct distribution::CountEmitter {
  static ImplicitLocOpBuilder &builderOf(Count a, Count b) {
    return a.isConstant() ? *b.builder : *a.builder;
  }

  template <typename Op, typename... Leading>
  static Count binary(Count x, Count y, int64_t most, Leading... leading) {
    if (most == 0)
      return 0;
    ImplicitLocOpBuilder &b = builderOf(x, y);
    Type type = Count::typeFor(std::max({x.most(), y.most(), most}), b);
    Value lhs = x.as(type, b), rhs = y.as(type, b);
    return {b, Op::create(b, leading..., lhs, rhs), most};
  }

  static Count both(Count x, Count y) {
    ImplicitLocOpBuilder &b = *x.builder;
    Value lhs = x.asCondition(b), rhs = y.asCondition(b);
    return {b, arith::AndIOp::create(b, lhs, rhs), 1};
  }

  static Count choose(Count condition, Count x, Count y) {
    ImplicitLocOpBuilder &b = *condition.builder;
    int64_t most = std::max(x.most(), y.most());
    Type type = Count::typeFor(most, b);
    Value flag = condition.asCondition(b);
    Value lhs = x.as(type, b), rhs = y.as(type, b);
    return {b, arith::SelectOp::create(b, flag, lhs, rhs), most};
  }
};

static bool areConstant(Count a, Count b) {
  return a.isConstant() && b.isConstant();
}

/// The least value that a count can have.
static int64_t least(Count a) { return a.isConstant() ? a.most() : 0; }

Count distribution::operator+(Count a, Count b) {
  int64_t most = llvm::checkedAdd(a.most(), b.most()).value_or(INT64_MAX);
  if (a.is(0) || b.is(0))
    return a.is(0) ? b : a;
  return areConstant(a, b) ? most
                           : CountEmitter::binary<arith::AddIOp>(a, b, most);
}

Count distribution::operator-(Count a, Count b) {
  int64_t most = std::max<int64_t>(a.most() - least(b), 0);
  if (b.is(0))
    return a;
  return areConstant(a, b) ? most
                           : CountEmitter::binary<arith::SubIOp>(a, b, most);
}

Count distribution::operator*(Count a, Count b) {
  int64_t most = llvm::checkedMul(a.most(), b.most()).value_or(INT64_MAX);
  if (a.is(1) || b.is(1))
    return a.is(1) ? b : a;
  return areConstant(a, b) ? most
                           : CountEmitter::binary<arith::MulIOp>(a, b, most);
}

Count distribution::operator/(Count a, Count b) {
  if (b.is(0) || b.is(1))
    return a * b;
  int64_t most = a.most() / std::max<int64_t>(least(b), 1);
  return areConstant(a, b) ? most
                           : CountEmitter::binary<arith::DivUIOp>(a, b, most);
}

Count distribution::operator%(Count a, Count b) {
  if (b.most() <= 1)
    return 0;
  if (a.most() < least(b))
    return a;
  if (areConstant(a, b))
    return a.most() % b.most();
  return CountEmitter::binary<arith::RemUIOp>(a, b,
                                              std::min(a.most(), b.most() - 1));
}

Count distribution::ceilDiv(Count a, Count b) { return (a + (b - 1)) / b; }

Count distribution::lesser(Count a, Count b) {
  if (a.most() <= least(b))
    return a;
  if (b.most() <= least(a))
    return b;
  return CountEmitter::binary<arith::MinUIOp>(a, b,
                                              std::min(a.most(), b.most()));
}

Count distribution::greater(Count a, Count b) {
  if (a.most() <= least(b))
    return b;
  if (b.most() <= least(a))
    return a;
  return CountEmitter::binary<arith::MaxUIOp>(a, b,
                                              std::max(a.most(), b.most()));
}

Count distribution::excess(Count a, Count b) { return a - lesser(a, b); }

Count distribution::isLess(Count a, Count b) {
  if (a.most() < least(b))
    return 1;
  if (b.most() <= least(a))
    return 0;
  return CountEmitter::binary<arith::CmpIOp>(a, b, 1,
                                             arith::CmpIPredicate::ult);
}

Count distribution::isEqual(Count a, Count b) {
  if (a.most() < least(b) || b.most() < least(a))
    return 0;
  if (areConstant(a, b))
    return 1;
  return CountEmitter::binary<arith::CmpIOp>(a, b, 1, arith::CmpIPredicate::eq);
}

Count distribution::both(Count a, Count b) {
  return a.isConstant() || b.isConstant() ? a * b : CountEmitter::both(a, b);
}

Count distribution::choose(Count condition, Count ifTrue, Count ifFalse) {
  if (condition.isConstant())
    return condition.is(0) ? ifFalse : ifTrue;
  if (ifTrue.isConstant() && ifFalse.is(ifTrue.most()))
    return ifTrue;
  return CountEmitter::choose(condition, ifTrue, ifFalse);
}

Count distribution::product(ArrayRef<Count> factors) {
  Count result = 1;
  for (Count factor : factors)
    result = result * factor;
  return result;
}

SmallVector<Count> distribution::splitDigits(Count number,
                                             ArrayRef<Count> radices) {
  SmallVector<Count> digits(radices.size());
  for (size_t i : llvm::reverse(llvm::seq(radices.size()))) {
    if (i == 0) {
      digits[0] = number.atMost((radices[0] - 1).most());
      break;
    }
    digits[i] = number % radices[i];
    number = number / radices[i];
  }
  return digits;
}
