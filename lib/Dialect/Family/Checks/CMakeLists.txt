family_library(FamilyChecks LINK FamilyIR)
