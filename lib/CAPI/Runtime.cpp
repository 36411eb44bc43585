// The C API of bundles, devices and executables, and the checks of each call.

#include "CAPI/Handles.h"
#include "family/Runtime/CudaDriver.h"
#include "family/Support/Chip.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::capi;

static_assert(FamilyMaxRank == maxTensorRank);

const char *familyErrorMessage(const FamilyError *error) {
  return error ? error->message.c_str() : "";
}

void familyErrorFree(FamilyError *error) { delete error; }

//===----------------------------------------------------------------------===//
// Checks of a call
//===----------------------------------------------------------------------===//

static uint64_t addressOf(const void *pointer) {
  return reinterpret_cast<uintptr_t>(pointer);
}

/// The buffer of tensor `index`, counting inputs and then outputs.
static int64_t bufferOf(const Entry &entry, size_t index) {
  size_t inputs = entry.inputs.size();
  return index < inputs ? entry.inputs[index] : entry.outputs[index - inputs];
}

static std::string nameTensor(const Entry &entry, size_t index) {
  size_t inputs = entry.inputs.size();
  return formatv("{0} {1} of @{2}", index < inputs ? "input" : "output",
                 index < inputs ? index : index - inputs, entry.name);
}

/// Checks what a tensor says of itself, and its type against the entry's.
static Error checkDescription(const Entry &entry, size_t index,
                              const FamilyTensor &tensor) {
  auto refuse = [&](const Twine &problem) {
    return createStringError(nameTensor(entry, index) + " " + problem);
  };
  if (!tensor.type || (tensor.rank && !tensor.shape))
    return refuse("has a null type or shape");
  if (tensor.rank > maxTensorRank)
    return refuse("has more than " + Twine(maxTensorRank) + " dimensions");
  DataType type = entry.buffers[bufferOf(entry, index)].type;
  StringRef given = tensor.type;
  if (given != type.name() && !(given == "i64" && type.name() == "index"))
    return refuse("holds " + given + ", but must hold " + type.name());
  ArrayRef shape(tensor.shape, tensor.rank);
  Expected<uint64_t> bytes = tensorBytes(type, shape);
  if (!bytes)
    return inContext(nameTensor(entry, index), bytes.takeError());
  if (!tensor.strides || *bytes == 0)
    return Error::success();
  int64_t dense = 1;
  for (size_t dim = tensor.rank; dim-- > 0; dense *= shape[dim])
    if (shape[dim] != 1 && tensor.strides[dim] != dense)
      return refuse(formatv("has the stride {0} in dimension {1}, but must be "
                            "dense and row-major, with the stride {2}",
                            tensor.strides[dim], dim, dense));
  return Error::success();
}

static Expected<Call> bindCall(const FamilyBundle &bundle, const char *name,
                               const FamilyTensor *inputs, size_t numInputs,
                               const void *outputs, size_t numOutputs) {
  FAMILY_LET(entry, bundle.contents->program.findEntry(name ? name : ""));
  if (numInputs != entry.inputs.size() || numOutputs != entry.outputs.size())
    return makeError("@{0} takes {1} inputs and {2} outputs, not {3} and {4}",
                     entry.name, entry.inputs.size(), entry.outputs.size(),
                     numInputs, numOutputs);
  if ((numInputs && !inputs) || (numOutputs && !outputs))
    return makeError("'inputs' or 'outputs' is null");
  SmallVector<Extents, 6> shapes;
  for (auto [index, input] : enumerate(ArrayRef(inputs, numInputs))) {
    FAMILY_TRY(checkDescription(entry, index, input));
    shapes.emplace_back(ArrayRef(input.shape, input.rank));
  }
  return Call::bind(entry, shapes);
}

static Error checkOutput(const Call &call, size_t index,
                         const FamilyTensor &tensor) {
  const Entry &entry = call.entry();
  FAMILY_TRY(checkDescription(entry, index, tensor));
  int64_t buffer = bufferOf(entry, index);
  ArrayRef given(tensor.shape, tensor.rank);
  if (equal(given, call.shape(buffer)))
    return Error::success();
  DataType type = entry.buffers[buffer].type;
  return makeError("{0} is {1}, but for these inputs it must be {2}",
                   nameTensor(entry, index), formatTensorType(type, given),
                   formatTensorType(type, call.shape(buffer)));
}

/// Checks where the inputs and outputs lie. What a kernel needs beyond its
/// elements' alignment is checked as a launch picks its variant.
static Error checkAddresses(const Call &call, ArrayRef<FamilyTensor> tensors) {
  const Entry &entry = call.entry();
  auto bytesOf = [&](size_t index) {
    return call.bytes(bufferOf(entry, index));
  };
  for (auto [index, tensor] : enumerate(tensors)) {
    if (tensor.place != FamilyOnDevice && tensor.place != FamilyOnHost)
      return makeError("{0} has the unknown place {1}",
                       nameTensor(entry, index), tensor.place);
    if (bytesOf(index) == 0)
      continue;
    uint64_t start = addressOf(tensor.data);
    unsigned element = entry.buffers[bufferOf(entry, index)].type.bytes();
    if (start == 0)
      return makeError("{0} has null data", nameTensor(entry, index));
    if (tensor.place == FamilyOnDevice && start % element)
      return makeError("{0} is not aligned to {1} bytes",
                       nameTensor(entry, index), element);
    if (index < entry.inputs.size())
      continue;
    for (auto [before, other] : enumerate(tensors.take_front(index)))
      if (other.place == tensor.place && bytesOf(before) &&
          addressOf(other.data) < start + bytesOf(index) &&
          start < addressOf(other.data) + bytesOf(before))
        return makeError("{0} overlaps {1}", nameTensor(entry, index),
                         nameTensor(entry, before));
  }
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Bundles
//===----------------------------------------------------------------------===//

FamilyError *familyBundleRead(const char *folder, FamilyBundle **bundle) {
  return attempt({{folder, "folder"}, {bundle, "bundle"}}, [&]() -> Error {
    FAMILY_LET(read, Bundle::read(folder));
    *bundle = new FamilyBundle{std::make_shared<Bundle>(std::move(read))};
    return Error::success();
  });
}

FamilyError *familyBundleWrite(const FamilyBundle *bundle, const char *folder) {
  return attempt({{bundle, "bundle"}, {folder, "folder"}},
                 [&] { return bundle->contents->write(folder); });
}

void familyBundleFree(FamilyBundle *bundle) { delete bundle; }

const char *familyBundleChip(const FamilyBundle *bundle) {
  return bundle ? bundle->contents->program.chip.c_str() : nullptr;
}

const char *familyBundleEntryName(const FamilyBundle *bundle, size_t index) {
  if (!bundle || index >= bundle->contents->program.entries.size())
    return nullptr;
  return bundle->contents->program.entries[index].name.c_str();
}

FamilyError *familyBundleCountTensors(const FamilyBundle *bundle,
                                      const char *entry, size_t *numInputs,
                                      size_t *numOutputs) {
  auto count = [&]() -> Error {
    FAMILY_LET(found, bundle->contents->program.findEntry(textOr(entry)));
    *numInputs = found.inputs.size();
    *numOutputs = found.outputs.size();
    return Error::success();
  };
  return attempt({{bundle, "bundle"},
                  {numInputs, "numInputs"},
                  {numOutputs, "numOutputs"}},
                 count);
}

static Error describeType(DataType type, ArrayRef<int64_t> shape,
                          FamilyTensorType &result) {
  if (shape.size() > maxTensorRank)
    return makeError("a tensor has more than {0} dimensions", maxTensorRank);
  // A type's name is a string literal, so it ends in a null.
  result = {type.name().data(), shape.size()};
  llvm::copy(shape, result.shape);
  return Error::success();
}

FamilyError *familyBundleTensorType(const FamilyBundle *bundle,
                                    const char *entry, size_t index,
                                    FamilyTensorType *type) {
  return attempt({{bundle, "bundle"}, {type, "type"}}, [&]() -> Error {
    FAMILY_LET(found, bundle->contents->program.findEntry(textOr(entry)));
    if (index >= found.inputs.size() + found.outputs.size())
      return makeError("@{0} has no tensor {1}", found.name, index);
    const BufferSpec &buffer = found.buffers[bufferOf(found, index)];
    Extents shape;
    for (Scalar extent : buffer.shape)
      shape.push_back(extent.isConstant ? extent.number
                                        : int64_t{FamilyDynamic});
    return describeType(buffer.type, shape, *type);
  });
}

FamilyError *
familyBundleInferOutputs(const FamilyBundle *bundle, const char *entry,
                         const FamilyTensor *inputs, size_t numInputs,
                         FamilyTensorType *outputs, size_t numOutputs) {
  return attempt({{bundle, "bundle"}}, [&]() -> Error {
    FAMILY_LET(
        call, bindCall(*bundle, entry, inputs, numInputs, outputs, numOutputs));
    for (auto [index, buffer] : enumerate(call.entry().outputs))
      FAMILY_TRY(describeType(call.entry().buffers[buffer].type,
                              call.shape(buffer), outputs[index]));
    return Error::success();
  });
}

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

FamilyError *familyDeviceOpenCuda(int ordinal, FamilyDevice **device) {
  return attempt({{device, "device"}}, [&]() -> Error {
    FAMILY_LET(gpu, createCudaDriver(ordinal));
    *device = new FamilyDevice(std::move(gpu));
    return Error::success();
  });
}

void familyDeviceFree(FamilyDevice *device) { delete device; }

const char *familyDeviceChip(const FamilyDevice *device) {
  if (!device)
    return nullptr;
  const Chip *chip =
      chipForCapability(device->state->driver->info().capability);
  return chip ? chip->name.data() : nullptr;
}

/// `attempt`, in the device's turn.
static FamilyError *useDriver(FamilyDevice *device,
                              std::initializer_list<Required> arguments,
                              function_ref<Error(Driver &)> body) {
  if (!device)
    return new FamilyError{"'device' is null"};
  std::lock_guard turn(device->state->turn);
  return attempt(arguments, [&] { return body(*device->state->driver); });
}

FamilyError *familyDeviceAllocate(FamilyDevice *device, size_t bytes,
                                  void **pointer) {
  auto allocate = [&](Driver &driver) -> Error {
    FAMILY_LET(address, driver.allocate(std::max<size_t>(bytes, 1)));
    *pointer = reinterpret_cast<void *>(address);
    return Error::success();
  };
  return useDriver(device, {{pointer, "pointer"}}, allocate);
}

FamilyError *familyDeviceRelease(FamilyDevice *device, void *pointer) {
  return useDriver(device, {}, [&](Driver &driver) {
    return pointer ? driver.free(addressOf(pointer)) : Error::success();
  });
}

FamilyError *familyDeviceUpload(FamilyDevice *device, void *to,
                                const void *from, size_t bytes) {
  return useDriver(device, {{to, "to"}, {from, "from"}}, [&](Driver &driver) {
    return driver.upload(addressOf(to),
                         {static_cast<const char *>(from), bytes});
  });
}

FamilyError *familyDeviceDownload(FamilyDevice *device, void *to,
                                  const void *from, size_t bytes) {
  return useDriver(device, {{to, "to"}, {from, "from"}}, [&](Driver &driver) {
    return driver.download({static_cast<char *>(to), bytes}, addressOf(from));
  });
}

//===----------------------------------------------------------------------===//
// Executables
//===----------------------------------------------------------------------===//

FamilyError *familyExecutableLoad(const FamilyBundle *bundle,
                                  FamilyDevice *device,
                                  FamilyExecutable **executable) {
  auto load = [&](Driver &driver) -> Error {
    FAMILY_LET(loaded, Executable::load(*bundle->contents, driver));
    *executable = new FamilyExecutable{*bundle, *device, std::move(loaded)};
    return Error::success();
  };
  return useDriver(device, {{bundle, "bundle"}, {executable, "executable"}},
                   load);
}

void familyExecutableFree(FamilyExecutable *executable) {
  if (executable) {
    std::lock_guard turn(executable->device.state->turn);
    executable->loaded.reset();
  }
  delete executable;
}

const FamilyBundle *familyExecutableBundle(const FamilyExecutable *executable) {
  return executable ? &executable->bundle : nullptr;
}

/// Runs a checked call, moving host tensors through memory of the device.
static Error runStaged(Executable &executable, const Call &call,
                       ArrayRef<FamilyTensor> tensors, Stream stream) {
  const Entry &entry = call.entry();
  size_t numInputs = entry.inputs.size();
  Driver &driver = executable.driver();
  auto hostBytes = [&](size_t index) {
    if (tensors[index].place != FamilyOnHost)
      return MutableArrayRef<char>();
    return MutableArrayRef(static_cast<char *>(tensors[index].data),
                           call.bytes(bufferOf(entry, index)));
  };
  SmallVector<DevicePointer, 8> pointers;
  SmallVector<DeviceBuffer, 8> staged;
  for (auto [index, tensor] : enumerate(tensors)) {
    pointers.push_back(addressOf(tensor.data));
    MutableArrayRef<char> bytes = hostBytes(index);
    if (bytes.empty())
      continue;
    FAMILY_TRY(DeviceBuffer::allocate(driver, bytes.size())
                   .moveInto(staged.emplace_back()));
    pointers.back() = staged.back().pointer();
    if (index < numInputs)
      FAMILY_TRY(driver.upload(pointers.back(), bytes));
  }
  // Uploads go by the default stream, which another need not wait for.
  if (!staged.empty() && stream)
    FAMILY_TRY(driver.synchronize(0));
  FAMILY_TRY(executable.run(call, ArrayRef(pointers).take_front(numInputs),
                            ArrayRef(pointers).drop_front(numInputs),
                            {.stream = stream}));
  if (staged.empty())
    return Error::success();
  FAMILY_TRY(executable.synchronize(stream));
  for (size_t index = numInputs; index < tensors.size(); ++index)
    if (MutableArrayRef<char> bytes = hostBytes(index); !bytes.empty())
      FAMILY_TRY(driver.download(bytes, pointers[index]));
  return Error::success();
}

FamilyError *familyExecutableRun(FamilyExecutable *executable,
                                 const char *entry, const FamilyTensor *inputs,
                                 size_t numInputs, const FamilyTensor *outputs,
                                 size_t numOutputs, void *stream) {
  return attempt({{executable, "executable"}}, [&]() -> Error {
    FAMILY_LET(call, bindCall(executable->bundle, entry, inputs, numInputs,
                              outputs, numOutputs));
    SmallVector<FamilyTensor, 8> tensors(ArrayRef(inputs, numInputs));
    for (const FamilyTensor &output : ArrayRef(outputs, numOutputs)) {
      FAMILY_TRY(checkOutput(call, tensors.size(), output));
      tensors.push_back(output);
    }
    FAMILY_TRY(checkAddresses(call, tensors));
    std::lock_guard turn(executable->device.state->turn);
    return runStaged(*executable->loaded, call, tensors, addressOf(stream));
  });
}

FamilyError *familyExecutableSynchronize(FamilyExecutable *executable,
                                         void *stream) {
  return attempt({{executable, "executable"}}, [&] {
    std::lock_guard turn(executable->device.state->turn);
    return executable->loaded->synchronize(addressOf(stream));
  });
}
