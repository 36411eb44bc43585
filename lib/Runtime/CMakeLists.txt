family_library(FamilyRuntime NO_MLIR LINK FamilySupport ${CMAKE_DL_LIBS})
target_include_directories(FamilyRuntime SYSTEM PRIVATE
  ${FAMILY_CUDA_INCLUDE_DIR})
