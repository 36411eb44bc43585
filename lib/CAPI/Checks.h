// What the C API checks of each call's tensors.

#ifndef FAMILY_CAPI_CHECKS_H
#define FAMILY_CAPI_CHECKS_H

#include "CAPI/Handles.h"

namespace mlir::family::capi {

/// The buffer of tensor `index`, counting inputs and then outputs.
inline int64_t bufferOf(const Entry &entry, size_t index) {
  size_t inputs = entry.inputs.size();
  return index < inputs ? entry.inputs[index] : entry.outputs[index - inputs];
}

/// Finds the entry, and checks the counts and the inputs' types and strides.
llvm::Expected<const Entry &>
checkInputs(const Bundle &bundle, const char *name, const FamilyTensor *inputs,
            size_t numInputs, const void *outputs, size_t numOutputs);

/// The inputs must have passed `checkInputs`.
llvm::Expected<Call> bindCall(const Entry &entry,
                              llvm::ArrayRef<FamilyTensor> inputs);

/// Whether `tensor` has the shape of the call's tensor `index`.
bool hasShapeOf(const Call &call, size_t index, const FamilyTensor &tensor);

/// Given the inputs and then the outputs, checks the outputs and all addresses.
llvm::Error checkTensors(const Call &call,
                         llvm::ArrayRef<FamilyTensor> tensors);

/// The bytes of a call's scratch memory, which may overlap none of `tensors`.
llvm::Expected<uint64_t> checkScratch(const Call &call,
                                      llvm::ArrayRef<FamilyTensor> tensors,
                                      const FamilyTensor &scratch);

} // namespace mlir::family::capi

#endif // FAMILY_CAPI_CHECKS_H
