family_library(FamilyFromLinalg LINK FamilyIR)
