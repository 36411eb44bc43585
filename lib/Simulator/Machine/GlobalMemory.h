// The device's global memory: lazily backed allocations that know which of
// their bytes were written.

#ifndef FAMILY_SIMULATOR_MACHINE_GLOBALMEMORY_H
#define FAMILY_SIMULATOR_MACHINE_GLOBALMEMORY_H

#include "Simulator/Machine/Program.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/Memory.h"

#include <map>

namespace mlir::family::sim {

/// Zeroed pages that cost nothing until touched. Empty if the host refuses.
llvm::sys::OwningMemoryBlock mapPages(uint64_t bytes);

/// The launches that last read, or last wrote, an allocation. They count from
/// one.
class LaunchHistory {
public:
  void note(uint64_t launch) {
    if (latest != launch)
      previous = std::exchange(latest, launch);
  }
  uint64_t lastBefore(uint64_t launch) const {
    return latest == launch ? previous : latest;
  }

private:
  uint64_t latest = 0, previous = 0;
};

struct Allocation {
  /// Where an allocation starts in its window: aligned to 256 bytes, no more.
  static constexpr uint64_t start = (uint64_t{1} << (window::shift - 2)) + 256;
  static constexpr uint64_t maxBytes = uint64_t{1} << (window::shift - 1);

  uint64_t offsetOf(uint64_t address) const { return address - first; }
  char *data() const { return base; }

  /// The word of `writtenBits` that has the bit of the byte at `offset`.
  uint64_t &wordOf(uint64_t offset) const {
    return static_cast<uint64_t *>(writtenBits.base())[offset / 64];
  }
  /// The bits of a range that lies within one word.
  static uint64_t maskOf(uint64_t offset, uint64_t count) {
    return ~uint64_t{0} >> (64 - count) << offset % 64;
  }
  bool tracksWrites() const { return writtenBits.base(); }
  void markWritten(uint64_t offset, uint64_t count);
  bool isWritten(uint64_t offset, uint64_t count) const;

  /// The address of its first byte.
  uint64_t first = 0;
  /// Zero once freed.
  uint64_t bytes = 0;
  char *base = nullptr;
  /// Empty if the bytes belong to the caller of `map` or `adopt`.
  llvm::sys::OwningMemoryBlock pages;
  /// Empty when writes are not tracked, or no longer need to be.
  llvm::sys::OwningMemoryBlock writtenBits;
  LaunchHistory reads, writes;
};

class GlobalMemory {
public:
  explicit GlobalMemory(bool tracksWrites) : tracksWrites(tracksWrites) {}

  /// Without `poisons` it holds zeros.
  llvm::Expected<uint64_t> allocate(uint64_t bytes, bool poisons = true);
  llvm::Expected<uint64_t> map(llvm::MutableArrayRef<char> host);
  llvm::Error adopt(llvm::MutableArrayRef<char> host);
  llvm::Error free(uint64_t address);

  /// The allocation that holds all of the range, or null.
  Allocation *find(uint64_t address, uint64_t bytes) {
    Allocation *allocation = findNearest(address);
    if (!allocation)
      return nullptr;
    uint64_t offset = allocation->offsetOf(address);
    bool fits =
        offset < allocation->bytes && bytes <= allocation->bytes - offset;
    return fits ? allocation : nullptr;
  }

  /// The host's view of a range, which `writes` marks as written.
  llvm::Expected<char *> view(uint64_t address, uint64_t bytes, bool writes);

  /// Such as "offset 64 of an allocation of 64 bytes".
  std::string describe(uint64_t address);

private:
  uint64_t add(Allocation allocation);
  /// The one in the address's window, or for the host's addresses the one that
  /// starts last before it.
  Allocation *findNearest(uint64_t address) {
    uint64_t index = (address >> window::shift) - window::firstGlobal;
    return index < allocations.size() ? &allocations[index]
                                      : findAdopted(address);
  }
  Allocation *findAdopted(uint64_t address);

  bool tracksWrites;
  std::vector<Allocation> allocations;
  std::map<uint64_t, Allocation> adopted;
};

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_GLOBALMEMORY_H
