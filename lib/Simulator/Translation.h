// Reads a kernel's MLIR text.

#ifndef FAMILY_SIMULATOR_TRANSLATION_H
#define FAMILY_SIMULATOR_TRANSLATION_H

#include "Simulator/Jit/Compiler.h"

namespace mlir::family::sim {

llvm::Expected<Translation> translate(const KernelImage &image);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_TRANSLATION_H
