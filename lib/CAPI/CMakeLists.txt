# family_c_library(<name> <file name> [NO_MLIR] [LINK <library>...]): the shared
# library Family::<name>. It shows its users only the C API.
function(family_c_library name file)
  set(target Family${name})
  set(exports ${PROJECT_SOURCE_DIR}/lib/CAPI/exports.map)
  family_shared_library(${target} SHARED ${file} ${ARGN})
  add_library(Family::${name} ALIAS ${target})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${name} LINK_DEPENDS ${exports} INTERFACE_LINK_LIBRARIES "")
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endfunction()

add_library(FamilyCObjects OBJECT)
family_configure(FamilyCObjects NO_MLIR)
set_source_files_properties(Runtime.cpp PROPERTIES
  COMPILE_DEFINITIONS FAMILY_VERSION="${PROJECT_VERSION}")
family_add_subdirectories()
