family_library(FamilyTune LINK FamilyBench FamilyCheck)
target_include_directories(FamilyTune SYSTEM PRIVATE ${FAMILY_TOML_INCLUDE_DIR})
