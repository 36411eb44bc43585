// Whether the tensors of a call, or the operands of a launch, share memory.

#ifndef FAMILY_RUNTIME_OVERLAP_H
#define FAMILY_RUNTIME_OVERLAP_H

#include "Runtime/Launch.h"

namespace mlir::family::inline runtime {

/// Such as "output 0 of @f", counting inputs and then outputs.
std::string nameTensor(const Entry &entry, size_t index);

/// The buffer of tensor `index`, counting the same way.
inline int64_t bufferOf(const Entry &entry, size_t index) {
  size_t inputs = entry.inputs.size();
  return index < inputs ? entry.inputs[index] : entry.outputs[index - inputs];
}

/// An error if an output or the scratch memory overlaps another tensor, but as
/// `Call::mayShare` allows. Whatever has the address zero is left out.
llvm::Error checkOverlap(const Call &call, llvm::ArrayRef<DevicePointer> inputs,
                         llvm::ArrayRef<DevicePointer> outputs,
                         DevicePointer scratch, uint64_t scratchBytes);

/// Whether a byte is in both; interleaved operands, such as the odd and the
/// even columns of a matrix, share none. No stride may be negative. Nothing if
/// the strides are so tangled that 2^20 steps do not tell.
std::optional<bool> overlap(const Operand &a, const Operand &b);

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_OVERLAP_H
