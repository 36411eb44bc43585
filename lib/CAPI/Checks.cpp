// What the C API checks of each call's tensors.

#include "CAPI/Checks.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::capi;

/// Checks what a tensor says of itself, and gives its bytes. `wanted` is its
/// type, if that is fixed. `name` is called only for an error.
static Expected<uint64_t> checkDescription(const FamilyTensor &tensor,
                                           std::optional<DataType> wanted,
                                           function_ref<std::string()> name) {
  auto refuse = [&](const Twine &problem) {
    return createStringError(name() + " " + problem);
  };
  if (!tensor.type || (tensor.rank && !tensor.shape))
    return refuse("has a null type or shape");
  if (tensor.rank > maxTensorRank)
    return refuse("has more than " + Twine(maxTensorRank) + " dimensions");
  StringRef given = tensor.type;
  std::optional<DataType> type = wanted ? wanted : DataType::named(given);
  if (!type)
    return refuse("has the unknown type " + given);
  if (given != type->name() && !(given == "i64" && type->name() == "index"))
    return refuse("holds " + given + ", but must hold " + type->name());
  ArrayRef shape(tensor.shape, tensor.rank);
  Expected<uint64_t> bytes = tensorBytes(*type, shape);
  if (!bytes)
    return inContext(name(), bytes.takeError());
  if (!tensor.strides || *bytes == 0)
    return bytes;
  int64_t dense = 1;
  for (size_t dim = tensor.rank; dim-- > 0; dense *= shape[dim])
    if (shape[dim] != 1 && tensor.strides[dim] != dense)
      return refuse(formatv("has the stride {0} in dimension {1}, but must be "
                            "dense and row-major, with the stride {2}",
                            tensor.strides[dim], dim, dense));
  return bytes;
}

static Error checkDescription(const Entry &entry, size_t index,
                              const FamilyTensor &tensor) {
  return checkDescription(tensor, entry.buffers[bufferOf(entry, index)].type,
                          [&] { return nameTensor(entry, index); })
      .takeError();
}

Expected<const Entry &> capi::checkInputs(const Bundle &bundle,
                                          const char *name,
                                          const FamilyTensor *inputs,
                                          size_t numInputs, const void *outputs,
                                          size_t numOutputs) {
  FAMILY_LET(entry, bundle.program.findEntry(name ? name : ""));
  if (numInputs != entry.inputs.size() || numOutputs != entry.outputs.size())
    return makeError("@{0} takes {1} inputs and {2} outputs, not {3} and {4}",
                     entry.name, entry.inputs.size(), entry.outputs.size(),
                     numInputs, numOutputs);
  if ((numInputs && !inputs) || (numOutputs && !outputs))
    return makeError("'inputs' or 'outputs' is null");
  for (auto [index, input] : enumerate(ArrayRef(inputs, numInputs)))
    FAMILY_TRY(checkDescription(entry, index, input));
  return entry;
}

Expected<Call> capi::bindCall(const Entry &entry,
                              ArrayRef<FamilyTensor> inputs) {
  SmallVector<Extents, 6> shapes;
  for (const FamilyTensor &input : inputs)
    shapes.emplace_back(ArrayRef(input.shape, input.rank));
  return Call::bind(entry, shapes);
}

bool capi::hasShapeOf(const Call &call, size_t index,
                      const FamilyTensor &tensor) {
  const Entry &entry = call.entry();
  return equal(
      entry.buffers[bufferOf(entry, index)].shape,
      ArrayRef(tensor.shape, tensor.rank),
      [&](Scalar extent, int64_t given) { return call[extent] == given; });
}

static Error checkOutput(const Call &call, size_t index,
                         const FamilyTensor &tensor) {
  const Entry &entry = call.entry();
  FAMILY_TRY(checkDescription(entry, index, tensor));
  if (hasShapeOf(call, index, tensor))
    return Error::success();
  int64_t buffer = bufferOf(entry, index);
  ArrayRef given(tensor.shape, tensor.rank);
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
  }
  return Error::success();
}

Error capi::checkTensors(const Call &call, ArrayRef<FamilyTensor> tensors) {
  for (size_t index = call.entry().inputs.size(); index < tensors.size();
       ++index)
    FAMILY_TRY(checkOutput(call, index, tensors[index]));
  return checkAddresses(call, tensors);
}

Expected<uint64_t> capi::checkScratch(const FamilyTensor &scratch) {
  FAMILY_LET(bytes, checkDescription(scratch, std::nullopt,
                                     [] { return "the scratch memory"; }));
  if (scratch.place != FamilyOnDevice && scratch.place != FamilyOnHost)
    return makeError("the scratch memory has the unknown place {0}",
                     scratch.place);
  if (bytes && !scratch.data)
    return makeError("the scratch memory has null data");
  return bytes;
}

Error capi::checkOverlapOnHost(const Call &call, ArrayRef<FamilyTensor> tensors,
                               const void *scratch, uint64_t scratchBytes) {
  SmallVector<DevicePointer, 8> starts;
  for (const FamilyTensor &tensor : tensors)
    starts.push_back(tensor.place == FamilyOnHost ? addressOf(tensor.data) : 0);
  size_t inputs = call.entry().inputs.size();
  return checkOverlap(call, ArrayRef(starts).take_front(inputs),
                      ArrayRef(starts).drop_front(inputs), addressOf(scratch),
                      scratchBytes);
}
