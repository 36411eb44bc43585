// Walks a kernel's calls, and lays out its parameters, shared and local arrays.

#include "Simulator/Jit/KernelPlan.h"

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::sim;

/// CUDA's limits.
static constexpr uint64_t maxLocalBytes = uint64_t{512} * 1024;
static constexpr uint64_t maxStaticSharedBytes = uint64_t{48} * 1024;
static constexpr uint64_t maxParameterBytes = 32764;
/// The simulator's own.
static constexpr uint64_t maxLiftedInstructions = uint64_t{1} << 21;

Expected<uint32_t> KernelPlan::addLocalArray(uint64_t bytes, bool isArgument,
                                             ptx::Position position) {
  size_t index = program.localArrays.size();
  if (bytes > maxLocalBytes - program.localBytes || index == window::maxObjects)
    return file.ptx.makeError(position,
                              "a thread has at most 4096 local arrays and "
                              "arguments, of at most 512 KiB in all");
  program.localArrays.push_back(
      {program.localBytes, static_cast<uint32_t>(bytes), isArgument});
  program.localBytes += alignTo(bytes, 16);
  return index;
}

Error KernelPlan::placeVariable(uint32_t index) {
  if (!places.try_emplace(index).second)
    return Error::success();
  const ptx::Variable &variable = file.ptx.variables[index];
  if (variable.space == ptx::Variable::Shared) {
    sharedArrays.push_back(index);
  } else if (variable.space <= ptx::Variable::Constant) {
    if (!file.addresses[index])
      return file.ptx.makeError(variable.position,
                                "nothing defines '" + variable.name + "'");
    places[index] = {file.addresses[index], Space::Global};
  } else {
    Expected<uint32_t> array = addLocalArray(
        variable.bytes, variable.space == ptx::Variable::Parameter,
        variable.position);
    if (!array)
      return array.takeError();
    places[index] = {*array, Space::Local};
  }
  return Error::success();
}

Error KernelPlan::placeSignature(uint32_t index) {
  const ptx::Function &function = file.ptx.functions[index];
  if (function.isEntry) {
    uint64_t end = 0;
    for (const ptx::Operand &parameter : function.parameters) {
      const ptx::Variable &variable = file.ptx.variables[parameter.index];
      uint64_t offset = alignTo(end, variable.alignment);
      end = offset + variable.bytes;
      if (end > maxParameterBytes ||
          program.parameters.size() == window::maxObjects)
        return file.ptx.makeError(variable.position,
                                  "a kernel has at most 4096 parameters, of at "
                                  "most 32764 bytes in all");
      places[parameter.index] = {program.parameters.size(), Space::Parameter};
      program.parameters.push_back({static_cast<uint32_t>(offset),
                                    static_cast<uint32_t>(variable.bytes)});
    }
    return Error::success();
  }
  Signature signature;
  for (auto [values, arrays] :
       {std::pair(&function.parameters, &signature.parameters),
        {&function.results, &signature.results}}) {
    for (const ptx::Operand &value : *values) {
      bool isRegister = value.kind == ptx::Operand::Register;
      Expected<uint32_t> array = addLocalArray(
          isRegister ? divideCeil(function.registers[value.index]->bits, 8)
                     : file.ptx.variables[value.index].bytes,
          true, function.position);
      if (!array)
        return array.takeError();
      arrays->push_back(*array);
      if (!isRegister)
        places[value.index] = {*array, Space::Local};
    }
  }
  signatures[index] = std::move(signature);
  return Error::success();
}

Error KernelPlan::visit(const ptx::Operand &operand, ptx::Position position,
                        unsigned depth) {
  for (const ptx::Operand &item : operand.items)
    if (Error error = visit(item, position, depth))
      return error;
  if (operand.kind == ptx::Operand::Variable)
    return placeVariable(operand.index);
  if (operand.kind != ptx::Operand::Function)
    return Error::success();
  if (is_contained(callers, operand.index) ||
      file.ptx.functions[operand.index].isEntry)
    return file.ptx.makeError(position, "'" + operand.name +
                                            "' is recursive or is a kernel, "
                                            "and such calls are not simulated");
  if (depth == ptx::maxNesting)
    return file.ptx.makeError(position,
                              "calls nest more than " + Twine(depth) + " deep");
  return visit(operand.index, depth + 1);
}

Error KernelPlan::visit(uint32_t index, unsigned depth) {
  const ptx::Function &function = file.ptx.functions[index];
  if (!function.isDefined || functions.contains(index))
    return Error::success();
  file.liftedFunctions[index] = true;
  file.liftedInstructions += function.instructions.size() + 1;
  if (file.liftedInstructions > maxLiftedInstructions)
    return file.ptx.makeError(
        function.position,
        "the file's kernels have more than " + Twine(maxLiftedInstructions) +
            " instructions, counting a function for each that calls it");
  LLVMContext &context = module.getContext();
  SmallVector<Type *> arguments(4, PointerType::get(context, 0));
  functions[index] = Function::Create(
      FunctionType::get(Type::getInt8Ty(context), arguments, false),
      Function::InternalLinkage, "f", module);
  functions[index]->setDoesNotThrow();
  if (Error error = placeSignature(index))
    return error;
  callers.push_back(index);
  for (const ptx::Instruction &instruction : function.instructions)
    for (const ptx::Operand &operand : instruction.operands)
      if (Error error = visit(operand, instruction.position, depth))
        return error;
  callers.pop_back();
  return Error::success();
}

/// Lays out the static arrays and then the dynamic ones, which all start at one
/// place. A GPU starts at a multiple of 1024 bytes, and other compilers rely on
/// that. Under the strict rules an array gets only the alignment it asks for.
Error KernelPlan::placeSharedArrays(const ptx::Function &entry) {
  llvm::sort(sharedArrays);
  uint64_t end = 0, dynamicAlignment = 0;
  auto startAt = [&](uint64_t alignment) {
    if (end == 0)
      end = program.sharedStart =
          reservedSharedBytes + (file.isStrict ? alignment % 1024 : 0);
    return alignTo(end, alignment);
  };
  for (uint32_t index : sharedArrays) {
    const ptx::Variable &array = file.ptx.variables[index];
    program.usesOperations = true;
    if (array.alignment > reservedSharedBytes)
      return file.ptx.makeError(array.position,
                                "a shared array's alignment is at most 1024");
    if (array.isExternal) {
      dynamicAlignment = std::max(dynamicAlignment, array.alignment);
      continue;
    }
    places[index] = {startAt(array.alignment), Space::Shared};
    end = program.dynamicSharedStart = places[index].where + array.bytes;
    program.staticSharedBytes += array.bytes;
    if (program.staticSharedBytes > maxStaticSharedBytes)
      return file.ptx.makeError(
          array.position, "kernel '" + entry.name +
                              "' has over 48 KiB of static shared arrays");
  }
  if (dynamicAlignment)
    program.dynamicSharedStart = startAt(dynamicAlignment);
  for (uint32_t index : sharedArrays)
    if (file.ptx.variables[index].isExternal)
      places[index] = {program.dynamicSharedStart, Space::Shared};
  return Error::success();
}

Error KernelPlan::readBounds(const ptx::Function &entry) {
  using Dimensions = ptx::Function::Dimensions;
  Dimensions block =
      entry.block.value_or(entry.largestBlock.value_or(Dimensions()));
  program.maxThreads =
      std::min<uint64_t>(block[0] * block[1] * block[2], Chip::maxUnitsPerCube);
  if (entry.block)
    copy(block, program.requiredThreads.begin());
  program.minCubes = entry.minBlocks;
  program.maxRegisters = entry.maxRegisters;
  Dimensions cluster = entry.cluster.value_or(Dimensions());
  program.clusterSize = cluster[0];
  if (cluster[1] > 1 || cluster[2] > 1)
    return file.ptx.makeError(entry.position,
                              "clusters are simulated along x only");
  return Error::success();
}

Error KernelPlan::build(uint32_t entry) {
  const ptx::Function &function = file.ptx.functions[entry];
  program.name = function.name;
  program.isOwn = file.isOwn;
  program.isStrict = file.isStrict;
  if (Error error = readBounds(function))
    return error;
  if (Error error = visit(entry, 0))
    return error;
  return placeSharedArrays(function);
}
