family_library(FamilyTransforms LINK FamilyIR)
