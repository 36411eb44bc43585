family_unit_test(FamilySimulatorTests LINK FamilySimulator)
set_source_files_properties(DamageTest.cpp PROPERTIES
  COMPILE_DEFINITIONS FAMILY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
