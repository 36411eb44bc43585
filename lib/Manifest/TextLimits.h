// Limits on the size of any text file that a manifest leads us to read.

#ifndef FAMILY_LIB_MANIFEST_TEXTLIMITS_H
#define FAMILY_LIB_MANIFEST_TEXTLIMITS_H

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::family {

inline llvm::Error checkTextLimits(llvm::StringRef text) {
  constexpr size_t maxFileBytes = 32 << 20;
  // Each diagnostic quotes its line, so this also bounds the output.
  constexpr size_t maxLineBytes = 256 << 10;
  auto exceeds = [](const llvm::Twine &what, size_t bytes, size_t limit) {
    return llvm::createStringError(what + " has " + llvm::Twine(bytes) +
                                   " bytes; the limit is " +
                                   llvm::Twine(limit));
  };
  if (text.size() > maxFileBytes)
    return exceeds("the file", text.size(), maxFileBytes);
  unsigned number = 0;
  for (llvm::StringRef line : llvm::split(text, '\n')) {
    ++number;
    if (line.size() > maxLineBytes)
      return exceeds("line " + llvm::Twine(number), line.size(), maxLineBytes);
  }
  return llvm::Error::success();
}

} // namespace mlir::family

#endif // FAMILY_LIB_MANIFEST_TEXTLIMITS_H
