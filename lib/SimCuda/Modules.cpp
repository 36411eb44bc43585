// Modules and libraries, and their functions and variables.

#include "SimCuda/Gate.h"
#include "SimCuda/Images.h"

#include "llvm/Support/MemoryBuffer.h"

using namespace mlir::family::simcuda;
using llvm::StringRef;
using llvm::Twine;
using mlir::family::Chip;
using mlir::family::KernelProperties;

Module::~Module() {
  for (auto &[name, handle] : functions)
    Function::find(handle)->erase();
  for (CUdeviceptr address : variables)
    process().blocks.erase(address);
}

const KernelProperties &Function::properties() const {
  return simulator().properties(*kernel);
}

static CUresult loadImage(CUmodule &handle, StringRef image, StringRef name) {
  std::string ptx;
  CU_TRY(extractPtx(ptx, image));
  auto code = simulator().loadModule(ptx, name);
  CU_TRY(failIf(code.takeError(), CUDA_ERROR_INVALID_PTX));
  Module &module = Module::create();
  module.context = Context::current() ? Context::current()->handle : nullptr;
  module.code = std::move(*code);
  module.target = targetOf(ptx);
  handle = module.handle;
  return CUDA_SUCCESS;
}

static CUresult loadFile(CUmodule &handle, const char &path) {
  auto file = llvm::MemoryBuffer::getFile(&path);
  CU_REQUIRE(file, FILE_NOT_FOUND,
             Twine(&path) + ": " + file.getError().message());
  return loadImage(handle, (*file)->getBuffer(), &path);
}

static CUresult load(CUmodule &handle, const void *image) {
  CU_REQUIRE(image, INVALID_VALUE, "the image is null");
  return loadImage(handle, measureImage(static_cast<const char *>(image)),
                   "<ptx>");
}

/// Of the options, only the logs mean anything here.
static CUresult loadWithOptions(CUmodule &handle, const void *image,
                                unsigned count, CUjit_option *options,
                                void **values) {
  CU_REQUIRE(count == 0 || (options && values), INVALID_VALUE,
             "the options are null");
  CUresult status = load(handle, image);
  auto log = [&](CUjit_option buffer, CUjit_option size, StringRef text) {
    llvm::ArrayRef given(options, count);
    size_t bufferAt = llvm::find(given, buffer) - options,
           sizeAt = llvm::find(given, size) - options;
    if (bufferAt == count || sizeAt == count || !values[bufferAt])
      return;
    auto room = unsigned(reinterpret_cast<uintptr_t>(values[sizeAt]));
    std::snprintf(static_cast<char *>(values[bufferAt]), room, "%s",
                  text.str().c_str());
    values[sizeAt] =
        reinterpret_cast<void *>(std::min<size_t>(text.size(), room));
  };
  log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
  log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
      status ? StringRef(thisThread().lastReason) : "");
  return status;
}

static CUresult unload(Module &module) {
  module.erase();
  return CUDA_SUCCESS;
}

static CUresult getFunction(CUfunction &handle, Module &module,
                            const char &name) {
  mlir::family::Kernel *kernel = module.code->kernel(&name);
  CU_REQUIRE(kernel, NOT_FOUND, Twine("the module has no entry ") + &name);
  CUfunction &known = module.functions[&name];
  if (!known) {
    Function &function = Function::create();
    function.name = &name;
    function.kernel = kernel;
    function.module = &module;
    function.allowedSharedBytes =
        defaultSharedBytes -
        std::min(defaultSharedBytes, function.properties().staticSharedBytes);
    known = function.handle;
  }
  handle = known;
  return CUDA_SUCCESS;
}

static CUresult getVariable(CUdeviceptr *address, size_t *bytes, Module &module,
                            const char &name) {
  auto variable = module.code->variable(&name);
  CU_REQUIRE(variable, NOT_FOUND, Twine("the module has no variable ") + &name);
  Block block{Block::Variable, variable->address, variable->bytes,
              module.context};
  if (process().blocks.insert({block.address, block}).second)
    module.variables.push_back(block.address);
  give(address, block.address);
  give(bytes, block.bytes);
  return CUDA_SUCCESS;
}

// A library is a module that belongs to no context, and a kernel its function.

static CUresult findLibrary(Module *&module, CUlibrary library) {
  module = Module::find(reinterpret_cast<CUmodule>(library));
  CU_REQUIRE(module, INVALID_HANDLE, "the library is not loaded");
  return CUDA_SUCCESS;
}

static CUresult loadLibrary(CUlibrary &library, const void *image,
                            CUjit_option *options, void **values,
                            unsigned count, CUlibraryOption *, void **,
                            unsigned) {
  CUmodule module = nullptr;
  CU_TRY(loadWithOptions(module, image, count, options, values));
  Module::find(module)->context = nullptr;
  library = reinterpret_cast<CUlibrary>(module);
  return CUDA_SUCCESS;
}

static CUresult unloadLibrary(CUlibrary library) {
  Module *module = nullptr;
  CU_TRY(findLibrary(module, library));
  return unload(*module);
}

static CUresult getKernel(CUkernel &kernel, CUlibrary library,
                          const char &name) {
  Module *module = nullptr;
  CUfunction function = nullptr;
  CU_TRY(findLibrary(module, library));
  CU_TRY(getFunction(function, *module, name));
  kernel = reinterpret_cast<CUkernel>(function);
  return CUDA_SUCCESS;
}

static CUresult getLibraryModule(CUmodule &handle, CUlibrary library) {
  Module *module = nullptr;
  CU_TRY(findLibrary(module, library));
  handle = module->handle;
  return CUDA_SUCCESS;
}

static CUresult getKernelFunction(CUfunction &function, CUkernel kernel) {
  function = reinterpret_cast<CUfunction>(kernel);
  return Argument<Function &>::check(function);
}

static CUresult getAttribute(int &value, CUfunction_attribute attribute,
                             Function &function) {
  // Registers are not counted, but programs divide by their number.
  constexpr uint32_t assumedRegisters = 32;
  const KernelProperties &declared = function.properties();
  auto [x, y, z] = declared.requiredThreads;
  auto answer = [&](int64_t found) {
    value = int(found);
    return CUDA_SUCCESS;
  };
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
    return answer(x                     ? int64_t{x} * y * z
                  : declared.maxThreads ? declared.maxThreads
                                        : Chip::maxUnitsPerCube);
  case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
    return answer(declared.staticSharedBytes);
  case CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES:
    return answer(declared.localBytes);
  case CU_FUNC_ATTRIBUTE_NUM_REGS:
    return answer(declared.maxRegisters ? declared.maxRegisters
                                        : assumedRegisters);
  case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    return answer(function.module->target);
  case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
    return answer(process().chip->capability);
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    return answer(function.allowedSharedBytes);
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH:
    return answer(declared.clusterSize);
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT:
  case CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH:
    return answer(declared.clusterSize > 0);
  default:
    CU_REQUIRE(attribute < CU_FUNC_ATTRIBUTE_MAX, INVALID_VALUE,
               "unknown attribute of a function");
    return answer(0);
  }
}

static CUresult setAttribute(Function &function, CUfunction_attribute attribute,
                             int value) {
  int64_t room = process().chip->sharedBytesPerCube -
                 function.properties().staticSharedBytes;
  switch (attribute) {
  case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
    CU_REQUIRE(value >= 0 && value <= room, INVALID_VALUE,
               "kernel '" + function.name + "' has room for " + Twine(room) +
                   " bytes of dynamic shared memory, not " + Twine(value));
    function.allowedSharedBytes = value;
    return CUDA_SUCCESS;
  case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
  case CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED:
  case CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE:
    return CUDA_SUCCESS;
  default:
    return fail(CUDA_ERROR_INVALID_VALUE,
                "this attribute of a function cannot be set");
  }
}

static CUresult setCacheConfig(Function &, CUfunc_cache) {
  return CUDA_SUCCESS;
}

static CUresult getName(const char *&name, Function &function) {
  name = function.name.c_str();
  return CUDA_SUCCESS;
}

static CUresult getParameter(Function &function, size_t index, size_t &offset,
                             size_t *bytes) {
  const auto &parameters = function.properties().parameters;
  CU_REQUIRE(index < parameters.size(), INVALID_VALUE,
             "the kernel has " + Twine(parameters.size()) + " parameters");
  offset = parameters[index].offset;
  give(bytes, parameters[index].bytes);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(MODULE)
