// The C API of the dialect, the compiler and the simulator.

#include "family-c/Compiler.h"

#include "CAPI/Handles.h"
#include "family-c/Dialect.h"
#include "family/Dialect/Family/IR/FamilyDialect.h"
#include "family/Manifest/SourceTree.h"
#include "family/Pipelines/Registration.h"
#include "family/Simulator/Simulator.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Registration.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace mlir::family;
using namespace mlir::family::capi;

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(Family, family, FamilyDialect)

void familyRegisterDialects(MlirDialectRegistry registry) {
  registerFamilyDialects(*unwrap(registry));
}

void familyRegisterPasses() {
  static std::once_flag once;
  std::call_once(once, registerFamilyPasses);
}

static const char *nameSeverity(DiagnosticSeverity severity) {
  switch (severity) {
  case DiagnosticSeverity::Note:
    return "note";
  case DiagnosticSeverity::Warning:
    return "warning";
  case DiagnosticSeverity::Error:
    return "error";
  case DiagnosticSeverity::Remark:
    return "remark";
  }
  llvm_unreachable("unknown severity");
}

/// Passes a diagnostic and its notes to the caller, and prints them to `os`.
static void report(Diagnostic &diagnostic, const FamilyCompileOptions &options,
                   raw_ostream &os) {
  std::string message = diagnostic.str(), file;
  FamilyDiagnostic flat{nameSeverity(diagnostic.getSeverity()),
                        message.c_str()};
  if (auto at = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
    file = at.getFilename().str();
    flat.line = at.getLine();
    flat.column = at.getColumn();
    os << file << ":" << flat.line << ":" << flat.column << ": ";
  }
  flat.file = file.c_str();
  os << flat.severity << ": " << message << "\n";
  if (options.onDiagnostic)
    options.onDiagnostic(&flat, options.userData);
  for (Diagnostic &note : diagnostic.getNotes())
    report(note, options, os);
}

static FailureOr<Bundle> compile(StringRef source, StringRef name,
                                 const FamilyCompileOptions &given,
                                 MLIRContext &context) {
  source.consume_front("\xEF\xBB\xBF");
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(source, name), SMLoc());
  if (!isBytecode({source, name}) &&
      failed(checkNesting(source, name, &context)))
    return failure();
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return failure();
  CompileOptions options;
  options.pipeline.chip = textOr(given.chip, Chip::defaultName);
  options.pipeline.manifest = textOr(given.manifest);
  options.pipeline.point = textOr(given.point);
  options.pipeline.ptxVersion = textOr(given.ptxVersion);
  options.entry = textOr(given.entry);
  if (textOr(given.ptxas) != "none")
    options.ptxas = textOr(given.ptxas, findPtxas());
  return compileToBundle(*module, options);
}

FamilyError *familyCompile(const char *source, size_t length, const char *name,
                           const FamilyCompileOptions *options,
                           FamilyBundle **bundle) {
  FamilyCompileOptions given = options ? *options : FamilyCompileOptions{};
  auto body = [&]() -> llvm::Error {
    DialectRegistry registry;
    registerFamilyDialects(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    context.printOpOnDiagnostic(false);
    std::string errors;
    ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
      std::string text;
      llvm::raw_string_ostream os(text);
      report(diagnostic, given, os);
      if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
        errors += text;
    });
    FailureOr<Bundle> compiled =
        compile({source, length}, textOr(name, "<text>"), given, context);
    if (failed(compiled))
      return llvm::createStringError(StringRef(errors).rtrim());
    *bundle = new FamilyBundle{std::make_shared<Bundle>(std::move(*compiled))};
    return llvm::Error::success();
  };
  return attempt({{source, "source"}, {bundle, "bundle"}}, body);
}

FamilyError *familyDeviceOpenSimulator(const char *chip,
                                       FamilyDevice **device) {
  return attempt({{device, "device"}}, [&]() -> llvm::Error {
    FAMILY_LET(found, findChip(textOr(chip, Chip::defaultName)));
    FAMILY_LET(simulator, createSimulator(found));
    *device = new FamilyDevice(std::move(simulator));
    return llvm::Error::success();
  });
}
