# It lands in bin/, so that one folder is all that a GPU machine needs. It keeps
# its LLVM to itself, since Triton brings another into the process.
add_library(family-bench MODULE)
family_configure(family-bench NO_MLIR LINK FamilyRuntime FamilyStaticSupport)
target_link_options(family-bench PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic)
set_target_properties(family-bench PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
family_add_subdirectories()
