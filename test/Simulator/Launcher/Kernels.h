// The PTX of a test file's kernels.

#ifndef FAMILY_TEST_SIMULATOR_LAUNCHER_KERNELS_H
#define FAMILY_TEST_SIMULATOR_LAUNCHER_KERNELS_H

#include "family/Support/Chip.h"

#include <map>

namespace mlir::family {

class Kernels {
public:
  explicit Kernels(llvm::StringRef text) : text(text) {}
  /// The file itself if it is PTX. MLIR gets the name ENTRY.mlir.
  llvm::Expected<llvm::StringRef> findPtx(llvm::StringRef entry,
                                          const Chip &chip, int level);

private:
  llvm::StringRef text;
  std::map<std::tuple<llvm::StringRef, const Chip *, int>, std::string> ptx;
};

} // namespace mlir::family

#endif // FAMILY_TEST_SIMULATOR_LAUNCHER_KERNELS_H
