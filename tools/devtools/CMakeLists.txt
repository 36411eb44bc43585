# Its symbols come from the clang-tidy that loads it.
add_library(FamilyTidyPlugin MODULE EXCLUDE_FROM_ALL SkipPrecompiled.cpp)
target_link_libraries(FamilyTidyPlugin PRIVATE FamilyOptions)
target_compile_options(FamilyTidyPlugin PRIVATE -O0)
