// From MLIR to a bundle that the runtime can load.

#ifndef FAMILY_TARGET_BUNDLE_EXPORT_H
#define FAMILY_TARGET_BUNDLE_EXPORT_H

#include "family/Pipelines/Pipelines.h"
#include "family/Runtime/Bundle.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"

namespace mlir::family {

/// On a function with launches, names the function that computes the same in
/// plain linalg. That twin serves only as the reference.
constexpr llvm::StringLiteral referenceAttributeName = "family.reference";

struct CompileOptions {
  PipelineOptions pipeline;
  /// The only function to compile; empty for every public one.
  std::string entry;
  /// The reference repeats every constant.
  bool keepReference = true;
  /// Without PTX, a bundle can be inspected but not run.
  bool emitPtx = true;
  /// The assembler that makes cubins; empty for no cubins.
  std::string ptxas;
  /// A folder that keeps the PTX and the cubin of each kernel by content; or
  /// empty.
  std::string cache;
  /// The most that it holds; what was used longest ago goes first.
  uint64_t cacheBytes = uint64_t{1} << 30;
  /// Receives what `ptxas -v` says of each kernel.
  raw_ostream *ptxasReport = nullptr;
  TimingScope *timing = nullptr;
  /// Prepares each pass manager, for example to print the IR.
  function_ref<LogicalResult(PassManager &)> configure;
};

/// The `ptxas` on the PATH, else the one found at build time; or empty. The
/// second also wins if only it is of CUDA 13.3 or later.
std::string findPtxas();

/// Runs the whole pipeline on `module`, which it consumes. Failures are
/// reported as diagnostics.
FailureOr<Bundle> compileToBundle(ModuleOp module,
                                  const CompileOptions &options);

/// The runtime's name for an element type, if it has one.
std::optional<DataType> convertDataType(Type type);

/// The value of a `dense` or `dense_resource` constant, or an error at `loc`.
FailureOr<HostTensor> convertConstant(ElementsAttr constant, Location loc);

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_EXPORT_H
