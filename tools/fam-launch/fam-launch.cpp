// fam-launch: runs and times a bundle on a GPU machine that has no LLVM.

#include "InputFlags.h"
#include "family/Runtime/CudaDriver.h"
#include "family/Runtime/Npy.h"

using namespace llvm;
using namespace mlir::family;

/// Times `first` beside copies of it, so that no call finds its tensors in the
/// L2 cache.
static Error printTime(CudaDriver &gpu, Executable &executable, Trial first,
                       ArrayRef<HostTensor> inputs) {
  constexpr uint64_t rotatedBytes = 200'000'000;
  constexpr size_t leastCalls = 8;
  constexpr int rounds = 7;
  const Entry &entry = first.call().entry();
  uint64_t bytes = 1;
  for (int64_t buffer : concat<const int64_t>(entry.inputs, entry.outputs))
    bytes += first.call().bytes(buffer);
  std::vector<Trial> trials;
  trials.push_back(std::move(first));
  while (trials.size() <
         std::clamp<uint64_t>(divideCeil(rotatedBytes, bytes), 2, 64)) {
    FAMILY_LET(copy,
               Trial::create(executable, entry, inputs, /*guardBands=*/true));
    trials.push_back(std::move(copy));
  }

  size_t calls = std::max(trials.size(), leastCalls);
  auto enqueue = [&](Stream stream) -> Error {
    for (size_t call = 0; call < calls; ++call)
      FAMILY_TRY(trials[call % trials.size()].enqueue({.stream = stream}));
    return Error::success();
  };
  FAMILY_LET(times, gpu.timeReplays(enqueue, rounds));
  llvm::sort(times);
  outs() << formatv(
      "{0:f2} us a call (median of {1} rounds; {2:f2} to {3:f2})\n",
      times[rounds / 2] / calls, rounds, times.front() / calls,
      times.back() / calls);
  return Error::success();
}

static Error launch(StringRef folder, StringRef entryName, bool timed,
                    unsigned replays, const InputFlags &flags) {
  FAMILY_LET(bundle, Bundle::read(folder));
  FAMILY_LET(entry, bundle.program.findEntry(entryName));
  FAMILY_LET(runs, flags.listRuns(&entry));
  FAMILY_LET(gpu, createCudaDriver());
  outs() << "device: cuda, " << gpu->info().name << "\n";
  FAMILY_LET(executable, Executable::load(bundle, *gpu));
  for (const InputOptions &options : runs) {
    FAMILY_LET(inputs, makeInputs(entry, options));
    FAMILY_LET(trial,
               Trial::create(*executable, entry, inputs, /*guardBands=*/true));
    outs() << "run " << trial.call().describe() << "\n";
    FAMILY_LET(results, trial.run());
    if (replays > 0) {
      FAMILY_LET(graph, gpu->record([&](Stream stream) {
        return trial.enqueue({.stream = stream});
      }));
      for (unsigned round = 0; round < replays; ++round)
        FAMILY_TRY(graph->enqueueOn(0));
      FAMILY_TRY(executable->synchronize());
      outs() << formatv("replayed as one graph {0} times\n", replays);
    }
    if (timed)
      FAMILY_TRY(printTime(*gpu, *executable, std::move(trial), inputs));
    FAMILY_TRY(writeNpyFiles(
        *&flags.outputs, ArrayRef(results).take_front(flags.outputs.size())));
  }
  return Error::success();
}

int main(int argc, char **argv) {
  cl::OptionCategory category("fam-launch options");
  InputFlags flags(category);
  cl::opt<std::string> folder(cl::Positional, cl::Required,
                              cl::desc("<bundle>"), cl::cat(category));
  cl::opt<std::string> entry("entry", cl::desc("The function to run"),
                             cl::value_desc("name"), cl::cat(category));
  cl::opt<unsigned> replays(
      "replay", cl::desc("Then replay the call this often as one CUDA graph"),
      cl::cat(category));
  cl::opt<bool> timed("time", cl::desc("Time the call by CUDA graph replays"),
                      cl::cat(category));
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Runs and times a bundle on a GPU\n");
  ExitOnError("error: ")(launch(folder, entry, timed, replays, flags));
  return 0;
}
