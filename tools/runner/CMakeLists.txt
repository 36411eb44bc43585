family_shared_library(FamilyRunner MODULE FamilyRunner
  LINK FamilyRuntime FamilySimulator)
