// Fuzzes the readers of plans, results, verdicts, spaces and PTX parameters.

#include "Bench/Data.h"
#include "Tune/Space.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace mlir::family;

/// What can be read must come back the same from its printed form.
template <typename File>
static void checkRoundTrip(StringRef text) {
  auto file =
      llvm::expectedToStdOptional(bench::parseFile<File>(text, "input"));
  if (!file)
    return;
  std::string printed = bench::printFile(*file);
  if (bench::printFile(llvm::cantFail(
          bench::parseFile<File>(printed, "printed"))) != printed)
    llvm::report_fatal_error("the file changed on its way through");
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  StringRef text(reinterpret_cast<const char *>(data), size);
  checkRoundTrip<bench::Plan>(text);
  checkRoundTrip<bench::Results>(text);
  checkRoundTrip<bench::Verdicts>(text);
  llvm::consumeError(bench::checkArguments({bench::ArgSpec()}, text, "k"));

  MLIRContext context(MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler quiet(&context, [](Diagnostic &) {});
  FailureOr<tune::Space> space = tune::Space::parse(text, "input", &context);
  if (failed(space))
    return 0;
  if (auto points = space->enumerate(); succeeded(points) && !points->empty())
    (void)space->getLaunch(points->back());
  return 0;
}
