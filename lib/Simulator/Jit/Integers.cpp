// Integer arithmetic, comparisons and moves.

#include "Simulator/Jit/Lifter.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;
using ptx::Operand;

static constexpr StringLiteral integers = "s32 u32 s64 u64 s16 u16";
static constexpr StringLiteral packedIntegers =
    "s32 u32 s64 u64 s16 u16 s16x2 u16x2";

static bool isSigned(const ptx::Type &type) {
  return type.kind == ptx::Type::Signed;
}

static Value *widen(Lifter &l, Value *value, bool isSigned) {
  return l.CreateIntCast(value, value->getType()->getExtendedType(), isSigned);
}

static Value *saturate32(Lifter &l, Value *wide) {
  return l.compute(
      [](uint64_t x, uint64_t, uint64_t, uint64_t) -> uint64_t {
        return std::clamp<int64_t>(static_cast<int64_t>(x), INT32_MIN,
                                   INT32_MAX);
      },
      32, wide);
}

/// Adds or subtracts, with the carry if the instruction reads or writes it.
static Value *addWithCarry(Lifter &l, Value *a, Value *b, bool subtracts) {
  bool reads = l.opcode().ends_with("c"), writes = l.take("cc");
  auto apply = [&](Value *x, Value *y) {
    return subtracts ? l.CreateSub(x, y) : l.CreateAdd(x, y);
  };
  if (!reads && !writes)
    return apply(a, b);
  Value *sum = apply(widen(l, a, false), widen(l, b, false));
  if (reads)
    sum = apply(sum, l.CreateZExt(l.read(l.carry, 1), sum->getType()));
  auto halves = l.split(sum, 2);
  if (writes)
    l.write(l.carry, l.CreateIsNotNull(halves[1]));
  return halves[0];
}

/// Writes `apply` of each lane of operands 1 and 2.
static void liftLanes(Lifter &l, const ptx::Type &type,
                      function_ref<Value *(Value *, Value *)> apply) {
  auto lanes = l.split(l.read(1, type), type.lanes);
  for (auto [a, b] : zip(lanes, l.split(l.read(2, type), type.lanes)))
    a = apply(a, b);
  l.write(l.join(lanes));
}

static void liftAdd(Lifter &l) {
  const ptx::Type &type = l.takeType(packedIntegers);
  bool subtracts = l.opcode().starts_with("sub");
  bool saturates = type.name == "s32" && l.take("sat");
  liftLanes(l, type, [&](Value *a, Value *b) {
    if (!saturates)
      return addWithCarry(l, a, b, subtracts);
    return saturate32(
        l, addWithCarry(l, widen(l, a, true), widen(l, b, true), subtracts));
  });
}

static void liftMultiply(Lifter &l) {
  enum Half : uint8_t { Low, High, Wide };
  bool isShort = l.opcode().ends_with("24");
  unsigned half = l.expectOneOf({"lo", "hi", "wide"});
  const ptx::Type &type = l.takeType(isShort        ? "s32 u32"
                                     : half == Wide ? "s32 u32 s16 u16"
                                                    : StringRef(integers));
  auto factor = [&](unsigned index) {
    Value *value = l.read(index, type);
    if (isShort)
      value = l.CreateIntCast(l.CreateTrunc(value, l.getIntNTy(24)),
                              value->getType(), isSigned(type));
    return half == Low ? value : widen(l, value, isSigned(type));
  };
  Value *first = factor(1), *result = l.CreateMul(first, factor(2));
  if (half == High)
    result = l.CreateTrunc(l.CreateLShr(result, isShort ? 16 : type.bits),
                           l.getIntNTy(type.bits));
  if (l.opcode().starts_with("mad"))
    result = addWithCarry(
        l, result, l.read(3, result->getType()->getIntegerBitWidth()), false);
  l.write(result);
}

/// PTX leaves a bad division's result open. Other compilers divide in masked
/// lanes and drop it, so it is a fault only under the strict rules.
static void liftDivide(Lifter &l) {
  const ptx::Type &type = l.takeType(integers);
  Value *a = l.read(1, type), *b = l.read(2, type);
  Value *ones = Constant::getAllOnesValue(a->getType());
  Value *isBad = l.CreateIsNull(b);
  if (isSigned(type))
    isBad = l.CreateOr(
        isBad,
        l.CreateAnd(
            l.CreateICmpEQ(b, ones),
            l.CreateICmpEQ(a, l.getInt(APInt::getSignedMinValue(type.bits)))));
  if (l.program.isStrict)
    l.faultIf(isBad, divideBadly);
  Value *isZero = l.CreateIsNull(b);
  b = l.CreateSelect(isBad, ConstantInt::get(b->getType(), 1), b);
  Value *result = nullptr;
  if (l.opcode() == "div")
    result = isSigned(type) ? l.CreateSDiv(a, b) : l.CreateUDiv(a, b);
  else
    result = isSigned(type) ? l.CreateSRem(a, b) : l.CreateURem(a, b);
  l.write(l.CreateSelect(isZero, ones, result));
}

static Value *isLess(Lifter &l, const ptx::Type &type, Value *a, Value *b) {
  return isSigned(type) ? l.CreateICmpSLT(a, b) : l.CreateICmpULT(a, b);
}

static void liftExtreme(Lifter &l) {
  const ptx::Type &type = l.takeType(packedIntegers);
  bool isMinimum = l.opcode() == "min";
  bool rectifies = isSigned(type) && l.take("relu");
  liftLanes(l, type, [&](Value *a, Value *b) {
    Value *result = l.CreateSelect(isLess(l, type, a, b), isMinimum ? a : b,
                                   isMinimum ? b : a);
    if (!rectifies)
      return result;
    return l.CreateSelect(l.CreateIsNeg(result),
                          Constant::getNullValue(a->getType()), result);
  });
}

static void liftSign(Lifter &l) {
  Value *a = l.read(1, l.takeType("s32 s64 s16"));
  Value *negated = l.CreateNeg(a);
  l.write(l.opcode() == "neg" ? negated
                              : l.CreateSelect(l.CreateIsNeg(a), negated, a));
}

static void liftDistance(Lifter &l) {
  const ptx::Type &type = l.takeType(integers);
  Value *a = l.read(1, type), *b = l.read(2, type);
  Value *difference = l.CreateSub(a, b);
  Value *distance = l.CreateSelect(isLess(l, type, a, b),
                                   l.CreateNeg(difference), difference);
  l.write(l.CreateAdd(distance, l.read(3, type)));
}

static void liftDotProduct(Lifter &l) {
  const ptx::Type &left = l.takeType("s32 u32"), &right = l.takeType("s32 u32");
  auto as = l.split(l.read(1), 4), bs = l.split(l.read(2), 4);
  Value *sum = l.read(3);
  for (auto [a, b] : zip(as, bs)) {
    Value *x = l.CreateIntCast(a, sum->getType(), isSigned(left));
    Value *y = l.CreateIntCast(b, sum->getType(), isSigned(right));
    sum = l.CreateAdd(sum, l.CreateMul(x, y));
  }
  l.write(sum);
}

/// The comparison of operands 1 and 2, for each lane.
static SmallVector<Value *, 4> compare(Lifter &l, const ptx::Type &type) {
  auto lanes = l.split(l.read(1, type), type.lanes);
  auto others = l.split(l.read(2, type), type.lanes);
  if (type.kind != ptx::Type::Float) {
    using enum CmpInst::Predicate;
    static constexpr CmpInst::Predicate predicates[] = {
        ICMP_EQ, ICMP_NE, ICMP_ULT, ICMP_ULE, ICMP_UGT, ICMP_UGE};
    std::optional<unsigned> ordered = l.takeOneOf({"lo", "ls", "hi", "hs"});
    CmpInst::Predicate predicate =
        predicates[ordered
                       ? *ordered + 2
                       : l.expectOneOf({"eq", "ne", "lt", "le", "gt", "ge"})];
    if (isSigned(type) && !ordered)
      predicate = ICmpInst::getSignedPredicate(predicate);
    return {l.CreateICmp(predicate, lanes[0], others[0])};
  }
  // In the order of LLVM's predicates.
  auto predicate = static_cast<CmpInst::Predicate>(
      CmpInst::FCMP_OEQ +
      l.expectOneOf({"eq", "gt", "ge", "lt", "le", "ne", "num", "nan", "equ",
                     "gtu", "geu", "ltu", "leu", "neu"}));
  Format format = formatOf(type);
  bool flushes = l.take("ftz");
  auto decode = [&](Value *bits) {
    auto convert = [&](Format to, uint32_t flags) {
      FloatOperation operation = {FloatOperation::Convert, format, to,
                                  Rounding::Nearest, flags};
      bits = l.compute(computeFloat, 8 * bytesOf(to),
                       {l.getInt64(bit_cast<uint64_t>(operation)), bits});
    };
    if (flushes)
      convert(format, FloatOperation::Flushes);
    if (bytesOf(format) < 4)
      convert(Format::F32, 0);
    return l.CreateBitCast(bits, format == Format::F64 ? l.getDoubleTy()
                                                       : l.getFloatTy());
  };
  for (auto [a, b] : zip(lanes, others)) {
    Value *left = decode(a);
    a = l.CreateFCmp(predicate, left, decode(b));
  }
  return lanes;
}

/// Applies the `.and`, `.or` or `.xor` with operand 3, if there is one.
static void combine(Lifter &l, MutableArrayRef<Value *> results) {
  static constexpr Instruction::BinaryOps operations[] = {
      Instruction::And, Instruction::Or, Instruction::Xor};
  if (std::optional<unsigned> which = l.takeOneOf({"and", "or", "xor"}))
    for (Value *&result : results)
      result = l.CreateBinOp(operations[*which], result, l.read(3, 1));
}

static constexpr StringLiteral comparable =
    "s32 u32 b32 f32 s64 u64 b64 f64 s16 u16 b16 f16 bf16 f16x2 bf16x2";

static void liftSetPredicate(Lifter &l) {
  auto results = compare(l, l.takeType(comparable));
  if (results.size() == 1 && l.operand(0).kind == Operand::Pair)
    results.push_back(l.CreateNot(results[0]));
  combine(l, results);
  l.writePair(results.front(), results.back());
}

static void liftSet(Lifter &l) {
  const ptx::Type &to = l.takeType("u32 s32 f32 u16 s16 f16 bf16 f16x2 bf16x2");
  auto results = compare(l, l.takeType(comparable));
  combine(l, results);
  IntegerType *lane = l.getIntNTy(to.bits / results.size());
  uint64_t truth =
      to.kind == ptx::Type::Float ? encodeFloat(formatOf(to), 1) : UINT64_MAX;
  for (Value *&result : results)
    result = l.CreateSelect(result, l.CreateTrunc(l.getInt64(truth), lane),
                            ConstantInt::get(lane, 0));
  l.write(l.join(results));
}

static constexpr StringLiteral selectable =
    "b32 f32 b64 b16 s32 u32 s64 u64 f64 s16 u16";

static void liftSelect(Lifter &l) {
  const ptx::Type &type = l.takeType(selectable);
  Value *a = l.read(1, type), *b = l.read(2, type), *takesFirst = nullptr;
  if (l.opcode() == "selp")
    takesFirst = l.read(3, 1);
  else if (isSigned(l.takeType("s32 f32")))
    takesFirst = l.CreateIsNotNeg(l.read(3));
  else
    takesFirst = l.CreateFCmpOGE(l.CreateBitCast(l.read(3), l.getFloatTy()),
                                 ConstantFP::getZero(l.getFloatTy()));
  l.write(l.CreateSelect(takesFirst, a, b));
}

static void liftMove(Lifter &l) {
  const ptx::Type &type =
      l.takeType("b32 b64 b16 pred u32 u64 u16 s32 s64 s16 f32 f64 b128");
  const Operand &to = l.operand(0), &from = l.operand(1);
  if (l.resultSlot(to) && l.resultSlot(from) && type.bits == 32) {
    l.storeSlot(l.resultSlot(to), l.loadSlot(l.resultSlot(from), 64));
    return l.forget(to);
  }
  size_t count = std::max(to.items.size(), from.items.size());
  if (count == 0)
    return l.write(l.read(from, type));
  if (!is_contained({1U, 2U, 4U}, count) || type.bits < 8 * count)
    return l.fail("cannot move a vector of " + Twine(count));
  if (to.kind == Operand::Vector) {
    // Triton unpacks sums of f16 before their wait, and uses them after it.
    bool mayBeInFlight =
        l.resultSlot(from) && type.bits == 32 && !l.program.isStrict;
    Value *whole =
        mayBeInFlight ? l.loadSlot(l.resultSlot(from)) : l.read(from, type);
    for (auto [item, piece] : zip(to.items, l.split(whole, count)))
      l.write(item, piece);
    return;
  }
  l.write(l.join(map_to_vector(l.items(from, count), [&](const Operand &item) {
    return l.read(item, type.bits / count);
  })));
}

/// For an opcode that floats have too.
template <void (*LiftInteger)(Lifter &)>
static void liftEither(Lifter &l) {
  (l.hasFloatType() ? liftFloatArithmetic : LiftInteger)(l);
}

ArrayRef<Opcode> sim::integerOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"add", liftEither<liftAdd>},
      {"sub", liftEither<liftAdd>},
      {"addc", liftAdd},
      {"subc", liftAdd},
      {"mul", liftEither<liftMultiply>},
      {"mad", liftEither<liftMultiply>},
      {"madc", liftMultiply},
      {"mul24", liftMultiply},
      {"mad24", liftMultiply},
      {"div", liftEither<liftDivide>},
      {"rem", liftDivide},
      {"min", liftEither<liftExtreme>},
      {"max", liftEither<liftExtreme>},
      {"abs", liftEither<liftSign>},
      {"neg", liftEither<liftSign>},
      {"sad", liftDistance},
      {"dp4a", liftDotProduct},
      {"setp", liftSetPredicate},
      {"set", liftSet},
      {"selp", liftSelect},
      {"slct", liftSelect},
      {"mov", liftMove},
  };
  return opcodes;
}
