family_library(FamilyToHost LINK FamilyIR FamilyRuntime)
