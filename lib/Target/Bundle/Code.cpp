// Makes the PTX and the cubins of a bundle's kernels, or finds them in a cache.

#include "Target/Bundle/Code.h"

#include "Conversion/FamilyToHost/Kernels.h"
#include "Runtime/Errors.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Threading.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace mlir;
using namespace mlir::family;

std::string family::findPtxas() {
  if (llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName("ptxas"))
    return *path;
  return llvm::sys::fs::can_execute(FAMILY_PTXAS) ? FAMILY_PTXAS : "";
}

/// Returns the cubin, and what the assembler said in `report`.
static llvm::Expected<std::string>
assemble(StringRef ptx, const CompileOptions &options, std::string &report) {
  SmallString<128> folder;
  FAMILY_TRY(
      inContext("cannot make a temporary folder",
                llvm::errorCodeToError(
                    llvm::sys::fs::createUniqueDirectory("ptxas", folder))));
  llvm::scope_exit remove(
      [&] { (void)llvm::sys::fs::remove_directories(folder); });
  std::string source = (folder + "/kernel.ptx").str(),
              cubin = (folder + "/kernel.cubin").str(),
              log = (folder + "/log").str();
  FAMILY_TRY(llvm::writeToOutput(source, [&](raw_ostream &os) {
    os << ptx;
    return llvm::Error::success();
  }));
  std::string problem;
  int status = llvm::sys::ExecuteAndWait(
      options.ptxas,
      {options.ptxas, "-v", "--gpu-name", options.pipeline.chip, source, "-o",
       cubin},
      std::nullopt, {StringRef(), StringRef(log), StringRef(log)},
      /*SecondsToWait=*/0, /*MemoryLimit=*/0, &problem);
  if (auto said = llvm::MemoryBuffer::getFile(log))
    report = (*said)->getBuffer();
  auto code = llvm::MemoryBuffer::getFile(cubin);
  if (status != 0 || !code)
    return makeError("{0} failed with status {1}: {2}{3}", options.ptxas,
                     status, problem, StringRef(report).trim());
  return (*code)->getBuffer().str();
}

//===----------------------------------------------------------------------===//
// The cache
//===----------------------------------------------------------------------===//

/// Part of every key. Raise it when equal kernels start to give other code.
static constexpr int cacheVersion = 1;

static std::string digest(StringRef text) {
  return llvm::toHex(llvm::BLAKE3::hash(llvm::arrayRefFromStringRef(text)),
                     /*LowerCase=*/true);
}

/// The cache's file for the code that follows from `source`; or empty.
static std::string locate(const CompileOptions &options, StringRef source,
                          StringRef suffix) {
  if (options.cache.empty())
    return "";
  std::string key =
      llvm::formatv("{0} {1} {2} {3}\n{4}", cacheVersion, LLVM_VERSION_STRING,
                    options.pipeline.chip, options.pipeline.ptxVersion, source);
  return options.cache + "/" + digest(key) + suffix.str();
}

/// A file is the digest of its code and then the code. A damaged one is a miss.
static std::string lookUp(StringRef path) {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return "";
  auto [sum, code] = (*file)->getBuffer().split('\n');
  return sum == digest(code) ? code.str() : "";
}

static llvm::Error keep(StringRef path, StringRef code) {
  if (path.empty())
    return llvm::Error::success();
  return llvm::writeToOutput(path, [&](raw_ostream &os) {
    os << digest(code) << "\n" << code;
    return llvm::Error::success();
  });
}

/// Tells one assembler from another without running it.
static std::string identify(StringRef program) {
  llvm::sys::fs::file_status status;
  (void)llvm::sys::fs::status(program, status);
  return llvm::formatv("{0} {1} {2}\n", program, status.getSize(),
                       llvm::sys::toTimeT(status.getLastModificationTime()));
}

//===----------------------------------------------------------------------===//
// All kernels
//===----------------------------------------------------------------------===//

namespace {
struct Code {
  std::optional<Location> loc;
  std::string ptx, cubin, report;
  /// Where the cache keeps the PTX.
  std::string path;
};
} // namespace

static llvm::Error addCubin(Code &code, const CompileOptions &options) {
  if (options.ptxas.empty() || !code.cubin.empty())
    return llvm::Error::success();
  std::string path =
      locate(options, identify(options.ptxas) + code.ptx, ".cubin");
  if (!options.ptxasReport)
    code.cubin = lookUp(path);
  if (!code.cubin.empty())
    return llvm::Error::success();
  FAMILY_TRY(assemble(code.ptx, options, code.report).moveInto(code.cubin));
  return keep(path, code.cubin);
}

LogicalResult family::addCode(ModuleOp module, const CompileOptions &options,
                              TimingScope &timing, BundleBuilder &builder,
                              function_ref<LogicalResult()> serialize) {
  if (!options.cache.empty())
    if (std::error_code code = llvm::sys::fs::create_directories(options.cache))
      return emitError(UnknownLoc::get(module.getContext()))
             << "cannot make the cache " << options.cache << ": "
             << code.message();
  std::vector<KernelSpec> &kernels = builder.bundle.program.kernels;
  std::vector<Code> codes(kernels.size());
  for (auto kernel : module.getOps<gpu::GPUModuleOp>()) {
    Code &code = codes[builder.kernels.at(kernel.getSymNameAttr()).index];
    code.loc = kernel.getLoc();
    if (options.cache.empty())
      continue;
    std::string text;
    llvm::raw_string_ostream os(text);
    kernel->print(
        os,
        OpPrintingFlags().useLocalScope().printGenericOpForm().enableDebugInfo(
            false));
    code.path = locate(options, text, ".ptx");
    code.ptx = lookUp(code.path);
    // Only kernels with a signature are serialised.
    if (!code.ptx.empty())
      kernel->removeAttr(SignatureAttr::attributeName);
  }
  if (failed(serialize()))
    return failure();
  for (auto binary : module.getOps<gpu::BinaryOp>()) {
    auto lowered = builder.kernels.find(binary.getSymNameAttr());
    if (lowered == builder.kernels.end())
      continue;
    Code &code = codes[lowered->second.index];
    code.loc = binary.getLoc();
    code.ptx = findPtx(binary);
    code.cubin = findCubin(binary);
    if (llvm::Error error = keep(code.path, code.ptx))
      return binary.emitError("cannot write to the cache: ")
             << llvm::toString(std::move(error));
  }

  TimingScope assembling = timing.nest("ptxas");
  auto finish = [&](size_t index) -> LogicalResult {
    if (llvm::Error error = addCubin(codes[index], options))
      return emitError(*codes[index].loc)
             << "cannot assemble " << kernels[index].name << ": "
             << llvm::toString(std::move(error));
    return success();
  };
  if (failed(failableParallelForEachN(module.getContext(), 0, codes.size(),
                                      finish)))
    return failure();
  for (auto [kernel, code] : llvm::zip_equal(kernels, codes)) {
    if (!code.ptx.empty())
      kernel.ptx = builder.bundle.add(kernel.name, ".ptx", std::move(code.ptx));
    if (!code.cubin.empty())
      kernel.cubin =
          builder.bundle.add(kernel.name, ".cubin", std::move(code.cubin));
    if (options.ptxasReport)
      *options.ptxasReport << code.report;
  }
  return success();
}
