// Reasons for refusing a family or a point, worded only when someone asks.

#ifndef FAMILY_SELECTION_REFUSAL_H
#define FAMILY_SELECTION_REFUSAL_H

#include "Runtime/Errors.h"
#include "llvm/Support/FormatAdapters.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::family {

/// Returns false, after formatting the reason into `why` if there is one.
template <typename... Ts>
bool refuse(std::string *why, const char *format, Ts &&...values) {
  if (why)
    *why = llvm::formatv(format, std::forward<Ts>(values)...);
  return false;
}

/// Formats as the elements of `list` with " or " between them.
template <typename List>
struct AnyOf : llvm::FormatAdapter<List> {
  explicit AnyOf(List list) : llvm::FormatAdapter<List>(std::move(list)) {}
  void format(llvm::raw_ostream &os, llvm::StringRef) override {
    llvm::interleave(this->Item, os, " or ");
  }
};

} // namespace mlir::family

#endif // FAMILY_SELECTION_REFUSAL_H
