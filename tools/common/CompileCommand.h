// The options and steps that fam-compile and fam-run share.

#ifndef FAMILY_TOOLS_COMPILECOMMAND_H
#define FAMILY_TOOLS_COMPILECOMMAND_H

#include "family/Target/Bundle/Export.h"
#include "llvm/Support/CommandLine.h"

namespace mlir::family {

/// Make one before parsing the command line.
class CompileCommand {
public:
  CompileCommand(llvm::cl::OptionCategory &category);

  /// The simulator has no use for cubins.
  enum class Code { Ptx, PtxAndCubin };

  /// Compiles a file, printing any diagnostics. `defaultChip` serves unless
  /// `--chip` was given.
  FailureOr<Bundle> compile(StringRef path, StringRef defaultChip, Code code);

  MLIRContext &context();

  llvm::cl::opt<std::string> chip, entry, manifest, root, point, ptxVersion,
      ptxas, cache;
  llvm::cl::opt<unsigned> cacheLimit;
  llvm::cl::opt<bool> verbose, reference;

private:
  std::unique_ptr<MLIRContext> lazyContext;
};

/// Prints where a kernel comes from, and its level table.
void printKernel(const KernelSpec &kernel, raw_ostream &os);

} // namespace mlir::family

#endif // FAMILY_TOOLS_COMPILECOMMAND_H
