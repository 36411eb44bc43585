family_fuzzer(fam-fuzz-partitioning LINK FamilyToGPU)
