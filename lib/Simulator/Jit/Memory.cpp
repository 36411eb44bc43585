// Loads, stores, atomics, and conversions between address spaces.
//
// An address is always 64 bits wide here. Only a shared one differs from its
// generic form, but local and parameter addresses also work from their low 32
// bits, where some compilers keep them.

#include "Simulator/Jit/Lifter.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;
using ptx::Operand;

Site &sim::createAccess(Lifter &l, const char *name, Space space,
                        uint32_t bytes, bool reads, bool writes) {
  Site &site = l.createSite(name);
  site.space = space;
  site.bytes = site.alignment = bytes;
  site.reads = reads;
  site.writes = writes;
  return site;
}

static bool isShared(Space space) {
  return space == Space::Shared || space == Space::Cluster;
}

Value *sim::emitAccess(Lifter &l, Site &site, Value *address) {
  l.program.usesOperations |= site.atomic;
  l.program.usesGlobalAtomics |= site.atomic && !isShared(site.space);
  bool isSimple =
      site.space == Space::Global && !site.atomic && site.bytes <= 64;
  return l.callHost(
      isSimple ? accessGlobal : sim::access, l.getPtrTy(),
      {l.argument(Lifter::ThreadState), l.hostAddress(&site), address});
}

static void finishAccess(Lifter &l, const Site &site) {
  if (site.atomic)
    l.callHost(finishAtomic, l.getVoidTy(), {l.argument(Lifter::ThreadState)});
}

static void takeOrdering(Lifter &l, Site &site) {
  enum Ordering : uint8_t { Relaxed, Volatile, Acquire, Release, Both };
  l.ignore({"weak", "mmio"});
  auto ordering =
      l.takeOneOf({"relaxed", "volatile", "acquire", "release", "acq_rel"});
  site.atomic = (ordering || (site.reads && site.writes)) && site.bytes <= 16;
  site.acquires = ordering == Acquire || ordering == Both;
  site.releases = ordering == Release || ordering == Both;
  site.deviceScope =
      l.takeOneOf({"gpu", "sys", "cta", "cluster"}).value_or(0) < 2;
}

/// `policy` is the operand that `.L2::cache_hint` adds.
static void takeCacheHints(Lifter &l, unsigned policy) {
  if (l.take("L2::cache_hint"))
    l.read(policy, 64);
  l.ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "nc"});
  while (l.takePrefixed("L1::") || l.takePrefixed("L2::"))
    continue;
}

static unsigned takeVectorLength(Lifter &l) {
  std::optional<unsigned> length = l.takeOneOf({"v2", "v4", "v8"});
  return length ? 2 << *length : 1;
}

/// The host's address of a parameter that is named and that the access fits.
static Value *findParameter(Lifter &l, const Operand &place, const Site &site) {
  if (site.space != Space::Parameter || place.items.size() != 1 ||
      place.items[0].kind != Operand::Variable)
    return nullptr;
  const Operand &base = place.items[0];
  const ptx::Variable &variable = l.ptx.variables[base.index];
  uint64_t offset = base.value + place.value;
  if (variable.space != ptx::Variable::Parameter || offset > variable.bytes ||
      site.bytes > variable.bytes - offset)
    return nullptr;
  KernelPlan::Place found = l.plan.places.lookup(base.index);
  if (found.space == Space::Local)
    return l.offsetBy(l.localArray(found.where), offset);
  if (site.writes)
    return nullptr;
  Value *entry =
      l.offsetBy(l.argument(Lifter::Parameters), sizeof(char *) * found.where);
  return l.offsetBy(l.CreateLoad(l.getPtrTy(), entry), offset);
}

static void liftLoadOrStore(Lifter &l) {
  bool stores = l.opcode() == "st";
  Space space = l.takeSpace();
  unsigned length = takeVectorLength(l);
  const ptx::Type &type =
      l.takeType("b32 b64 b16 b8 f32 u32 u64 u16 u8 s32 s64 s16 s8 f64 b128");
  Site &site = createAccess(l, stores ? "store" : "load", space,
                            length * type.bits / 8, !stores, stores);
  if (site.bytes > 32)
    return l.fail("moves more than 32 bytes");
  takeOrdering(l, site);
  takeCacheHints(l, 2);
  const Operand &place = l.operand(stores ? 0 : 1);
  ArrayRef<Operand> registers = l.items(l.operand(stores ? 1 : 0), length);
  SmallVector<Value *, 4> values;
  for (const Operand &each : stores ? registers : ArrayRef<Operand>())
    values.push_back(l.read(each, type));

  Value *data = site.atomic ? nullptr : findParameter(l, place, site);
  if (stores && isShared(space) && !site.atomic && !l.program.isStrict) {
    for (auto [index, value] : enumerate(values))
      l.CreateAlignedStore(
          value, l.offsetBy(l.slotAddress(0), index * type.bits / 8), Align(1));
    data = l.callHost(accessToRepeat, l.getPtrTy(),
                      {l.argument(Lifter::ThreadState), l.hostAddress(&site),
                       l.address(place, space), l.slotAddress(0)});
  }
  if (!data)
    data = emitAccess(l, site, l.address(place, space));
  for (auto [index, each] : enumerate(registers)) {
    Value *at = l.offsetBy(data, index * type.bits / 8);
    if (stores)
      l.CreateAlignedStore(values[index], at, Align(1));
    else
      l.write(each, l.CreateAlignedLoad(l.getIntNTy(type.bits), at, Align(1)),
              type.kind == ptx::Type::Signed);
  }
  finishAccess(l, site);
}

namespace {
enum Update : uint8_t { Add, Min, Max, And, Or, Xor, Exchange, Swap, Inc, Dec };
} // namespace

/// What an atomic leaves in place of `old`. `Swap` stores `other`.
static Value *update(Lifter &l, unsigned kind, const ptx::Type &type,
                     Space space, Value *old, Value *value, Value *other) {
  if (type.kind == ptx::Type::Float && kind <= Max) {
    static constexpr FloatOperation::Function functions[] = {
        FloatOperation::Add, FloatOperation::Minimum, FloatOperation::Maximum};
    FloatOperation op = {functions[kind], formatOf(type), formatOf(type)};
    if (type.name == "f32" && !isShared(space))
      op.flags = FloatOperation::Flushes;
    return computeLanes(l, op, type, {old, value});
  }
  Value *zero = Constant::getNullValue(old->getType());
  Value *one = ConstantInt::get(old->getType(), 1);
  Value *isLess = type.kind == ptx::Type::Signed ? l.CreateICmpSLT(old, value)
                                                 : l.CreateICmpULT(old, value);
  switch (kind) {
  case Add:
    return l.CreateAdd(old, value);
  case Min:
    return l.CreateSelect(isLess, old, value);
  case Max:
    return l.CreateSelect(isLess, value, old);
  case And:
    return l.CreateAnd(old, value);
  case Or:
    return l.CreateOr(old, value);
  case Xor:
    return l.CreateXor(old, value);
  case Swap:
    return l.CreateSelect(l.CreateICmpEQ(old, value), other, old);
  case Inc:
    return l.CreateSelect(isLess, l.CreateAdd(old, one), zero);
  case Dec: {
    Value *less = l.CreateSub(old, one);
    return l.CreateSelect(l.CreateICmpULT(less, value), less, value);
  }
  default:
    return value;
  }
}

/// Only one thread runs at a time, so an atomic is a load and a store.
static void liftAtomic(Lifter &l) {
  unsigned first = l.opcode() == "atom";
  Space space = l.takeSpace();
  unsigned length = takeVectorLength(l);
  unsigned kind = l.expectOneOf(
      {"add", "min", "max", "and", "or", "xor", "exch", "cas", "inc", "dec"});
  const ptx::Type &type = l.takeType(
      "u32 s32 b32 f32 u64 s64 b64 f64 b16 f16 bf16 f16x2 bf16x2 b128");
  l.take("noftz");
  Site &site =
      createAccess(l, "atomic", space, length * type.bits / 8, true, true);
  if (site.bytes > 16)
    return l.fail("updates more than 16 bytes");
  takeOrdering(l, site);
  takeCacheHints(l, first + 2 + (kind == Swap));
  auto values =
      map_to_vector(l.items(l.operand(first + 1), length),
                    [&](const Operand &each) { return l.read(each, type); });
  Value *other = kind == Swap ? l.read(first + 2, type) : nullptr;
  Value *data = emitAccess(l, site, l.address(first, space));
  for (auto [index, value] : enumerate(values)) {
    Value *at = l.offsetBy(data, index * type.bits / 8);
    Value *old = l.CreateAlignedLoad(value->getType(), at, Align(1));
    l.CreateAlignedStore(update(l, kind, type, space, old, value, other), at,
                         Align(1));
    if (first)
      l.write(l.items(l.operand(0), length)[index], old);
  }
  finishAccess(l, site);
}

static uint64_t windowOf(Space space) {
  if (isShared(space))
    return window::shared;
  return space == Space::Local ? window::local : window::parameter;
}

static void liftConvertAddress(Lifter &l) {
  bool leavesGeneric = l.take("to");
  Space space = l.takeSpace();
  const ptx::Type &type = l.takeType("u64 u32");
  if (space == Space::Generic)
    return l.fail("takes a state space");
  Value *address =
      l.pointer(l.operand(1), leavesGeneric ? Space::Generic : space);
  if (isShared(space))
    address = l.CreateAnd(address, UINT32_MAX);
  if (space != Space::Global && !leavesGeneric)
    address = l.CreateOr(
        l.CreateAnd(address, maskTrailingOnes<uint64_t>(window::shift)),
        windowOf(space) << window::shift);
  l.write(l.CreateTrunc(address, l.getIntNTy(type.bits)));
}

static void liftIsInSpace(Lifter &l) {
  Space space = l.takeSpace();
  if (space == Space::Generic)
    return l.fail("takes a state space");
  Value *address = l.pointer(l.operand(1), Space::Generic);
  Value *number = l.CreateLShr(address, window::shift);
  if (space == Space::Global)
    return l.write(
        l.CreateAnd(l.CreateICmpNE(number, l.getInt64(window::shared)),
                    l.CreateICmpNE(number, l.getInt64(window::local))));
  Value *result = l.CreateICmpEQ(number, l.getInt64(windowOf(space)));
  if (space == Space::Shared) {
    Value *own = l.CreateLoad(l.getInt32Ty(),
                              l.offsetBy(l.argument(Lifter::Cube),
                                         offsetof(CubeRegisters, sharedBase)));
    Value *offset = l.CreateSub(l.CreateTrunc(address, own->getType()), own);
    result = l.CreateAnd(result,
                         l.CreateICmpULT(offset, l.getInt32(1 << rankShift)));
  }
  l.write(result);
}

/// Compilers hoist `mapa` out of its guard, so a bad rank faults only at a use.
static uint64_t mapToPeer(uint64_t address, uint64_t rank, uint64_t, uint64_t) {
  constexpr uint64_t highest = 0xFF;
  return (address & ~(highest << rankShift)) | std::min(rank, highest)
                                                   << rankShift;
}

static void liftMapToPeer(Lifter &l) {
  l.require(90);
  Space space = l.takeSpace();
  const ptx::Type &type = l.takeType("u32 u64");
  l.write(l.compute(mapToPeer, type.bits,
                    {l.pointer(l.operand(1), space), l.read(2)}));
}

static void liftPrefetch(Lifter &l) {
  Space space = l.takeSpace();
  Value *address = l.address(0, space);
  if (!l.take("tensormap")) {
    l.expectOneOf({"L1", "L2", "L2::evict_last", "L2::evict_normal"});
    return;
  }
  l.require(90);
  if (space == Space::Parameter)
    address = l.CreateOr(address, window::parameter << window::shift);
  l.execute("prefetch", prefetchTensorMap, address);
}

static void liftCreatePolicy(Lifter &l) {
  l.expect({"fractional"});
  while (l.takePrefixed("L2::"))
    continue;
  l.takeType("b64");
  if (l.operandCount() > 1)
    l.read(1);
  l.write(l.getInt64(0));
}

ArrayRef<Opcode> sim::memoryOpcodes() {
  static constexpr Opcode opcodes[] = {
      {"ld", liftLoadOrStore},     {"ldu", liftLoadOrStore},
      {"st", liftLoadOrStore},     {"atom", liftAtomic},
      {"red", liftAtomic},         {"cvta", liftConvertAddress},
      {"isspacep", liftIsInSpace}, {"mapa", liftMapToPeer},
      {"prefetch", liftPrefetch},  {"createpolicy", liftCreatePolicy},
  };
  return opcodes;
}
