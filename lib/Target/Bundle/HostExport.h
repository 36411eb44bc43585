// Turns a host function into an entry of a bundle.

#ifndef FAMILY_TARGET_BUNDLE_HOSTEXPORT_H
#define FAMILY_TARGET_BUNDLE_HOSTEXPORT_H

#include "Target/Bundle/WeightFile.h"
#include "family/Dialect/Family/IR/KernelTypes.h"
#include "family/Runtime/Bundle.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::family {

/// A bundle in the making.
struct BundleBuilder {
  struct LoweredKernel {
    /// Its place in the program's kernels.
    int64_t index;
    SignatureAttr signature;
  };

  Bundle bundle;
  DenseMap<StringAttr, LoweredKernel> kernels;
  WeightFile weights;
  SymbolTableCollection symbols;
};

/// Whether a bundle's buffer can have this type.
bool isStorable(Type type);

/// Checks, before bufferisation, that a bundle can hold what `function` takes
/// and returns. Each number there, and in its twin, becomes a tensor of rank 0.
LogicalResult checkEntryType(func::FuncOp function);

/// Kernels have only signless integers, so the others become those. The entry's
/// inputs and outputs then get back the element types of the function's `type`.
void dropSignedness(func::FuncOp function);
void restoreSignedness(Entry &entry, FunctionType type);

/// `function` must be bufferised, and every kernel that it launches must be in
/// `builder`.
FailureOr<Entry> exportEntry(func::FuncOp function, BundleBuilder &builder);

} // namespace mlir::family

#endif // FAMILY_TARGET_BUNDLE_HOSTEXPORT_H
