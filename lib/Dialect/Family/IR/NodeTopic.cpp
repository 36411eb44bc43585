// Syntax, verifiers and registration of the node topic.

#include "family/Dialect/Family/IR/NodeOps.h"

#include "Dialect/Family/IR/KernelSyntax.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/ManifestGrammar.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::family;

/// The destination has the type of the result, so its own is not written.
static ParseResult
parseDestinationType(OpAsmParser &parser,
                     std::optional<OpAsmParser::UnresolvedOperand> destination,
                     ArrayRef<Type> results, Type &type) {
  if (!destination)
    return success();
  if (results.size() != 1)
    return parser.emitError(destination->location)
           << "a node with a destination has one result, but this has "
           << results.size();
  type = results.front();
  return success();
}

static void printDestinationType(OpAsmPrinter &, Operation *, Value, TypeRange,
                                 Type) {}

#define GET_TYPEDEF_CLASSES
#include "family/Dialect/Family/IR/NodeTypes.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "family/Dialect/Family/IR/NodeAttrs.cpp.inc"

#define GET_OP_CLASSES
#include "family/Dialect/Family/IR/NodeOps.cpp.inc"

void FamilyDialect::registerNodeTopic() {
  addTypesWithSyntax<EdgeType>();
  addAttributesWithSyntax<
#define GET_ATTRDEF_LIST
#include "family/Dialect/Family/IR/NodeAttrs.cpp.inc"
      >();
  addOperations<NodeOp>();
}

LogicalResult EdgeType::verify(function_ref<InFlightDiagnostic()> emitError,
                               StringRef format, int64_t width,
                               StringRef rows) {
  if (width <= 0)
    return emitError() << "an edge's width must be positive, but is " << width;
  if (llvm::Error error = ByteExpression::parse(rows).takeError())
    return emitError() << "bad row count of an edge: "
                       << llvm::toString(std::move(error));
  return success();
}

/// Whether `value` is an integer from 0 to the largest int64_t.
static bool isCount(Attribute value) {
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && !isa<BoolAttr>(value) &&
         integer.getValue().isNonNegative() && integer.getValue().isIntN(63);
}

/// Checks that each entry of `table` has a text that a manifest can name.
static LogicalResult verifyValues(function_ref<InFlightDiagnostic()> emitError,
                                  DictionaryAttr table, StringRef what) {
  if (!table)
    return success();
  for (NamedAttribute entry : table)
    if (!isa<StringAttr, BoolAttr>(entry.getValue()) &&
        !isCount(entry.getValue()))
      return emitError() << what << " '" << entry.getName().getValue()
                         << "' must be a string, a boolean or a non-negative "
                            "integer, but is "
                         << entry.getValue();
  return success();
}

LogicalResult CircuitAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                  StringRef arch, DictionaryAttr dims,
                                  DictionaryAttr settings, StringRef target,
                                  StringRef checkpoint) {
  if (dims)
    for (NamedAttribute dim : dims)
      if (!isCount(dim.getValue()))
        return emitError() << "dim '" << dim.getName().getValue()
                           << "' must be a non-negative integer, but is "
                           << dim.getValue();
  SmallVector<StringRef> parts;
  target.split(parts, '/');
  if (!target.empty() && (parts.size() != 3 || llvm::is_contained(parts, "")))
    return emitError() << "target '" << target
                       << "' is not of the form HARDWARE/MODEL/QUANT";
  return verifyValues(emitError, settings, "setting");
}

void NodeOp::build(OpBuilder &builder, OperationState &state, StringRef name,
                   ValueRange inputs, Value destination, ArrayAttr axes) {
  build(builder, state, destination.getType(), builder.getStringAttr(name),
        inputs, destination, axes, {}, {}, {}, {}, {}, {}, {}, {}, {});
}

SmallVector<StringAttr> NodeOp::getOperandAxes(unsigned index) {
  return llvm::to_vector(
      cast<ArrayAttr>(getAxesAttr()[index]).getAsRange<StringAttr>());
}

void NodeOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  // A node on edges may update state, and counts even if nothing reads it.
  if (!isOnTensors())
    effects.emplace_back(MemoryEffects::Write::get());
}

/// Checks that every dimension has an axis, and every axis one extent.
static LogicalResult verifyAxes(NodeOp op) {
  size_t lists = op.getAxesAttr() ? op.getAxesAttr().size() : 0;
  if (lists != op.getNumOperands())
    return op.emitOpError() << "has " << op.getNumOperands()
                            << " operands, but " << lists << " lists of axes";
  DenseMap<StringAttr, int64_t> extents;
  for (auto [index, type] : llvm::enumerate(op.getOperandTypes())) {
    auto tensor = cast<RankedTensorType>(type);
    SmallVector<StringAttr> axes = op.getOperandAxes(index);
    if (!tensor.getElementType().isIntOrFloat())
      return op.emitOpError() << "takes tensors of integers and floats, but "
                              << "operand " << index << " is " << type;
    if (axes.size() != tensor.getShape().size())
      return op.emitOpError() << "names " << axes.size() << " axes for operand "
                              << index << ", which is " << type;
    for (auto [axis, extent] : llvm::zip(axes, tensor.getShape())) {
      if (llvm::count(axes, axis) != 1)
        return op.emitOpError() << "names axis '" << axis.getValue()
                                << "' twice for operand " << index;
      if (ShapedType::isDynamic(extent))
        continue;
      int64_t earlier = extents.try_emplace(axis, extent).first->second;
      if (earlier != extent)
        return op.emitOpError()
               << "gives axis '" << axis.getValue() << "' the extents "
               << earlier << " and " << extent;
    }
  }
  return success();
}

/// Checks the operands of a `linear` on tensors against the axes it implies.
static LogicalResult verifyLinear(NodeOp op) {
  if (op.getInputs().size() < 2)
    return op.emitOpError()
           << "multiplies two inputs, but has " << op.getInputs().size();
  if (op.getInputs().size() > 2 && op.getEpilogue().empty())
    return op.emitOpError("has further inputs, but no epilogue to take them");
  unsigned result = op.getInputs().size();
  for (unsigned index = 0; index <= result; ++index) {
    SmallVector<StringRef, 3> own = {index == 1 ? "n" : "m",
                                     index < 2 ? "k" : "n"};
    auto axes = llvm::map_to_vector(op.getOperandAxes(index),
                                    [](StringAttr a) { return a.getValue(); });
    if (index < 2 || index == result)
      for (StringRef axis : own)
        if (!llvm::is_contained(axes, axis))
          return op.emitOpError()
                 << "needs the axis '" << axis << "' on operand " << index;
    if (llvm::is_contained(op.getOperandAxes(result), "b"))
      own.push_back("b");
    for (StringRef axis : axes)
      if (!llvm::is_contained(own, axis))
        return op.emitOpError()
               << "gives operand " << index << " the axis '" << axis
               << "', but it can have only " << llvm::join(own, ", ");
  }
  return success();
}

LogicalResult NodeOp::verify() {
  if (failed(verifyValues([&] { return emitOpError(); }, getParamsAttr(),
                          "param")))
    return failure();
  if (!getLayerAttr() != !getLayerKindAttr())
    return emitOpError("needs a layer's index and its kind, or neither");
  for (Type type : llvm::concat<const Type>(llvm::to_vector(getOperandTypes()),
                                            llvm::to_vector(getResultTypes())))
    if (isa<EdgeType>(type) == isOnTensors())
      return emitOpError() << (isOnTensors() ? "has" : "has no")
                           << " destination, so it cannot work on " << type;
  if (!isOnTensors()) {
    if (getAxesAttr() || !getEpilogue().empty())
      return emitOpError("works on edges, so it has no axes and no epilogue");
    return success();
  }
  if (getWeightAttr())
    return emitOpError("works on tensors, so its weight is an input");
  if (getNumResults() != 1 ||
      getResult(0).getType() != getDestination().getType())
    return emitOpError("must have one result, of its destination's type");
  if (failed(verifyAxes(*this)))
    return failure();
  if (getBaseOp(getOpName()) == "linear")
    return verifyLinear(*this);
  if (!getEpilogue().empty())
    return emitOpError("has an epilogue, which only 'linear' takes");
  return success();
}

LogicalResult NodeOp::verifyRegions() {
  if (getEpilogue().empty())
    return success();
  SmallVector<Type> expected = {Float32Type::get(getContext())};
  for (Value input : getInputs().drop_front(2))
    expected.push_back(getElementTypeOrSelf(input));
  Block &body = getEpilogue().front();
  if (body.getArgumentTypes() != TypeRange(expected))
    return emitOpError() << "needs an epilogue that takes (" << expected
                         << "), but it takes (" << body.getArgumentTypes()
                         << ")";
  Type element = getElementTypeOrSelf(getDestination());
  auto yield = dyn_cast<YieldOp>(body.back());
  if (!yield || yield.getOperandTypes() != TypeRange(element))
    return emitOpError() << "needs an epilogue that ends by yielding one "
                         << element;
  for (Operation &scalar : body)
    if (!isMemoryEffectFree(&scalar))
      return scalar.emitOpError("has side effects, which an epilogue may not");
  return success();
}
