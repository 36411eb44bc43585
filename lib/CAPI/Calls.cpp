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

} // namespace

struct FamilyReplay {
  ~FamilyReplay() {
    std::lock_guard turn(loaded->device->turn);
    graph.reset();
    if (graphStream)
      loaded->executable->release(graphStream);
  }

  std::shared_ptr<Loaded> loaded;
  Call call;
  /// Only their data and places are kept.
  Tensors tensors;
  /// Null on the simulator.
  std::unique_ptr<Replay> graph;
  /// The graph is recorded on a stream of its own, so it has temporaries that
  /// no other call can move.
  Stream graphStream = 0;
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
                     ArrayRef<DevicePointer> pointers, Stream stream) {
  size_t numInputs = call.entry().inputs.size();
  return loaded.executable->run(call, pointers.take_front(numInputs),
                                pointers.drop_front(numInputs),
                                {.stream = stream});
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
                         Stream stream) {
  // The most that a kernel asks of an operand's address.
  constexpr uint64_t mappedAlignment = 16;
  FamilyDevice::State &device = *loaded.device;
  Driver &driver = *device.driver;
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
  FAMILY_TRY(enqueue(loaded, call, pointers, stream));
  FAMILY_TRY(loaded.executable->synchronize(stream));
  for (size_t index : seq(numInputs, tensors.size())) {
    MutableArrayRef<char> bytes = hostBytes(call, tensors, index);
    if (!bytes.empty() && !isMapped(bytes))
      FAMILY_TRY(driver.download(bytes, pointers[index]));
  }
  return Error::success();
}

static Error run(Loaded &loaded, const Call &call,
                 ArrayRef<FamilyTensor> tensors, Stream stream) {
  SmallVector<DevicePointer, 8> pointers;
  for (const FamilyTensor &tensor : tensors)
    pointers.push_back(addressOf(tensor.data));
  return usesHost(call, tensors)
             ? runFromHost(loaded, call, tensors, pointers, stream)
             : enqueue(loaded, call, pointers, stream);
}

FamilyError *familyExecutableRun(FamilyExecutable *executable,
                                 const char *entry, const FamilyTensor *inputs,
                                 size_t numInputs, const FamilyTensor *outputs,
                                 size_t numOutputs, void *stream) {
  return attempt({{executable, "executable"}}, [&]() -> Error {
    Loaded &loaded = *executable->loaded;
    std::lock_guard turn(loaded.device->turn);
    Tensors tensors;
    FAMILY_LET(call,
               prepare(loaded, {entry, inputs, numInputs, outputs, numOutputs},
                       tensors));
    return run(loaded, call, tensors, addressOf(stream));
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
    return run(loaded, call, replay.tensors, stream);
  if (usesHost(call, replay.tensors))
    return makeError("a replay of @{0} needs all its tensors on the GPU",
                     call.entry().name);
  FAMILY_TRY(loaded.executable->synchronize(stream));
  auto runOn = [&](Stream own) {
    replay.graphStream = own;
    return run(loaded, call, replay.tensors, own);
  };
  return loaded.device->gpu->record(runOn).moveInto(replay.graph);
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
                               addressOf(stream));
  });
}

void familyReplayFree(FamilyReplay *replay) { delete replay; }
