family_fuzzer(fam-fuzz-ptx NO_MLIR LINK FamilySimulator)
