// Logic, shifts, and the instructions on fields of bits and bytes.

#include "Simulator/Jit/Lifter.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;

static constexpr StringLiteral logical = "b32 pred b64 b16";

template <Instruction::BinaryOps Operation>
static void liftLogic(Lifter &l) {
  const ptx::Type &type = l.takeType(logical);
  Value *a = l.read(1, type);
  l.write(l.CreateBinOp(Operation, a, l.read(2, type)));
}

static void liftNot(Lifter &l) {
  Value *a = l.read(1, l.takeType(logical));
  l.write(l.opcode() == "not" ? l.CreateNot(a)
                              : l.CreateZExt(l.CreateIsNull(a), a->getType()));
}

/// A shift by the width or more leaves only the sign.
static void liftShift(Lifter &l) {
  bool isLeft = l.opcode() == "shl";
  const ptx::Type &type = l.takeType(
      isLeft ? "b32 b64 b16" : "u32 s32 b32 u64 s64 b64 u16 s16 b16");
  Value *a = l.read(1, type), *amount = l.read(2);
  Value *fits = l.CreateICmpULT(amount, l.getInt32(type.bits));
  amount = l.CreateZExtOrTrunc(
      l.CreateSelect(fits, amount, l.getInt32(type.bits - 1)), a->getType());
  if (type.kind == ptx::Type::Signed)
    return l.write(l.CreateAShr(a, amount));
  Value *result = isLeft ? l.CreateShl(a, amount) : l.CreateLShr(a, amount);
  l.write(
      fits == l.getTrue()
          ? result
          : l.CreateSelect(fits, result, Constant::getNullValue(a->getType())));
}

/// Operand `index` as a count of bits, under `.clamp` or `.wrap`.
static Value *readCount(Lifter &l, unsigned index, bool wraps) {
  Value *count = l.read(index);
  if (wraps)
    return l.CreateAnd(count, 31);
  return l.CreateSelect(l.CreateICmpULT(count, l.getInt32(32)), count,
                        l.getInt32(32));
}

static void liftFunnelShift(Lifter &l) {
  bool isRight = l.expectOneOf({"l", "r"});
  l.takeType("b32");
  Value *both = l.join({l.read(1), l.read(2)});
  Value *count = l.CreateZExt(readCount(l, 3, l.expectOneOf({"clamp", "wrap"})),
                              both->getType());
  l.write(isRight ? l.split(l.CreateLShr(both, count), 2)[0]
                  : l.split(l.CreateShl(both, count), 2)[1]);
}

static uint64_t lookUp(uint64_t a, uint64_t b, uint64_t c, uint64_t table) {
  uint64_t result = 0;
  for (unsigned row = 0; row < 8; ++row)
    if (table >> row & 1)
      result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  return result;
}

/// With a `table`, the low two bits of `choices` pick one of its four.
static uint64_t permute(uint64_t low, uint64_t high, uint64_t choices,
                        uint64_t table) {
  if (table)
    choices = table >> 16 * (choices & 3);
  uint64_t bytes = low | high << 32, result = 0;
  for (unsigned i = 0; i < 4; ++i) {
    uint64_t choice = choices >> 4 * i, byte = bytes >> 8 * (choice & 7) & 0xFF;
    result |= (choice & 8 ? (byte >> 7) * 0xFF : byte) << 8 * i;
  }
  return result;
}

static void liftPermute(Lifter &l) {
  static constexpr uint64_t tables[] = {
      0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
      0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  l.takeType("b32");
  auto mode = l.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
  l.write(l.compute(
      permute, 32,
      {l.read(1), l.read(2), l.read(3), l.getInt64(mode ? tables[*mode] : 0)}));
}

static uint64_t maskOf(uint64_t start, uint64_t length) {
  return start < 64 ? maskTrailingOnes<uint64_t>(std::min<uint64_t>(length, 64))
                          << start
                    : 0;
}

/// `value` is extended to 64 bits, so past its width it has only its sign.
static uint64_t extractField(uint64_t value, uint64_t start, uint64_t length,
                             uint64_t isSigned) {
  start &= 0xFF;
  length = std::min<uint64_t>(length & 0xFF, 64);
  if (length == 0)
    return 0;
  if (!isSigned)
    return start < 64 ? value >> start & maskOf(0, length) : 0;
  return SignExtend64(
      static_cast<int64_t>(value) >> std::min<uint64_t>(start, 63), length);
}

static uint64_t insertField(uint64_t field, uint64_t base, uint64_t start,
                            uint64_t length) {
  uint64_t mask = maskOf(start & 0xFF, length & 0xFF);
  return (base & ~mask) | (field << (start & 63) & mask);
}

static void liftExtract(Lifter &l) {
  const ptx::Type &type = l.takeType("u32 s32 u64 s64");
  bool isSigned = type.kind == ptx::Type::Signed;
  l.write(l.compute(extractField, type.bits,
                    {l.CreateIntCast(l.read(1, type), l.getInt64Ty(), isSigned),
                     l.read(2), l.read(3), l.getInt1(isSigned)}));
}

static void liftInsert(Lifter &l) {
  const ptx::Type &type = l.takeType("b32 b64");
  l.write(l.compute(insertField, type.bits,
                    {l.read(1, type), l.read(2, type), l.read(3), l.read(4)}));
}

static void liftExtend(Lifter &l) {
  bool isSigned = l.takeType("u32 s32").kind == ptx::Type::Signed;
  l.write(l.compute(extractField, 32,
                    {l.read(1), l.getInt32(0),
                     readCount(l, 2, l.expectOneOf({"clamp", "wrap"})),
                     l.getInt1(isSigned)}));
}

static void liftMask(Lifter &l) {
  l.takeType("b32");
  bool wraps = l.expectOneOf({"clamp", "wrap"});
  l.write(l.compute(insertField, 32,
                    {l.getInt32(UINT32_MAX), l.getInt32(0),
                     readCount(l, 1, wraps), readCount(l, 2, wraps)}));
}

/// Each takes a value and its width.
static void liftCount(Lifter &l, Lifter::Formula *formula, bool keepsWidth) {
  const ptx::Type &type = l.takeType("b32 b64");
  l.write(l.compute(formula, keepsWidth ? type.bits : 32,
                    {l.read(1, type), l.getInt32(type.bits)}));
}

static uint64_t countOnes(uint64_t value, uint64_t, uint64_t, uint64_t) {
  return popcount(value);
}

static uint64_t countZeros(uint64_t value, uint64_t bits, uint64_t, uint64_t) {
  return bits - bit_width(value);
}

static uint64_t reverse(uint64_t value, uint64_t bits, uint64_t, uint64_t) {
  return reverseBits(value) >> (64 - bits);
}

static uint64_t findTop(uint64_t value, uint64_t bits, uint64_t isSigned,
                        uint64_t givesShift) {
  if (isSigned && value >> (bits - 1))
    value = ~value & maskOf(0, bits);
  uint64_t width = bit_width(value);
  return givesShift && width ? bits - width : width - 1;
}

static void liftFind(Lifter &l) {
  const ptx::Type &type = l.takeType("u32 s32 u64 s64");
  l.write(l.compute(findTop, 32,
                    {l.read(1, type), l.getInt32(type.bits),
                     l.getInt1(type.kind == ptx::Type::Signed),
                     l.getInt1(l.take("shiftamt"))}));
}

ArrayRef<Opcode> sim::bitOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"and", liftLogic<Instruction::And>},
      {"or", liftLogic<Instruction::Or>},
      {"xor", liftLogic<Instruction::Xor>},
      {"not", liftNot},
      {"cnot", liftNot},
      {"shl", liftShift},
      {"shr", liftShift},
      {"shf", liftFunnelShift},
      {"lop3",
       [](Lifter &l) {
         l.takeType("b32");
         l.write(l.compute(lookUp, 32,
                           {l.read(1), l.read(2), l.read(3),
                            l.getInt32(l.constant(4, 0xFF))}));
       }},
      {"prmt", liftPermute},
      {"bfe", liftExtract},
      {"bfi", liftInsert},
      {"szext", liftExtend},
      {"bmsk", liftMask},
      {"popc", [](Lifter &l) { liftCount(l, countOnes, false); }},
      {"clz", [](Lifter &l) { liftCount(l, countZeros, false); }},
      {"brev", [](Lifter &l) { liftCount(l, ::reverse, true); }},
      {"bfind", liftFind},
  };
  return opcodes;
}
