// The time of a node at the hardware's peak rates, whichever kernel runs it.

#ifndef FAMILY_SELECTION_ROOFLINE_H
#define FAMILY_SELECTION_ROOFLINE_H

#include "Selection/Selector.h"

namespace mlir::family {

struct Work {
  /// What starting a kernel adds to its time.
  static constexpr double startUs = 1.5;

  double bytes = 0, flops = 0;
  /// The peak rates that apply.
  double bytesPerUs = 0, flopsPerUs = 0;

  double getMemoryUs() const { return bytes / bytesPerUs; }
  double getComputeUs() const { return flops / flopsPerUs; }
  double getUs() const { return std::max(getMemoryUs(), getComputeUs()); }
};

/// Fails if the node or its circuit lacks a dim, param or setting that is
/// needed.
llvm::Expected<Work> countWork(const Node &node, const Run &run,
                               const Catalog &catalog);

/// The extent of `axis` for an estimate: a typical one if it is dynamic.
double guessExtent(const Node &node, StringRef axis, uint64_t rows);

} // namespace mlir::family

#endif // FAMILY_SELECTION_ROOFLINE_H
