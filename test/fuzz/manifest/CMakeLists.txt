option(FAMILY_FUZZ "Build the libFuzzer programs, with sanitizers" OFF)
if(NOT FAMILY_FUZZ)
  # Compiled all the same, so that it keeps up with the library.
  add_library(FamilyManifestFuzzer OBJECT ManifestFuzzer.cpp)
  family_use_mlir(FamilyManifestFuzzer)
  return()
endif()

# Instrumented copies of the code under test take the place of the libraries'.
file(GLOB instrumented CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/lib/Dialect/Family/IR/Manifest*.cpp)
foreach(name Export Import MacroScan Toml)
  list(APPEND instrumented ${PROJECT_SOURCE_DIR}/lib/Manifest/${name}.cpp)
endforeach()
add_executable(fam-fuzz-manifest ManifestFuzzer.cpp ${instrumented})
target_link_libraries(fam-fuzz-manifest PRIVATE FamilyManifest)
target_precompile_headers(fam-fuzz-manifest PRIVATE
  <mlir/IR/Builders.h> <mlir/IR/BuiltinOps.h> <mlir/IR/DialectImplementation.h>)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr
  -fno-sanitize-recover=all)
target_compile_options(fam-fuzz-manifest PRIVATE ${sanitizers})
target_link_options(fam-fuzz-manifest PRIVATE ${sanitizers})
