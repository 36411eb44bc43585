// fam-compile: compiles linalg, or launches of kernels, into a bundle.

#include "CompileCommand.h"
#include "Target/CHeader/CHeader.h"
#include "family/Runtime/CudaDriver.h"
#include "llvm/Support/InitLLVM.h"

using namespace mlir::family;
namespace cl = llvm::cl;

static llvm::StringRef findLocalChip() {
  auto gpu = llvm::expectedToOptional(createCudaDriver());
  const Chip *chip =
      gpu ? chipForCapability((*gpu)->info().capability) : nullptr;
  return chip ? chip->name : Chip::defaultName;
}

/// The header takes its place only once the bundle has taken its own.
static llvm::Error writeWithHeader(const Bundle &bundle, llvm::StringRef folder,
                                   llvm::StringRef header) {
  llvm::Expected<std::string> text = makeCHeader(bundle.program);
  if (!text)
    return text.takeError();
  return llvm::writeToOutput(header, [&](llvm::raw_ostream &os) {
    os << *text;
    return bundle.write(folder);
  });
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::OptionCategory category("fam-compile options");
  CompileCommand command(category);
  cl::opt<std::string> source(cl::Positional, cl::Required,
                              cl::desc("<file.mlir>"), cl::cat(category));
  cl::opt<std::string> folder("o", cl::Required,
                              cl::desc("The bundle to write"),
                              cl::value_desc("folder"), cl::cat(category));
  cl::opt<std::string> header(
      "header", cl::desc("Also write a C function for each entry"),
      cl::value_desc("file.h"), cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Compiles MLIR into a bundle\n");

  mlir::FailureOr<Bundle> bundle =
      command.compile(source, command.chip.empty() ? findLocalChip() : "",
                      CompileCommand::Code::PtxAndCubin);
  if (mlir::failed(bundle))
    return 1;
  llvm::ExitOnError check("error: ");
  if (header.empty())
    check(bundle->write(folder));
  else
    check(writeWithHeader(*bundle, folder, header));
  for (const KernelSpec &kernel : bundle->program.kernels) {
    if (command.verbose)
      printKernel(kernel, llvm::outs());
    for (const FileName &file : {kernel.ptx, kernel.cubin})
      if (!file.name.empty())
        llvm::outs() << "wrote " << folder << "/" << file.name << "\n";
  }
  llvm::outs() << "wrote " << folder << "/program.json\n";
  return 0;
}
