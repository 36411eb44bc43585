family_fuzzer(fam-fuzz-bench LINK FamilyTune)
