// fam-bench: runs a plan on a GPU machine that has no LLVM.

#include "SweepFlags.h"

using namespace llvm;
using namespace mlir::family;

static constexpr int failureStatus = 2;

static Error run(ArrayRef<std::string> paths, bool merge,
                 const SweepFlags &flags) {
  if (merge)
    return bench::mergeResults(paths.front(), paths.drop_front());
  if (paths.size() > 2)
    return makeError("expected a plan and at most one file of results");
  FAMILY_LET(options, flags.get());
  return bench::sweep(paths.front(),
                      paths.size() == 2
                          ? paths.back()
                          : SweepFlags::resultsBeside(paths.front(), options),
                      bench::openGpu(int(flags.gpu)), options);
}

int main(int argc, char **argv) {
  cl::OptionCategory category("fam-bench options");
  SweepFlags flags(category);
  cl::list<std::string> paths(cl::Positional, cl::OneOrMore, cl::cat(category),
                              cl::desc("<plan.json> [results.json]"));
  cl::opt<bool> merge(
      "merge", cl::cat(category),
      cl::desc("Run nothing, but add to the first file of results the others"));
  cl::HideUnrelatedOptions(category);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Checks and times the candidates of a plan\n", &errs()))
    return failureStatus;
  ExitOnError("error: ", failureStatus)(run(*&paths, merge, flags));
  return 0;
}
