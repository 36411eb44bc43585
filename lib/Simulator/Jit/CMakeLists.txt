# This works on LLVM IR, whose class names clash with MLIR's.
family_library(FamilySimulatorJit NO_MLIR LINK FamilySimulatorMachine LLVM)
target_precompile_headers(FamilySimulatorJit PRIVATE <llvm/IR/IRBuilder.h>)
target_compile_options(FamilySimulatorJit PRIVATE ${FAMILY_PCH_OPTIONS})
