// toyc: lowers a dialect of its own to linalg, has Family compile that with a
// manifest of its own, and runs the result on the simulator.

#include "family/Pipelines/Registration.h"
#include "family/Runtime/Npy.h"
#include "family/Runtime/Trial.h"
#include "family/Simulator/Simulator.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace toy {

/// The product of two matrices.
struct DenseOp : Op<DenseOp, OpTrait::OneResult, OpTrait::NOperands<2>::Impl> {
  using Op::Op;
  static StringRef getOperationName() { return "toy.dense"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }

  LogicalResult verify() {
    auto type = dyn_cast<RankedTensorType>((*this)->getResult(0).getType());
    if (!type || !type.hasStaticShape() || !type.getElementType().isF32())
      return emitOpError("must give a tensor of f32 with a static shape");
    return success();
  }
};

struct ToyDialect : Dialect {
  explicit ToyDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<ToyDialect>()) {
    addOperations<DenseOp>();
    context->loadDialect<linalg::LinalgDialect>();
  }
  static StringRef getDialectNamespace() { return "toy"; }
};

static void lowerToLinalg(DenseOp op) {
  ImplicitLocOpBuilder b(op.getLoc(), op);
  Value empty =
      tensor::EmptyOp::create(b, op->getResult(0).getType(), ValueRange());
  Value zero = arith::ConstantOp::create(b, b.getF32FloatAttr(0));
  Value zeros = linalg::FillOp::create(b, zero, empty).getResult(0);
  op->replaceAllUsesWith(linalg::MatmulOp::create(b, op->getOperands(), zeros));
  op.erase();
}

} // namespace toy

/// Runs the bundle's entry on seeded inputs, and writes its first result.
static void run(const family::Bundle &bundle, StringRef path) {
  llvm::ExitOnError check("toyc: ");
  auto device = check(
      family::createSimulator(check(family::findChip(bundle.program.chip))));
  auto executable = check(family::Executable::load(bundle, *device));
  const family::Entry &entry = check(bundle.program.findEntry(""));
  auto inputs = check(family::makeInputs(entry, {}));
  auto trial = check(family::Trial::create(*executable, entry, inputs, false));
  auto results = check(trial.run());
  for (const family::KernelSpec &kernel : bundle.program.kernels)
    llvm::outs() << "ran " << kernel.origin << "\n";
  check(family::writeNpyFiles({path.str()}, ArrayRef(results).take_front()));
}

int main(int argc, char **argv) {
  if (argc != 5) {
    llvm::errs() << "usage: toyc MODEL.mlir MANIFEST.toml BUNDLE RESULT.npy\n";
    return 1;
  }
  DialectRegistry registry;
  family::registerFamilyDialects(registry);
  registry.insert<toy::ToyDialect>();
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);
  auto module = parseSourceFile<ModuleOp>(argv[1], sources, &context);
  if (!module)
    return 1;
  module->walk(toy::lowerToLinalg);
  if (failed(verify(*module)))
    return 1;

  family::CompileOptions options;
  options.pipeline.chip = "sm_80";
  options.pipeline.manifest = argv[2];
  FailureOr<family::Bundle> bundle = family::compileToBundle(*module, options);
  if (failed(bundle))
    return 1;
  llvm::ExitOnError("toyc: ")(bundle->write(argv[3]));
  run(*bundle, argv[4]);
  return 0;
}
