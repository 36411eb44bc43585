// The closed table of NVVM intrinsics and inline PTX that the simulator runs.

#include "Simulator/Jit/Emitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

#include <cmath>

using namespace llvm;
using namespace mlir::family::sim;
namespace sim = mlir::family::sim;

namespace {
enum class Needs : uint8_t { Nothing, Sm90, Sm90a };

struct Row {
  /// A regular expression for an intrinsic's name after "llvm.nvvm.", or for
  /// the words of inline PTX. `#` captures a number or an operand `$n`.
  const char *pattern;
  const char *name;
  /// Null for a hint that changes nothing here.
  sim::Operation *operation;
  /// What goes in the slots: numbers, operands `$n`, `*n` for the operands from
  /// n on, and `%n` for the n-th `#`.
  const char *slots = "*0";
  Needs needs = Needs::Nothing;
};

struct Approximation {
  const char *name;
  float (*unary)(float);
  float (*binary)(float, float);
};
} // namespace

#define SCOPE ".scope.(cta|cluster).space.(cta|cluster)"
#define POLL(wait) ".reg .pred p " wait " p # # selp.u32 [$]0 1 0 p"

// Enumerators appear as their values.
static constexpr Row intrinsics[] = {
    {"barrier.cta.sync.aligned.all", "barrier", syncCube},
    {"barrier.cta.sync.aligned.count", "barrier", syncCounted},
    {"barrier.cta.arrive.aligned.count", "barrier", arriveAtBarrier},
    {"bar.warp.sync", "warp barrier", syncWarp},
    {"barrier.cluster.arrive(.aligned)?", "cluster barrier", arriveAtCluster,
     "0", Needs::Sm90},
    {"barrier.cluster.arrive.relaxed(.aligned)?", "cluster barrier",
     arriveAtCluster, "1", Needs::Sm90},
    {"barrier.cluster.wait(.aligned)?", "cluster barrier", waitForCluster, "",
     Needs::Sm90},
    {"mapa(.shared.cluster)?", "mapa", mapToPeer, "*0", Needs::Sm90},

    {"shfl.sync.up.[if]32p?", "shuffle", shuffle, "*0 0"},
    {"shfl.sync.down.[if]32p?", "shuffle", shuffle, "*0 1"},
    {"shfl.sync.bfly.[if]32p?", "shuffle", shuffle, "*0 2"},
    {"shfl.sync.idx.[if]32p?", "shuffle", shuffle, "*0 3"},
    {"vote.all.sync", "vote", vote, "*0 0"},
    {"vote.any.sync", "vote", vote, "*0 1"},
    {"vote.uni.sync", "vote", vote, "*0 2"},
    {"vote.ballot.sync", "vote", vote, "*0 3"},
    {"elect.sync", "election", elect, "*0", Needs::Sm90},
    {"setmaxnreg.inc.sync.aligned.u32", "setmaxnreg", increaseRegisters, "*0",
     Needs::Sm90a},
    {"setmaxnreg.dec.sync.aligned.u32", "setmaxnreg", decreaseRegisters, "*0",
     Needs::Sm90a},

    {"membar.cta", "fence", fenceMemory, "0"},
    {"membar.(gl|sys)", "fence", fenceMemory, "1"},
    {"fence.sc.cluster", "fence", fenceMemory, "0", Needs::Sm90},
    {"fence.proxy.async(.shared_cta|.shared_cluster)?", "fence", fenceProxy, "",
     Needs::Sm90},
    {"fence.mbarrier_init.release.cluster", "fence", fenceBarrierInit, "",
     Needs::Sm90},

    {"mbarrier.init.shared", "mbarrier.init", initMBarrier},
    {"mbarrier.inval.shared", "mbarrier.inval", invalidateMBarrier},
    {"mbarrier.arrive.shared", "mbarrier.arrive", arriveAtMBarrier, "$0 1 0"},
    {"mbarrier.arrive" SCOPE, "mbarrier.arrive", arriveAtMBarrier, "$0 $1 0",
     Needs::Sm90},
    {"mbarrier.arrive.expect.tx" SCOPE, "mbarrier.arrive", arriveAtMBarrier,
     "$0 1 $1", Needs::Sm90},
    {"mbarrier.expect.tx" SCOPE, "mbarrier.expect_tx", expectBytes, "*0",
     Needs::Sm90},
    {"mbarrier.test.wait.(shared|scope.cta.space.cta)", "mbarrier wait",
     testState},
    {"mbarrier.test.wait.parity.scope.cta.space.cta", "mbarrier wait",
     testParity},
    {"mbarrier.(test|try).wait(.tl)?" SCOPE, "mbarrier wait", testState, "*0",
     Needs::Sm90},
    {"mbarrier.(test|try).wait.parity(.tl)?" SCOPE, "mbarrier wait", testParity,
     "*0", Needs::Sm90},

    {"cp.async.c[ag].shared.global.#", "cp.async", copyAsync, "$0 $1 %0 %0"},
    {"cp.async.c[ag].shared.global.#.s", "cp.async", copyAsync, "$0 $1 %0 $2"},
    {"cp.async.commit.group", "commit", commitCopies},
    {"cp.async.wait.group", "wait", waitForCopies},
    {"cp.async.wait.all", "wait", waitForAllCopies},
    {"cp.async.mbarrier.arrive.shared", "mbarrier.arrive", arriveAfterCopies,
     "$0 1"},
    {"cp.async.mbarrier.arrive.noinc.shared", "mbarrier.arrive",
     arriveAfterCopies, "$0 0"},

    {"cp.async.bulk.tensor.g2s.tile.#d", "TMA load", loadTensor, "%0 1 *0",
     Needs::Sm90},
    {"cp.async.bulk.tensor.g2s.cta.tile.#d", "TMA load", loadTensor, "%0 0 *0",
     Needs::Sm90},
    {"cp.async.bulk.tensor.s2g.tile.#d", "TMA store", storeTensor, "%0 *0",
     Needs::Sm90},
    {"cp.async.bulk.commit.group", "commit", commitStores, "", Needs::Sm90},
    {"cp.async.bulk.wait.group", "wait", waitForStores, "$0 0", Needs::Sm90},
    {"cp.async.bulk.wait.group.read", "wait", waitForStores, "$0 1",
     Needs::Sm90},
    {"prefetch.tensormap.p[0-9]+", "prefetch", prefetchTensorMap, "*0",
     Needs::Sm90},

    {"ldmatrix.sync.aligned.m8n8.x#.b16.p3", "ldmatrix", loadMatrices,
     "%0 0 $0"},
    {"ldmatrix.sync.aligned.m8n8.x#.trans.b16.p3", "ldmatrix", loadMatrices,
     "%0 1 $0"},
    {"stmatrix.sync.aligned.m8n8.x#.b16.p3", "stmatrix", storeMatrices,
     "%0 0 *0", Needs::Sm90},
    {"stmatrix.sync.aligned.m8n8.x#.trans.b16.p3", "stmatrix", storeMatrices,
     "%0 1 *0", Needs::Sm90},
    {"mma.m16n8k16.row.col.f32.f32", "mma.sync", multiplyInWarp, "0 *0"},
    {"mma.m16n8k16.row.col.bf16", "mma.sync", multiplyInWarp, "1 *0"},
    {"mma.m16n8k8.row.col.tf32", "mma.sync", multiplyInWarp, "2 *0"},
    {"wgmma.fence.sync.aligned", "wgmma.fence", fenceProducts, "",
     Needs::Sm90a},
    {"wgmma.commit_group.sync.aligned", "wgmma.commit_group", commitProducts,
     "", Needs::Sm90a},
    {"wgmma.wait_group.sync.aligned", "wgmma.wait_group", waitForProducts, "*0",
     Needs::Sm90a},

    {"griddepcontrol.wait", "griddepcontrol", waitForEarlierLaunches, "",
     Needs::Sm90},
    {"griddepcontrol.launch.dependents", "griddepcontrol", releaseLaterLaunch,
     "", Needs::Sm90},
    {"nanosleep|prefetch.global.L[12]", "hint", nullptr},
    {"cp.async.bulk.tensor.prefetch.tile.[1-5]d", "hint", nullptr},
};

static constexpr Row inlinePtx[] = {
    {"bar.arrive # #", "barrier", arriveAtBarrier, "%0 %1"},
    {".reg .pred P1 LAB_WAIT: mbarrier.try_wait.parity.shared.b64 P1 # # # "
     "@P1 bra.uni DONE bra.uni LAB_WAIT DONE:",
     "mbarrier wait", waitForParity, "%0 %1", Needs::Sm90},
    {POLL("mbarrier.test_wait.parity.shared.b64"), "mbarrier wait", testParity,
     "%0 %1"},
    {POLL("mbarrier.try_wait.parity(.acquire.cluster)?.shared(::cta)?.b64"),
     "mbarrier wait", testParity, "%0 %1", Needs::Sm90},
};

#undef SCOPE
#undef POLL

/// The host's functions stand in for the device's approximations.
static constexpr Approximation approximations[] = {
    {"ex2.approx", [](float x) { return std::exp2(x); }},
    {"lg2.approx", [](float x) { return std::log2(x); }},
    {"rcp.approx", [](float x) { return 1 / x; }},
    {"rcp.rn", [](float x) { return 1 / x; }},
    {"rsqrt.approx", [](float x) { return 1 / std::sqrt(x); }},
    {"sqrt.approx", [](float x) { return std::sqrt(x); }},
    {"sqrt.rn", [](float x) { return std::sqrt(x); }},
    {"sin.approx", [](float x) { return std::sin(x); }},
    {"cos.approx", [](float x) { return std::cos(x); }},
    {"tanh.approx", [](float x) { return std::tanh(x); }},
    {"div.full", nullptr, [](float x, float y) { return x / y; }},
    {"div.rn", nullptr, [](float x, float y) { return x / y; }},
    {"div.approx", nullptr,
     [](float x, float y) { return x * (std::abs(y) > 0x1p126F ? 0 : 1 / y); }},
};

static float flushSubnormal(float x) {
  return std::fpclassify(x) == FP_SUBNORMAL ? std::copysign(0.0F, x) : x;
}

static float approximate(const Approximation *function, uint32_t flushes,
                         float x, float y) {
  if (flushes) {
    x = flushSubnormal(x);
    y = flushSubnormal(y);
  }
  float result = function->unary ? function->unary(x) : function->binary(x, y);
  return flushes ? flushSubnormal(result) : result;
}

/// Such as "ex2.approx.ftz.f32"; null for another name.
static Value *emitApproximation(Emitter &emitter, StringRef name,
                                ArrayRef<Value *> operands) {
  if (operands.empty() || is_contained(operands, nullptr) ||
      !operands.front()->getType()->isFloatTy() ||
      !operands.back()->getType()->isFloatTy())
    return nullptr;
  if (!name.consume_back(".f32"))
    name.consume_back(".f");
  bool flushes = name.consume_back(".ftz");
  for (const Approximation &function : approximations)
    if (name == function.name)
      return emitter.callHost(approximate, emitter.getFloatTy(),
                              {emitter.hostAddress(&function),
                               emitter.getInt32(flushes), operands.front(),
                               operands.back()});
  return nullptr;
}

/// Such as "tid.x"; null for a register that is not simulated.
static Value *emitSpecialRegister(Emitter &emitter, StringRef name) {
  struct Register {
    StringLiteral name;
    Emitter::Argument file;
    size_t offset;
  };
  static constexpr Register registers[] = {
      {"tid", Emitter::Unit, offsetof(UnitRegisters, id)},
      {"laneid", Emitter::Unit, offsetof(UnitRegisters, lane)},
      {"warpid", Emitter::Unit, offsetof(UnitRegisters, warp)},
      {"ntid", Emitter::Cube, offsetof(CubeRegisters, size)},
      {"ctaid", Emitter::Cube, offsetof(CubeRegisters, id)},
      {"nctaid", Emitter::Cube, offsetof(CubeRegisters, gridSize)},
      {"clusterid", Emitter::Cube, offsetof(CubeRegisters, clusterId)},
      {"nclusterid", Emitter::Cube, offsetof(CubeRegisters, clusterCount)},
      {"cluster.ctaid", Emitter::Cube, offsetof(CubeRegisters, idInCluster)},
      {"cluster.ctarank", Emitter::Cube, offsetof(CubeRegisters, idInCluster)},
      {"cluster.nctaid", Emitter::Cube, offsetof(CubeRegisters, clusterSize)},
      {"cluster.nctarank", Emitter::Cube, offsetof(CubeRegisters, clusterSize)},
      {"dynamic_smem_size", Emitter::Cube,
       offsetof(CubeRegisters, dynamicSharedBytes)},
  };
  if (name == "warpsize")
    return emitter.getInt32(mlir::family::Chip::planeSize);
  size_t axis = 0;
  if (auto [vector, suffix] = name.rsplit('.'); suffix.size() == 1) {
    name = vector;
    axis = suffix[0] - 'x';
  }
  for (const Register &entry : registers)
    if (entry.name == name && axis < 3)
      return emitter.readRegister(entry.file,
                                  entry.offset + axis * sizeof(uint32_t));
  return nullptr;
}

/// `cvt.rn.bf16x2.f32` and its f16 twin put their first operand in the high
/// half.
static Value *emitPackedConversion(Emitter &emitter, CallInst &call) {
  Value *pair = PoisonValue::get(FixedVectorType::get(emitter.getFloatTy(), 2));
  for (unsigned i = 0; i < 2; ++i)
    pair = emitter.CreateInsertElement(pair, call.getArgOperand(1 - i), i);
  return emitter.CreateFPTrunc(pair, call.getType());
}

std::optional<SmallVector<StringRef>> sim::splitPtx(const CallInst &call) {
  auto *ptx = dyn_cast<InlineAsm>(call.getCalledOperand());
  if (!ptx)
    return std::nullopt;
  SmallVector<StringRef> words;
  SplitString(ptx->getAsmString(), words, " \t\n{}[],;");
  return words;
}

Value *sim::findPtxOperand(const CallInst &call, StringRef word) {
  int64_t number = 0;
  bool isOperand = word.consume_front("$");
  if (!to_integer(word, number, 10))
    return nullptr;
  if (!isOperand)
    return ConstantInt::getSigned(Type::getInt32Ty(call.getContext()),
                                  static_cast<int32_t>(number));
  // Inline PTX numbers its results before its operands.
  if (Type *type = call.getType(); call.isInlineAsm() && !type->isVoidTy())
    number -= type->isStructTy() ? type->getStructNumElements() : 1;
  return number >= 0 && number < call.arg_size() ? call.getArgOperand(number)
                                                 : nullptr;
}

static constexpr StringLiteral assertionText = "family.assertion";

void sim::detachAssertionTexts(Emitter &emitter) {
  for (auto *call : emitter.collect<CallInst>()) {
    StringRef text;
    if (call->getCalledOperand()->getName() != "__assertfail" ||
        call->arg_empty() ||
        !getConstantStringInfo(call->getArgOperand(0)->stripPointerCasts(),
                               text))
      continue;
    call->addFnAttr(Attribute::get(call->getContext(), assertionText, text));
    for (Use &argument : call->args())
      argument = PoisonValue::get(argument->getType());
  }
  for (GlobalVariable &global : emitter.function.getParent()->globals())
    global.removeDeadConstantUsers();
}

namespace {
/// Looks instructions up in the tables, and rewrites them.
class Lowering {
public:
  explicit Lowering(Emitter &emitter) : emitter(emitter) {}
  Error lower(CallInst &call);

private:
  struct Match {
    const Row *row = nullptr;
    SmallVector<std::string, 3> captures;
  };
  const Match &find(ArrayRef<Row> table, StringRef text);
  Error emit(CallInst &call, const Match &match);
  Value *emitValue(CallInst &call, StringRef name);

  Emitter &emitter;
  StringMap<Match> matches;
};
} // namespace

const Lowering::Match &Lowering::find(ArrayRef<Row> table, StringRef text) {
  auto [entry, isNew] = matches.try_emplace(text);
  for (const Row &row : isNew ? table : ArrayRef<Row>()) {
    // A cheap test spares most rows the compilation of their pattern.
    StringRef pattern = row.pattern;
    if (!pattern.contains('|') && !text.starts_with(pattern.take_front(3)))
      continue;
    SmallVector<StringRef> groups;
    if (!Regex("^(" + join(split(pattern, '#'), "([$]?[0-9]+)") + ")$")
             .match(text, &groups))
      continue;
    entry->second.row = &row;
    for (StringRef group : drop_begin(groups))
      if (!group.empty() && isDigit(group.ltrim('$').front()))
        entry->second.captures.emplace_back(group);
    break;
  }
  return entry->second;
}

Error Lowering::emit(CallInst &call, const Match &match) {
  const Row &row = *match.row;
  const mlir::family::Chip &chip = emitter.chip;
  if ((row.needs == Needs::Sm90 && chip.capability < 90) ||
      (row.needs == Needs::Sm90a && !chip.hasWgmma))
    return emitter.refuse(call,
                          Twine("this ") + row.name + " needs " +
                              (row.needs == Needs::Sm90 ? "sm_90" : "sm_90a") +
                              ", but the chip is " + chip.name);
  SmallVector<StringRef> words;
  SplitString(row.slots, words);
  SmallVector<Value *> operands;
  for (StringRef word : words) {
    if (word[0] == '*')
      append_range(operands, drop_begin(call.args(), word[1] - '0'));
    else
      operands.push_back(findPtxOperand(
          call, word[0] == '%' ? match.captures[word[1] - '0'] : word));
  }
  if (any_of(operands, [&](Value *operand) {
        return !operand || call.getDataLayout().getTypeStoreSize(
                               operand->getType()) > sizeof(uint64_t);
      }))
    return emitter.refuse(call,
                          "the inline PTX lacks a register that it names");
  if (row.operation) {
    // Nearly every kernel has `griddepcontrol`, which needs no other state.
    emitter.program.usesOperations |= StringRef(row.name) != "griddepcontrol";
    emitter.execute(emitter.createSite(call, row.name, row.operation),
                    operands);
  }
  emitter.replaceCall(call, [&](unsigned index, Type *type) {
    return emitter.loadSlot(index, type);
  });
  return Error::success();
}

/// The value of an intrinsic that needs no site, or null.
Value *Lowering::emitValue(CallInst &call, StringRef name) {
  if (name.consume_front("read.ptx.sreg."))
    return emitSpecialRegister(emitter, name);
  if (name == "ff2bf16x2.rn" || name == "ff2f16x2.rn")
    return emitPackedConversion(emitter, call);
  return emitApproximation(emitter, name, SmallVector<Value *>(call.args()));
}

Error Lowering::lower(CallInst &call) {
  emitter.SetInsertPoint(&call);
  auto replaceWith = [&](Value *value) {
    emitter.replaceCall(call, [&](unsigned, Type *) { return value; });
    return Error::success();
  };

  if (auto words = splitPtx(call)) {
    std::string text = join(*words, " ");
    if (const Match &match = find(inlinePtx, text); match.row)
      return emit(call, match);
    if (words->size() == 3 && (*words)[1] == "$0" &&
        call.getType()->isFloatTy())
      if (Value *value = emitApproximation(emitter, words->front(),
                                           findPtxOperand(call, words->back())))
        return replaceWith(value);
    return emitter.refuse(call, "the inline PTX '" + text +
                                    "' is not in the simulator's table");
  }

  if (Attribute text = call.getFnAttr(assertionText); text.isValid()) {
    Site &site = emitter.createSite(call, "assertion", failAssertion);
    site.message = text.getValueAsString();
    emitter.execute(site);
    return replaceWith(nullptr);
  }

  StringRef fullName = call.getCalledOperand()->getName(), name = fullName;
  auto *intrinsic = dyn_cast<IntrinsicInst>(&call);
  if (!intrinsic)
    return emitter.refuse(call,
                          "calls are not simulated; inline '" + name + "'");
  if (name.consume_front("llvm.nvvm.")) {
    if (Value *value = emitValue(call, name))
      return replaceWith(value);
    if (const Match &match = find(intrinsics, name); match.row)
      return emit(call, match);
  } else if (intrinsic->getIntrinsicID() == Intrinsic::trap) {
    emitter.execute(emitter.createSite(call, "trap", trap));
    return replaceWith(nullptr);
  } else if (intrinsic->isAssumeLikeIntrinsic() && call.use_empty()) {
    return replaceWith(nullptr);
  } else if (call.doesNotAccessMemory() &&
             !call.getCalledFunction()->isTargetIntrinsic()) {
    return Error::success();
  }
  return emitter.refuse(call, "the intrinsic '" + fullName +
                                  "' is not in the simulator's table");
}

Error sim::lowerInstructions(Emitter &emitter, ArrayRef<CallInst *> calls) {
  Lowering lowering(emitter);
  for (CallInst *call : calls)
    if (Error error = lowering.lower(*call))
      return error;
  return Error::success();
}
