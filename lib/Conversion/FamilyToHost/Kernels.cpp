// Reads and checks what a lowered kernel tells its host.

#include "Conversion/FamilyToHost/Kernels.h"

#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::family;

Value family::findRoot(Value memref) {
  while (auto view = memref.getDefiningOp<ViewLikeOpInterface>())
    memref = view.getViewSource();
  return memref;
}

bool family::isOnlyOnHost(Value root) {
  return isa_and_nonnull<memref::AllocaOp, memref::GetGlobalOp>(
      root.getDefiningOp());
}

static StringRef findObject(gpu::BinaryOp binary, bool assembly) {
  for (auto object : binary.getObjects().getAsRange<gpu::ObjectAttr>())
    if ((object.getFormat() == gpu::CompilationTarget::Assembly) == assembly)
      return object.getObject();
  return "";
}

StringRef family::findPtx(gpu::BinaryOp binary) {
  return findObject(binary, /*assembly=*/true).rtrim('\0');
}

StringRef family::findCubin(gpu::BinaryOp binary) {
  return findObject(binary, /*assembly=*/false);
}

/// Whether `map` gives 1 to `results` numbers from at most `symbols` symbols.
static bool isFormula(AffineMapAttr map, size_t symbols, size_t results = 1) {
  return map && map.getValue().getNumDims() == 0 &&
         map.getValue().getNumSymbols() <= symbols &&
         map.getValue().getNumResults() - 1 < results;
}

static bool isValid(ArgumentAttr argument, SignatureAttr signature,
                    size_t axes) {
  ArgumentKind kind = argument.getKind();
  size_t index = argument.getIndex();
  if (kind == ArgumentKind::I32 || kind == ArgumentKind::I64)
    return isFormula(argument.getValue(), axes);
  if (kind == ArgumentKind::SpaceExtent)
    return index < axes;
  if (kind == ArgumentKind::Workspace)
    return index < signature.getWorkspaces().size();
  if (index >= signature.getViews().size())
    return false;
  size_t rank = getView(signature, index).getRank();
  if (kind == ArgumentKind::TensorMap)
    return rank > 0 && argument.getBox() &&
           size_t(argument.getBox().size()) == rank;
  return kind == ArgumentKind::Pointer || size_t(argument.getDim()) < rank;
}

FailureOr<SignatureAttr> family::getCheckedSignature(Operation *kernel) {
  auto signature =
      kernel->getAttrOfType<SignatureAttr>(SignatureAttr::attributeName);
  if (!signature)
    return kernel->emitOpError() << "has no " << SignatureAttr::attributeName;
  auto refuse = [&](Attribute part, StringRef wanted) {
    return kernel->emitError()
           << "its signature has " << part << ", which is not " << wanted;
  };
  auto partitioning = dyn_cast<PartitioningAttr>(signature.getPartitioning());
  if (!partitioning || partitioning.isTemplate())
    return refuse(signature.getPartitioning(), "a concrete partitioning");
  for (Attribute element : signature.getViews()) {
    auto type = dyn_cast<TypeAttr>(element);
    auto view = type ? dyn_cast<ViewType>(type.getValue()) : nullptr;
    if (!view || !view.isConcrete())
      return refuse(element, "a concrete view");
  }
  size_t axes = partitioning.getAxisNames().size();
  if (!isFormula(signature.getCubes(), axes + 1, signature.getEntry() ? 3 : 1))
    return refuse(signature.getCubes(), "a grid that follows from its extents");
  for (ScratchAttr scratch : signature.getWorkspaces())
    if (!isFormula(scratch.getBytes(), axes + 1))
      return refuse(scratch.getBytes(), "one expression of its extents");
  for (ArgumentAttr argument : signature.getArguments())
    if (!isValid(argument, signature, axes))
      return refuse(argument, "an argument that a launch can give");
  if (signature.getEntry() && signature.getBlock().size() != 3)
    return refuse(signature.getEntry(), "followed by a block of three numbers");
  return signature;
}

LogicalResult family::checkOperands(LaunchOp launch, VariantAttr variant,
                                    SignatureAttr signature) {
  if (!signature)
    return launch.emitOpError() << "names " << variant.getKernel()
                                << ", which is not a lowered kernel";
  auto sameRank = [](Type view, Type operand) {
    return cast<ViewType>(view).getRank() ==
           cast<ShapedType>(operand).getRank();
  };
  if (!llvm::equal(signature.getViews().getAsValueRange<TypeAttr>(),
                   launch.getViews().getTypes(), sameRank))
    return launch.emitOpError()
           << "has operands that differ in number or rank from the views of "
           << variant.getKernel();
  return success();
}
