family_library(FamilyCHeader NO_MLIR LINK FamilyRuntime)
