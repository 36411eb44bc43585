family_tool(fam-sim NO_MLIR LINK FamilySimulator LLVM)
target_include_directories(fam-sim PRIVATE ../common)
add_dependencies(fam-sim FamilyLibcuda)
