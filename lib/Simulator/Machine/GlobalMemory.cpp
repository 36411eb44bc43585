// Allocations, and which of their bytes were written.

#include "Simulator/Machine/GlobalMemory.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace mlir::family;
using namespace mlir::family::sim;
using llvm::Twine;

/// Larger allocations are not poisoned, so that their pages stay untouched.
static constexpr uint64_t maxPoisonedBytes = uint64_t{16} << 20;

llvm::sys::OwningMemoryBlock sim::mapPages(uint64_t bytes) {
  using llvm::sys::Memory;
  std::error_code ignored;
  return llvm::sys::OwningMemoryBlock(Memory::allocateMappedMemory(
      bytes, nullptr, Memory::MF_READ | Memory::MF_WRITE, ignored));
}

void Allocation::markWritten(uint64_t offset, uint64_t count) {
  for (uint64_t end = offset + count; tracksWrites() && offset < end;
       offset += count) {
    count = std::min(end - offset, 64 - offset % 64);
    wordOf(offset) |= maskOf(offset, count);
  }
}

bool Allocation::isWritten(uint64_t offset, uint64_t count) const {
  for (uint64_t end = offset + count; tracksWrites() && offset < end;
       offset += count) {
    count = std::min(end - offset, 64 - offset % 64);
    if (maskOf(offset, count) & ~wordOf(offset))
      return false;
  }
  return true;
}

llvm::Expected<uint64_t> GlobalMemory::allocate(uint64_t bytes, bool poisons) {
  if (bytes == 0 || bytes > Allocation::maxBytes)
    return llvm::createStringError("cannot allocate " + Twine(bytes) +
                                   " bytes: the simulator takes from 1 to " +
                                   Twine(Allocation::maxBytes));
  Allocation allocation;
  allocation.bytes = bytes;
  allocation.pages = mapPages(bytes);
  allocation.base = static_cast<char *>(allocation.pages.base());
  if (tracksWrites)
    allocation.writtenBits = mapPages(llvm::divideCeil(bytes, 8));
  if (!allocation.data() || tracksWrites != allocation.tracksWrites())
    return llvm::createStringError("cannot allocate " + Twine(bytes) +
                                   " bytes: the host is out of memory");
  if (poisons && bytes <= maxPoisonedBytes)
    std::memset(allocation.data(), -1, bytes);
  return add(std::move(allocation));
}

llvm::Expected<uint64_t> GlobalMemory::map(llvm::MutableArrayRef<char> host) {
  constexpr uintptr_t alignment = 16;
  if (host.empty() || host.size() > Allocation::maxBytes ||
      reinterpret_cast<uintptr_t>(host.data()) % alignment)
    return llvm::createStringError("cannot map " + Twine(host.size()) +
                                   " bytes: the simulator takes from 1 to " +
                                   Twine(Allocation::maxBytes) +
                                   ", aligned to " + Twine(alignment));
  return add({.bytes = host.size(), .base = host.data()});
}

llvm::Error GlobalMemory::adopt(llvm::MutableArrayRef<char> host) {
  auto first = reinterpret_cast<uint64_t>(host.data());
  Allocation *last = findAdopted(first + host.size() - 1);
  if (host.empty() || (last && last->first + last->bytes > first))
    return llvm::createStringError(
        "cannot adopt a range that is empty or overlaps another");
  adopted[first] = {.first = first, .bytes = host.size(), .base = host.data()};
  return llvm::Error::success();
}

Allocation *GlobalMemory::findAdopted(uint64_t address) {
  auto after = adopted.upper_bound(address);
  return after == adopted.begin() ? nullptr : &std::prev(after)->second;
}

uint64_t GlobalMemory::add(Allocation allocation) {
  uint64_t number = window::firstGlobal + allocations.size();
  allocation.first = (number << window::shift) + Allocation::start;
  return allocations.emplace_back(std::move(allocation)).first;
}

llvm::Error GlobalMemory::free(uint64_t address) {
  if (adopted.erase(address))
    return llvm::Error::success();
  Allocation *allocation = find(address, 1);
  if (!allocation || allocation->first != address)
    return llvm::createStringError("cannot free " + Twine(describe(address)));
  Allocation released = std::move(*allocation);
  allocation->bytes = 0;
  return llvm::Error::success();
}

llvm::Expected<char *> GlobalMemory::view(uint64_t address, uint64_t bytes,
                                          bool writes) {
  Allocation *allocation = find(address, bytes);
  if (!allocation)
    return llvm::createStringError("out-of-bounds transfer of " + Twine(bytes) +
                                   " bytes at " + describe(address));
  uint64_t offset = allocation->offsetOf(address);
  if (writes && bytes == allocation->bytes)
    allocation->writtenBits.release();
  else if (writes)
    allocation->markWritten(offset, bytes);
  return allocation->data() + offset;
}

std::string GlobalMemory::describe(uint64_t address) {
  // Past this, a host address is unlikely to be an overrun of what lies before.
  constexpr uint64_t nearBytes = uint64_t{1} << 20;
  Allocation *allocation = findNearest(address);
  if (!allocation ||
      (adopted.contains(allocation->first) &&
       allocation->offsetOf(address) > allocation->bytes + nearBytes))
    return "address 0x" + llvm::utohexstr(address) + ", in no allocation";
  std::string offset =
      "offset " +
      llvm::itostr(static_cast<int64_t>(allocation->offsetOf(address)));
  if (uint64_t bytes = allocation->bytes)
    return offset + " of an allocation of " + llvm::utostr(bytes) + " bytes";
  return offset + " of a freed allocation";
}
