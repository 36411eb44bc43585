// Takes a kernel from MLIR text to LLVM IR by upstream's own conversions.

#include "Simulator/Translation.h"

#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/NVVMToLLVM/NVVMToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/LLVMIR/Transforms/Passes.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVM/NVVM/Target.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

using namespace mlir;
using namespace mlir::family;

/// NVPTX's alignments, which a load or store that states none takes.
static constexpr StringLiteral dataLayout = "e-i64:64-i128:128-v16:16-v32:32";

/// The innermost place in a file, then the places that it was called from.
static std::string describe(Location location) {
  if (auto call = dyn_cast<CallSiteLoc>(location))
    return describe(call.getCallee()) + " (from " + describe(call.getCaller()) +
           ")";
  if (auto place = location->findInstanceOf<FileLineColLoc>())
    return (place.getFilename().getValue() + ":" + Twine(place.getLine()) +
            ":" + Twine(place.getColumn()))
        .str();
  if (auto name = location->findInstanceOf<NameLoc>())
    return name.getName().str();
  return "<unknown>";
}

/// Moves the kernel, and the globals beside it, to a module of their own.
static OwningOpRef<ModuleOp> isolate(LLVM::LLVMFuncOp kernel) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(kernel.getLoc());
  (*module)->setAttr(LLVM::LLVMDialect::getDataLayoutAttrName(),
                     StringAttr::get(kernel.getContext(), dataLayout));
  for (Operation &op : llvm::make_early_inc_range(*kernel->getBlock())) {
    auto function = dyn_cast<LLVM::LLVMFuncOp>(op);
    if (function && function != kernel)
      function.eraseBody();
    if (function || isa<LLVM::GlobalOp>(op))
      op.moveBefore(module->getBody(), module->getBody()->end());
  }
  return module;
}

/// Replaces each location with a line number that indexes `locations`.
static void numberOps(LLVM::LLVMFuncOp kernel, StringAttr file,
                      std::vector<std::string> &locations) {
  DenseMap<Location, std::string> described;
  kernel->walk<WalkOrder::PreOrder>([&](Operation *op) {
    auto [entry, isNew] = described.try_emplace(op->getLoc());
    if (isNew)
      entry->second = describe(op->getLoc());
    op->setLoc(FileLineColLoc::get(file, locations.size(), 0));
    locations.push_back(entry->second);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (BlockArgument argument : block.getArguments())
          argument.setLoc(op->getLoc());
  });
}

static LogicalResult lowerToLLVM(ModuleOp module) {
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createConvertNVVMToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createUBToLLVMConversionPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  passes.addPass(LLVM::createDIScopeForLLVMFuncOpPass());
  return passes.run(module);
}

llvm::Expected<sim::Translation> sim::translate(const KernelImage &image) {
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, cf::ControlFlowDialect, gpu::GPUDialect,
                  LLVM::LLVMDialect, NVVM::NVVMDialect, scf::SCFDialect,
                  ub::UBDialect>();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
  NVVM::registerNVVMTargetInterfaceExternalModels(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  // The kernel may carry attributes of the dialect that it came from.
  context.allowUnregisteredDialects();

  Translation result = {std::make_unique<llvm::LLVMContext>()};
  auto numbered = StringAttr::get(&context, "numbered ops");
  std::string message;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    if (!message.empty() ||
        diagnostic.getSeverity() != DiagnosticSeverity::Error)
      return;
    auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
    message = place && place.getFilename() == numbered
                  ? result.locations[place.getLine()]
                  : describe(diagnostic.getLocation());
    message += ": " + diagnostic.str();
  });

  // The parser needs a final null, which a copy has.
  OwningOpRef<ModuleOp> source = parseSourceString<ModuleOp>(
      image.nvvm.str(), &context, (image.entry + ".mlir").str());
  if (!source)
    return llvm::createStringError(Twine(message));
  LLVM::LLVMFuncOp kernel;
  source->walk<WalkOrder::PreOrder>([&](LLVM::LLVMFuncOp function) {
    if (function.getName() == image.entry && !function.isExternal() &&
        function->hasAttr(NVVM::NVVMDialect::getKernelFuncAttrName()))
      kernel = function;
    return WalkResult::skip();
  });
  if (!kernel)
    return llvm::createStringError("the image's IR has no kernel '" +
                                   image.entry + "'");

  OwningOpRef<ModuleOp> module = isolate(kernel);
  numberOps(kernel, numbered, result.locations);
  // Upstream's debug-info pass takes any op at a call site to be in a function.
  module->getOperation()->setLoc(kernel.getLoc());
  for (mlir::Operation &op : module->getOps())
    op.setLoc(kernel.getLoc());
  if (succeeded(lowerToLLVM(*module)))
    result.module = translateModuleToLLVMIR(*module, *result.context);
  if (!result.module)
    return llvm::createStringError(Twine(message));
  result.kernel = result.module->getFunction(image.entry);
  return result;
}
