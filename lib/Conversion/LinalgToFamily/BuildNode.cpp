// Construction of the node for a product, and of its scalar epilogue.

#include "Conversion/LinalgToFamily/Product.h"

#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/NodeOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

#include <map>

using namespace mlir;
using namespace mlir::family;
using linalg::LinalgOp;

/// The longest chain of elementwise ops inlined to compute a side operand.
static constexpr unsigned maxSideDepth = 256;

namespace {
class NodeBuilder {
public:
  NodeBuilder(const Product &product, const DenseSet<Operation *> &claimed)
      : product(product), claimed(claimed), loc(product.op->getLoc()),
        host(product.getLast()), body(loc.getContext()) {
    body.setInsertionPointToEnd(&epilogue.emplaceBlock());
  }

  Value build();

private:
  Value startFromOuts();
  Value inlineBody(LinalgOp op, StringRef loops, unsigned depth);
  Value getElement(const Access &access, unsigned depth);
  Value computeElement(const Access &access, unsigned depth);
  Value getScalar(Value value);
  Value addEpilogueInput(const Access &access);
  void addInput(Access access);
  Value makeDestination();

  const Product &product;
  const DenseSet<Operation *> &claimed;
  Location loc;
  Region epilogue;
  /// Inserts before the node, and into its epilogue.
  OpBuilder host, body;
  SmallVector<Value> inputs;
  SmallVector<Axes> axes;
  /// The scalar in the epilogue for each value and way of indexing it.
  std::map<std::pair<void *, Axes>, Value> elements;
};
} // namespace

/// Appends an operand to the node, without its dimensions of no axis.
void NodeBuilder::addInput(Access access) {
  llvm::SmallBitVector unit(access.axes.size());
  for (auto [dim, axis] : llvm::enumerate(access.axes))
    unit[dim] = axis == noAxis;
  if (unit.any()) {
    // A dimension may be known to be 1 only from the op that read it.
    auto type = cast<RankedTensorType>(access.tensor.getType());
    SmallVector<int64_t> shape(type.getShape());
    for (int dim : unit.set_bits())
      shape[dim] = 1;
    Value sized = host.createOrFold<tensor::CastOp>(loc, type.clone(shape),
                                                    access.tensor);
    access.tensor = tensor::dropGivenUnitDims(host, loc, sized, unit);
  }
  llvm::erase(access.axes, noAxis);
  inputs.push_back(access.tensor);
  axes.push_back(access.axes);
}

Value NodeBuilder::addEpilogueInput(const Access &access) {
  addInput(access);
  return epilogue.addArgument(getElementTypeOrSelf(access.tensor),
                              access.tensor.getLoc());
}

/// Brings a scalar of the host into the epilogue: a constant by value, and any
/// other as a tensor of rank 0.
Value NodeBuilder::getScalar(Value value) {
  TypedAttr constant;
  if (matchPattern(value, m_Constant(&constant)))
    return arith::ConstantOp::create(body, value.getLoc(), constant);
  Value empty =
      tensor::EmptyOp::create(host, loc, ArrayRef<int64_t>(), value.getType());
  return addEpilogueInput(
      {linalg::FillOp::create(host, loc, value, empty).getResult(0), ""});
}

Value NodeBuilder::computeElement(const Access &access, unsigned depth) {
  Value value = access.tensor;
  if (!isa<RankedTensorType>(value.getType()))
    return getScalar(value);
  SplatElementsAttr splat;
  if (matchPattern(value, m_Constant(&splat)))
    return arith::ConstantOp::create(body, value.getLoc(),
                                     splat.getSplatValue<TypedAttr>());
  auto op = value.getDefiningOp<LinalgOp>();
  if (!op || claimed.contains(op) || depth == maxSideDepth ||
      whyNotElementwise(op))
    return addEpilogueInput(access);
  return inlineBody(op, getLoopAxes(op, *op.getDpsInitOperand(0), access.axes),
                    depth + 1);
}

Value NodeBuilder::getElement(const Access &access, unsigned depth) {
  Value &element = elements[{access.tensor.getAsOpaquePointer(), access.axes}];
  if (!element)
    element = computeElement(access, depth);
  return element;
}

/// Copies the body of the elementwise `op` and returns the value it yields.
Value NodeBuilder::inlineBody(LinalgOp op, StringRef loops, unsigned depth) {
  IRMapping mapping;
  for (OpOperand &operand : op->getOpOperands())
    if (op.payloadUsesValueFromOperand(&operand))
      mapping.map(
          op.getMatchingBlockArgument(&operand),
          getElement({operand.get(), getOperandAxes(op, operand, loops)},
                     depth));
  for (Operation &scalar : *op.getBlock()) {
    for (Value captured : scalar.getOperands())
      if (!mapping.contains(captured))
        mapping.map(captured, getElement({captured, ""}, depth));
    if (!scalar.hasTrait<OpTrait::IsTerminator>())
      body.clone(scalar, mapping);
  }
  return mapping.lookup(op.getBlock()->getTerminator()->getOperand(0));
}

/// Converts between float types of different widths, or one type and itself.
static Value convertFloat(OpBuilder &builder, Location loc, Value value,
                          Type type) {
  if (value.getType() == type)
    return value;
  if (value.getType().getIntOrFloatBitWidth() < type.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(builder, loc, type, value);
  return arith::TruncFOp::create(builder, loc, type, value);
}

/// The product's own result: the sum plus `outs`, rounded once.
Value NodeBuilder::startFromOuts() {
  Value sum = epilogue.addArgument(body.getF32Type(), loc);
  Value outs = product.op->getOperands().back();
  Type type = getElementTypeOrSelf(outs);
  if (!outs.getDefiningOp<tensor::EmptyOp>()) {
    Value start = getElement({outs, product.sumAxes}, 0);
    if (!matchPattern(start, m_AnyZeroFloat())) {
      Type wide = type.getIntOrFloatBitWidth() > 32 ? type : sum.getType();
      sum = convertFloat(body, loc, sum, wide);
      start = convertFloat(body, loc, start, wide);
      sum = arith::AddFOp::create(body, loc, sum, start);
    }
  }
  return convertFloat(body, loc, sum, type);
}

Value NodeBuilder::makeDestination() {
  Value outs = product.getLast()->getOperands().back();
  // Ask for sizes where the chain of destinations starts, since the ops along
  // it are about to go.
  while (auto op = outs.getDefiningOp<DestinationStyleOpInterface>())
    outs = op.getTiedOpOperand(cast<OpResult>(outs))->get();
  return tensor::EmptyOp::create(host, loc,
                                 tensor::getMixedSizes(host, loc, outs),
                                 getElementTypeOrSelf(outs));
}

Value NodeBuilder::build() {
  for (const Access &factor : product.factors)
    addInput(factor);
  Value result = startFromOuts();
  elements[{product.op->getResult(0).getAsOpaquePointer(), product.sumAxes}] =
      result;
  for (auto [op, loops] : product.followers) {
    result = inlineBody(op, loops, 0);
    elements[{op->getResult(0).getAsOpaquePointer(),
              getOperandAxes(op, *op.getDpsInitOperand(0), loops)}] = result;
  }
  YieldOp::create(body, loc, result);

  axes.push_back(product.getResultAxes());
  auto names = llvm::map_to_vector(axes, [&](const Axes &letters) -> Attribute {
    return host.getArrayAttr(
        llvm::map_to_vector(letters, [&](char axis) -> Attribute {
          return host.getStringAttr(StringRef(&axis, 1));
        }));
  });
  Value destination = makeDestination();
  auto node = NodeOp::create(host, loc, "linear", inputs, destination,
                             host.getArrayAttr(names));
  node.getEpilogue().takeBody(epilogue);
  node->setLoc(host.getFusedLoc({loc, product.getLast()->getLoc()}));
  return node.getResult(0);
}

Value family::buildNode(const Product &product,
                        const DenseSet<Operation *> &claimed) {
  return NodeBuilder(product, claimed).build();
}
