# The target FamilyWheel and the install component Wheel: the same objects as in
# any build, linked once more with a static LLVM. One libfamily.so holds the
# compiler and the code of each tool that needs it, and shows only C functions.
set(sources ${PROJECT_SOURCE_DIR}/tools/wheel)
set(stage ${PROJECT_BINARY_DIR}/wheel)
get_property(libraries GLOBAL PROPERTY FAMILY_LIBRARIES)
get_property(tools GLOBAL PROPERTY FAMILY_TOOLS)

# Debian's targets for these archives all name the shared LLVM, so the linker
# gets the files, and takes from them what is used.
file(GLOB upstream ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
set(other_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM other_targets NVPTX ${LLVM_NATIVE_ARCH})
list(JOIN other_targets | other_targets)
list(FILTER upstream EXCLUDE REGEX "/libLLVM(${other_targets})[A-Z][^/]*$")

add_library(FamilyWheelLibrary SHARED EXCLUDE_FROM_ALL ${sources}/OtherTargets.c
  $<TARGET_OBJECTS:FamilyCObjects> $<TARGET_OBJECTS:FamilyC>)
set_target_properties(FamilyWheelLibrary PROPERTIES
  OUTPUT_NAME family LIBRARY_OUTPUT_DIRECTORY ${stage}/lib LINKER_LANGUAGE CXX
  LINK_DEPENDS ${sources}/exports.map INSTALL_RPATH_USE_LINK_PATH OFF)
target_link_options(FamilyWheelLibrary PRIVATE -static-libstdc++
  LINKER:--version-script=${sources}/exports.map
  LINKER:-z,defs,-Bsymbolic,--gc-sections)
foreach(library IN LISTS libraries ITEMS FamilyCommand)
  target_link_libraries(FamilyWheelLibrary PRIVATE $<TARGET_FILE:${library}>)
  add_dependencies(FamilyWheelLibrary ${library})
endforeach()
target_link_libraries(FamilyWheelLibrary PRIVATE
  ${upstream} ${FAMILY_CLANG_LEX} ${FAMILY_CLANG_BASIC}
  -l:libboost_context.a -l:libz.a -l:libzstd.a)

# family_wheel_file(<target> <folder>): the wheel has the target's file there.
function(family_wheel_file target folder)
  add_dependencies(FamilyWheel ${target})
  install(TARGETS ${target} DESTINATION ${folder} COMPONENT Wheel EXCLUDE_FROM_ALL)
endfunction()

# family_wheel_tool(<tool>): moves the tool's code into the library, where its
# `main` has another name, and leaves a program that calls it.
function(family_wheel_tool tool)
  string(MAKE_C_IDENTIFIER familyMain_${tool} main)
  add_library(${tool}-code STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${tool}>)
  set_target_properties(${tool}-code PROPERTIES
    LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY ${stage})
  add_custom_command(TARGET ${tool}-code POST_BUILD COMMAND
    ${CMAKE_OBJCOPY} --redefine-sym main=${main} $<TARGET_FILE:${tool}-code>)
  target_link_libraries(FamilyWheelLibrary PRIVATE ${tool}-code)
  target_link_options(FamilyWheelLibrary PRIVATE LINKER:--undefined=${main})

  add_executable(${tool}-wheel EXCLUDE_FROM_ALL ${sources}/Main.c)
  target_compile_definitions(${tool}-wheel PRIVATE FAMILY_MAIN=${main})
  target_link_libraries(${tool}-wheel PRIVATE FamilyWheelLibrary)
  set_target_properties(${tool}-wheel PROPERTIES
    OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${stage}/bin
    INSTALL_RPATH $ORIGIN/../lib INSTALL_RPATH_USE_LINK_PATH OFF)
  family_wheel_file(${tool}-wheel bin)
endfunction()

add_custom_target(FamilyWheel)
family_wheel_file(FamilyWheelLibrary lib)
family_wheel_file(FamilyCRuntime lib)
foreach(tool IN LISTS tools)
  get_target_property(links ${tool} LINK_LIBRARIES)
  if(FamilyStaticSupport IN_LIST links)
    family_wheel_file(${tool} bin)
  else()
    family_wheel_tool(${tool})
  endif()
endforeach()

# The simulated driver is in the library too, and libcuda.so.1 only names it.
target_link_options(FamilyWheelLibrary PRIVATE LINKER:--undefined=familySim_cuInit)
add_library(FamilyWheelLibcuda SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:FamilyLibcuda>)
target_link_libraries(FamilyWheelLibcuda PRIVATE FamilyWheelLibrary)
target_link_options(FamilyWheelLibcuda PRIVATE LINKER:-z,defs,-z,nodelete,--as-needed
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/lib/SimCuda/Library/exports.map)
set_target_properties(FamilyWheelLibcuda PROPERTIES
  OUTPUT_NAME cuda SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY ${stage}/lib/fam-sim
  LINKER_LANGUAGE C INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH OFF)
family_wheel_file(FamilyWheelLibcuda lib/fam-sim)

install(DIRECTORY include/family-c DESTINATION include
  COMPONENT Wheel EXCLUDE_FROM_ALL PATTERN Dialect.h EXCLUDE)
