// Finds the calls of macros in C++ and CUDA source.

#ifndef FAMILY_LIB_MANIFEST_MACROSCAN_H
#define FAMILY_LIB_MANIFEST_MACROSCAN_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringSet.h"

#include <string>
#include <vector>

namespace mlir::family {

struct MacroCall {
  enum class Form {
    Call,
    /// The file ends before its `)`.
    Unclosed,
    /// There is space between the name and the `(`, so it does not count.
    Spaced
  };
  Form form;
  /// The position of the name, counted from 1.
  unsigned line, column;
  /// Each without comments, and with one space wherever it had white space.
  std::vector<std::string> arguments;
};

/// The calls in `text` of each of `names`, leaving out comments, literals,
/// directives and code that is certainly disabled. A null byte must follow
/// `text`, as it does in a MemoryBuffer. Takes linear time.
llvm::StringMap<std::vector<MacroCall>>
scanMacroCalls(StringRef text, const llvm::StringSet<> &names);

} // namespace mlir::family

#endif // FAMILY_LIB_MANIFEST_MACROSCAN_H
