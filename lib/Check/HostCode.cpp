// Bufferises, lowers and JIT-compiles a reference, with every access checked.

#include "Check/HostCode.h"

#include "Runtime/Errors.h"
#include "Support/Location.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/BufferizationToMemRef/BufferizationToMemRef.h"
#include "mlir/Conversion/ComplexToLLVM/ComplexToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVMPass.h"
#include "mlir/Conversion/IndexToLLVM/IndexToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/MathToLibm/MathToLibm.h"
#include "mlir/Conversion/MemRefToLLVM/MemRefToLLVM.h"
#include "mlir/Conversion/ReconcileUnrealizedCasts/ReconcileUnrealizedCasts.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/UBToLLVM/UBToLLVM.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/Dialect/Linalg/Utils/Utils.h"
#include "mlir/Dialect/MemRef/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Interfaces/RuntimeVerifiableOpInterface.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ExecutionEngine/Orc/Mangling.h"
#include "llvm/Support/TargetSelect.h"

#include <csetjmp>
#include <unistd.h>

using namespace mlir;
using namespace mlir::family;

static constexpr llvm::StringLiteral checkFunction = "family_check";

//===----------------------------------------------------------------------===//
// What compiled code calls
//===----------------------------------------------------------------------===//

namespace {
/// The memory and the way out of one call. Compiled code has no destructors, so
/// a failed check leaves it by `longjmp`.
struct Frame {
  ~Frame() {
    for (auto [pointer, bytes] : allocations)
      std::free(pointer);
  }

  /// Returns whether the function ran to its end.
  bool run(void (*function)(void **), void **arguments);

  std::jmp_buf exit;
  DenseMap<void *, uint64_t> allocations;
  uint64_t memoryLeft =
      uint64_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  /// The check that failed; nothing if memory ran out.
  std::optional<int64_t> failedCheck;
};

thread_local Frame *frame = nullptr;

bool Frame::run(void (*function)(void **), void **arguments) {
  frame = this;
  if (setjmp(exit))
    return false;
  function(arguments);
  return true;
}

void *allocate(uint64_t bytes) {
  // Zeros make a read of `tensor.empty` repeatable.
  void *pointer =
      bytes < frame->memoryLeft ? std::calloc(bytes + 1, 1) : nullptr;
  if (!pointer)
    std::longjmp(frame->exit, 1);
  frame->memoryLeft -= bytes;
  frame->allocations[pointer] = bytes;
  return pointer;
}

void release(void *pointer) {
  frame->memoryLeft += frame->allocations.lookup(pointer);
  frame->allocations.erase(pointer);
  std::free(pointer);
}

void check(int64_t holds, int64_t number) {
  if (holds)
    return;
  frame->failedCheck = number;
  std::longjmp(frame->exit, 1);
}
} // namespace

//===----------------------------------------------------------------------===//
// Lowering
//===----------------------------------------------------------------------===//

/// Asserts what would otherwise crash: accesses in bounds, divisors not zero.
static void addAssertions(ModuleOp module) {
  SmallVector<Operation *> ops;
  module.walk([&](Operation *op) { ops.push_back(op); });
  for (Operation *op : ops) {
    ImplicitLocOpBuilder b(op->getLoc(), op);
    if (auto verifiable = dyn_cast<RuntimeVerifiableOpInterface>(op)) {
      verifiable.generateRuntimeVerification(
          b, op->getLoc(), [](Operation *op, StringRef problem) {
            return (op->getName().getStringRef() + ": " + problem).str();
          });
    } else if (isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp,
                   arith::RemUIOp, arith::CeilDivSIOp, arith::CeilDivUIOp,
                   arith::FloorDivSIOp>(op)) {
      Value divisor = op->getOperand(1);
      Value zero =
          arith::ConstantOp::create(b, b.getZeroAttr(divisor.getType()));
      cf::AssertOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::ne, divisor, zero),
          "division by zero");
    }
  }
}

/// Makes the arguments read-only and the results fresh dense arrays.
static void fixCallingConvention(func::FuncOp function) {
  ImplicitLocOpBuilder b(function.getLoc(), function.front().getTerminator());
  function->setAttr(LLVM::LLVMDialect::getEmitCWrapperAttrName(),
                    b.getUnitAttr());
  for (BlockArgument argument : function.getArguments())
    if (isa<TensorType>(argument.getType()))
      function.setArgAttr(
          argument.getArgNumber(),
          bufferization::BufferizationDialect::kWritableAttrName,
          b.getBoolAttr(false));
  for (OpOperand &result : function.front().getTerminator()->getOpOperands())
    result.set(bufferization::AllocTensorOp::create(
        b, cast<RankedTensorType>(result.get().getType()), ValueRange(),
        result.get()));
}

/// Replaces what upstream would lower to its own runtime library. Returns the
/// message of each check.
static std::vector<std::string> removeLibraryCalls(ModuleOp module) {
  auto b =
      ImplicitLocOpBuilder::atBlockBegin(module.getLoc(), module.getBody());
  Type i64 = b.getI64Type();
  auto callee =
      func::FuncOp::create(b, checkFunction, b.getFunctionType({i64, i64}, {}));
  callee.setPrivate();
  std::vector<std::string> messages;
  module.walk([&](Operation *op) {
    b.setInsertionPoint(op);
    if (auto copy = dyn_cast<memref::CopyOp>(op)) {
      linalg::makeMemRefCopyOp(b, op->getLoc(), copy.getSource(),
                               copy.getTarget());
      op->erase();
    } else if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
      Value holds = arith::ExtUIOp::create(b, i64, assertion.getArg());
      Value number = arith::ConstantIntOp::create(b, i64, messages.size());
      func::CallOp::create(b, callee, {holds, number});
      messages.push_back(describeLocation(op->getLoc()) + ": " +
                         assertion.getMsg().str());
      op->erase();
    }
  });
  return messages;
}

/// Upstream's lowering of an expansion crashes where one dimension becomes
/// several dynamic ones, so that is written as a reshape to listed sizes.
static void listExpandedSizes(tensor::ExpandShapeOp op) {
  if (op.getResultType().getNumDynamicDims() <=
      op.getSrcType().getNumDynamicDims())
    return;
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value sizes = tensor::FromElementsOp::create(
      b,
      getValueOrCreateConstantIndexOp(b, b.getLoc(), op.getMixedOutputShape()));
  op->replaceAllUsesWith(
      tensor::ReshapeOp::create(b, op.getType(), op.getSrc(), sizes));
  op.erase();
}

static LogicalResult bufferize(ModuleOp module) {
  module.walk(listExpandedSizes);
  PassManager pm(module.getContext());
  pm.addPass(memref::createResolveRankedShapeTypeResultDimsPass());
  pm.addPass(createCanonicalizerPass());
  pm.addPass(createCSEPass());
  pm.addPass(bufferization::createOneShotBufferizePass(
      {.allowReturnAllocsFromLoops = true,
       .bufferizeFunctionBoundaries = true,
       .functionBoundaryTypeConversion =
           bufferization::LayoutMapOption::IdentityLayoutMap}));
  bufferization::buildBufferDeallocationPipeline(pm);
  pm.addPass(createConvertBufferizationToMemRefPass());
  return pm.run(module);
}

static LogicalResult lowerToLLVM(ModuleOp module) {
  PassManager pm(module.getContext());
  pm.addPass(createConvertLinalgToLoopsPass());
  pm.addPass(memref::createExpandStridedMetadataPass());
  pm.addPass(createLowerAffinePass());
  pm.addPass(createSCFToControlFlowPass());
  pm.addPass(createConvertMathToLLVMPass());
  pm.addPass(createConvertMathToLibmPass());
  pm.addPass(createConvertComplexToLLVMPass());
  pm.addPass(createArithToLLVMConversionPass());
  pm.addPass(
      createFinalizeMemRefToLLVMConversionPass({.useGenericFunctions = true}));
  pm.addPass(createConvertFuncToLLVMPass());
  pm.addPass(createConvertControlFlowToLLVMPass());
  pm.addPass(createConvertIndexToLLVMPass());
  pm.addPass(createUBToLLVMConversionPass());
  pm.addPass(createReconcileUnrealizedCastsPass());
  return pm.run(module);
}

FailureOr<HostCode> HostCode::compile(ModuleOp module) {
  MLIRContext *context = module.getContext();
  context->loadDialect<bufferization::BufferizationDialect,
                       cf::ControlFlowDialect>();
  registerBuiltinDialectTranslation(*context);
  addAssertions(module);
  llvm::for_each(module.getOps<func::FuncOp>(), fixCallingConvention);
  if (failed(bufferize(module)))
    return failure();
  HostCode code;
  code.checks = removeLibraryCalls(module);
  if (failed(lowerToLLVM(module)))
    return failure();

  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  ExecutionEngineOptions options;
  options.enableGDBNotificationListener = false;
  options.enablePerfNotificationListener = false;
  if (llvm::Error error =
          ExecutionEngine::create(module, options).moveInto(code.engine))
    return module.emitError(llvm::toString(std::move(error)));
  code.engine->registerSymbols([](llvm::orc::MangleAndInterner mangle) {
    auto at = [](auto *function) {
      return llvm::orc::ExecutorSymbolDef::fromPtr(
          function, llvm::JITSymbolFlags::Exported);
    };
    return llvm::orc::SymbolMap{
        {mangle("_mlir_memref_to_llvm_alloc"), at(allocate)},
        {mangle("_mlir_memref_to_llvm_free"), at(release)},
        {mangle(checkFunction), at(check)}};
  });
  return code;
}

llvm::Error
HostCode::call(StringRef function, ArrayRef<HostArray> tensors,
               ArrayRef<int64_t> indices, ArrayRef<size_t> resultRanks,
               function_ref<llvm::Error(ArrayRef<HostArray>)> use) const {
  FAMILY_LET(entry, engine->lookupPacked(("_mlir_ciface_" + function).str()));

  // A memref's descriptor is two pointers, an offset, the extents and the
  // strides. The first argument points to those of all the results, in a row.
  constexpr size_t headerWords = 3;
  std::vector<std::vector<int64_t>> descriptors(1);
  for (size_t rank : resultRanks)
    descriptors[0].resize(descriptors[0].size() + headerWords + 2 * rank);
  for (const HostArray &tensor : tensors) {
    auto address = reinterpret_cast<int64_t>(tensor.data);
    std::vector<int64_t> words = {address, address, 0};
    llvm::append_range(words, tensor.shape);
    llvm::append_range(words, computeSuffixProduct(tensor.shape));
    descriptors.push_back(std::move(words));
  }
  SmallVector<int64_t> values;
  for (std::vector<int64_t> &descriptor : descriptors)
    values.push_back(reinterpret_cast<int64_t>(descriptor.data()));
  llvm::append_range(values, indices);
  auto arguments = llvm::to_vector_of<void *>(llvm::make_pointer_range(values));

  Frame state;
  if (!state.run(entry, arguments.data()))
    return state.failedCheck
               ? makeError("the reference fails at {0}",
                           checks[*state.failedCheck])
               : makeError("the reference needs more memory than there is");
  SmallVector<HostArray> results;
  ArrayRef<int64_t> words = descriptors[0];
  for (size_t rank : resultRanks) {
    results.push_back({reinterpret_cast<const char *>(words[1]),
                       words.slice(headerWords, rank)});
    words = words.drop_front(headerWords + 2 * rank);
  }
  return use(results);
}
