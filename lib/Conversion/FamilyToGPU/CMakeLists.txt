family_library(FamilyToGPU LINK FamilyAnalysis FamilyIR)
