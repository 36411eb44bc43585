add_library(FamilyMockCuda MODULE Inputs/MockCuda.cpp)
target_link_libraries(FamilyMockCuda PRIVATE FamilyOptions ${CMAKE_DL_LIBS})
target_include_directories(FamilyMockCuda SYSTEM PRIVATE
  ${FAMILY_CUDA_INCLUDE_DIR})
set_target_properties(FamilyMockCuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/mock-cuda)
