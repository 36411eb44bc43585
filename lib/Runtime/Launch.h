// What every route to a launch needs: operands, tensor maps and limits.

#ifndef FAMILY_RUNTIME_LAUNCH_H
#define FAMILY_RUNTIME_LAUNCH_H

#include "family/Runtime/Executable.h"
#include "llvm/Support/MathExtras.h"

namespace mlir::family::inline runtime {

/// The least that an allocation holds, and the unit of a tensor map's strides.
constexpr uint64_t granuleBytes = 16;

/// The most cubes that a grid has along x, y and z.
constexpr std::array<int64_t, 3> maxGrid = {INT32_MAX, 65535, 65535};

/// A view with every number known. Strides count elements.
struct Operand {
  DevicePointer address;
  unsigned elementBytes;
  Extents extents, strides;

  bool empty() const { return llvm::is_contained(extents, 0); }
  /// Whether it is empty, or row-major with no gaps.
  bool isDense() const;
};

/// How many outer dimensions are left once the innermost that are contiguous in
/// both operands, which have equal extents, are taken as one stretch.
size_t countOuterDimensions(const Operand &from, const Operand &to);

/// Calls `copy(to, from, bytes)` on each such stretch. No extent may be zero.
llvm::Error forEachStretch(
    const Operand &from, const Operand &to,
    llvm::function_ref<llvm::Error(DevicePointer, DevicePointer, uint64_t)>
        copy);

/// `box` is in the operand's order of dimensions.
TensorMapSpec describeTensorMap(const Operand &operand,
                                llvm::ArrayRef<int64_t> box, int64_t swizzle);

/// An error if the device cannot run code for the chip called `name`.
llvm::Error checkChip(llvm::StringRef name, const DeviceInfo &device);

/// An error if a cube on the device cannot have `bytes` of shared memory.
llvm::Error checkShared(llvm::StringRef kernel, int64_t bytes,
                        const DeviceInfo &device);

/// Whether one of our kernels waits for the kernel before it by itself.
inline bool startsEarly(llvm::StringRef ptx) {
  return ptx.contains("griddepcontrol.wait");
}

// Reasons to pass over a variant. `{0}` is the number of an operand.
constexpr const char *cubinOnSimulator =
    "it is only a cubin, which the simulator cannot run; give its point PTX "
    "or a 'twin'";
constexpr const char *notDense = "operand {0} is not dense and row-major";
constexpr const char *tooLargeToMap =
    "operand {0} has an extent of 2^31 or more, which a tensor map cannot "
    "address";
constexpr const char *raggedMappedRows =
    "the rows of operand {0} are not a multiple of 16 bytes, so a store "
    "through "
    "a tensor map would pass their ends";

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_LAUNCH_H
