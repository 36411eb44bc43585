// Routes a kernel's memory accesses through the machine, and guards what would
// crash or hang the host.
//
// Every pointer stays 64 bits wide and holds a device address; the machine
// keeps the low half of a shared one.

#include "Simulator/Jit/Emitter.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace mlir::family::sim;
namespace sim = mlir::family::sim;

/// CUDA's limits on a thread's local memory and a kernel's static shared
/// memory.
static constexpr uint64_t maxLocalBytes = uint64_t{512} * 1024;
static constexpr uint64_t maxStaticSharedBytes = uint64_t{48} * 1024;

/// The ordering of `atom.ORDER.gpu.global.add.u32 $0, [address], value`.
static std::optional<AtomicOrdering>
matchOrderedAdd(ArrayRef<StringRef> words) {
  if (words.size() != 4 || words[1] != "$0")
    return std::nullopt;
  StringRef order = words[0];
  if (!order.consume_front("atom.") ||
      !order.consume_back(".gpu.global.add.u32"))
    return std::nullopt;
  return StringSwitch<std::optional<AtomicOrdering>>(order)
      .Case("relaxed", AtomicOrdering::Monotonic)
      .Case("acquire", AtomicOrdering::Acquire)
      .Case("release", AtomicOrdering::Release)
      .Case("acq_rel", AtomicOrdering::AcquireRelease)
      .Default(std::nullopt);
}

void sim::normaliseAtomics(Emitter &emitter) {
  // The NVPTX backend drops the ordering of `atomicrmw`.
  for (auto *update : emitter.collect<AtomicRMWInst>())
    update->setOrdering(AtomicOrdering::Monotonic);
  for (auto *call : emitter.collect<CallInst>()) {
    auto words = splitPtx(*call);
    auto ordering = words ? matchOrderedAdd(*words) : std::nullopt;
    if (!ordering)
      continue;
    Value *address = findPtxOperand(*call, (*words)[2]);
    Value *value = findPtxOperand(*call, (*words)[3]);
    if (!address || !value || value->getType() != call->getType())
      continue;
    emitter.SetInsertPoint(call);
    address = emitter.CreateBitOrPointerCast(
        emitter.CreateBitOrPointerCast(address, emitter.getInt64Ty()),
        emitter.getPtrTy(static_cast<unsigned>(Space::Global)));
    Value *before = emitter.CreateAtomicRMW(AtomicRMWInst::Add, address, value,
                                            Align(4), *ordering);
    emitter.replaceCall(*call, [&](unsigned, Type *) { return before; });
  }
}

static Space spaceOf(const Value *pointer) {
  return static_cast<Space>(pointer->getType()->getPointerAddressSpace());
}

static bool isShared(Space space) {
  return space == Space::Shared || space == Space::Cluster;
}

/// Lays out the static arrays and then the dynamic one. The first array gets
/// the alignment that it asks for and no more.
static Error placeSharedArrays(Emitter &emitter) {
  Program &program = emitter.program;
  Module &module = *emitter.function.getParent();
  auto bytesOf = [&](const GlobalVariable *array) -> uint64_t {
    return module.getDataLayout().getTypeAllocSize(array->getValueType());
  };
  SmallVector<GlobalVariable *> arrays;
  for (GlobalVariable &global : module.globals())
    arrays.push_back(&global);
  convertUsersOfConstantsToInstructions(
      SmallVector<Constant *>(arrays.begin(), arrays.end()));
  llvm::partition(arrays, bytesOf);

  emitter.SetInsertPoint(&emitter.function.getEntryBlock().front());
  uint64_t end = 0;
  for (GlobalVariable *array : arrays) {
    if (array->use_empty())
      continue;
    uint64_t alignment = module.getDataLayout()
                             .getValueOrABITypeAlignment(array->getAlign(),
                                                         array->getValueType())
                             .value();
    program.staticSharedBytes += std::min(bytesOf(array), maxLocalBytes);
    if (spaceOf(array) != Space::Shared || alignment > reservedSharedBytes ||
        program.staticSharedBytes > maxStaticSharedBytes)
      return createStringError(
          "global '" + array->getName() + "' of kernel '" + program.name +
          "': only shared arrays are simulated, aligned to at most 1024 bytes "
          "and with at most 48 KiB of static size in all");
    if (end == 0)
      end = program.sharedStart = reservedSharedBytes + alignment % 1024;
    uint64_t start = alignTo(end, alignment);
    end = program.dynamicSharedStart = start + bytesOf(array);
    program.usesOperations = true;
    Value *base = emitter.readRegister(Emitter::Cube,
                                       offsetof(CubeRegisters, sharedBase));
    array->replaceAllUsesWith(emitter.CreateIntToPtr(
        emitter.CreateAdd(base, emitter.getInt32(start)), array->getType()));
  }
  for (GlobalVariable *array : arrays)
    array->dropAllReferences();
  for (GlobalVariable *array : arrays)
    array->eraseFromParent();
  return Error::success();
}

static Error placeLocalArray(Emitter &emitter, AllocaInst &array) {
  Program &program = emitter.program;
  std::optional<TypeSize> bytes =
      array.getAllocationSize(array.getDataLayout());
  size_t index = program.localArrays.size();
  if (!bytes || *bytes > maxLocalBytes - program.localBytes ||
      index == window::maxObjects)
    return emitter.refuse(array, "a thread has at most 4096 local arrays, of "
                                 "constant sizes that sum to at most 512 KiB");
  program.localArrays.push_back(
      {program.localBytes, static_cast<uint32_t>(*bytes)});
  program.localBytes += alignTo(*bytes, 16);
  array.replaceAllUsesWith(emitter.CreateIntToPtr(
      emitter.getInt64(window::objectAddress(window::local, index)),
      array.getType()));
  array.eraseFromParent();
  return Error::success();
}

/// Only shared addresses differ from their generic form.
static void lowerCast(Emitter &emitter, AddrSpaceCastInst &cast) {
  Value *address =
      emitter.CreatePtrToInt(cast.getPointerOperand(), emitter.getInt64Ty());
  if (isShared(spaceOf(cast.getPointerOperand())) || isShared(spaceOf(&cast))) {
    address = emitter.CreateAnd(address, UINT32_MAX);
    if (!isShared(spaceOf(&cast)))
      address = emitter.CreateOr(address, window::shared << window::shift);
  }
  cast.replaceAllUsesWith(emitter.CreateIntToPtr(address, cast.getType()));
  cast.eraseFromParent();
}

static bool hasDeviceScope(const Instruction &atomic) {
  std::optional<StringRef> scope =
      atomic.getContext().getSyncScopeName(*getAtomicSyncScopeID(&atomic));
  return scope == "" || scope == "device";
}

/// Sends a load, store or atomic of `type` to the host address that the machine
/// gives for it.
template <typename Access>
static Error lowerAccess(Emitter &emitter, Access &access, const char *name,
                         Type *type, AtomicOrdering ordering) {
  Value *pointer = access.getPointerOperand();
  Site &site = emitter.createSite(access, name);
  site.space = spaceOf(pointer);
  site.bytes = access.getDataLayout().getTypeStoreSize(type);
  site.alignment = access.getAlign().value();
  site.reads = !isa<StoreInst>(access);
  site.writes = !isa<LoadInst>(access);
  site.atomic = access.isAtomic() || (access.isVolatile() && site.bytes <= 16);
  site.acquires = isAcquireOrStronger(ordering);
  site.releases = isReleaseOrStronger(ordering);
  if (!is_contained({Space::Generic, Space::Global, Space::Shared, Space::Local,
                     Space::Cluster},
                    site.space))
    return emitter.refuse(
        access, "address space " +
                    Twine(pointer->getType()->getPointerAddressSpace()) +
                    " is not simulated");
  if (access.isAtomic()) {
    if (site.bytes > 8)
      return emitter.refuse(access,
                            "atomics of over 8 bytes are not simulated");
    site.deviceScope = hasDeviceScope(access);
    site.alignment = std::max(site.alignment, site.bytes);
    access.setSyncScopeID(SyncScope::System);
  }
  access.setAlignment(Align(access.isAtomic() ? site.bytes : 1));
  access.dropUnknownNonDebugMetadata();

  Value *thread = emitter.function.getArg(Emitter::ThreadState);
  bool isSimple = site.space == Space::Global && !site.atomic &&
                  site.bytes > 0 && site.bytes <= std::min(site.alignment, 64U);
  access.setOperand(
      Access::getPointerOperandIndex(),
      emitter.callHost(isSimple ? accessGlobal : sim::access,
                       emitter.getPtrTy(),
                       {thread, emitter.hostAddress(&site), pointer}));
  if (site.atomic) {
    emitter.program.usesOperations = true;
    emitter.program.usesGlobalAtomics |= !isShared(site.space);
    emitter.SetInsertPoint(access.getNextNode());
    emitter.callHost(finishAtomic, emitter.getVoidTy(), {thread});
  }
  return Error::success();
}

static Error lowerMemoryInstruction(Emitter &emitter,
                                    Instruction &instruction) {
  emitter.SetInsertPoint(&instruction);
  if (auto *load = dyn_cast<LoadInst>(&instruction))
    return lowerAccess(emitter, *load, "load", load->getType(),
                       load->getOrdering());
  if (auto *store = dyn_cast<StoreInst>(&instruction))
    return lowerAccess(emitter, *store, "store",
                       store->getValueOperand()->getType(),
                       store->getOrdering());
  if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
    return lowerAccess(emitter, *update, "atomic", update->getType(),
                       update->getOrdering());
  if (auto *exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return lowerAccess(emitter, *exchange, "atomic",
                       exchange->getCompareOperand()->getType(),
                       exchange->getSuccessOrdering());
  if (auto *array = dyn_cast<AllocaInst>(&instruction))
    return placeLocalArray(emitter, *array);
  if (auto *cast = dyn_cast<AddrSpaceCastInst>(&instruction)) {
    lowerCast(emitter, *cast);
  } else {
    emitter.program.usesOperations = true;
    emitter.execute(emitter.createSite(instruction, "fence", fenceMemory),
                    {emitter.getInt1(hasDeviceScope(instruction))});
    instruction.eraseFromParent();
  }
  return Error::success();
}

Error sim::lowerMemory(Emitter &emitter) {
  std::vector<Instruction *> instructions = emitter.collect<Instruction>();
  erase_if(instructions, [](Instruction *instruction) {
    return !isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst,
                AllocaInst, FenceInst>(instruction);
  });
  // This turns casts of the arrays' addresses into instructions.
  if (Error error = placeSharedArrays(emitter))
    return error;
  std::vector<AddrSpaceCastInst *> casts = emitter.collect<AddrSpaceCastInst>();
  instructions.insert(instructions.begin(), casts.begin(), casts.end());
  for (Instruction *instruction : instructions)
    if (Error error = lowerMemoryInstruction(emitter, *instruction))
      return error;
  return Error::success();
}

/// Faults at the site of `culprit` if `condition` holds at the insertion point.
static void faultIf(Emitter &emitter, Value *condition,
                    const Instruction &culprit, sim::Operation *fault) {
  const Site &site = emitter.createSite(culprit, "", fault);
  emitter.SetInsertPoint(
      SplitBlockAndInsertIfThen(condition, emitter.GetInsertPoint(), true));
  emitter.execute(site);
}

static void guardDivision(Emitter &emitter, BinaryOperator &division) {
  emitter.SetInsertPoint(&division);
  Value *divisor = division.getOperand(1);
  Type *type = divisor->getType();
  Value *isBad = emitter.CreateIsNull(divisor);
  auto *constant = dyn_cast<ConstantInt>(divisor);
  if (constant && !constant->isZero() && !constant->isMinusOne())
    return;
  if (division.getOpcode() == Instruction::SDiv ||
      division.getOpcode() == Instruction::SRem) {
    APInt lowest = APInt::getSignedMinValue(type->getScalarSizeInBits());
    isBad = emitter.CreateOr(
        isBad,
        emitter.CreateAnd(
            emitter.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)),
            emitter.CreateICmpEQ(division.getOperand(0),
                                 ConstantInt::get(type, lowest))));
  }
  faultIf(emitter, type->isVectorTy() ? emitter.CreateOrReduce(isBad) : isBad,
          division, divideBadly);
}

/// Counts the thread's backward branches.
static void guardLoops(Emitter &emitter, uint64_t limit) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> edges;
  FindFunctionBackedges(emitter.function, edges);
  auto branches = map_to_vector(edges, [](auto edge) {
    return const_cast<Instruction *>(edge.first->getTerminator());
  });
  Value *count = emitter.createVariable(emitter.getInt64Ty());
  emitter.SetInsertPoint(emitter.function.getEntryBlock().getTerminator());
  emitter.CreateStore(emitter.getInt64(0), count);
  for (Instruction *branch : branches) {
    emitter.SetInsertPoint(branch);
    Value *taken = emitter.CreateLoad(emitter.getInt64Ty(), count);
    emitter.CreateStore(emitter.CreateAdd(taken, emitter.getInt64(1)), count);
    faultIf(emitter, emitter.CreateICmpUGE(taken, emitter.getInt64(limit)),
            *branch, exceedLoopLimit);
  }
}

void sim::insertGuards(Emitter &emitter, uint64_t loopLimit) {
  for (auto *end : emitter.collect<UnreachableInst>()) {
    emitter.SetInsertPoint(end);
    emitter.execute(emitter.createSite(*end, "", reachUnreachable));
  }
  for (auto *binary : emitter.collect<BinaryOperator>())
    if (binary->isIntDivRem())
      guardDivision(emitter, *binary);
  guardLoops(emitter, loopLimit);
}
