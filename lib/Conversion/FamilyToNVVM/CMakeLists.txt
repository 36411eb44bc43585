family_library(FamilyToNVVM LINK FamilyIR)
