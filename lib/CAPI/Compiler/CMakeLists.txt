family_c_library(C family LINK FamilyCObjects FamilyBundle FamilySimulator FamilyTune)
