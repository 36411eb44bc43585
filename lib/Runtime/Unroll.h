// The steps of an entry with loops, in the order in which one call takes them.

#ifndef FAMILY_RUNTIME_UNROLL_H
#define FAMILY_RUNTIME_UNROLL_H

#include "family/Runtime/Program.h"

namespace mlir::family::inline runtime {

/// The most steps and turns, together, that one call may take.
constexpr int64_t maxUnrolledSteps = 1 << 20;

/// Checks the guards of `entry` at `sizes`, and gives an entry with the same
/// inputs and outputs that has no loop, no guard and no formula.
llvm::Expected<Entry> unroll(const Entry &entry, llvm::ArrayRef<int64_t> sizes);

/// Fails with the message of the first guard that does not hold.
llvm::Error checkGuards(llvm::ArrayRef<Guard> guards,
                        const FormulaValues &values);

/// For a size that has no value.
constexpr llvm::StringLiteral overflowMessage =
    "the arithmetic on sizes overflows or divides by zero";

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_UNROLL_H
