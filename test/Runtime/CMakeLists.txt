# The mock's functions come first, and so replace the simulated driver's.
add_library(FamilyMockCuda MODULE Inputs/MockCuda.cpp)
target_link_libraries(FamilyMockCuda PRIVATE
  $<TARGET_OBJECTS:FamilyLibcuda> FamilySimCuda)
add_dependencies(FamilyMockCuda FamilyLibcuda)
target_link_options(FamilyMockCuda PRIVATE
  LINKER:--allow-multiple-definition,-z,nodelete
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/SimCuda/Library/exports.map)
target_include_directories(FamilyMockCuda SYSTEM PRIVATE
  ${FAMILY_CUDA_INCLUDE_DIR})
set_target_properties(FamilyMockCuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/mock-cuda)
