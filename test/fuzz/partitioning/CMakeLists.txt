if(FAMILY_FUZZ)
  family_tool(fam-fuzz-partitioning LINK FamilyToGPU)
  target_link_options(fam-fuzz-partitioning PRIVATE -fsanitize=fuzzer)
else()
  # Compiled all the same, so that it keeps up with the library.
  add_library(FamilyPartitioningFuzzer OBJECT PartitioningFuzzer.cpp)
  family_use_mlir(FamilyPartitioningFuzzer)
endif()
