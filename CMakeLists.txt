cmake_minimum_required(VERSION 3.25)
# C is listed because LLVM's package runs C checks.
project(Family VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Built and installed programs alike find LLVM where it was at build time.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

option(FAMILY_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
option(FAMILY_FUZZ "Instrument for libFuzzer and build the fuzz targets" OFF)
option(FAMILY_SANITIZE "Instrument for ASan and UBSan" OFF)
option(FAMILY_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

find_package(MLIR 22.1 REQUIRED CONFIG)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/tools/cmake)
include(FamilyCuda)
include(FamilyTargets)

add_subdirectory(include/family)
add_subdirectory(lib)
add_subdirectory(tools)
include(FamilyPackage)
if(FAMILY_BUILD_TESTS)
  add_subdirectory(test)
endif()
