family_library(FamilyIR LINK FamilySupport)
