// What compiled kernels call. Each comment lists the slots that are read, and
// after an arrow those that are written.

#ifndef FAMILY_SIMULATOR_MACHINE_OPERATIONS_H
#define FAMILY_SIMULATOR_MACHINE_OPERATIONS_H

#include "Simulator/Machine/Program.h"

namespace mlir::family::sim {

/// Runs the site's operation.
void execute(Thread &thread, const Site &site, uint64_t *slots);
/// Checks a load, store or atomic, and returns the host address to do it at.
void *access(Thread &thread, const Site &site, uint64_t address);
/// The same, but quicker, for a plain load or store in the global address space
/// of 1 to 64 bytes, aligned to at least its size.
void *accessGlobal(Thread &thread, const Site &site, uint64_t address);
/// Follows each atomic: it lets other threads run.
void finishAtomic(Thread &thread);

// Faults that compiled code detects; none returns.
Operation trap, failAssertion, reachUnreachable, divideBadly, exceedLoopLimit;

// Memory.cpp
Operation mapToPeer;   // address, rank -> address
Operation fenceMemory; // whether its scope is the device or wider
Operation fenceProxy, fenceBarrierInit;
Operation waitForEarlierLaunches, releaseLaterLaunch;

// Warps.cpp
enum class ShuffleMode : uint8_t { Up, Down, Butterfly, Index };
enum class VoteMode : uint8_t { All, Any, Uniform, Ballot };
Operation shuffle;  // mask, value, lane, clamp, mode -> value, in range
Operation vote;     // mask, predicate, mode -> result
Operation elect;    // mask -> lane, elected
Operation syncWarp; // mask
Operation increaseRegisters, decreaseRegisters; // count

// Barriers.cpp
Operation syncCube;                     // id
Operation syncCounted, arriveAtBarrier; // id, threads
Operation arriveAtCluster;              // whether it is relaxed
Operation waitForCluster;

Operation initMBarrier;       // address, count
Operation invalidateMBarrier; // address
Operation arriveAtMBarrier;   // address, count, bytes -> state
Operation expectBytes;        // address, bytes
Operation waitForParity;      // address, parity
Operation testParity;         // address, parity -> passed
Operation testState;          // address, state -> passed

// Copies.cpp
Operation copyAsync; // to, from, bytes, source bytes
Operation commitCopies, waitForAllCopies;
Operation waitForCopies;     // groups that may stay pending
Operation arriveAfterCopies; // mbarrier, whether to raise its pending count

/// Rank, whether it may multicast, to, mbarrier, map, coordinates; then, if it
/// may, a mask, a cache hint, and whether the mask applies.
Operation loadTensor;
Operation storeTensor;       // rank, from, map, coordinates
Operation prefetchTensorMap; // map
Operation commitStores;
Operation waitForStores; // groups that may stay pending, only for reads

// Matrices.cpp
enum class Format : uint8_t { F16, BF16, TF32, E4M3, E5M2 };
constexpr uint32_t bytesOf(Format format) {
  if (format == Format::TF32)
    return 4;
  return format == Format::F16 || format == Format::BF16 ? 2 : 1;
}
/// The k extent of every product is 32 bytes.
constexpr uint32_t depthOf(Format format) { return 32 / bytesOf(format); }

Operation loadMatrices;   // count, transposed, address -> registers
Operation storeMatrices;  // count, transposed, address, registers
Operation multiplyInWarp; // format, 4 of A, 2 of B, 4 of C -> 4 of D

/// The slots of `multiplyInWarpGroup`. Accumulators are updated in place.
enum ProductSlot : uint8_t {
  ProductColumns,
  ProductFormat,
  ProductHasRegisters,
  ProductDescriptorA,
  ProductDescriptorB,
  ProductKeeps,
  ProductScaleA,
  ProductScaleB,
  ProductTransposesA,
  ProductTransposesB,
  ProductRegistersA,
  ProductAccumulators = ProductRegistersA + 4,
};
/// No other operation reaches the accumulators' slots.
constexpr unsigned maxSlots = ProductAccumulators + 128;
Operation multiplyInWarpGroup, fenceProducts, commitProducts;
Operation waitForProducts; // groups that may stay pending

// A ticket names the `wgmma` that an accumulator comes from. It is zero once
// the value is safe to use.
Operation takeTicket;   // -> the ticket of the latest wgmma
Operation settleTicket; // ticket -> ticket after a tie
Operation checkTicket;  // ticket
Operation checkFence;   // the accumulator's ticket, whether A is in registers

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_MACHINE_OPERATIONS_H
