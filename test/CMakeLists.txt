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

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
family_add_subdirectories()
