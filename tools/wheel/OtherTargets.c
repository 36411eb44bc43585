// Keeps LLVM's back ends for other vendors' GPUs out of the wheel.
//
// MLIR's ROCDL and XeVM dialects call these to register their back ends. With
// nothing registered, a request for one is an error that names its triple.

// NOLINTBEGIN(readability-identifier-naming)
void LLVMInitializeAMDGPUAsmParser(void) {}
void LLVMInitializeAMDGPUAsmPrinter(void) {}
void LLVMInitializeAMDGPUTarget(void) {}
void LLVMInitializeAMDGPUTargetInfo(void) {}
void LLVMInitializeAMDGPUTargetMC(void) {}
void LLVMInitializeSPIRVAsmPrinter(void) {}
void LLVMInitializeSPIRVTarget(void) {}
void LLVMInitializeSPIRVTargetInfo(void) {}
void LLVMInitializeSPIRVTargetMC(void) {}
// NOLINTEND(readability-identifier-naming)
