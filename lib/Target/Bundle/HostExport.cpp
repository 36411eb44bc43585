// Interprets a bufferised function symbolically, recording buffers and steps.

#include "Target/Bundle/HostExport.h"

#include "Conversion/FamilyToHost/Kernels.h"
#include "Support/Location.h"
#include "Target/Bundle/FormulaBuilder.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::family;

namespace {

/// What is known of a memref.
struct Memory {
  ViewSpec view;
  /// The view has all of its buffer's elements, in their order.
  bool isWhole = true;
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
  EntryExporter(BundleBuilder &builder, SizeAssignment sizes, size_t loops)
      : builder(builder), sizes(std::move(sizes)),
        formula(entry.formula, this->sizes.count + loops) {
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
  LogicalResult visitGlobal(memref::GetGlobalOp op);
  LogicalResult visitSubview(memref::SubViewOp op);
  LogicalResult visitExpand(memref::ExpandShapeOp op);
  void visitCollapse(memref::CollapseShapeOp op);
  LogicalResult visitCast(Operation *op, Memory memory);
  LogicalResult visitFill(linalg::FillOp op);
  LogicalResult visitLaunch(LaunchOp op);
  LogicalResult visitLoop(scf::ForOp op);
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

  /// The extents of `type`, whose dynamic ones are `dynamic`.
  static std::vector<Scalar> getExtents(Type type, ArrayRef<Scalar> dynamic);
  Memory allocate(Type type, std::vector<Scalar> extents,
                  BufferSpec::Kind kind);
  LogicalResult copy(Operation *op, const ViewSpec &from, const ViewSpec &to);
  Memory copyToNewBuffer(Operation *op, Value source);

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
  DenseMap<Value, Memory> memories;
  /// The temporaries that were deallocated.
  DenseSet<int64_t> freed;
  std::vector<std::pair<Scalar, Scalar>> equalities;
  /// The innermost loop round the present op. What that requires of sizes
  /// binds only the calls that reach it.
  std::optional<size_t> loop;
};

} // namespace

//===----------------------------------------------------------------------===//
// Sizes and guards
//===----------------------------------------------------------------------===//

LogicalResult EntryExporter::require(Operation *op, Scalar holds,
                                     const Twine &message) {
  if (holds == 0 && !loop)
    return op->emitError(message);
  if (!holds.isConstant || holds == 0)
    (loop ? entry.loops[*loop].guards : entry.guards)
        .push_back(
            {holds, (describeLocation(op->getLoc()) + ": " + message).str()});
  return success();
}

LogicalResult EntryExporter::requireEqual(Operation *op, Scalar a, Scalar b,
                                          const Twine &what) {
  if (a.isConstant && b.isConstant && a != b && !loop)
    return op->emitError() << what << " is both " << a.number << " and "
                           << b.number;
  if (!loop)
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

std::vector<Scalar> EntryExporter::getExtents(Type type,
                                              ArrayRef<Scalar> dynamic) {
  std::vector<Scalar> extents;
  for (int64_t extent : cast<ShapedType>(type).getShape())
    extents.push_back(ShapedType::isDynamic(extent) ? dynamic.consume_front()
                                                    : extent);
  return extents;
}

Memory EntryExporter::allocate(Type type, std::vector<Scalar> extents,
                               BufferSpec::Kind kind) {
  ViewSpec view{int64_t(entry.buffers.size()), 0, extents,
                formula.denseStrides(extents)};
  entry.buffers.push_back(
      {kind, *convertDataType(getElementTypeOrSelf(type)), std::move(extents)});
  return {view};
}

LogicalResult EntryExporter::copy(Operation *op, const ViewSpec &from,
                                  const ViewSpec &to) {
  for (auto [dim, given, room] : llvm::enumerate(from.extents, to.extents))
    if (failed(requireEqual(op, given, room,
                            "the size of dimension " + Twine(dim))))
      return failure();
  ViewSpec source = from;
  source.extents = to.extents;
  entry.steps.push_back(
      {Step::Kind::Copy, describeLocation(op->getLoc()), {source, to}});
  return success();
}

Memory EntryExporter::copyToNewBuffer(Operation *op, Value source) {
  ViewSpec from = memories.at(source).view;
  Memory to =
      allocate(source.getType(), from.extents, BufferSpec::Kind::Temporary);
  entry.steps.push_back(
      {Step::Kind::Copy, describeLocation(op->getLoc()), {from, to.view}});
  return to;
}

LogicalResult EntryExporter::visitGlobal(memref::GetGlobalOp op) {
  auto global = builder.symbols.lookupNearestSymbolFrom<memref::GlobalOp>(
      op, op.getNameAttr());
  if (!global.getConstantInitValue())
    return op.emitOpError("names a global that is not a constant");
  memories[op] = allocate(op.getType(), getExtents(op.getType(), {}),
                          BufferSpec::Kind::Constant);
  entry.buffers.back().offset =
      builder.weights.add(global.getConstantInitValue(), global.getLoc());
  return success();
}

LogicalResult EntryExporter::visitFill(linalg::FillOp op) {
  Attribute value = constants.lookup(op.value());
  const Memory &memory = memories.at(op.output());
  if ((!value && !scalars.contains(op.value())) || !memory.isWhole ||
      op.value().getType() != getElementTypeOrSelf(op.output()))
    return op.emitOpError(
        "needs a constant of its tensor's element type, or a size");
  entry.steps.push_back({Step::Kind::Fill,
                         describeLocation(op.getLoc()),
                         {memory.view},
                         value ? getBits(value) : scalars.at(op.value())});
  return success();
}

/// Makes `memory` the result of `op`, whose type may fix more of its extents.
LogicalResult EntryExporter::visitCast(Operation *op, Memory memory) {
  Value result = op->getResult(0);
  for (auto [dim, extent] :
       llvm::enumerate(cast<ShapedType>(result.getType()).getShape()))
    if (ShapedType::isStatic(extent) &&
        failed(requireEqual(op, memory.view.extents[dim], extent,
                            "the size of dimension " + Twine(dim))))
      return failure();
  memories[result] = std::move(memory);
  return success();
}

/// The front end has guarded the slice's bounds.
LogicalResult EntryExporter::visitSubview(memref::SubViewOp op) {
  Memory source = memories.at(op.getSource()), slice = source;
  slice.view.extents.clear();
  slice.view.strides.clear();
  // Any dimension of 1 will do. `getDroppedDims` goes by strides, and finds too
  // few where those are dynamic.
  llvm::SmallDenseSet<unsigned> dropped =
      *computeRankReductionMask(op.getStaticSizes(), op.getType().getShape());
  std::vector<Scalar> offsets = get(op.getMixedOffsets()),
                      extents = get(op.getMixedSizes()),
                      steps = get(op.getMixedStrides());
  for (auto [dim, offset, extent, step] :
       llvm::enumerate(offsets, extents, steps)) {
    if (failed(require(op, formula.less(-1, step),
                       "a slice's step must be a constant or not negative")))
      return failure();
    Scalar stride = source.view.strides[dim];
    slice.view.offset =
        formula.add(slice.view.offset, formula.mul(offset, stride));
    if (dropped.contains(dim))
      continue;
    slice.view.extents.push_back(extent);
    slice.view.strides.push_back(formula.mul(stride, step));
  }
  slice.isWhole = false;
  memories[op] = slice;
  return success();
}

LogicalResult EntryExporter::visitExpand(memref::ExpandShapeOp op) {
  Memory source = memories.at(op.getSrc()), result = source;
  result.view.extents =
      getExtents(op.getType(), get(getAsOpFoldResult(op.getOutputShape())));
  result.view.strides.assign(result.view.extents.size(), 1);
  for (auto [dim, group] : llvm::enumerate(op.getReassociationIndices())) {
    Scalar product = 1, stride = source.view.strides[dim];
    for (int64_t part : llvm::reverse(group)) {
      result.view.strides[part] = formula.mul(stride, product);
      product = formula.mul(product, result.view.extents[part]);
    }
    if (failed(requireEqual(op, product, source.view.extents[dim],
                            "the size of dimension " + Twine(dim))))
      return failure();
  }
  memories[op] = result;
  return success();
}

/// Bufferisation has copied a source whose groups are not evenly spaced.
void EntryExporter::visitCollapse(memref::CollapseShapeOp op) {
  Memory source = memories.at(op.getSrc()), result = source;
  result.view.extents.clear();
  result.view.strides.clear();
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Scalar product = 1, stride = 1;
    for (int64_t part : llvm::reverse(group)) {
      if (product == 1)
        stride = source.view.strides[part];
      product = formula.mul(product, source.view.extents[part]);
    }
    result.view.extents.push_back(product);
    result.view.strides.push_back(stride);
  }
  if (result.isWhole)
    result.view.strides = formula.denseStrides(result.view.extents);
  memories[op] = result;
}

//===----------------------------------------------------------------------===//
// Launches
//===----------------------------------------------------------------------===//

FailureOr<VariantSpec> EntryExporter::exportVariant(LaunchOp op,
                                                    VariantAttr variant,
                                                    ArrayRef<ViewSpec> views) {
  auto [index, signature] = builder.kernels.at(variant.getKernel().getAttr());
  llvm::StringMap<Scalar> extents;
  auto bindAxis = [&](StringRef axis, Scalar extent) {
    // Users give sizes by name, so the compiler's own axes lend none.
    if (!axis.starts_with("_"))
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
  Step step{Step::Kind::Launch, describeLocation(op.getLoc())};
  step.inputs = op.getInputs().size();
  for (Value operand : op.getViews())
    step.views.push_back(memories.at(operand).view);
  for (VariantAttr variant : op.getVariants().getAsRange<VariantAttr>()) {
    auto lowered = builder.kernels.find(variant.getKernel().getAttr());
    if (failed(checkOperands(op, variant,
                             lowered == builder.kernels.end()
                                 ? nullptr
                                 : lowered->second.signature)))
      return failure();
    FailureOr<VariantSpec> spec = exportVariant(op, variant, step.views);
    if (failed(spec))
      return failure();
    step.variants.push_back(*spec);
  }
  entry.steps.push_back(std::move(step));
  return success();
}

/// The front end has made the loop update what it carries in place.
LogicalResult EntryExporter::visitLoop(scf::ForOp op) {
  if (op.getNumResults() != 0 || !isZeroInteger(op.getLowerBound()) ||
      !isOneInteger(op.getStep()))
    return op.emitOpError("must count from 0 in steps of 1, and give no value");
  size_t index = entry.loops.size();
  entry.loops.push_back({describeLocation(op.getLoc()), get(op.getUpperBound()),
                         int64_t(entry.steps.size())});
  scalars[op.getInductionVar()] = Scalar::value(sizes.count + index);
  llvm::SaveAndRestore inside(loop, std::optional(index));
  for (Operation &inner : op.getBody()->without_terminator())
    if (failed(visit(&inner)))
      return failure();
  entry.loops[index].end = int64_t(entry.steps.size());
  entry.loops[index].inner = int64_t(entry.loops.size() - index - 1);
  return success();
}

/// The caller provides each result's buffer, which takes the place of the
/// allocation that is returned.
void EntryExporter::visitReturn(func::ReturnOp op) {
  for (Value value : op.getOperands()) {
    Memory memory = memories.at(value);
    if (!memory.isWhole ||
        entry.buffers[memory.view.buffer].kind != BufferSpec::Kind::Temporary)
      memory = copyToNewBuffer(op, value);
    BufferSpec &buffer = entry.buffers[memory.view.buffer];
    buffer.kind = BufferSpec::Kind::Output;
    buffer.shape = memory.view.extents;
    entry.outputs.push_back(memory.view.buffer);
  }
  for (auto [index, buffer] : llvm::enumerate(entry.buffers))
    if (!freed.contains(index))
      buffer.lastStep = int64_t(entry.steps.size()) - 1;
}

//===----------------------------------------------------------------------===//
// The function
//===----------------------------------------------------------------------===//

LogicalResult EntryExporter::visit(Operation *op) {
  for (Type type : op->getResultTypes())
    if (!isStorable(type) && !isSizeType(type) &&
        !(isa<arith::ConstantOp>(op) && convertDataType(type)))
      return op->emitError()
             << "this cannot run on the host, where a value of " << type
             << " can only be a constant or a tensor of a common type";
  return llvm::TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](LaunchOp op) { return visitLaunch(op); })
      .Case([&](scf::ForOp op) { return visitLoop(op); })
      .Case([&](linalg::FillOp op) { return visitFill(op); })
      .Case([&](memref::SubViewOp op) { return visitSubview(op); })
      .Case([&](memref::ExpandShapeOp op) { return visitExpand(op); })
      .Case([&](memref::CollapseShapeOp op) {
        visitCollapse(op);
        return success();
      })
      .Case([&](memref::CastOp op) {
        return visitCast(op, memories.at(op.getSource()));
      })
      .Case([&](UnrealizedConversionCastOp op) -> LogicalResult {
        // A copy kernel views elements of any type as integers.
        if (op.getNumOperands() != 1 || op.getNumResults() != 1 ||
            !memories.contains(op.getOperand(0)))
          return op.emitOpError("cannot run on the host");
        return visitCast(op, memories.at(op.getOperand(0)));
      })
      .Case([&](bufferization::CloneOp op) {
        return visitCast(op, copyToNewBuffer(op, op.getInput()));
      })
      .Case([&](memref::CopyOp op) {
        return copy(op, memories.at(op.getSource()).view,
                    memories.at(op.getTarget()).view);
      })
      .Case([&](memref::AllocOp op) {
        memories[op] =
            allocate(op.getType(),
                     getExtents(op.getType(),
                                get(getAsOpFoldResult(op.getDynamicSizes()))),
                     BufferSpec::Kind::Temporary);
        return success();
      })
      .Case([&](memref::DeallocOp op) {
        int64_t buffer = memories.at(op.getMemref()).view.buffer;
        freed.insert(buffer);
        entry.buffers[buffer].lastStep = int64_t(entry.steps.size()) - 1;
        return success();
      })
      .Case([&](memref::GetGlobalOp op) { return visitGlobal(op); })
      .Case([&](arith::ConstantOp op) {
        constants[op] = op.getValue();
        if (isSizeType(op.getType()))
          scalars[op] = getBits(op.getValue());
        return success();
      })
      .Case([&](func::ReturnOp op) {
        visitReturn(op);
        return success();
      })
      .Case([&](cf::AssertOp op) {
        return require(op, get(op.getArg()), op.getMsg());
      })
      .Case([&](memref::DimOp op) -> LogicalResult {
        Scalar dim = get(op.getIndex());
        ArrayRef<Scalar> extents = memories.at(op.getSource()).view.extents;
        if (!dim.isConstant || size_t(dim.number) >= extents.size())
          return op.emitError() << "the host needs a constant dimension below "
                                << extents.size();
        scalars[op] = extents[dim.number];
        return success();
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
  ArrayRef<Scalar> dynamic = sizes.dimensions;
  for (BlockArgument argument : function.getArguments()) {
    auto type = cast<ShapedType>(argument.getType());
    entry.inputs.push_back(entry.buffers.size());
    memories[argument] =
        allocate(type, getExtents(type, dynamic), BufferSpec::Kind::Input);
    dynamic = dynamic.drop_front(type.getNumDynamicDims());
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
  SizeAssignment separate;
  for (Type type : function.getArgumentTypes())
    for (size_t i = 0; i < cast<ShapedType>(type).getNumDynamicDims(); ++i)
      separate.dimensions.push_back(Scalar::value(separate.count++));

  size_t loops = 0;
  function.walk([&](scf::ForOp) { ++loops; });

  // The first pass only learns which dynamic dimensions must be equal.
  EntryExporter survey(builder, separate, loops);
  if (failed(survey.run(function)))
    return failure();
  EntryExporter exporter(builder, survey.mergeEqualSizes(), loops);
  if (failed(exporter.run(function)))
    return failure();
  return std::move(exporter.entry);
}
