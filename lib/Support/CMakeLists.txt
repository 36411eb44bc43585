family_library(FamilySupport NO_MLIR)
