// Interprets a host function symbolically, recording buffers and steps.

#include "Target/Bundle/HostExport.h"

#include "Target/Bundle/FormulaBuilder.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::family;

namespace {

/// What is known of a tensor value. One that is undefined or uniform gets a
/// buffer only when a step needs it.
struct Tensor {
  DataType type;
  /// The extents always; the rest only if `hasBuffer`.
  ViewSpec view;
  bool hasBuffer = false;
  /// The view has all of its buffer's elements, in their order.
  bool isWhole = true;
  /// The bits of every element.
  std::optional<Scalar> uniform;
};

/// Each dynamic dimension of the arguments, as one of the entry's sizes or as
/// the constant that it must equal.
struct SizeAssignment {
  std::vector<Scalar> dimensions;
  size_t count = 0;
};

int64_t getBits(Attribute scalar) {
  if (auto number = dyn_cast<FloatAttr>(scalar))
    return number.getValue().bitcastToAPInt().getZExtValue();
  return cast<IntegerAttr>(scalar).getValue().getZExtValue();
}

bool isSizeType(Type type) {
  return type.isIndex() || type.isInteger(64) || type.isInteger(1);
}

class EntryExporter {
public:
  EntryExporter(BundleBuilder &builder, SizeAssignment sizes)
      : builder(builder), sizes(std::move(sizes)),
        formula(entry.formula, this->sizes.count) {
    entry.sizes.resize(this->sizes.count);
  }

  LogicalResult run(func::FuncOp function);

  /// Merges the sizes that `run` found to be equal.
  SizeAssignment mergeEqualSizes() const;

  Entry entry;

private:
  LogicalResult visit(Operation *op);
  LogicalResult visitArithmetic(Operation *op);
  LogicalResult visitComparison(arith::CmpIOp op);
  LogicalResult visitConstant(arith::ConstantOp op);
  LogicalResult visitSlice(tensor::ExtractSliceOp op);
  LogicalResult visitExpand(tensor::ExpandShapeOp op);
  void visitCollapse(tensor::CollapseShapeOp op);
  LogicalResult visitLaunch(LaunchOp op);
  void visitReturn(func::ReturnOp op);
  FailureOr<VariantSpec> exportVariant(LaunchOp op, VariantAttr variant,
                                       ArrayRef<ViewSpec> views);

  Scalar get(OpFoldResult size) const {
    if (auto value = dyn_cast<Value>(size))
      return scalars.at(value);
    return cast<IntegerAttr>(cast<Attribute>(size)).getInt();
  }
  std::vector<Scalar> get(ArrayRef<OpFoldResult> list) const {
    auto mapped = llvm::map_range(list, [&](auto size) { return get(size); });
    return {mapped.begin(), mapped.end()};
  }

  /// A tensor with no buffer yet.
  static Tensor undefined(Value value, std::vector<Scalar> extents) {
    return {*convertDataType(getElementTypeOrSelf(value)),
            {.extents = std::move(extents)}};
  }
  Tensor allocate(Tensor like, BufferSpec::Kind kind);
  Tensor copyToNewBuffer(const Tensor &source, Location loc);
  Tensor inBuffer(Value value);
  bool admits(const OperandSpec &spec, const Tensor &tensor) const;

  LogicalResult require(Operation *op, Scalar holds, const Twine &message);
  LogicalResult requireEqual(Operation *op, Scalar a, Scalar b,
                             const Twine &what);
  bool isSize(Scalar scalar) const {
    return !scalar.isConstant && size_t(scalar.number) < sizes.count;
  }
  void nameSize(Scalar scalar, StringRef name);

  BundleBuilder &builder;
  SizeAssignment sizes;
  FormulaBuilder formula;
  DenseMap<Value, Scalar> scalars;
  DenseMap<Value, Attribute> constants;
  DenseMap<Value, Tensor> tensors;
  std::vector<std::pair<Scalar, Scalar>> equalities;
};

} // namespace

//===----------------------------------------------------------------------===//
// Sizes and guards
//===----------------------------------------------------------------------===//

LogicalResult EntryExporter::require(Operation *op, Scalar holds,
                                     const Twine &message) {
  if (holds == 0)
    return op->emitError(message);
  if (!holds.isConstant)
    entry.guards.push_back(
        {holds, (describeLocation(op->getLoc()) + ": " + message).str()});
  return success();
}

LogicalResult EntryExporter::requireEqual(Operation *op, Scalar a, Scalar b,
                                          const Twine &what) {
  if (a.isConstant && b.isConstant && a != b)
    return op->emitError() << what << " is both " << a.number << " and "
                           << b.number;
  equalities.emplace_back(a, b);
  return require(op, formula.emit(Operator::Equal, {a, b}),
                 what + " has two different values");
}

void EntryExporter::nameSize(Scalar scalar, StringRef name) {
  if (!isSize(scalar) || !entry.sizes[scalar.number].empty())
    return;
  std::string unique = name.str();
  for (int copy = 2; llvm::is_contained(entry.sizes, unique); ++copy)
    unique = (name + Twine(copy)).str();
  entry.sizes[scalar.number] = unique;
}

SizeAssignment EntryExporter::mergeEqualSizes() const {
  llvm::IntEqClasses classes(sizes.count);
  for (auto [a, b] : equalities)
    if (isSize(a) && isSize(b))
      classes.join(a.number, b.number);
  std::map<unsigned, Scalar> values;
  for (auto [a, b] : equalities) {
    if (a.isConstant)
      std::swap(a, b);
    if (isSize(a) && b.isConstant)
      values.emplace(classes.findLeader(a.number), b);
  }
  SizeAssignment merged;
  for (Scalar dimension : sizes.dimensions) {
    auto [it, isNew] = values.emplace(classes.findLeader(dimension.number),
                                      Scalar::value(merged.count));
    merged.count += isNew;
    merged.dimensions.push_back(it->second);
  }
  return merged;
}

LogicalResult EntryExporter::visitComparison(arith::CmpIOp op) {
  Scalar a = get(op.getLhs()), b = get(op.getRhs());
  StringRef predicate = stringifyCmpIPredicate(op.getPredicate());
  bool isBit = op.getLhs().getType().isInteger(1);
  if (predicate.consume_front("u")) {
    // Flipping the sign bit turns the unsigned order into the signed one.
    a = formula.emit(Operator::Xor, {a, INT64_MIN});
    b = formula.emit(Operator::Xor, {b, INT64_MIN});
  } else if (predicate.consume_front("s") && isBit) {
    std::swap(a, b); // As a signed number, a true bit is -1.
  }
  if (predicate == "gt" || predicate == "le")
    std::swap(a, b);
  bool ordered = predicate != "eq" && predicate != "ne";
  Scalar holds =
      formula.emit(ordered ? Operator::Less : Operator::Equal, {a, b});
  scalars[op] = predicate.ends_with("e") ? formula.negate(holds) : holds;
  return success();
}

/// Fails, with no diagnostic, on an op that is not arithmetic on sizes.
LogicalResult EntryExporter::visitArithmetic(Operation *op) {
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return failure();
  Value result = op->getResult(0);
  if (!isSizeType(result.getType()) ||
      !llvm::all_of(op->getOperands(),
                    [&](Value value) { return scalars.contains(value); }))
    return failure();
  if (auto comparison = dyn_cast<arith::CmpIOp>(op))
    return visitComparison(comparison);
  std::vector<Scalar> operands = get(getAsOpFoldResult(op->getOperands()));

  if (isa<affine::AffineApplyOp, affine::AffineMinOp, affine::AffineMaxOp>(
          op)) {
    AffineMap map = op->getAttrOfType<AffineMapAttr>("map").getValue();
    ArrayRef<Scalar> all = operands;
    std::optional<Scalar> value;
    for (AffineExpr expr : map.getResults()) {
      Scalar next = formula.lower(expr, all, all.drop_front(map.getNumDims()));
      value = !value
                  ? next
                  : formula.emit(isa<affine::AffineMinOp>(op) ? Operator::Min
                                                              : Operator::Max,
                                 {*value, next});
    }
    scalars[result] = value.value_or(0);
    return success();
  }

  bool isBit = result.getType().isInteger(1);
  if (!isBit && (isa<arith::ExtUIOp, arith::IndexCastUIOp>(op) ||
                 (isa<arith::IndexCastOp>(op) &&
                  !op->getOperand(0).getType().isInteger(1)))) {
    scalars[result] = operands[0];
    return success();
  }
  StringRef name = op->getName().getStringRef();
  auto opcode =
      llvm::StringSwitch<std::optional<Operator>>(name)
          .Case("arith.addi", Operator::Add)
          .Case("arith.subi", Operator::Sub)
          .Case("arith.muli", Operator::Mul)
          .Cases({"arith.divsi", "arith.divui"}, Operator::Div)
          .Cases({"arith.remsi", "arith.remui"}, Operator::Rem)
          .Case("arith.floordivsi", Operator::FloorDiv)
          .Cases({"arith.ceildivsi", "arith.ceildivui"}, Operator::CeilDiv)
          .Cases({"arith.minsi", "arith.minui"}, Operator::Min)
          .Cases({"arith.maxsi", "arith.maxui"}, Operator::Max)
          .Case("arith.andi", Operator::And)
          .Case("arith.ori", Operator::Or)
          .Case("arith.xori", Operator::Xor)
          .Case("arith.select", Operator::Select)
          .Default(std::nullopt);
  if (!opcode || (isBit && *opcode < Operator::And))
    return failure();
  if (name.ends_with("ui"))
    for (Scalar &operand : operands)
      operand = formula.emit(Operator::Unsigned, {operand});
  scalars[result] = formula.emit(*opcode, operands);
  return success();
}

//===----------------------------------------------------------------------===//
// Buffers and views
//===----------------------------------------------------------------------===//

Tensor EntryExporter::allocate(Tensor like, BufferSpec::Kind kind) {
  std::vector<Scalar> &extents = like.view.extents;
  ViewSpec view{int64_t(entry.buffers.size()), 0, extents,
                formula.denseStrides(extents)};
  entry.buffers.push_back({kind, like.type, extents});
  return {like.type, view, /*hasBuffer=*/true};
}

Tensor EntryExporter::copyToNewBuffer(const Tensor &source, Location loc) {
  Tensor copy = allocate(source, BufferSpec::Kind::Temporary);
  std::string location = describeLocation(loc);
  if (source.uniform)
    entry.steps.push_back(
        {Step::Kind::Fill, location, {copy.view}, *source.uniform});
  else if (source.hasBuffer)
    entry.steps.push_back(
        {Step::Kind::Copy, location, {source.view, copy.view}});
  return copy;
}

Tensor EntryExporter::inBuffer(Value value) {
  Tensor &tensor = tensors[value];
  if (!tensor.hasBuffer)
    tensor = copyToNewBuffer(tensor, value.getLoc());
  return tensor;
}

LogicalResult EntryExporter::visitConstant(arith::ConstantOp op) {
  auto elements = dyn_cast<ElementsAttr>(op.getValue());
  if (!elements) {
    constants[op] = op.getValue();
    if (isSizeType(op.getType()))
      scalars[op] = getBits(op.getValue());
    return success();
  }
  ArrayRef<int64_t> shape = elements.getShapedType().getShape();
  Tensor tensor = undefined(op, {shape.begin(), shape.end()});
  if (auto splat = dyn_cast<SplatElementsAttr>(elements)) {
    tensor.uniform = getBits(splat.getSplatValue<Attribute>());
  } else {
    tensor = allocate(tensor, BufferSpec::Kind::Constant);
    entry.buffers.back().offset = builder.weights.add(elements, op.getLoc());
  }
  tensors[op] = tensor;
  return success();
}

LogicalResult EntryExporter::visitSlice(tensor::ExtractSliceOp op) {
  Tensor source = tensors.at(op.getSource()), slice = source;
  slice.view.extents.clear();
  slice.view.strides.clear();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  std::vector<Scalar> offsets = get(op.getMixedOffsets()),
                      extents = get(op.getMixedSizes()),
                      steps = get(op.getMixedStrides());
  for (auto [dim, offset, extent, step] :
       llvm::enumerate(offsets, extents, steps)) {
    Scalar last =
        formula.add(offset, formula.mul(formula.add(extent, -1), step));
    Scalar inside = formula.emit(
        Operator::And, {formula.less(-1, offset),
                        formula.less(last, source.view.extents[dim])});
    Scalar isEmpty = formula.emit(Operator::Equal, {extent, 0});
    if (failed(require(op, formula.less(-1, step),
                       "a slice cannot have a negative step")) ||
        failed(
            require(op, formula.emit(Operator::Or, {isEmpty, inside}),
                    "the slice leaves its source in dimension " + Twine(dim))))
      return failure();
    Scalar stride = source.hasBuffer ? source.view.strides[dim] : 0;
    slice.view.offset =
        formula.add(slice.view.offset, formula.mul(offset, stride));
    if (dropped[dim])
      continue;
    slice.view.extents.push_back(extent);
    slice.view.strides.push_back(formula.mul(stride, step));
  }
  slice.isWhole = !source.hasBuffer;
  tensors[op] = slice;
  return success();
}

LogicalResult EntryExporter::visitExpand(tensor::ExpandShapeOp op) {
  Tensor source = tensors.at(op.getSrc()), result = source;
  result.view.extents = get(op.getMixedOutputShape());
  result.view.strides.assign(result.view.extents.size(), 1);
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Scalar product = 1,
           stride = source.hasBuffer ? source.view.strides[dim] : 0;
    for (int64_t part : llvm::reverse(group)) {
      result.view.strides[part] = formula.mul(stride, product);
      product = formula.mul(product, result.view.extents[part]);
    }
    if (failed(requireEqual(op, product, source.view.extents[dim],
                            "the size of dimension " + Twine(dim))))
      return failure();
  }
  tensors[op] = result;
  return success();
}

void EntryExporter::visitCollapse(tensor::CollapseShapeOp op) {
  Tensor source = tensors.at(op.getSrc()), result = source;
  result.view.extents.clear();
  result.view.strides.clear();
  bool isView = true;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Scalar product = 1, stride = 1;
    for (int64_t part : llvm::reverse(group)) {
      Scalar extent = source.view.extents[part];
      if (!source.isWhole && product == 1)
        stride = source.view.strides[part];
      else if (!source.isWhole && extent != 1)
        isView &= source.view.strides[part] == formula.mul(stride, product);
      product = formula.mul(product, extent);
    }
    result.view.extents.push_back(product);
    result.view.strides.push_back(stride);
  }
  if (!isView) {
    result.view.buffer = copyToNewBuffer(source, op.getLoc()).view.buffer;
    result.view.offset = 0;
    result.isWhole = true;
  }
  if (result.isWhole)
    result.view.strides = formula.denseStrides(result.view.extents);
  tensors[op] = result;
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

/// Whether the tensor surely has the strides and alignment that `spec` expects.
bool EntryExporter::admits(const OperandSpec &spec,
                           const Tensor &tensor) const {
  auto isAligned = [&](Scalar elements) {
    return formula.isMultiple(elements, tensor.type.bytes(), spec.alignment);
  };
  const ViewSpec &view = tensor.view;
  for (auto [dim, stride] : llvm::enumerate(spec.strides))
    if (stride == OperandSpec::any
            ? dim + 1 < spec.strides.size() && !isAligned(view.strides[dim])
            : view.strides[dim] != stride && view.extents[dim] != 1)
      return false;
  return isAligned(view.offset);
}

FailureOr<VariantSpec> EntryExporter::exportVariant(LaunchOp op,
                                                    VariantAttr variant,
                                                    ArrayRef<ViewSpec> views) {
  auto [index, signature] = builder.kernels.at(variant.getKernel().getAttr());
  llvm::StringMap<Scalar> extents;
  auto bindAxis = [&](StringRef axis, Scalar extent) {
    nameSize(extent, axis);
    Scalar first = extents.try_emplace(axis, extent).first->second;
    return requireEqual(op, first, extent, "the extent of axis '" + axis + "'");
  };
  for (auto [type, view] :
       llvm::zip_equal(signature.getViews().getAsValueRange<TypeAttr>(), views))
    for (auto [axis, extent] :
         llvm::zip_equal(cast<ViewType>(type).getAxes(), view.extents))
      if (failed(bindAxis(axis, extent)))
        return failure();

  VariantSpec spec{index};
  Partitioning partitioning =
      cast<PartitioningAttr>(signature.getPartitioning()).resolve();
  for (auto [axis, extent] :
       llvm::zip_equal(partitioning.axes(), partitioning.space())) {
    if (!ShapedType::isDynamic(extent) && failed(bindAxis(axis, extent)))
      return failure();
    spec.space.push_back(extents.try_emplace(axis, 1).first->second);
  }
  if (StringAttr axis = variant.getAxis()) {
    Scalar extent = extents.try_emplace(axis, 1).first->second;
    spec.guards.push_back(
        {formula.negate(formula.less(variant.getLimit(), extent)),
         llvm::formatv("{0} is above {1}", axis.getValue(),
                       variant.getLimit())});
  }
  return spec;
}

LogicalResult EntryExporter::visitLaunch(LaunchOp op) {
  auto variants = op.getVariants().getAsRange<VariantAttr>();
  const KernelSpec *mostGeneral = nullptr;
  for (VariantAttr variant : variants) {
    auto lowered = builder.kernels.find(variant.getKernel().getAttr());
    if (lowered == builder.kernels.end())
      return op.emitOpError() << "names " << variant.getKernel()
                              << ", which is not a lowered kernel";
    mostGeneral = &builder.bundle.program.kernels[lowered->second.index];
    auto sameRank = [&](const OperandSpec &spec, Value operand) {
      return spec.extents.size() == tensors.at(operand).view.extents.size();
    };
    if (!llvm::equal(mostGeneral->operands, op->getOperands(), sameRank))
      return op.emitOpError() << "has operands that differ in number or rank "
                                 "from the views of "
                              << variant.getKernel();
  }

  Step step{Step::Kind::Launch, describeLocation(op.getLoc())};
  step.inputs = op.getInputs().size();
  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    Tensor tensor = inBuffer(input);
    if (!tensor.isWhole && !admits(mostGeneral->operands[index], tensor))
      tensor = copyToNewBuffer(tensor, op.getLoc());
    step.views.push_back(tensor.view);
  }
  for (auto [output, result] :
       llvm::zip_equal(op.getOutputs(), op.getResults())) {
    // An earlier launch's result that nothing else sees is updated in place.
    Tensor tensor = tensors.at(output);
    if (!output.getDefiningOp<LaunchOp>() || !output.hasOneUse())
      tensor = copyToNewBuffer(tensor, op.getLoc());
    step.views.push_back(tensor.view);
    tensors[result] = tensor;
  }
  for (VariantAttr variant : variants) {
    FailureOr<VariantSpec> spec = exportVariant(op, variant, step.views);
    if (failed(spec))
      return failure();
    step.variants.push_back(*spec);
  }
  entry.steps.push_back(std::move(step));
  return success();
}

void EntryExporter::visitReturn(func::ReturnOp op) {
  for (Value value : op.getOperands()) {
    Tensor tensor = tensors.at(value);
    if (!tensor.hasBuffer || !tensor.isWhole ||
        entry.buffers[tensor.view.buffer].kind != BufferSpec::Kind::Temporary)
      tensor = copyToNewBuffer(tensor, op.getLoc());
    entry.buffers[tensor.view.buffer] = {BufferSpec::Kind::Output, tensor.type,
                                         tensor.view.extents};
    entry.outputs.push_back(tensor.view.buffer);
  }
}

//===----------------------------------------------------------------------===//
// The function
//===----------------------------------------------------------------------===//

static bool isStorable(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.getEncoding() &&
         tensor.getRank() <= int64_t(maxTensorRank) &&
         convertDataType(tensor.getElementType());
}

LogicalResult EntryExporter::visit(Operation *op) {
  for (Type type : op->getResultTypes())
    if (!isStorable(type) && !isSizeType(type) &&
        !(isa<arith::ConstantOp>(op) && convertDataType(type)))
      return op->emitOpError()
             << "cannot run on the host, where a value of " << type
             << " can only be a constant or a tensor of a common type";
  auto define = [&](const Tensor &tensor) {
    tensors[op->getResult(0)] = Tensor(tensor);
    return success();
  };
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LaunchOp op) { return visitLaunch(op); })
      .Case([&](arith::ConstantOp op) { return visitConstant(op); })
      .Case([&](tensor::ExtractSliceOp op) { return visitSlice(op); })
      .Case([&](tensor::ExpandShapeOp op) { return visitExpand(op); })
      .Case([&](tensor::CollapseShapeOp op) {
        visitCollapse(op);
        return success();
      })
      .Case([&](func::ReturnOp op) {
        visitReturn(op);
        return success();
      })
      .Case([&](tensor::EmptyOp op) {
        return define(undefined(op, get(op.getMixedSizes())));
      })
      .Case([&](cf::AssertOp op) {
        return require(op, get(op.getArg()), op.getMsg());
      })
      .Case([&](tensor::DimOp op) -> LogicalResult {
        Scalar dim = get(op.getIndex());
        ArrayRef<Scalar> extents = tensors.at(op.getSource()).view.extents;
        if (!dim.isConstant || size_t(dim.number) >= extents.size())
          return op.emitOpError()
                 << "needs a constant dimension below " << extents.size();
        scalars[op] = extents[dim.number];
        return success();
      })
      .Case([&](tensor::CastOp op) -> LogicalResult {
        Tensor tensor = tensors.at(op.getSource());
        for (auto [dim, extent] : llvm::enumerate(op.getType().getShape()))
          if (!ShapedType::isDynamic(extent) &&
              failed(requireEqual(op, tensor.view.extents[dim], extent,
                                  "the size of dimension " + Twine(dim))))
            return failure();
        return define(tensor);
      })
      .Case([&](linalg::FillOp op) -> LogicalResult {
        Attribute value = constants.lookup(op.value());
        if ((!value && !scalars.contains(op.value())) ||
            op.value().getType() != getElementTypeOrSelf(op.output()))
          return op.emitOpError(
              "needs a constant of its tensor's element type, or a size");
        Tensor tensor =
            undefined(op.output(), tensors.at(op.output()).view.extents);
        tensor.uniform = value ? getBits(value) : scalars.at(op.value());
        return define(tensor);
      })
      .Default([&](Operation *op) -> LogicalResult {
        if (succeeded(visitArithmetic(op)))
          return success();
        return op->emitOpError("is not part of any kernel, and the host runs "
                               "only launches, views, fills, constants and "
                               "arithmetic on sizes");
      });
}

LogicalResult EntryExporter::run(func::FuncOp function) {
  entry.name = function.getSymName();
  const Scalar *dynamic = sizes.dimensions.data();
  for (BlockArgument argument : function.getArguments()) {
    std::vector<Scalar> extents;
    for (int64_t extent : cast<ShapedType>(argument.getType()).getShape())
      extents.push_back(ShapedType::isDynamic(extent) ? *dynamic++ : extent);
    entry.inputs.push_back(entry.buffers.size());
    tensors[argument] =
        allocate(undefined(argument, extents), BufferSpec::Kind::Input);
  }
  for (Operation &op : function.front())
    if (failed(visit(&op)))
      return failure();
  for (size_t size = 0; size < sizes.count; ++size)
    nameSize(Scalar::value(size), "d");
  return success();
}

FailureOr<Entry> family::exportEntry(func::FuncOp function,
                                     BundleBuilder &builder) {
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (!isStorable(type))
      return function.emitError()
             << "an entry takes and returns ranked tensors of integers or of "
                "common floats, but @"
             << function.getSymName() << " has " << type;
  SizeAssignment separate;
  for (Type type : function.getArgumentTypes())
    for (size_t i = 0; i < cast<ShapedType>(type).getNumDynamicDims(); ++i)
      separate.dimensions.push_back(Scalar::value(separate.count++));

  // The first pass only learns which dynamic dimensions must be equal.
  EntryExporter survey(builder, separate);
  if (failed(survey.run(function)))
    return failure();
  EntryExporter exporter(builder, survey.mergeEqualSizes());
  if (failed(exporter.run(function)))
    return failure();
  return std::move(exporter.entry);
}
