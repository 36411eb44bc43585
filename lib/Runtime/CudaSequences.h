// Tells streams and captures apart, and keeps alive what a graph uses.

#ifndef FAMILY_RUNTIME_CUDASEQUENCES_H
#define FAMILY_RUNTIME_CUDASEQUENCES_H

#include "Runtime/CudaApi.h"

#include <functional>

namespace mlir::family::cuda {

llvm::Expected<Sequence> identify(const Api &api, Stream stream);

/// Ends the sequence of a stream that will get no more work outside a capture.
void endSequence(CUstream stream);

// A resource is the address of an allocation or of a module. A graph may
// outlive every driver, so these work on a table of the whole process.

void keep(const Sequence &captured, uint64_t resource);

/// If graphs keep `resource`, calls `release` once they are gone. Otherwise it
/// returns false, and the caller must release it.
bool postpone(uint64_t resource, std::function<void()> release);

/// Releases what was postponed for graphs that have since gone. CUDA tells of
/// that on a thread which may not call it.
void releasePostponed();

} // namespace mlir::family::cuda

#endif // FAMILY_RUNTIME_CUDASEQUENCES_H
