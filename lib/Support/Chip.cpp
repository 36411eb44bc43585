// The chip table. Limits are those of the CUDA programming guide's table of
// technical specifications; versions are from the PTX ISA's `.target` notes.
// Memory is that of an A100, A10, L4, H100, B200 and RTX 5090, in that order.

#include "family/Support/Chip.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir::family;

static constexpr int64_t kib = 1024, gb = 1'000'000'000;

static constexpr Chip chips[] = {
    {"sm_80", 80, 70, 163 * kib, 164 * kib, 2048, 32, 1, false, false, false,
     40 * gb},
    {"sm_86", 86, 71, 99 * kib, 100 * kib, 1536, 16, 1, false, false, false,
     24 * gb},
    {"sm_89", 89, 78, 99 * kib, 100 * kib, 1536, 24, 1, false, false, false,
     24 * gb},
    {"sm_90a", 90, 80, 227 * kib, 228 * kib, 2048, 32, 8, true, true, true,
     80 * gb},
    {"sm_100", 100, 86, 227 * kib, 228 * kib, 2048, 32, 8, false, false, false,
     180 * gb},
    {"sm_120", 120, 87, 99 * kib, 100 * kib, 1536, 24, 8, false, false, false,
     32 * gb},
};

llvm::ArrayRef<Chip> mlir::family::allChips() { return chips; }

llvm::Expected<const Chip &> mlir::family::findChip(llvm::StringRef name) {
  for (const Chip &chip : chips)
    if (chip.name == name)
      return chip;
  auto names = llvm::map_range(chips, [](const Chip &c) { return c.name; });
  return llvm::createStringError("unknown chip '" + name + "'; the chips are " +
                                 llvm::join(names, ", "));
}

const Chip *mlir::family::chipForCapability(int capability) {
  for (const Chip &chip : llvm::reverse(chips))
    if (chip.runsOn(capability))
      return &chip;
  return nullptr;
}
