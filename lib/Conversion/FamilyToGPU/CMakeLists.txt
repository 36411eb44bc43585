family_library(FamilyToGPU LINK FamilyIR)
