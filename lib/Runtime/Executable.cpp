// Picks each launch's variant and drives the device, reusing what it can of the
// call before.

#include "family/Runtime/Executable.h"

#include "Runtime/Errors.h"
#include "Runtime/Launch.h"

using namespace llvm;
using namespace mlir::family;

//===----------------------------------------------------------------------===//
// Which variant suits
//===----------------------------------------------------------------------===//

namespace {

/// Each `suits` says no through `refuse`, which formats the reason only when
/// there is somewhere to put it.
struct Matcher {
  std::string *reason = nullptr;

  template <typename... Values>
  bool refuse(const char *format, const Values &...values) const {
    if (reason)
      *reason = formatv(format, values...);
    return false;
  }

  bool suits(const OperandSpec &spec, const Operand &operand,
             size_t index) const {
    for (auto [dim, extent] : enumerate(spec.extents))
      if (extent != OperandSpec::any && extent != operand.extents[dim])
        return refuse("operand {0} has {1} in dimension {2}, not {3}", index,
                      operand.extents[dim], dim, extent);
    if (operand.empty())
      return true;
    if (operand.address % spec.alignment)
      return refuse("operand {0} is not aligned to {1} bytes", index,
                    spec.alignment);
    for (auto [dim, expected] : enumerate(spec.strides)) {
      int64_t stride = operand.strides[dim];
      uint64_t bytes = uint64_t(stride) * operand.elementBytes;
      if (expected != OperandSpec::any) {
        if (stride != expected && operand.extents[dim] != 1)
          return refuse(
              "operand {0} has the stride {1} in dimension {2}, not {3}", index,
              stride, dim, expected);
      } else if (dim + 1 < spec.strides.size() && bytes % spec.alignment) {
        return refuse("operand {0} has a stride of {1} bytes in dimension {2}, "
                      "which is not a multiple of {3}",
                      index, bytes, dim, spec.alignment);
      }
    }
    return true;
  }

  bool suits(const Call &call, const Step &step, const VariantSpec &variant,
             const KernelSpec &kernel, ArrayRef<Operand> operands,
             const DeviceInfo &device) const {
    for (const Guard &guard : variant.guards)
      if (!call[guard.holds])
        return refuse("{0}", guard.message);
    if (kernel.isExternal() && device.isSimulated)
      return refuse(externalOnSimulator);
    for (auto [index, operand] : enumerate(operands)) {
      if (!suits(kernel.operands[index], operand, index))
        return false;
      if (kernel.isExternal() && !operand.isDense())
        return refuse(notDense, index);
    }
    for (const ParameterSpec &parameter : kernel.parameters) {
      if (parameter.kind != ParameterSpec::Kind::TensorMap)
        continue;
      const Operand &operand = operands[parameter.index];
      if (*max_element(operand.extents) > INT32_MAX)
        return refuse(tooLargeToMap, parameter.index);
      if (parameter.index >= step.inputs &&
          operand.extents.back() * operand.elementBytes % granuleBytes)
        return refuse(raggedMappedRows, parameter.index);
    }
    return !kernel.isExternal() || fitsLimits(kernel, call, variant);
  }

  /// Another compiler's kernel may take 32-bit numbers, and use y and z.
  bool fitsLimits(const KernelSpec &kernel, const Call &call,
                  const VariantSpec &variant) const {
    Extents space = call[variant.space];
    space.push_back(0);
    FormulaValues values(kernel.formula, space);
    for (auto [index, parameter] : enumerate(kernel.parameters)) {
      std::optional<int64_t> value = values.lookup(parameter.value);
      if (!value ||
          (parameter.kind == ParameterSpec::Kind::I32 && !isInt<32>(*value)))
        return refuse("argument {0} does not fit in {1} bits", index,
                      8 * parameter.bytes());
    }
    for (Scalar cubes : {kernel.cubesY, kernel.cubesZ})
      if (uint64_t(values.lookup(cubes).value_or(-1)) > uint64_t(maxGrid[1]))
        return refuse("its grid is not within 0 to {0} along y and z",
                      maxGrid[1]);
    return true;
  }
};

//===----------------------------------------------------------------------===//
// What is kept between calls
//===----------------------------------------------------------------------===//

struct LoadedKernel {
  std::unique_ptr<Kernel> kernel;
  LaunchShape cube;
  uint32_t residentCubes = 0;
};

/// One parameter of a launch that is ready to go.
struct Argument {
  /// Large enough, and aligned, for any kind of parameter.
  TensorMap slot;
  /// The address that a tensor map was encoded for; zero before it is.
  DevicePointer mapped = 0;
  Workspace *workspace = nullptr;
  uint64_t workspaceBytes = 0;

  void set(uint64_t word) { std::memcpy(&slot, &word, sizeof word); }
};

/// A step as it last ran.
struct PreparedStep {
  std::vector<Operand> operands;
  /// Whether it has an element to write.
  bool writes = false;
  /// The variant that the members below are for; or null.
  const VariantSpec *variant = nullptr;
  /// Whether they are also for the operands' present addresses.
  bool isReady = false;
  LaunchShape shape;
  std::vector<Argument> arguments;
  std::vector<ArrayRef<char>> parameters;
};

struct PreparedEntry {
  /// The sizes that `pointers` and `steps` are for.
  std::optional<Extents> sizes;
  /// By slot.
  std::map<int64_t, DeviceBuffer> temporaries;
  std::vector<DevicePointer> pointers;
  std::vector<PreparedStep> steps;
};

struct StreamState {
  std::map<const Entry *, PreparedEntry> entries;
  std::map<const WorkspaceSpec *, Workspace> workspaces;
};

class Executor final : public Executable {
public:
  Executor(const Bundle &bundle, Driver &device)
      : bundle(bundle), device(device), kernels(bundle.program.kernels.size()) {
  }

  Driver &driver() const override { return device; }

  Error run(const Call &call, ArrayRef<DevicePointer> inputs,
            ArrayRef<DevicePointer> outputs,
            const RunOptions &options) override {
    return noteFault(runSteps(call, inputs, outputs, options), options.stream);
  }
  Error synchronize(Stream stream) override {
    return noteFault(device.synchronize(stream), stream);
  }
  void release(Stream stream) override { streams.erase(stream); }

  StandIns standIns;

private:
  Error noteFault(Error error, Stream stream) {
    if (error)
      for (auto &[spec, workspace] : streams[stream].workspaces)
        workspace.noteFault();
    return error;
  }

  Error runSteps(const Call &call, ArrayRef<DevicePointer> inputs,
                 ArrayRef<DevicePointer> outputs, const RunOptions &options);
  Error prepareEntry(const Call &call, PreparedEntry &prepared, Stream stream);
  Expected<DevicePointer> provideConstant(const BufferSpec &buffer,
                                          uint64_t bytes);
  Error runStep(const Call &call, const Step &step, PreparedStep &prepared,
                ArrayRef<DevicePointer> pointers, const RunOptions &options);
  Error copy(const Operand &from, const Operand &to, Stream stream);

  Expected<const VariantSpec &>
  chooseVariant(const Call &call, const Step &step, ArrayRef<Operand> operands);
  Expected<LoadedKernel &> loadKernel(int64_t index);
  Error setSizes(const Call &call, const VariantSpec &variant,
                 PreparedStep &prepared, Stream stream);
  Error setAddresses(PreparedStep &prepared);
  Error launch(PreparedStep &prepared, const RunOptions &options);

  const Bundle &bundle;
  Driver &device;
  std::vector<LoadedKernel> kernels;
  std::map<std::pair<const char *, uint64_t>, DeviceBuffer> constants;
  std::map<Stream, StreamState> streams;
};

} // namespace

//===----------------------------------------------------------------------===//
// Entries and steps
//===----------------------------------------------------------------------===//

Error Executor::runSteps(const Call &call, ArrayRef<DevicePointer> inputs,
                         ArrayRef<DevicePointer> outputs,
                         const RunOptions &options) {
  const Entry &entry = call.entry();
  if (inputs.size() != entry.inputs.size() ||
      outputs.size() != entry.outputs.size())
    return makeError("@{0} takes {1} inputs and {2} outputs, not {3} and {4}",
                     entry.name, entry.inputs.size(), entry.outputs.size(),
                     inputs.size(), outputs.size());
  PreparedEntry &prepared = streams[options.stream].entries[&entry];
  if (!prepared.sizes || call.sizes() != ArrayRef(*prepared.sizes))
    FAMILY_TRY(prepareEntry(call, prepared, options.stream));
  MutableArrayRef<DevicePointer> pointers = prepared.pointers;
  for (auto [buffer, pointer] : zip_equal(entry.inputs, inputs))
    pointers[buffer] = pointer;
  for (auto [buffer, pointer] : zip_equal(entry.outputs, outputs))
    pointers[buffer] = pointer;
  for (auto [index, step] : enumerate(entry.steps)) {
    if (options.poisonTemporaries)
      for (const ViewSpec &view : step.views)
        if (call.bytes(view.buffer) != 0 &&
            call.lifetime(view.buffer).first == int64_t(index))
          FAMILY_TRY(device.fill(pointers[view.buffer], {'\xff'},
                                 call.bytes(view.buffer), options.stream));
    FAMILY_TRY(runStep(call, step, prepared.steps[index], pointers, options));
  }
  return Error::success();
}

/// Provides the buffers that the runtime owns, and sizes each step's operands.
Error Executor::prepareEntry(const Call &call, PreparedEntry &prepared,
                             Stream stream) {
  const Entry &entry = call.entry();
  prepared.sizes.reset();
  prepared.pointers.assign(entry.buffers.size(), 0);
  for (auto [index, buffer, pointer] :
       enumerate(entry.buffers, prepared.pointers)) {
    uint64_t bytes = call.bytes(index);
    if (bytes == 0)
      continue;
    if (int64_t slot = call.lifetime(index).slot; slot >= 0) {
      DeviceBuffer &memory = prepared.temporaries[slot];
      FAMILY_TRY(reserve(memory, device, bytes, stream));
      pointer = memory.pointer();
    } else if (buffer.kind == BufferSpec::Kind::Constant) {
      FAMILY_TRY(provideConstant(buffer, bytes).moveInto(pointer));
    }
  }
  prepared.steps.resize(entry.steps.size());
  for (auto [step, state] : zip_equal(entry.steps, prepared.steps)) {
    state.variant = nullptr;
    state.isReady = false;
    state.operands.clear();
    for (const ViewSpec &view : step.views)
      state.operands.push_back({0, entry.buffers[view.buffer].type.bytes(),
                                call[view.extents], call[view.strides]});
    state.writes = !all_of(drop_begin(state.operands, step.inputs),
                           std::mem_fn(&Operand::empty));
  }
  prepared.sizes.emplace(call.sizes());
  return Error::success();
}

Expected<DevicePointer> Executor::provideConstant(const BufferSpec &buffer,
                                                  uint64_t bytes) {
  StringRef data = bundle.contents(buffer.data).substr(buffer.offset, bytes);
  if (data.size() != bytes)
    return makeError("a constant needs {0} bytes at {1} in '{2}', which has "
                     "only {3} there",
                     bytes, buffer.offset, buffer.data.name, data.size());
  DeviceBuffer &memory = constants[{data.data(), bytes}];
  if (!memory.pointer()) {
    FAMILY_LET(fresh, DeviceBuffer::allocate(device, bytes));
    FAMILY_TRY(device.upload(fresh.pointer(), {data.data(), data.size()}));
    memory = std::move(fresh);
  }
  return memory.pointer();
}

Error Executor::runStep(const Call &call, const Step &step,
                        PreparedStep &prepared,
                        ArrayRef<DevicePointer> pointers,
                        const RunOptions &options) {
  if (!prepared.writes)
    return Error::success();
  MutableArrayRef<Operand> operands = prepared.operands;
  for (auto [index, view, operand] : enumerate(step.views, operands)) {
    DevicePointer address = pointers[view.buffer] +
                            uint64_t(call[view.offset]) * operand.elementBytes;
    if (operand.empty())
      address =
          (int64_t(index) < step.inputs ? standIns.input : standIns.output)
              .pointer();
    if (std::exchange(operand.address, address) != address)
      prepared.isReady = false;
  }
  if (step.kind == Step::Kind::Copy)
    return copy(operands[0], operands[1], options.stream);
  if (step.kind == Step::Kind::Fill) {
    int64_t buffer = step.views[0].buffer, bits = call[step.bits];
    unsigned bytes = operands[0].elementBytes;
    return device.fill(pointers[buffer],
                       {reinterpret_cast<const char *>(&bits), bytes},
                       call.bytes(buffer) / bytes, options.stream);
  }

  if (!prepared.isReady) {
    FAMILY_LET(variant, chooseVariant(call, step, operands));
    if (prepared.variant != &variant)
      FAMILY_TRY(setSizes(call, variant, prepared, options.stream));
    FAMILY_TRY(setAddresses(prepared));
    prepared.isReady = true;
  }
  return launch(prepared, options);
}

/// Copies each stretch that is contiguous in both operands. They are the same
/// when the caller has a tensor updated in place.
Error Executor::copy(const Operand &from, const Operand &to, Stream stream) {
  if (from.address == to.address && from.strides == to.strides)
    return Error::success();
  size_t outer = from.extents.size();
  int64_t stretch = 1;
  while (outer > 0 &&
         (from.extents[outer - 1] == 1 || (from.strides[outer - 1] == stretch &&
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

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

Expected<const VariantSpec &>
Executor::chooseVariant(const Call &call, const Step &step,
                        ArrayRef<Operand> operands) {
  ArrayRef<KernelSpec> specs = bundle.program.kernels;
  auto suits = [&](const VariantSpec &variant, std::string *reason) {
    return Matcher{reason}.suits(call, step, variant, specs[variant.kernel],
                                 operands, device.info());
  };
  for (const VariantSpec &variant : step.variants)
    if (suits(variant, nullptr))
      return variant;
  std::string reasons, reason;
  for (const VariantSpec &variant : step.variants) {
    suits(variant, &reason);
    reasons += formatv("\n  {0}: {1}", specs[variant.kernel].name, reason);
  }
  return makeError("{0}: no variant of this launch suits {1}{2}", step.location,
                   call.describe(), reasons);
}

/// All of a kernel's launch shape but the grid.
static LaunchShape describeCube(const KernelSpec &kernel, StringRef ptx) {
  LaunchShape shape;
  shape.block[0] = kernel.units;
  llvm::copy(kernel.block, shape.block.begin());
  shape.cluster = kernel.cluster;
  shape.dynamicSharedBytes = kernel.sharedBytes;
  // The wait in another compiler's file may belong to another of its entries.
  shape.startsEarly = !kernel.isExternal() && startsEarly(ptx);
  return shape;
}

Expected<LoadedKernel &> Executor::loadKernel(int64_t index) {
  if (kernels[index].kernel)
    return kernels[index];
  const KernelSpec &spec = bundle.program.kernels[index];
  if (spec.sharedBytes > device.info().sharedBytesPerCube)
    return makeError("{0} needs {1} bytes of shared memory, but {2} has {3}",
                     spec.name, spec.sharedBytes, device.info().name,
                     device.info().sharedBytesPerCube);
  KernelImage image{spec.isExternal() ? spec.entry : spec.name,
                    bundle.contents(spec.ptx), bundle.contents(spec.cubin),
                    bundle.contents(spec.nvvm)};
  LoadedKernel loaded{.cube = describeCube(spec, image.ptx)};
  FAMILY_TRY(inContext("cannot load " + spec.name,
                       device.load(image).moveInto(loaded.kernel)));
  if (spec.grid != KernelSpec::Grid::Exact) {
    FAMILY_TRY(device.residentCubes(*loaded.kernel, loaded.cube)
                   .moveInto(loaded.residentCubes));
    if (loaded.residentCubes == 0)
      return makeError("{0} cannot hold one cluster of {1}", device.info().name,
                       spec.name);
  }
  return kernels[index] = std::move(loaded);
}

/// Works out the grid, and the arguments that follow from sizes alone.
Error Executor::setSizes(const Call &call, const VariantSpec &variant,
                         PreparedStep &prepared, Stream stream) {
  prepared.variant = nullptr;
  const KernelSpec &spec = bundle.program.kernels[variant.kernel];
  FAMILY_LET(loaded, loadKernel(variant.kernel));

  // The formula's last input is the number of cubes, which is not yet known.
  Extents space = call[variant.space];
  int64_t &cubes = space.emplace_back(0);
  cubes = FormulaValues(spec.formula, space).lookup(spec.cubes).value_or(-1);
  if (spec.grid == KernelSpec::Grid::Resident ||
      (spec.grid == KernelSpec::Grid::Persistent &&
       cubes > loaded.residentCubes))
    cubes = loaded.residentCubes;
  if (cubes < 0 || cubes > maxGrid[0])
    return makeError("{0} needs more than the 2^31 - 1 cubes of a launch",
                     spec.name);
  FormulaValues values(spec.formula, space);
  prepared.shape = loaded.cube;
  prepared.shape.grid = {uint32_t(cubes),
                         uint32_t(values.lookup(spec.cubesY).value_or(0)),
                         uint32_t(values.lookup(spec.cubesZ).value_or(0))};

  prepared.arguments.assign(spec.parameters.size(), {});
  prepared.parameters.clear();
  for (auto [parameter, argument] :
       zip_equal(spec.parameters, prepared.arguments)) {
    prepared.parameters.emplace_back(
        reinterpret_cast<const char *>(&argument.slot), parameter.bytes());
    using Kind = ParameterSpec::Kind;
    switch (parameter.kind) {
    case Kind::Pointer:
    case Kind::TensorMap:
      break;
    case Kind::Extent:
      argument.set(prepared.operands[parameter.index].extents[parameter.dim]);
      break;
    case Kind::Stride:
      argument.set(prepared.operands[parameter.index].strides[parameter.dim]);
      break;
    case Kind::SpaceExtent:
      argument.set(space[parameter.index]);
      break;
    case Kind::I32:
    case Kind::I64:
      argument.set(values.lookup(parameter.value).value_or(0));
      break;
    case Kind::Workspace: {
      const WorkspaceSpec &workspace = spec.workspaces[parameter.index];
      int64_t bytes = values.lookup(workspace.bytes).value_or(-1);
      if (bytes < 0 && cubes > 0)
        return makeError("the size of a workspace overflows");
      argument.workspace = &streams[stream].workspaces[&workspace];
      argument.workspaceBytes = bytes;
      break;
    }
    }
  }
  prepared.variant = &variant;
  return Error::success();
}

Error Executor::setAddresses(PreparedStep &prepared) {
  if (is_contained(prepared.shape.grid, 0))
    return Error::success();
  const KernelSpec &spec = bundle.program.kernels[prepared.variant->kernel];
  for (auto [parameter, argument] :
       zip_equal(spec.parameters, prepared.arguments)) {
    if (parameter.kind == ParameterSpec::Kind::Pointer)
      argument.set(prepared.operands[parameter.index].address);
    if (parameter.kind != ParameterSpec::Kind::TensorMap)
      continue;
    const Operand &operand = prepared.operands[parameter.index];
    if (argument.mapped && argument.mapped == operand.address)
      continue;
    FAMILY_TRY(device
                   .encode(describeTensorMap(operand, parameter.box,
                                             parameter.swizzle))
                   .moveInto(argument.slot));
    argument.mapped = operand.address;
  }
  return Error::success();
}

Error Executor::launch(PreparedStep &prepared, const RunOptions &options) {
  if (is_contained(prepared.shape.grid, 0))
    return Error::success();
  int64_t index = prepared.variant->kernel;
  const KernelSpec &spec = bundle.program.kernels[index];
  // Another launch of the kernel may have made a workspace grow and move.
  for (auto [parameter, argument] :
       zip_equal(spec.parameters, prepared.arguments))
    if (argument.workspace) {
      FAMILY_LET(address,
                 argument.workspace->provide(
                     device, argument.workspaceBytes,
                     spec.workspaces[parameter.index].zeroed, options.stream));
      argument.set(address);
    }
  if (options.onLaunch)
    options.onLaunch(spec, prepared.shape);
  return device.launch(*kernels[index].kernel, prepared.shape,
                       prepared.parameters, options.stream);
}

Expected<std::unique_ptr<Executable>> Executable::load(const Bundle &bundle,
                                                       Driver &driver) {
  FAMILY_TRY(checkChip(bundle.program.chip, driver.info()));
  auto executor = std::make_unique<Executor>(bundle, driver);
  FAMILY_TRY(executor->standIns.allocate(driver));
  return executor;
}
