// What the op definitions of the kernel topic share.

#ifndef FAMILY_KERNELBASE_TD
#define FAMILY_KERNELBASE_TD

include "family/Dialect/Family/IR/KernelEnums.td"
include "family/Dialect/Family/IR/KernelTypes.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Family_Partitioning : Attr<
    CPred<"::llvm::isa<::mlir::family::PartitioningAttr>($_self)">, "a partitioning"> {
  let storageType = "::mlir::family::PartitioningAttr";
  let returnType = "::mlir::family::PartitioningAttr";
  let convertFromStorage = "$_self";
}

def Family_AxisList : TypedArrayAttrBase<StrAttr, "a list of axes">;

// An integer, or the name of a parameter that instantiation replaces by one.
def Family_Count : AnyAttrOf<[I64Attr, StrAttr], "an integer or a parameter">;

def Family_Scalar : AnyTypeOf<[AnySignlessIntegerOrIndex, AnyFloat, Family_ElementType], "a scalar">;

// An op that belongs in a kernel's body, before or after distribution.
class Family_BodyOp<string mnemonic, list<Trait> traits = []>
    : Family_Op<mnemonic, !listconcat([NativeOpTrait<"InKernel">], traits)> {
  let hasVerifier = 1;
}

#endif // FAMILY_KERNELBASE_TD
