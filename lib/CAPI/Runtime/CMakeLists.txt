# The runtime's part of the C API alone, for a machine without LLVM.
family_c_library(CRuntime family-runtime NO_MLIR
  LINK FamilyCObjects FamilyRuntime FamilyStaticSupport)
