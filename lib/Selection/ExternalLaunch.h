// Which nodes a hand-written kernel runs, and the IR that launches it.

#ifndef FAMILY_SELECTION_EXTERNALLAUNCH_H
#define FAMILY_SELECTION_EXTERNALLAUNCH_H

#include "Manifest/ExternalKernel.h"
#include "Selection/Graph.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace mlir::family {

/// The block with which `kernel` runs `node` on `chip`, or why it cannot.
llvm::Expected<BlockShape> fitToNode(const ExternalKernel &kernel,
                                     const Node &node, const Chip &chip);

/// The signature by which `launch`, made of a node that `kernel` fits with
/// `shape`, runs it. It holds for any extents, so that launches can share it.
SignatureAttr getSignature(const ExternalKernel &kernel,
                           const BlockShape &shape, LaunchOp launch);

/// An op, not yet in any block, with the code of `kernel` for `chip`.
gpu::BinaryOp createBinary(const ExternalKernel &kernel, const Chip &chip,
                           SignatureAttr signature, Location loc);

} // namespace mlir::family

#endif // FAMILY_SELECTION_EXTERNALLAUNCH_H
