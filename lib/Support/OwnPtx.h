// The PTX that Family writes, apart from where its source lies.

#ifndef FAMILY_LIB_SUPPORT_OWNPTX_H
#define FAMILY_LIB_SUPPORT_OWNPTX_H

#include "Support/PtxSyntax.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::family {

/// What stays the same of our PTX when its source moves: all but its first
/// line, its `.loc` lines, and the table of files at its end. Any other PTX
/// stays whole.
inline std::string withoutSourceLines(llvm::StringRef text) {
  if (!text.consume_front(ptx::ownHeader))
    return text.str();
  std::string code;
  for (llvm::StringRef line :
       llvm::split(text.split("\n\t.file\t").first, '\n'))
    if (!line.starts_with("\t.loc\t"))
      (code += line) += '\n';
  return code;
}

} // namespace mlir::family

#endif // FAMILY_LIB_SUPPORT_OWNPTX_H
