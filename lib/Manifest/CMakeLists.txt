# Clang's lexer is linked statically, against the shared LLVM: loading
# libclang-cpp would slow the start of every tool.
find_library(FAMILY_CLANG_LEX libclangLex.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
find_library(FAMILY_CLANG_BASIC libclangBasic.a HINTS ${LLVM_LIBRARY_DIRS} REQUIRED)
find_path(FAMILY_TOML_INCLUDE_DIR toml++/toml.h REQUIRED)

family_library(FamilyManifest LINK
  FamilyIR FamilyKernels FamilyTransforms
  ${FAMILY_CLANG_LEX} ${FAMILY_CLANG_BASIC})
target_include_directories(FamilyManifest SYSTEM PRIVATE ${FAMILY_TOML_INCLUDE_DIR})
