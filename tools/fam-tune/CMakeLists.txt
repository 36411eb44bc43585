family_tool(fam-tune LINK FamilySimulator FamilyTune)
target_include_directories(fam-tune PRIVATE ../common)
