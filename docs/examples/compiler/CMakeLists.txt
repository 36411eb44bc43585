# A compiler outside Family's tree; see docs/embedding.md.
cmake_minimum_required(VERSION 3.25)
project(Toy LANGUAGES C CXX)

set(TOY_FAMILY_SOURCE "" CACHE PATH "Family's sources, to build in place of an installed package")
if(TOY_FAMILY_SOURCE)
  add_subdirectory(${TOY_FAMILY_SOURCE} family EXCLUDE_FROM_ALL)
else()
  find_package(Family 0.1 REQUIRED CONFIG)
endif()

add_executable(toyc toyc.cpp)
target_link_libraries(toyc PRIVATE Family::Compiler)
