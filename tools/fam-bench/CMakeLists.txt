family_tool(fam-bench NO_MLIR LINK FamilyBench FamilyStaticSupport)
target_include_directories(fam-bench PRIVATE ../common)
