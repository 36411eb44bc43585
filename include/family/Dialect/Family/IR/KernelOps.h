// The ops of kernels: structure, tiles, scalars and schedules.

#ifndef FAMILY_DIALECT_FAMILY_IR_KERNELOPS_H
#define FAMILY_DIALECT_FAMILY_IR_KERNELOPS_H

#include "family/Dialect/Family/IR/KernelTypes.h"
#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/SymbolTable.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::family {

class YieldOp;

/// The `family.kernel` or distributed `gpu.func` around `op`, or null.
Operation *getEnclosingKernel(Operation *op);

/// The partitioning of what `getEnclosingKernel` returns.
PartitioningAttr getKernelPartitioning(Operation *kernel);

LogicalResult verifyInKernel(Operation *op);

} // namespace mlir::family

namespace mlir::OpTrait {

/// Marks an op that is valid only inside a kernel.
template <typename ConcreteType>
struct InKernel : TraitBase<ConcreteType, InKernel> {
  static LogicalResult verifyTrait(Operation *op) {
    return family::verifyInKernel(op);
  }
};

} // namespace mlir::OpTrait

#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/KernelOps.h.inc"
#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/ScalarOps.h.inc"
#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/ScheduleOps.h.inc"
#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/TileOps.h.inc"

#endif // FAMILY_DIALECT_FAMILY_IR_KERNELOPS_H
