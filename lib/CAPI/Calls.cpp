// The C API that runs, records and replays calls.

#include "CAPI/Checks.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::capi;

namespace {

/// A call's inputs and then its outputs.
using Tensors = SmallVector<FamilyTensor, 8>;

/// The arguments that describe a call.
struct Request {
  const char *entry;
  const FamilyTensor *inputs;
  size_t numInputs;
  const FamilyTensor *outputs;
  size_t numOutputs;
};

/// The most that a kernel asks of an operand's address.
constexpr uint64_t mappedAlignment = 16;

} // namespace

struct FamilyReplay {
  ~FamilyReplay() {
    std::lock_guard turn(loaded->device->turn);
    graph.reset();
  }

  std::shared_ptr<Loaded> loaded;
  Call call;
  /// Only their data and places are kept.
  Tensors tensors;
  /// Null on the simulator.
  std::unique_ptr<Replay> graph;
};

/// Checks a request and collects its tensors. The result lasts for the turn.
static Expected<const Call &> prepare(Loaded &loaded, const Request &request,
                                      Tensors &tensors) {
  FAMILY_LET(entry, checkInputs(*loaded.bundle.contents, request.entry,
                                request.inputs, request.numInputs,
                                request.outputs, request.numOutputs));
  tensors.append(request.inputs, request.inputs + request.numInputs);
  auto latest = loaded.latestCalls.find(&entry);
  auto repeats = [&](size_t index) {
    return hasShapeOf(latest->second, index, tensors[index]);
  };
  if (latest == loaded.latestCalls.end() ||
      !all_of(seq(tensors.size()), repeats)) {
    FAMILY_LET(call, bindCall(entry, tensors));
    latest = loaded.latestCalls.insert_or_assign(&entry, std::move(call)).first;
  }
  tensors.append(request.outputs, request.outputs + request.numOutputs);
  FAMILY_TRY(checkTensors(latest->second, tensors));
  return latest->second;
}

static Error enqueue(Loaded &loaded, const Call &call,
                     ArrayRef<DevicePointer> pointers,
                     const RunOptions &options) {
  size_t numInputs = call.entry().inputs.size();
  return loaded.executable->run(call, pointers.take_front(numInputs),
                                pointers.drop_front(numInputs), options);
}

/// Empty for a tensor on the device.
static MutableArrayRef<char>
hostBytes(const Call &call, ArrayRef<FamilyTensor> tensors, size_t index) {
  if (tensors[index].place != FamilyOnHost)
    return {};
  return {static_cast<char *>(tensors[index].data),
          call.bytes(bufferOf(call.entry(), index))};
}

static bool usesHost(const Call &call, ArrayRef<FamilyTensor> tensors) {
  return any_of(seq(tensors.size()), [&](size_t index) {
    return !hostBytes(call, tensors, index).empty();
  });
}

/// Gives each host tensor an address on the device for the time of a call: that
/// of its own memory if the device can map it, else that of a copy.
static Error runFromHost(Loaded &loaded, const Call &call,
                         ArrayRef<FamilyTensor> tensors,
                         MutableArrayRef<DevicePointer> pointers,
                         const RunOptions &options) {
  FamilyDevice::State &device = *loaded.device;
  Driver &driver = *device.driver;
  FAMILY_TRY(checkOverlapOnHost(call, tensors));
  FAMILY_LET(sequence, driver.identify(options.stream));
  if (sequence.capture)
    return makeError("a graph can capture @{0} only with all its tensors on "
                     "the GPU",
                     call.entry().name);
  size_t numInputs = call.entry().inputs.size();
  auto isMapped = [&](ArrayRef<char> bytes) {
    return device.map && addressOf(bytes.data()) % mappedAlignment == 0;
  };
  // An output that is also an input finds that input here.
  SmallDenseMap<std::pair<const char *, size_t>, DevicePointer, 8> placed;
  scope_exit release([&] {
    for (auto [bytes, pointer] : placed)
      consumeError(driver.free(pointer));
  });
  for (auto [index, pointer] : enumerate(pointers)) {
    MutableArrayRef<char> bytes = hostBytes(call, tensors, index);
    if (bytes.empty())
      continue;
    pointer = placed.lookup({bytes.data(), bytes.size()});
    if (pointer)
      continue;
    FAMILY_TRY(
        (isMapped(bytes) ? device.map(bytes) : driver.allocate(bytes.size()))
            .moveInto(pointer));
    placed[{bytes.data(), bytes.size()}] = pointer;
    if (index < numInputs && !isMapped(bytes))
      FAMILY_TRY(driver.upload(pointer, bytes));
  }
  FAMILY_TRY(enqueue(loaded, call, pointers, options));
  FAMILY_TRY(loaded.executable->synchronize(options.stream));
  for (size_t index : seq(numInputs, tensors.size())) {
    MutableArrayRef<char> bytes = hostBytes(call, tensors, index);
    if (!bytes.empty() && !isMapped(bytes))
      FAMILY_TRY(driver.download(bytes, pointers[index]));
  }
  return Error::success();
}

static Error run(Loaded &loaded, const Call &call,
                 ArrayRef<FamilyTensor> tensors, const RunOptions &options) {
  SmallVector<DevicePointer, 8> pointers;
  for (const FamilyTensor &tensor : tensors)
    pointers.push_back(addressOf(tensor.data));
  return usesHost(call, tensors)
             ? runFromHost(loaded, call, tensors, pointers, options)
             : enqueue(loaded, call, pointers, options);
}

static Error runWithScratch(Loaded &loaded, const Call &call,
                            ArrayRef<FamilyTensor> tensors, Stream stream,
                            const FamilyTensor &scratch) {
  FAMILY_LET(bytes, checkScratch(scratch));
  RunOptions options{.stream = stream,
                     .scratch = addressOf(scratch.data),
                     .scratchBytes = bytes};
  // An empty tensor may have any address, and suits a call that needs none.
  if (bytes == 0)
    options.scratch = mappedAlignment;
  if (bytes == 0 || scratch.place == FamilyOnDevice)
    return run(loaded, call, tensors, options);
  FamilyDevice::State &device = *loaded.device;
  if (!device.map)
    return makeError("the scratch memory must be on the GPU");
  FAMILY_TRY(checkOverlapOnHost(call, tensors, scratch.data, bytes));
  // What the call needs leaves room for this.
  uint64_t skipped = std::min(
      alignTo(options.scratch, mappedAlignment) - options.scratch, bytes - 1);
  FAMILY_TRY(
      device.map({static_cast<char *>(scratch.data) + skipped, bytes - skipped})
          .moveInto(options.scratch));
  Error error = run(loaded, call, tensors, options);
  return joinErrors(std::move(error), device.driver->free(options.scratch));
}

FamilyError *
familyExecutableRunWithScratch(FamilyExecutable *executable, const char *entry,
                               const FamilyTensor *inputs, size_t numInputs,
                               const FamilyTensor *outputs, size_t numOutputs,
                               void *stream, const FamilyTensor *scratch) {
  return attempt({{executable, "executable"}}, [&]() -> Error {
    Loaded &loaded = *executable->loaded;
    std::lock_guard turn(loaded.device->turn);
    Tensors tensors;
    FAMILY_LET(call,
               prepare(loaded, {entry, inputs, numInputs, outputs, numOutputs},
                       tensors));
    if (scratch)
      return runWithScratch(loaded, call, tensors, addressOf(stream), *scratch);
    return run(loaded, call, tensors, {addressOf(stream)});
  });
}

FamilyError *familyExecutableRun(FamilyExecutable *executable,
                                 const char *entry, const FamilyTensor *inputs,
                                 size_t numInputs, const FamilyTensor *outputs,
                                 size_t numOutputs, void *stream) {
  return familyExecutableRunWithScratch(executable, entry, inputs, numInputs,
                                        outputs, numOutputs, stream, nullptr);
}

FamilyError *familyExecutableScratchBytes(FamilyExecutable *executable,
                                          const char *entry,
                                          const FamilyTensor *inputs,
                                          size_t numInputs, size_t *bytes) {
  return attempt(
      {{executable, "executable"}, {bytes, "bytes"}}, [&]() -> Error {
        Loaded &loaded = *executable->loaded;
        const Bundle &bundle = *loaded.bundle.contents;
        FAMILY_LET(found, bundle.program.findEntry(textOr(entry)));
        FAMILY_TRY(checkInputs(bundle, entry, inputs, numInputs, bytes,
                               found.outputs.size())
                       .takeError());
        FAMILY_LET(call, bindCall(found, {inputs, numInputs}));
        std::lock_guard turn(loaded.device->turn);
        return loaded.executable->scratchBytes(call).moveInto(*bytes);
      });
}

FamilyError *familyExecutableSynchronize(FamilyExecutable *executable,
                                         void *stream) {
  return attempt({{executable, "executable"}}, [&] {
    std::lock_guard turn(executable->loaded->device->turn);
    return executable->loaded->executable->synchronize(addressOf(stream));
  });
}

static Error record(FamilyReplay &replay, const Request &request,
                    Stream stream) {
  Loaded &loaded = *replay.loaded;
  std::lock_guard turn(loaded.device->turn);
  FAMILY_LET(call, prepare(loaded, request, replay.tensors));
  replay.call = call;
  if (!loaded.device->gpu)
    return run(loaded, call, replay.tensors, {stream});
  if (usesHost(call, replay.tensors))
    return makeError("a replay of @{0} needs all its tensors on the GPU",
                     call.entry().name);
  FAMILY_TRY(loaded.executable->synchronize(stream));
  Stream recordedOn = 0;
  auto runOn = [&](Stream own) {
    recordedOn = own;
    return run(loaded, call, replay.tensors, {own});
  };
  Error error = loaded.device->gpu->record(runOn).moveInto(replay.graph);
  // The graph keeps what it uses, and nothing else will run on that stream.
  if (recordedOn)
    loaded.executable->release(recordedOn);
  return error;
}

FamilyError *
familyExecutableRecord(FamilyExecutable *executable, const char *entry,
                       const FamilyTensor *inputs, size_t numInputs,
                       const FamilyTensor *outputs, size_t numOutputs,
                       void *stream, FamilyReplay **replay) {
  auto make = [&]() -> Error {
    auto made = std::make_unique<FamilyReplay>();
    made->loaded = executable->loaded;
    FAMILY_TRY(record(*made, {entry, inputs, numInputs, outputs, numOutputs},
                      addressOf(stream)));
    *replay = made.release();
    return Error::success();
  };
  return attempt({{executable, "executable"}, {replay, "replay"}}, make);
}

FamilyError *familyReplayRun(FamilyReplay *replay, void *stream) {
  return attempt({{replay, "replay"}}, [&] {
    std::lock_guard turn(replay->loaded->device->turn);
    return replay->graph ? replay->graph->enqueueOn(addressOf(stream))
                         : run(*replay->loaded, replay->call, replay->tensors,
                               {addressOf(stream)});
  });
}

void familyReplayFree(FamilyReplay *replay) { delete replay; }
