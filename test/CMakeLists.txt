find_package(GTest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

# family_unit_test(<name> [NO_MLIR] [LINK <library>...]): a GoogleTest program
# of every .cpp file in the current folder, run by lit.
function(family_unit_test name)
  family_tool(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gtest_main)
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test/unit)
endfunction()

# family_fuzzer(<name> [NO_MLIR] [LINK <library>...]): a libFuzzer program of
# every .cpp file in the current folder. It is part of the default build only
# with FAMILY_FUZZ, which also gives it coverage of the libraries.
function(family_fuzzer name)
  family_tool(${name} ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  if(NOT FAMILY_FUZZ)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
family_add_subdirectories()
