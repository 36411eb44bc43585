// Finds the PTX in what a program loads as a module.

#ifndef FAMILY_LIB_SIMCUDA_IMAGES_H
#define FAMILY_LIB_SIMCUDA_IMAGES_H

#include "SimCuda/State.h"

namespace mlir::family::simcuda {

/// The driver API passes an image without its length, which is read from it.
llvm::StringRef measureImage(const char *image);

/// `image` is PTX, a cubin or a fatbin.
CUresult extractPtx(std::string &ptx, llvm::StringRef image);

/// The compute capability in the `.target` of PTX, or zero.
int targetOf(llvm::StringRef ptx);

} // namespace mlir::family::simcuda

#endif // FAMILY_LIB_SIMCUDA_IMAGES_H
