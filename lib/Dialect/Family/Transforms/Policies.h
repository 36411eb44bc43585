// Inlines a launch's policies into the kernel that is made for it.

#ifndef FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_POLICIES_H
#define FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_POLICIES_H

#include "Dialect/Family/IR/KernelGeometry.h"
#include "Dialect/Family/Transforms/Steps.h"
#include "llvm/ADT/StringSet.h"

namespace mlir::family {

class PolicyInliner {
public:
  explicit PolicyInliner(const Specialization &request)
      : kernel(request.kernel), launch(request.launch),
        usesStandIns(request.usesStandIns) {}

  /// Binds the open result types of the template's policies, unless they are
  /// bound.
  void bindElements(DenseMap<StringAttr, Type> &elements);
  /// Adds the next of the operands that the policies bring.
  void addView(Value view) { views.push_back(view); }

  /// Each replaces its op, whose types must be concrete by then.
  LogicalResult expand(PolicyOp policy, const KernelGeometry &geometry);
  LogicalResult expand(ApplyOp apply);
  /// Replaces the names of policies among the constants of `op`.
  LogicalResult resolveConstants(Operation *op);

  LogicalResult verifyAllUsed();

private:
  Region *find(StringRef name);
  LogicalResult reportMissing(Operation *op, StringRef name);
  LogicalResult verifyTypes(Operation *op, StringRef name, TypeRange arguments,
                            TypeRange results);
  TypedAttr resolveConstant(Operation *op, Attribute constant, Type type);
  Value load(OpBuilder &builder, Value view, PolicyOp policy);

  KernelOp kernel;
  LaunchOp launch;
  bool usesStandIns;
  SmallVector<Value> views;
  SmallVector<LoadOp> loads;
  llvm::StringSet<> used;
};

} // namespace mlir::family

#endif // FAMILY_LIB_DIALECT_FAMILY_TRANSFORMS_POLICIES_H
