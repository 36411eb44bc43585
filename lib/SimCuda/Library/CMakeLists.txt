# The simulator as libcuda.so.1. Its folder is one that only fam-sim searches.
add_library(FamilyLibcuda SHARED Exports.cpp)
target_link_libraries(FamilyLibcuda PRIVATE FamilySimCuda)
target_link_options(FamilyLibcuda PRIVATE
  LINKER:-z,defs,-z,nodelete,--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(FamilyLibcuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/fam-sim)
install(TARGETS FamilyLibcuda DESTINATION lib/fam-sim)
