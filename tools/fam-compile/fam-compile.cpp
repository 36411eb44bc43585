// fam-compile: compiles linalg, or launches of kernels, into a bundle.

#include "CompileCommand.h"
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

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::OptionCategory category("fam-compile options");
  CompileCommand command(category);
  cl::opt<std::string> source(cl::Positional, cl::Required,
                              cl::desc("<file.mlir>"), cl::cat(category));
  cl::opt<std::string> folder("o", cl::Required,
                              cl::desc("The bundle to write"),
                              cl::value_desc("folder"), cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Compiles MLIR into a bundle\n");

  mlir::FailureOr<Bundle> bundle =
      command.compile(source, command.chip.empty() ? findLocalChip() : "",
                      CompileCommand::Code::PtxAndCubin);
  if (mlir::failed(bundle))
    return 1;
  llvm::ExitOnError("error: ")(bundle->write(folder));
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
