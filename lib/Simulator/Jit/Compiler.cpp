// Drives the lifting of a kernel, and hands the result to LLVM's JIT.

#include "Simulator/Jit/Lifter.h"

#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Dominators.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;

static constexpr StringLiteral hostEntryName = "family.simulated";

struct CompiledKernel::Code {
  std::unique_ptr<LLVMContext> context = std::make_unique<LLVMContext>();
  std::unique_ptr<Module> module = std::make_unique<Module>("", *context);
  std::unique_ptr<orc::LLJIT> jit;
};

CompiledKernel::~CompiledKernel() = default;

/// A bound on a frame in which every value has a slot of its own, twice over
/// for those that code generation adds.
static uint64_t boundFrames(const Module &module) {
  uint64_t bytes = 0;
  for (const Function &function : module) {
    bytes += uint64_t{32} * function.getInstructionCount() + 256;
    if (function.isDeclaration())
      continue;
    for (const Instruction &instruction : function.getEntryBlock())
      if (const auto *variable = dyn_cast<AllocaInst>(&instruction))
        bytes += module.getDataLayout().getTypeAllocSize(
            variable->getAllocatedType());
  }
  return bytes;
}

Expected<std::unique_ptr<CompiledKernel>>
CompiledKernel::lift(LoadedFile &file, uint32_t function) {
  auto kernel = std::make_unique<CompiledKernel>();
  kernel->code = std::make_unique<Code>();
  Module &ir = *kernel->code->module;
  ir.getContext().setDiscardValueNames(true);
  KernelPlan plan(file, kernel->program, ir);
  if (Error error = plan.build(function))
    return error;
  for (auto [index, host] : plan.functions)
    if (Error error = Lifter(plan, index).lift())
      return error;
  Function *entry = plan.functions[function];
  entry->setName(hostEntryName);
  entry->setLinkage(Function::ExternalLinkage);
  kernel->program.frameBytes = boundFrames(ir);
  return kernel;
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

static void promoteRegisters(Function &function) {
  SmallVector<AllocaInst *> registers;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *variable = dyn_cast<AllocaInst>(&instruction);
        variable && isAllocaPromotable(variable))
      registers.push_back(variable);
  DominatorTree dominators(function);
  PromoteMemToReg(registers, dominators);
}

Error CompiledKernel::generateCode() {
  if (program.entry)
    return Error::success();
  if (!code->module)
    return createStringError("kernel '" + program.name + "' did not compile");
  [[maybe_unused]] static const bool isReady =
      !InitializeNativeTarget() && !InitializeNativeTargetAsmPrinter();
  auto target = orc::JITTargetMachineBuilder::detectHost();
  if (!target)
    return target.takeError();

  // Small kernels tend to run in many threads, and large ones in few.
  constexpr unsigned maxOptimisedInstructions = 500;
  Module &ir = *code->module;
  bool optimises = ir.getInstructionCount() <= maxOptimisedInstructions;
  for (Function &function : ir)
    if (!function.isDeclaration())
      (optimises ? promoteRegisters : splitLongBlocks)(function);
  target->setCodeGenOptLevel(optimises ? CodeGenOptLevel::Less
                                       : CodeGenOptLevel::None);
  if (Error error = orc::LLJITBuilder()
                        .setJITTargetMachineBuilder(std::move(*target))
                        .setPlatformSetUp(orc::setUpInactivePlatform)
                        .create()
                        .moveInto(code->jit))
    return error;
  ir.setDataLayout(code->jit->getDataLayout());
  ir.setTargetTriple(code->jit->getTargetTriple());
  if (Error error = code->jit->addIRModule(
          {std::move(code->module), std::move(code->context)}))
    return error;
  auto entry = code->jit->lookup(hostEntryName);
  if (!entry)
    return entry.takeError();
  program.entry = entry->toPtr<Program::Entry *>();
  return Error::success();
}
