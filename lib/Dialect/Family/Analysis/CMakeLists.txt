family_library(FamilyAnalysis LINK FamilyIR)
