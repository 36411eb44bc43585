# This works on LLVM IR, whose class names clash with MLIR's.
family_library(FamilySimulatorJit NO_MLIR LINK FamilySimulatorMachine LLVM)
