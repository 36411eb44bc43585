family_tool(fam-launch NO_MLIR LINK FamilyRuntime FamilyStaticSupport)
target_include_directories(fam-launch PRIVATE ../common)
