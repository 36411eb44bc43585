family_library(FamilyPTX LINK FamilyIR)
