// What the C API checks of each call's tensors.

#ifndef FAMILY_CAPI_CHECKS_H
#define FAMILY_CAPI_CHECKS_H

#include "CAPI/Handles.h"
#include "Runtime/Overlap.h"

namespace mlir::family::capi {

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

/// Checks the description of a call's scratch memory, and gives its bytes.
llvm::Expected<uint64_t> checkScratch(const FamilyTensor &scratch);

/// Checks what lies on the host. The executable checks what is on the device.
llvm::Error checkOverlapOnHost(const Call &call,
                               llvm::ArrayRef<FamilyTensor> tensors,
                               const void *scratch = nullptr,
                               uint64_t scratchBytes = 0);

} // namespace mlir::family::capi

#endif // FAMILY_CAPI_CHECKS_H
