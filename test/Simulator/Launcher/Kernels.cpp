// Takes a kernel in the llvm, nvvm, arith and scf dialects to PTX.

#include "Kernels.h"

#include "Target/PTX/Translate.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::family;

static FailureOr<std::string> compile(ModuleOp module, StringRef entry,
                                      const Chip &chip, int level) {
  for (auto function :
       llvm::make_early_inc_range(module.getOps<LLVM::LLVMFuncOp>()))
    if (function->hasAttr("nvvm.kernel") && function.getName() != entry)
      function.erase();
  PassManager passes(module.getContext());
  passes.addPass(createSCFToControlFlowPass());
  passes.addPass(createArithToLLVMConversionPass());
  passes.addPass(createConvertControlFlowToLLVMPass());
  passes.addPass(createReconcileUnrealizedCastsPass());
  if (failed(passes.run(module)))
    return failure();
  constexpr int version = 87;
  return translateToPtx(module,
                        NVVM::NVVMTargetAttr::get(module.getContext(), level,
                                                  "nvptx64-nvidia-cuda",
                                                  chip.name),
                        version);
}

llvm::Expected<StringRef> Kernels::findPtx(StringRef entry, const Chip &chip,
                                           int level) {
  if (text.contains("\n.version "))
    return text;
  std::string &result = ptx[{entry, &chip, level}];
  if (!result.empty())
    return result;
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, scf::SCFDialect>();
  registerPtxTranslation(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  if (auto module =
          parseSourceString<ModuleOp>(text, &context, entry.str() + ".mlir"))
    result = compile(*module, entry, chip, level).value_or("");
  if (result.empty())
    return llvm::createStringError("the kernel does not compile");
  return result;
}
