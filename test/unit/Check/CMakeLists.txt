family_unit_test(FamilyCheckTests LINK FamilyCheck)
set_source_files_properties(ReferenceTest.cpp PROPERTIES
  COMPILE_DEFINITIONS FAMILY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
