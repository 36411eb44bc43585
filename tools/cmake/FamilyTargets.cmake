# The functions that declare Family's libraries, tools and generated headers.

# Flags and include paths that every target takes.
add_library(FamilyOptions INTERFACE)
target_include_directories(FamilyOptions INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/lib>")
target_include_directories(FamilyOptions SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${LLVM_INCLUDE_DIRS};${MLIR_INCLUDE_DIRS}>")
target_compile_options(FamilyOptions INTERFACE
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  $<$<BOOL:${FAMILY_WARNINGS_AS_ERRORS}>:-Werror>)
if(FAMILY_FUZZ)
  target_compile_options(FamilyOptions INTERFACE -fsanitize=fuzzer-no-link)
  target_link_options(FamilyOptions INTERFACE -fsanitize=fuzzer-no-link)
endif()
if(FAMILY_SANITIZE)
  # The shared runtime can be preloaded into a Python or an mlir-opt.
  execute_process(COMMAND ${CMAKE_CXX_COMPILER}
    -print-file-name=libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so
    OUTPUT_VARIABLE FAMILY_SANITIZER_RUNTIME OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET FAMILY_SANITIZER_RUNTIME PARENT_PATH folder)
  set(sanitizers -fsanitize=address,undefined)
  set(FAMILY_SANITIZER_LINK_FLAGS "${sanitizers} -shared-libsan -Wl,-rpath,${folder}")
  # The check of a function's type reads the bytes before it, which JIT code lacks.
  target_compile_options(FamilyOptions INTERFACE
    ${sanitizers} -fno-sanitize=function -fno-omit-frame-pointer)
  target_link_options(FamilyOptions INTERFACE "SHELL:${FAMILY_SANITIZER_LINK_FLAGS}")
endif()

# MLIR's headers take far longer to parse than any file of ours, so everything
# that uses them shares one precompiled header.
add_library(FamilyMLIR INTERFACE)
target_link_libraries(FamilyMLIR INTERFACE FamilyOptions MLIR LLVM)
set(FAMILY_PCH_OPTIONS -fno-exceptions "SHELL:-Xclang -fno-pch-timestamp")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(FamilyPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(FamilyPrecompiled PRIVATE FamilyMLIR)
target_compile_options(FamilyPrecompiled PRIVATE ${FAMILY_PCH_OPTIONS})
target_precompile_headers(FamilyPrecompiled PRIVATE
  ${PROJECT_SOURCE_DIR}/lib/Precompiled.h)

# For what must run on a machine without LLVM. LLVM's own target for these
# archives would also bring in the shared zlib, zstd and Z3.
add_library(FamilyStaticSupport INTERFACE)
target_link_libraries(FamilyStaticSupport INTERFACE
  $<TARGET_FILE:LLVMSupport> $<TARGET_FILE:LLVMDemangle>)
target_link_options(FamilyStaticSupport INTERFACE
  -static-libstdc++ -static-libgcc LINKER:--gc-sections)

add_custom_target(FamilyGenerated)

# family_use_mlir(<target>): compile with the precompiled header, link MLIR.
function(family_use_mlir target)
  target_link_libraries(${target} PUBLIC FamilyMLIR)
  target_compile_options(${target} PRIVATE ${FAMILY_PCH_OPTIONS})
  target_precompile_headers(${target} REUSE_FROM FamilyPrecompiled)
  add_dependencies(${target} FamilyGenerated)
  get_target_property(type ${target} TYPE)
  if(type STREQUAL "EXECUTABLE")
    # The header is compiled as PIC and refuses a PIE translation unit.
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
    target_compile_options(${target} PRIVATE -fPIC)
  endif()
endfunction()

# Shared by family_library and family_tool.
function(family_configure target)
  cmake_parse_arguments(ARG "NO_MLIR" "" "LINK" ${ARGN})
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_link_libraries(${target} PUBLIC FamilyOptions ${ARG_LINK})
  if(NOT ARG_NO_MLIR)
    family_use_mlir(${target})
  endif()
endfunction()

# Adds a target to a global list if the current folder is under `folder`.
function(family_note_within folder list target)
  set(folder ${PROJECT_SOURCE_DIR}/${folder})
  cmake_path(IS_PREFIX folder ${CMAKE_CURRENT_SOURCE_DIR} within)
  if(within)
    set_property(GLOBAL APPEND PROPERTY ${list} ${target})
  endif()
endfunction()

# family_library(<name> [NO_MLIR] [LINK <library>...]): a static library of
# every .cpp file in the current folder. With NO_MLIR it links no LLVM either:
# the executable chooses between the shared LLVM and a static LLVMSupport.
# Those under lib/ are installed, and make up Family::Compiler.
function(family_library name)
  add_library(${name} STATIC)
  family_configure(${name} ${ARGN})
  family_note_within(lib FAMILY_LIBRARIES ${name})
endfunction()

# family_tool(<name> [NO_MLIR] [LINK <library>...]): the same for an executable.
# Those under tools/ are installed. In the wheel they share one library, so none
# may declare a command-line option at file scope.
function(family_tool name)
  add_executable(${name})
  family_configure(${name} ${ARGN})
  family_note_within(tools FAMILY_TOOLS ${name})
endfunction()

# family_shared_library(<name> SHARED|MODULE <file name> [NO_MLIR] [LINK ...]):
# the same for a shared library, which lands in lib/ and is installed.
function(family_shared_library name kind file)
  add_library(${name} ${kind})
  family_configure(${name} ${ARGN})
  target_link_options(${name} PRIVATE LINKER:-z,defs)
  set_property(GLOBAL APPEND PROPERTY FAMILY_SHARED_LIBRARIES ${name})
  set_target_properties(${name} PROPERTIES
    OUTPUT_NAME ${file} DEFINE_SYMBOL ""
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endfunction()

# family_add_subdirectories(): adds each subfolder that has a CMakeLists.txt.
function(family_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# family_tablegen(<source.td> <output> <mlir-tblgen flag>...): paths are
# relative to include/family. An unchanged output keeps its time stamp.
function(family_tablegen source output)
  set(source ${PROJECT_SOURCE_DIR}/include/family/${source})
  set(output ${PROJECT_BINARY_DIR}/include/family/${output})
  get_filename_component(folder ${output} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(OUTPUT ${output}
    COMMAND ${LLVM_TOOLS_BINARY_DIR}/mlir-tblgen ${ARGN} ${includes}
            -I${PROJECT_SOURCE_DIR}/include ${source}
            --write-if-changed -o ${output} -d ${output}.d
    DEPENDS ${source} DEPFILE ${output}.d VERBATIM)
  set_property(GLOBAL APPEND PROPERTY FAMILY_GENERATED ${output})
endfunction()
