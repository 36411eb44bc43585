family_library(FamilyChecks LINK FamilyAnalysis FamilyIR)
