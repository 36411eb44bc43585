// The table of embedded files.

#include "Kernels/Builtin.h"

using namespace mlir::family;

#include "family/Kernels/Builtin.inc"

llvm::ArrayRef<BuiltinFile> mlir::family::builtinFiles() { return files; }
