// Serialisation of kernels to PTX.

#ifndef FAMILY_TARGET_PTX_PASSES_TD
#define FAMILY_TARGET_PTX_PASSES_TD

include "mlir/Pass/PassBase.td"

def FamilySerialize : Pass<"family-serialize", "::mlir::ModuleOp"> {
  let summary = "Compiles each lowered kernel to PTX";
  let description = [{
    Replaces each `gpu.module` that has a `family.signature` with a `gpu.binary` of
    the same name and signature, whose one object is PTX text. Kernels compile in
    parallel, and no CUDA toolkit is needed.

    The PTX version is the lowest that has the chip and every instruction used.
    Asking for a lower one is an error that names what needs more.
  }];
  let options = [
    Option<"ptxVersion", "ptx-version", "std::string", "",
           "The PTX version, such as 8.0; by default the lowest that serves">];
  let dependentDialects = [
    "::mlir::gpu::GPUDialect", "::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}

#endif // FAMILY_TARGET_PTX_PASSES_TD
