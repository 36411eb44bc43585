// Rewrites a kernel's LLVM IR for the host, step by step, and JIT-compiles it.

#include "Simulator/Jit/Compiler.h"
#include "Simulator/Jit/Emitter.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

#include <cmath>

using namespace llvm;
using namespace mlir::family::sim;

static constexpr StringLiteral hostEntryName = "family.simulated";

static uint32_t orderOf(const Instruction &instruction) {
  const DebugLoc &location = instruction.getDebugLoc();
  return location ? location.getLine() : 0;
}

Error Emitter::refuse(const Instruction &at, const Twine &message) const {
  return createStringError(locations[orderOf(at)] + ": " + message);
}

Site &Emitter::createSite(const Instruction &at, const char *name,
                          mlir::family::sim::Operation *operation) {
  return program.sites.emplace_back(
      Site{locations[orderOf(at)], name, orderOf(at), operation});
}

Value *Emitter::createVariable(Type *type) {
  return new AllocaInst(type, 0, "", function.getEntryBlock().begin());
}

Value *Emitter::slotAddress(unsigned index) {
  if (!slots)
    slots = createVariable(ArrayType::get(getInt64Ty(), maxSlots));
  return index ? CreateConstGEP1_32(getInt64Ty(), slots, index) : slots;
}

void Emitter::storeSlot(unsigned index, Value *value) {
  if (value->getType()->isIntegerTy())
    value = CreateZExt(value, getInt64Ty());
  CreateAlignedStore(value, slotAddress(index), Align(8));
}

Value *Emitter::loadSlot(unsigned index, Type *type) {
  Value *address = slotAddress(index);
  if (type->isIntegerTy(1))
    return CreateTrunc(CreateLoad(getInt8Ty(), address), type);
  return CreateAlignedLoad(type, address, Align(8));
}

void Emitter::execute(const Site &site, ArrayRef<Value *> operands) {
  for (auto [index, operand] : enumerate(operands))
    storeSlot(index, operand);
  callHost(mlir::family::sim::execute, getVoidTy(),
           {function.getArg(ThreadState), hostAddress(&site), slotAddress(0)});
}

void Emitter::replaceCall(CallInst &call,
                          function_ref<Value *(unsigned, Type *)> result) {
  auto *fields = dyn_cast<StructType>(call.getType());
  for (User *user : make_early_inc_range(call.users())) {
    auto *extract = dyn_cast<ExtractValueInst>(user);
    if (extract && extract->getNumIndices() == 1) {
      extract->replaceAllUsesWith(
          result(extract->getIndices()[0], extract->getType()));
      extract->eraseFromParent();
    }
  }
  if (!call.use_empty()) {
    Value *whole =
        fields ? PoisonValue::get(fields) : result(0, call.getType());
    for (unsigned i = 0; fields && i < fields->getNumElements(); ++i)
      whole = CreateInsertValue(whole, result(i, fields->getElementType(i)), i);
    call.replaceAllUsesWith(whole);
  }
  call.eraseFromParent();
}

Value *Emitter::readRegister(Argument file, size_t byteOffset) {
  return CreateLoad(
      getInt32Ty(),
      CreateConstGEP1_64(getInt8Ty(), function.getArg(file), byteOffset));
}

/// The numbers of an attribute such as `"nvvm.maxntid"="384,1,1"`, padded with
/// ones; all zero without the attribute.
static std::array<uint32_t, 3> readBounds(const Function &kernel,
                                          StringRef name) {
  if (!kernel.hasFnAttribute(name))
    return {};
  std::array<uint32_t, 3> bounds = {1, 1, 1};
  SmallVector<StringRef> texts;
  kernel.getFnAttribute(name).getValueAsString().split(texts, ',');
  for (auto [bound, text] : zip(bounds, texts))
    to_integer(text, bound);
  return bounds;
}

static Error readLaunchBounds(const Function &kernel, Program &program) {
  program.requiredThreads = readBounds(kernel, "nvvm.reqntid");
  auto [x, y, z] = program.requiredThreads[0]
                       ? program.requiredThreads
                       : readBounds(kernel, "nvvm.maxntid");
  program.maxThreads = x * y * z;
  program.minCubes = readBounds(kernel, "nvvm.minctasm")[0];
  std::array<uint32_t, 3> cluster = readBounds(kernel, "nvvm.cluster_dim");
  program.clusterSize = std::max(cluster[0], 1U);
  if (cluster[1] > 1 || cluster[2] > 1)
    return createStringError("kernel '" + kernel.getName() +
                             "': clusters are simulated along x only");
  return Error::success();
}

/// Moves the kernel's body to a function with the signature of
/// `Program::Entry`, after a block of its own.
static Function &createHostEntry(Function &kernel) {
  IRBuilder<> builder(kernel.getContext());
  SmallVector<Type *> arguments(4, builder.getPtrTy());
  Function *entry = Function::Create(
      FunctionType::get(builder.getVoidTy(), arguments, false),
      Function::ExternalLinkage, hostEntryName, kernel.getParent());
  entry->setDoesNotThrow();
  builder.SetInsertPoint(BasicBlock::Create(kernel.getContext(), "", entry));
  builder.CreateBr(&kernel.getEntryBlock());
  entry->splice(entry->end(), &kernel);
  EliminateUnreachableBlocks(*entry);
  return *entry;
}

static void bindParameters(Emitter &emitter, Function &kernel) {
  emitter.SetInsertPoint(&emitter.function.getEntryBlock().front());
  for (llvm::Argument &argument : kernel.args()) {
    unsigned index = argument.getArgNo();
    Type *type = argument.getType(), *pointee = argument.getParamByValType();
    emitter.program.parameters.push_back(
        {kernel.getDataLayout().getTypeAllocSize(pointee ? pointee : type),
         kernel.getAttributes().hasParamAttr(index, "nvvm.grid_constant")});
    if (pointee) {
      argument.replaceAllUsesWith(emitter.CreateIntToPtr(
          emitter.getInt64(window::objectAddress(window::parameter, index)),
          type));
      continue;
    }
    Value *entry = emitter.CreateConstGEP1_32(
        emitter.getPtrTy(), emitter.function.getArg(Emitter::Parameters),
        index);
    argument.replaceAllUsesWith(emitter.CreateAlignedLoad(
        type, emitter.CreateLoad(emitter.getPtrTy(), entry), Align(1)));
  }
  kernel.eraseFromParent();
}

/// Rounds to bf16 for LLVM's libcalls, whose result travels in the low half of
/// a float register. Not every host's compiler runtime has them.
static float roundFloatToBFloat(float value) {
  auto bits = bit_cast<uint32_t>(value);
  if (std::isnan(value))
    return bit_cast<float>(0x7FFFU);
  return bit_cast<float>((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}

template <const fltSemantics &(*Format)()>
static float roundDouble(double value) {
  APFloat rounded(value);
  bool isInexact = false;
  rounded.convert(Format(), APFloat::rmNearestTiesToEven, &isInexact);
  return bit_cast<float>(
      static_cast<uint32_t>(rounded.bitcastToAPInt().getZExtValue()));
}

/// Instruction selection is superlinear in the length of a block.
static void splitLongBlocks(Function &function) {
  constexpr unsigned maxLength = 64;
  for (BasicBlock &block : make_early_inc_range(function)) {
    SmallVector<Instruction *> cuts;
    unsigned length = 0;
    for (Instruction &instruction : block)
      if (!isa<PHINode, AllocaInst>(instruction) && ++length % maxLength == 0)
        cuts.push_back(&instruction);
    for (Instruction *cut : reverse(cuts))
      block.splitBasicBlock(cut);
  }
}

static Error generateCode(orc::ThreadSafeModule module, bool optimises,
                          CompiledKernel &kernel) {
  [[maybe_unused]] static const bool isReady =
      !InitializeNativeTarget() && !InitializeNativeTargetAsmPrinter();
  auto target = orc::JITTargetMachineBuilder::detectHost();
  if (!target)
    return target.takeError();
  target->setCodeGenOptLevel(optimises ? CodeGenOptLevel::Less
                                       : CodeGenOptLevel::None);
  // x86's own conversions to bf16 flush subnormals, and the device's do not.
  if (target->getTargetTriple().isX86())
    target->addFeatures({"-avx512f", "-avxneconvert"});
  auto jit = orc::LLJITBuilder()
                 .setJITTargetMachineBuilder(std::move(*target))
                 .setPlatformSetUp(orc::setUpInactivePlatform)
                 .create();
  if (!jit)
    return jit.takeError();

  orc::SymbolMap symbols;
  auto define = [&](StringRef name, auto *function) {
    symbols[(*jit)->mangleAndIntern(name)] =
        orc::ExecutorSymbolDef::fromPtr(function, JITSymbolFlags::Exported);
  };
  define("__truncsfbf2", roundFloatToBFloat);
  define("__truncdfbf2", roundDouble<APFloat::BFloat>);
  define("__truncdfhf2", roundDouble<APFloat::IEEEhalf>);
  if (Error error = (*jit)->getMainJITDylib().define(
          orc::absoluteSymbols(std::move(symbols))))
    return error;
  module.withModuleDo([&](Module &ir) {
    ir.setDataLayout((*jit)->getDataLayout());
    ir.setTargetTriple((*jit)->getTargetTriple());
  });
  if (Error error = (*jit)->addIRModule(std::move(module)))
    return error;
  auto entry = (*jit)->lookup(hostEntryName);
  if (!entry)
    return entry.takeError();
  kernel.program.entry = entry->toPtr<Program::Entry *>();
  kernel.code = std::move(*jit);
  return Error::success();
}

/// A bound on a frame in which every value has a slot of its own, twice over
/// for those that code generation adds.
static uint64_t boundFrame(const Emitter &emitter) {
  uint64_t bytes = sizeof(uint64_t) * maxSlots;
  for (Instruction *instruction : emitter.collect<Instruction>())
    if (Type *type = instruction->getType(); type->isSized())
      bytes +=
          2 * alignTo(instruction->getDataLayout().getTypeAllocSize(type), 16);
  return bytes;
}

Expected<std::unique_ptr<CompiledKernel>>
mlir::family::sim::compile(Translation translation, const Chip &chip,
                           uint64_t loopLimit) {
  Function &source = *translation.kernel;
  auto kernel = std::make_unique<CompiledKernel>();
  Program &program = kernel->program;
  program.name = source.getName();
  if (Error error = readLaunchBounds(source, program))
    return error;

  Function &entry = createHostEntry(source);
  {
    Emitter emitter(entry, program, chip, translation.locations);
    splitAggregates(emitter);
    normaliseAtomics(emitter);
    detachAssertionTexts(emitter);
    std::vector<CallInst *> calls = emitter.collect<CallInst>();
    if (Error error = lowerMemory(emitter))
      return error;
    bindParameters(emitter, source);
    if (Error error = lowerProducts(emitter, calls))
      return error;
    if (Error error = lowerInstructions(emitter, calls))
      return error;
    insertGuards(emitter, loopLimit);
    program.frameBytes = boundFrame(emitter);
  }
  StripDebugInfo(*translation.module);

  // Small kernels tend to run in many threads, and large ones in few.
  constexpr unsigned maxOptimisedInstructions = 500;
  bool optimises = entry.getInstructionCount() <= maxOptimisedInstructions;
  if (!optimises)
    splitLongBlocks(entry);
  if (Error error = generateCode(
          {std::move(translation.module), std::move(translation.context)},
          optimises, *kernel))
    return error;
  return kernel;
}
