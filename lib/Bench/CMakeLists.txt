family_library(FamilyBench NO_MLIR LINK FamilyRuntime)
