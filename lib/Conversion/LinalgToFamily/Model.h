// The steps that take a front end's whole model, before and after recognition.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_MODEL_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_MODEL_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::family {

inline bool touchesTensors(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), llvm::IsaPred<TensorType>) ||
         llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

using ElementBuilder = function_ref<Value(
    ImplicitLocOpBuilder &, ValueRange indices, ValueRange elements)>;

/// A tensor whose elements `build` computes from their indices and from the
/// elements of `inputs`, which are read through `inputMap`.
Value generate(OpBuilder &builder, Location loc, Value destination,
               ElementBuilder build, ValueRange inputs = {},
               AffineMap inputMap = {});

/// Has upstream's inliner take the calls that pass or return tensors, as part
/// of `pass`. Fails if that would not end, or would make too much.
LogicalResult inlineCalls(ModuleOp module, Pass &pass,
                          AnalysisManager analyses);

/// Computes each dynamic size in one way, from as few dimensions of the
/// arguments as can be, and drops the assertions that this proves. Makes views
/// of `tensor.reshape`s, and operands of the tensors that a body reads whole.
void simplifySizes(func::FuncOp function);

/// Moves the assertions that a gather makes of its indices into a copy of them.
void separateAssertions(func::FuncOp function);

/// Rewrites the `tensor` ops that stand in the way of fusion as views and
/// elementwise ops.
void exposeElementwiseOps(func::FuncOp function);

/// Makes an `attention` node of each softmax between two products that the
/// attention kernel can take.
void convertAttention(func::FuncOp function);

/// Merges pairs of `linear` nodes that differ only in a constant weight.
void stackProducts(func::FuncOp function);

/// Rewrites the `tensor` ops that move elements as linalg ops. With
/// `forBundle`, so too the slices whose positions the host does not know.
void generalizeTensorOps(func::FuncOp function, bool forBundle);

/// Builds and launches a kernel for each linalg op that is left, and adds it to
/// `symbols`.
void convertLeftovers(func::FuncOp function, SymbolTable &symbols);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_MODEL_H
