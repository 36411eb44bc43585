# The report compiles a model to learn its kernels and memory, so this library
# and the pipelines need each other. CMake allows that of static libraries.
family_library(FamilySelection LINK FamilyManifest FamilyBundle)
