family_library(FamilySimCuda NO_MLIR LINK FamilySimulator LLVM)
target_include_directories(FamilySimCuda SYSTEM PRIVATE
  ${FAMILY_CUDA_INCLUDE_DIR})
family_add_subdirectories()
