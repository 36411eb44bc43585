// What a file of device code declares of one of its entries.

#ifndef FAMILY_LIB_SUPPORT_PTX_H
#define FAMILY_LIB_SUPPORT_PTX_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

#include <array>
#include <optional>
#include <string>

namespace mlir::family {

struct DeviceEntry {
  struct Parameter {
    /// A cubin, and PTX's `.b` types, say only `Bits`.
    enum class Kind { Bits, Integer, Float };
    uint64_t bytes = 0;
    Kind kind = Kind::Bits;
  };
  using Dimensions = std::array<uint64_t, 3>;

  /// As in `sm_90a`; empty if the file does not say.
  std::string target;
  llvm::SmallVector<Parameter> parameters;
  /// From `.maxntid`, `.reqntid` and `.reqnctapercluster`.
  std::optional<Dimensions> largestBlock, block, cluster;
};

/// Reads the declaration of the entry `name`, and nothing of its body.
llvm::Expected<DeviceEntry> readPtxEntry(llvm::StringRef ptx,
                                         llvm::StringRef name);

/// The error for a file that has `entries`, but none called `name`.
llvm::Error makeMissingEntryError(llvm::StringRef name,
                                  llvm::ArrayRef<llvm::StringRef> entries);

} // namespace mlir::family

#endif // FAMILY_LIB_SUPPORT_PTX_H
