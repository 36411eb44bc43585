// From a program to a C header with one typed function for each entry.

#ifndef FAMILY_TARGET_CHEADER_CHEADER_H
#define FAMILY_TARGET_CHEADER_CHEADER_H

#include "family/Runtime/Program.h"

namespace mlir::family {

/// The function of `@f` is `family_f`. It takes the executable, the dynamic
/// sizes, a device pointer for each input and output, and a stream. It is an
/// error if two entries' names are the same as C names.
llvm::Expected<std::string> makeCHeader(const Program &program);

} // namespace mlir::family

#endif // FAMILY_TARGET_CHEADER_CHEADER_H
