// Binds a call's sizes, picks each launch's variant and drives the device.

#include "family/Runtime/Executable.h"

#include "Runtime/Errors.h"
#include "family/Support/Chip.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::family;

/// The least that an allocation holds, and the unit of a tensor map's strides.
static constexpr uint64_t granuleBytes = 16;

Expected<DeviceBuffer> DeviceBuffer::allocate(Driver &driver, uint64_t bytes) {
  DeviceBuffer buffer;
  buffer.bytes = std::max(bytes, granuleBytes);
  FAMILY_TRY(driver.allocate(buffer.bytes).moveInto(buffer.address));
  buffer.driver = &driver;
  return buffer;
}

DeviceBuffer &DeviceBuffer::operator=(DeviceBuffer &&other) noexcept {
  std::swap(driver, other.driver);
  std::swap(address, other.address);
  std::swap(bytes, other.bytes);
  return *this;
}

DeviceBuffer::~DeviceBuffer() {
  // Freeing fails only after a fault, which has been reported.
  if (driver)
    consumeError(driver->free(address));
}

//===----------------------------------------------------------------------===//
// Call
//===----------------------------------------------------------------------===//

static std::string formatInputType(const Entry &entry, size_t input) {
  const BufferSpec &buffer = entry.buffers[entry.inputs[input]];
  std::string text;
  for (Scalar extent : buffer.shape)
    text += extent.isConstant ? std::to_string(extent.number) + "x" : "?x";
  return text + buffer.type.name().str();
}

Error mlir::family::matchInputShape(
    const Entry &entry, size_t input, ArrayRef<int64_t> shape,
    MutableArrayRef<std::optional<int64_t>> sizes) {
  const BufferSpec &buffer = entry.buffers[entry.inputs[input]];
  auto suits = [](Scalar extent, int64_t given) {
    return !extent.isConstant || extent.number == given;
  };
  if (!llvm::equal(buffer.shape, shape, suits))
    return makeError("input {0} of @{1} is {2}, but the shape given is [{3}]",
                     input, entry.name, formatInputType(entry, input),
                     make_range(shape.begin(), shape.end()));
  for (auto [dim, extent] : enumerate(buffer.shape)) {
    if (extent.isConstant)
      continue;
    std::optional<int64_t> &size = sizes[extent.number];
    if (size && size != shape[dim])
      return makeError("dimension {0} of input {1} of @{2} is {3}, but it must "
                       "agree with {4} = {5}",
                       dim, input, entry.name, shape[dim],
                       entry.sizes[extent.number], *size);
    size = shape[dim];
  }
  return Error::success();
}

/// Whether every element of `view` is one of its buffer's.
static bool staysInside(const Call &call, const ViewSpec &view) {
  Extents extents = call[view.extents];
  if (is_contained(extents, 0))
    return true;
  int64_t last = call[view.offset];
  if (last < 0)
    return false;
  for (auto [extent, stride] : zip_equal(extents, view.strides)) {
    int64_t span = 0;
    if (extent < 0 || call[stride] < 0 ||
        MulOverflow(extent - 1, call[stride], span) ||
        AddOverflow(last, span, last))
      return false;
  }
  unsigned elementBytes = call.entry().buffers[view.buffer].type.bytes();
  return uint64_t(last) < call.bytes(view.buffer) / elementBytes;
}

Expected<Call> Call::bind(const Entry &entry, ArrayRef<Extents> inputShapes) {
  if (inputShapes.size() != entry.inputs.size())
    return makeError("@{0} takes {1} inputs, but {2} were given", entry.name,
                     entry.inputs.size(), inputShapes.size());
  SmallVector<std::optional<int64_t>> matched(entry.sizes.size());
  for (auto [input, shape] : enumerate(inputShapes))
    FAMILY_TRY(matchInputShape(entry, input, shape, matched));
  Extents sizes;
  for (std::optional<int64_t> size : matched)
    sizes.push_back(*size);

  auto refuse = [&](StringRef problem) {
    std::string values;
    for (auto [name, size] : zip_equal(entry.sizes, sizes))
      values += formatv(", {0} = {1}", name, size);
    return makeError("{0} (in @{1}{2})", problem, entry.name, values);
  };
  Call call;
  call.bound = &entry;
  call.values = FormulaValues(entry.formula, sizes);
  for (const Guard &guard : entry.guards)
    if (call.values.lookup(guard.holds) == 0)
      return refuse(guard.message);
  if (!call.values.allDefined())
    return refuse("the arithmetic on sizes overflows or divides by zero");
  for (const BufferSpec &buffer : entry.buffers) {
    FAMILY_LET(bytes, tensorBytes(buffer.type, call[buffer.shape]));
    call.bufferBytes.push_back(bytes);
  }
  for (const Step &step : entry.steps)
    for (const ViewSpec &view : step.views)
      if (!staysInside(call, view))
        return refuse(step.location + ": a view leaves its buffer");
  call.assignSlots();
  return call;
}

/// Only temporaries of equal size share a slot: a model's layers repeat their
/// sizes, and an access past a tensor's end still leaves its allocation.
void Call::assignSlots() {
  lifetimes.resize(bound->buffers.size());
  for (auto [index, step] : enumerate(bound->steps))
    for (const ViewSpec &view : step.views)
      if (bound->buffers[view.buffer].kind == BufferSpec::Kind::Temporary)
        lifetimes[view.buffer].last = int64_t(index);
  // For each size, its slots and the last step that needs each.
  std::map<uint64_t, std::map<int64_t, int64_t>> busyUntil;
  int64_t slots = 0;
  for (auto [index, step] : enumerate(bound->steps))
    for (const ViewSpec &view : step.views) {
      Lifetime &life = lifetimes[view.buffer];
      if (life.last < 0 || life.slot >= 0)
        continue;
      life.first = int64_t(index);
      auto &sized = busyUntil[bytes(view.buffer)];
      auto idle =
          find_if(sized, [&](auto slot) { return slot.second < life.first; });
      if (idle == sized.end())
        slotBytes += bytes(view.buffer);
      life.slot = idle == sized.end() ? slots++ : idle->first;
      sized[life.slot] = life.last;
    }
}

Extents Call::operator[](ArrayRef<Scalar> scalars) const {
  Extents numbers;
  for (Scalar scalar : scalars)
    numbers.push_back((*this)[scalar]);
  return numbers;
}

Extents Call::shape(int64_t buffer) const {
  return (*this)[bound->buffers[buffer].shape];
}

std::string Call::describe() const {
  auto list = [&](ArrayRef<int64_t> buffers) {
    SmallVector<std::string> types;
    for (int64_t buffer : buffers)
      types.push_back(
          formatTensorType(bound->buffers[buffer].type, shape(buffer)));
    return join(types, ", ");
  };
  return formatv("@{0}({1}) -> ({2})", bound->name, list(bound->inputs),
                 list(bound->outputs));
}

//===----------------------------------------------------------------------===//
// Executable
//===----------------------------------------------------------------------===//

namespace {

/// A view with every number known.
struct Operand {
  DevicePointer address;
  unsigned elementBytes;
  Extents extents, strides;

  bool empty() const { return is_contained(extents, 0); }
};

struct LoadedKernel {
  std::unique_ptr<Kernel> kernel;
  uint32_t residentCubes = 0;
  bool startsEarly = false;
};

struct Workspace {
  DeviceBuffer memory;
  bool isZero = false;
};

struct StreamState {
  /// By entry and slot.
  std::map<std::pair<const Entry *, int64_t>, DeviceBuffer> temporaries;
  std::map<const WorkspaceSpec *, Workspace> workspaces;
};

/// Why `operand` is not what `spec` expects; empty if it is.
std::string findMisfit(const OperandSpec &spec, const Operand &operand) {
  for (auto [dim, extent] : enumerate(spec.extents))
    if (extent != OperandSpec::any && extent != operand.extents[dim])
      return formatv("has {0} in dimension {1}, not {2}", operand.extents[dim],
                     dim, extent);
  if (operand.empty())
    return "";
  if (operand.address % spec.alignment)
    return formatv("is not aligned to {0} bytes", spec.alignment);
  for (auto [dim, expected] : enumerate(spec.strides)) {
    int64_t stride = operand.strides[dim];
    uint64_t bytes = uint64_t(stride) * operand.elementBytes;
    if (expected != OperandSpec::any) {
      if (stride != expected && operand.extents[dim] != 1)
        return formatv("has the stride {0} in dimension {1}, not {2}", stride,
                       dim, expected);
    } else if (dim + 1 < spec.strides.size() && bytes % spec.alignment) {
      return formatv("has a stride of {0} bytes in dimension {1}, which is not "
                     "a multiple of {2}",
                     bytes, dim, spec.alignment);
    }
  }
  return "";
}

/// Why a variant cannot run on `operands`; empty if it can.
std::string findMisfit(const Call &call, const VariantSpec &variant,
                       const KernelSpec &kernel, ArrayRef<Operand> operands) {
  for (const Guard &guard : variant.guards)
    if (!call[guard.holds])
      return guard.message;
  for (auto [index, operand] : enumerate(operands))
    if (std::string misfit = findMisfit(kernel.operands[index], operand);
        !misfit.empty())
      return formatv("operand {0} {1}", index, misfit);
  for (const ParameterSpec &parameter : kernel.parameters)
    if (parameter.kind == ParameterSpec::Kind::TensorMap &&
        *max_element(operands[parameter.index].extents) > INT32_MAX)
      return formatv(
          "operand {0} has an extent of 2^31 or more, which a tensor "
          "map cannot address",
          parameter.index);
  return "";
}

TensorMapSpec describeTensorMap(const ParameterSpec &parameter,
                                const Operand &operand) {
  TensorMapSpec spec;
  spec.base = operand.address;
  spec.elementBytes = operand.elementBytes;
  spec.swizzleBytes = parameter.swizzle;
  uint64_t spanned = operand.elementBytes;
  for (size_t dim = operand.extents.size(); dim-- > 0;) {
    // A map has no empty dimension, so an empty operand maps its stand-in's one
    // element. A dimension of 1 is never stepped, yet needs a legal stride.
    uint64_t extent = operand.empty() ? 1 : operand.extents[dim];
    if (!spec.extents.empty()) {
      spanned = extent == 1 ? alignTo(spanned, granuleBytes)
                            : operand.strides[dim] * operand.elementBytes;
      spec.strides.push_back(spanned);
    }
    spanned *= extent;
    spec.extents.push_back(extent);
    spec.box.push_back(parameter.box[dim]);
  }
  return spec;
}

class Executor final : public Executable {
public:
  Executor(const Bundle &bundle, Driver &device)
      : bundle(bundle), device(device), kernels(bundle.program.kernels.size()) {
  }

  Error allocateStandIns() {
    for (DeviceBuffer *standIn : {&emptyInput, &emptyOutput}) {
      FAMILY_TRY(DeviceBuffer::allocate(device, 0).moveInto(*standIn));
      FAMILY_TRY(device.upload(standIn->pointer(),
                               std::vector<char>(standIn->size())));
    }
    return Error::success();
  }

  Driver &driver() const override { return device; }

  Error run(const Call &call, ArrayRef<DevicePointer> inputs,
            ArrayRef<DevicePointer> outputs,
            const RunOptions &options) override {
    const Entry &entry = call.entry();
    if (inputs.size() != entry.inputs.size() ||
        outputs.size() != entry.outputs.size())
      return makeError("@{0} takes {1} inputs and {2} outputs, not {3} and {4}",
                       entry.name, entry.inputs.size(), entry.outputs.size(),
                       inputs.size(), outputs.size());
    SmallVector<DevicePointer, 16> pointers(entry.buffers.size());
    for (auto [buffer, pointer] : zip_equal(entry.inputs, inputs))
      pointers[buffer] = pointer;
    for (auto [buffer, pointer] : zip_equal(entry.outputs, outputs))
      pointers[buffer] = pointer;
    for (auto [buffer, pointer] : enumerate(pointers))
      FAMILY_TRY(provide(call, buffer, options, pointer));
    for (auto [index, step] : enumerate(entry.steps)) {
      for (const ViewSpec &view : step.views)
        if (options.poisonTemporaries && call.bytes(view.buffer) != 0 &&
            call.lifetime(view.buffer).first == int64_t(index))
          FAMILY_TRY(device.fill(pointers[view.buffer], {'\xff'},
                                 call.bytes(view.buffer), options.stream));
      FAMILY_TRY(
          noteFault(runStep(call, step, pointers, options), options.stream));
    }
    return Error::success();
  }

  Error synchronize(Stream stream) override {
    return noteFault(device.synchronize(stream), stream);
  }

private:
  /// A kernel that stopped half way may have left its counters at anything.
  Error noteFault(Error error, Stream stream) {
    if (error)
      for (auto &[spec, workspace] : streams[stream].workspaces)
        workspace.isZero = false;
    return error;
  }

  /// Makes `memory` hold `bytes`; its contents are lost if it has to grow.
  Error reserve(DeviceBuffer &memory, uint64_t bytes, Stream stream) {
    if (memory.pointer() && memory.size() >= bytes)
      return Error::success();
    if (memory.pointer())
      FAMILY_TRY(synchronize(stream));
    memory = DeviceBuffer();
    return DeviceBuffer::allocate(device, bytes).moveInto(memory);
  }

  /// Sets `pointer` for a buffer that the runtime owns.
  Error provide(const Call &call, int64_t index, const RunOptions &options,
                DevicePointer &pointer) {
    const BufferSpec &buffer = call.entry().buffers[index];
    uint64_t bytes = call.bytes(index);
    if (bytes == 0)
      return Error::success();
    if (call.lifetime(index).slot >= 0) {
      DeviceBuffer &memory =
          streams[options.stream]
              .temporaries[{&call.entry(), call.lifetime(index).slot}];
      FAMILY_TRY(reserve(memory, bytes, options.stream));
      pointer = memory.pointer();
    } else if (buffer.kind == BufferSpec::Kind::Constant) {
      StringRef data =
          bundle.contents(buffer.data).substr(buffer.offset, bytes);
      if (data.size() != bytes)
        return makeError("a constant needs {0} bytes at {1} in '{2}', which "
                         "has only {3} there",
                         bytes, buffer.offset, buffer.data.name, data.size());
      DeviceBuffer &memory = constants[{data.data(), bytes}];
      if (!memory.pointer()) {
        FAMILY_LET(fresh, DeviceBuffer::allocate(device, bytes));
        FAMILY_TRY(device.upload(fresh.pointer(), {data.data(), data.size()}));
        memory = std::move(fresh);
      }
      pointer = memory.pointer();
    }
    return Error::success();
  }

  Error runStep(const Call &call, const Step &step,
                ArrayRef<DevicePointer> pointers, const RunOptions &options) {
    SmallVector<Operand, 6> operands;
    for (const ViewSpec &view : step.views) {
      unsigned bytes = call.entry().buffers[view.buffer].type.bytes();
      operands.push_back(
          {pointers[view.buffer] + uint64_t(call[view.offset]) * bytes, bytes,
           call[view.extents], call[view.strides]});
    }
    if (all_of(drop_begin(operands, step.inputs), std::mem_fn(&Operand::empty)))
      return Error::success();
    if (step.kind == Step::Kind::Copy)
      return copy(operands[0], operands[1], options.stream);
    if (step.kind == Step::Kind::Fill) {
      int64_t buffer = step.views[0].buffer, bits = call[step.bits];
      unsigned bytes = operands[0].elementBytes;
      return device.fill(pointers[buffer],
                         {reinterpret_cast<const char *>(&bits), bytes},
                         call.bytes(buffer) / bytes, options.stream);
    }

    for (auto [index, operand] : enumerate(operands))
      if (operand.empty())
        operand.address =
            (int64_t(index) < step.inputs ? emptyInput : emptyOutput).pointer();
    std::string reasons;
    for (const VariantSpec &variant : step.variants) {
      const KernelSpec &kernel = bundle.program.kernels[variant.kernel];
      std::string misfit = findMisfit(call, variant, kernel, operands);
      if (misfit.empty())
        return launch(variant.kernel, call[variant.space], operands, options);
      reasons += formatv("\n  {0}: {1}", kernel.name, misfit);
    }
    return makeError("{0}: no variant of this launch suits {1}{2}",
                     step.location, call.describe(), reasons);
  }

  /// Copies each stretch that is contiguous in both operands.
  Error copy(const Operand &from, const Operand &to, Stream stream) {
    size_t outer = from.extents.size();
    int64_t stretch = 1;
    while (outer > 0 && (from.extents[outer - 1] == 1 ||
                         (from.strides[outer - 1] == stretch &&
                          to.strides[outer - 1] == stretch)))
      stretch *= from.extents[--outer];
    Extents index(outer, 0);
    auto addressIn = [&](const Operand &operand) {
      int64_t offset = 0;
      for (size_t dim = 0; dim < outer; ++dim)
        offset += index[dim] * operand.strides[dim];
      return operand.address + offset * operand.elementBytes;
    };
    do {
      FAMILY_TRY(device.copy(addressIn(to), addressIn(from),
                             stretch * from.elementBytes, stream));
    } while (nextIndex(index, from.extents));
    return Error::success();
  }

  Expected<LoadedKernel &> loadKernel(int64_t index, const LaunchShape &shape) {
    if (kernels[index].kernel)
      return kernels[index];
    const KernelSpec &spec = bundle.program.kernels[index];
    if (spec.sharedBytes > device.info().sharedBytesPerCube)
      return makeError("{0} needs {1} bytes of shared memory, but {2} has {3}",
                       spec.name, spec.sharedBytes, device.info().name,
                       device.info().sharedBytesPerCube);
    LoadedKernel loaded;
    KernelImage image{spec.name, bundle.contents(spec.ptx),
                      bundle.contents(spec.cubin), bundle.contents(spec.nvvm)};
    FAMILY_TRY(inContext("cannot load " + spec.name,
                         device.load(image).moveInto(loaded.kernel)));
    loaded.startsEarly = image.ptx.contains("griddepcontrol.wait");
    if (spec.grid != KernelSpec::Grid::Exact) {
      FAMILY_TRY(device.residentCubes(*loaded.kernel, shape)
                     .moveInto(loaded.residentCubes));
      if (loaded.residentCubes == 0)
        return makeError("{0} cannot hold one cluster of {1}",
                         device.info().name, spec.name);
    }
    return kernels[index] = std::move(loaded);
  }

  Expected<DevicePointer> provideWorkspace(const WorkspaceSpec &spec,
                                           std::optional<int64_t> bytes,
                                           Stream stream) {
    if (!bytes || *bytes < 0)
      return makeError("the size of a workspace overflows");
    Workspace &workspace = streams[stream].workspaces[&spec];
    DeviceBuffer &memory = workspace.memory;
    if (memory.size() < uint64_t(*bytes))
      workspace.isZero = false;
    FAMILY_TRY(reserve(memory, *bytes, stream));
    if (spec.zeroed && !workspace.isZero)
      FAMILY_TRY(device.fill(memory.pointer(), {'\0'}, memory.size(), stream));
    workspace.isZero = spec.zeroed;
    return memory.pointer();
  }

  Error launch(int64_t index, Extents space, ArrayRef<Operand> operands,
               const RunOptions &options);

  const Bundle &bundle;
  Driver &device;
  std::vector<LoadedKernel> kernels;
  /// What kernels get in place of an empty tensor. The first stays zero.
  DeviceBuffer emptyInput, emptyOutput;
  std::map<std::pair<const char *, uint64_t>, DeviceBuffer> constants;
  std::map<Stream, StreamState> streams;
};

Error Executor::launch(int64_t index, Extents space, ArrayRef<Operand> operands,
                       const RunOptions &options) {
  const KernelSpec &spec = bundle.program.kernels[index];
  LaunchShape shape;
  shape.block[0] = spec.units;
  shape.cluster = spec.cluster;
  shape.dynamicSharedBytes = spec.sharedBytes;
  FAMILY_LET(loaded, loadKernel(index, shape));
  shape.startsEarly = loaded.startsEarly;

  // The formula's last input is the number of cubes, which is not yet known.
  int64_t &cubes = space.emplace_back(0);
  cubes = FormulaValues(spec.formula, space).lookup(spec.cubes).value_or(-1);
  if (spec.grid == KernelSpec::Grid::Resident ||
      (spec.grid == KernelSpec::Grid::Persistent &&
       cubes > loaded.residentCubes))
    cubes = loaded.residentCubes;
  if (cubes < 0 || cubes > INT32_MAX)
    return makeError("{0} needs more than the 2^31 - 1 cubes of a launch",
                     spec.name);
  if (cubes == 0)
    return Error::success();
  shape.grid[0] = cubes;
  FormulaValues values(spec.formula, space);

  // A slot is large enough, and aligned, for any kind of parameter.
  SmallVector<TensorMap, 16> slots(spec.parameters.size());
  SmallVector<ArrayRef<char>, 16> parameters;
  for (auto [parameter, slot] : zip_equal(spec.parameters, slots)) {
    using Kind = ParameterSpec::Kind;
    const char *bytes = reinterpret_cast<const char *>(slot.bytes.data());
    uint64_t word = 0;
    switch (parameter.kind) {
    case Kind::TensorMap:
      FAMILY_TRY(
          device.encode(describeTensorMap(parameter, operands[parameter.index]))
              .moveInto(slot));
      parameters.emplace_back(bytes, sizeof slot);
      continue;
    case Kind::Pointer:
      word = operands[parameter.index].address;
      break;
    case Kind::Extent:
      word = operands[parameter.index].extents[parameter.dim];
      break;
    case Kind::Stride:
      word = operands[parameter.index].strides[parameter.dim];
      break;
    case Kind::SpaceExtent:
      word = space[parameter.index];
      break;
    case Kind::Workspace: {
      const WorkspaceSpec &workspace = spec.workspaces[parameter.index];
      FAMILY_TRY(provideWorkspace(workspace, values.lookup(workspace.bytes),
                                  options.stream)
                     .moveInto(word));
      break;
    }
    }
    std::memcpy(slot.bytes.data(), &word, sizeof word);
    parameters.emplace_back(bytes, sizeof word);
  }
  if (options.onLaunch)
    options.onLaunch(spec, shape);
  return device.launch(*loaded.kernel, shape, parameters, options.stream);
}

} // namespace

Expected<std::unique_ptr<Executable>> Executable::load(const Bundle &bundle,
                                                       Driver &driver) {
  FAMILY_LET(chip, findChip(bundle.program.chip));
  int capability = driver.info().capability;
  if (!chip.runsOn(capability))
    return makeError("code for {0} cannot run on {1}, which has compute "
                     "capability {2}.{3}",
                     chip.name, driver.info().name, capability / 10,
                     capability % 10);
  auto executor = std::make_unique<Executor>(bundle, driver);
  FAMILY_TRY(executor->allocateStandIns());
  return executor;
}
