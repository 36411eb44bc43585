// MLIR's types, constants and affine expressions in the runtime's terms.

#include "Target/Bundle/FormulaBuilder.h"
#include "Target/Bundle/WeightFile.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::family;

std::optional<DataType> family::convertDataType(Type type) {
  std::string name = debugString(type);
  return DataType::named(StringRef(name).drop_front(type.isSignedInteger()));
}

FailureOr<HostTensor> family::convertConstant(ElementsAttr constant,
                                              Location loc) {
  std::optional<DataType> type = convertDataType(constant.getElementType());
  if (!type)
    return emitError(loc) << "a bundle cannot hold a constant of "
                          << constant.getType();
  llvm::Expected<HostTensor> tensor =
      HostTensor::zeros(*type, constant.getShapedType().getShape());
  if (!tensor)
    return emitError(loc) << llvm::toString(tensor.takeError());

  if (auto resource = dyn_cast<DenseResourceElementsAttr>(constant)) {
    const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    if (!blob || blob->getData().size() != tensor->data.size())
      return emitError(loc)
             << "the resource '" << resource.getRawHandle().getKey() << "' has "
             << (blob ? blob->getData().size() : 0) << " bytes, but "
             << constant.getType() << " needs " << tensor->data.size();
    llvm::copy(blob->getData(), tensor->data.begin());
  } else if (auto floats = dyn_cast<DenseFPElementsAttr>(constant)) {
    for (auto [index, value] : llvm::enumerate(floats))
      tensor->setBits(index, value.bitcastToAPInt().getZExtValue());
  } else if (auto integers = dyn_cast<DenseIntElementsAttr>(constant)) {
    for (auto [index, value] : llvm::enumerate(integers))
      tensor->setBits(index, value.getZExtValue());
  } else {
    return emitError(loc) << "a bundle holds only `dense` and `dense_resource` "
                             "constants";
  }
  return std::move(*tensor);
}

static std::string nameInSafetensors(DataType type) {
  std::string bits = std::to_string(8 * type.bytes());
  return llvm::StringSwitch<std::string>(type.name())
      .Case("i1", "BOOL")
      .Case("f8E4M3FN", "F8_E4M3")
      .Case("f8E5M2", "F8_E5M2")
      .StartsWith("ui", "U" + bits)
      .StartsWith("i", "I" + bits)
      .Default(type.name().upper());
}

/// The format is the size of a JSON header in 8 bytes, the header, and the
/// tensors with no gaps between them.
LogicalResult WeightFile::store(Bundle &bundle) const {
  if (constants.empty())
    return success();
  llvm::json::Object header{
      {"__metadata__",
       llvm::json::Object{{"family.bundle", std::to_string(Bundle::version)}}}};
  SmallVector<int64_t> starts = {0};
  for (auto [constant, loc] : constants) {
    DataType type = *convertDataType(constant.getElementType());
    ArrayRef<int64_t> shape = constant.getShapedType().getShape();
    uint64_t bytes =
        llvm::expectedToOptional(tensorBytes(type, shape)).value_or(0);
    auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
    const AsmResourceBlob *blob =
        resource ? resource.getRawHandle().getBlob() : nullptr;
    // No room is reserved for a constant that cannot be converted.
    if (blob ? blob->getData().size() != bytes
             : !isa<DenseIntOrFPElementsAttr>(constant))
      if (failed(convertConstant(constant, loc)))
        return failure();
    int64_t start = starts.back();
    starts.push_back(start + int64_t(bytes));
    header["constant_" + std::to_string(starts.size() - 1)] =
        llvm::json::Object{
            {"dtype", nameInSafetensors(type)},
            {"shape", llvm::json::Array(shape)},
            {"data_offsets", llvm::json::Array{start, starts.back()}}};
  }
  std::string file =
      std::string(sizeof(uint64_t), '\0') +
      llvm::formatv("{0}", llvm::json::Value(std::move(header))).str();
  file.resize(llvm::alignTo(file.size(), sizeof(uint64_t)), ' ');
  int64_t dataStart = file.size();
  llvm::support::endian::write64le(file.data(), dataStart - sizeof(uint64_t));
  file.reserve(dataStart + starts.back());
  for (auto [constant, loc] : constants) {
    FailureOr<HostTensor> tensor = convertConstant(constant, loc);
    if (failed(tensor))
      return failure();
    file.append(tensor->data.data(), tensor->data.size());
  }
  FileName name = bundle.add("weights", ".safetensors", std::move(file));
  for (Entry &entry : bundle.program.entries)
    for (BufferSpec &buffer : entry.buffers)
      if (buffer.kind == BufferSpec::Kind::Constant) {
        buffer.data = name;
        buffer.offset = dataStart + starts[buffer.offset];
      }
  return success();
}

Scalar FormulaBuilder::emit(Operator op, std::vector<Scalar> operands) {
  if (llvm::all_of(operands, std::mem_fn(&Scalar::isConstant))) {
    auto numbers = llvm::map_to_vector(operands, std::mem_fn(&Scalar::number));
    if (std::optional<int64_t> folded = applyOperator(op, numbers))
      return *folded;
  }
  bool commutes = op == Operator::Add || op == Operator::Mul;
  if (commutes && operands[0].isConstant)
    std::swap(operands[0], operands[1]);
  Scalar a = operands.front(), b = operands.back();
  if (commutes && b == Scalar(op == Operator::Mul))
    return a;
  if (op == Operator::Mul && b == 0)
    return 0;
  if (op == Operator::Equal && a == b)
    return 1;

  auto [it, isNew] = emitted.try_emplace(
      Term{op, std::move(operands)}, Scalar::value(inputs + formula.size()));
  if (isNew)
    formula.push_back(it->first);
  return it->second;
}

Scalar FormulaBuilder::lower(AffineExpr expr, ArrayRef<Scalar> dims,
                             ArrayRef<Scalar> symbols) {
  if (auto constant = dyn_cast<AffineConstantExpr>(expr))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(expr))
    return dims[dim.getPosition()];
  if (auto symbol = dyn_cast<AffineSymbolExpr>(expr))
    return symbols[symbol.getPosition()];
  AffineExprKind kind = expr.getKind();
  Operator op = kind == AffineExprKind::Add        ? Operator::Add
                : kind == AffineExprKind::Mul      ? Operator::Mul
                : kind == AffineExprKind::Mod      ? Operator::Mod
                : kind == AffineExprKind::FloorDiv ? Operator::FloorDiv
                                                   : Operator::CeilDiv;
  auto binary = cast<AffineBinaryOpExpr>(expr);
  return emit(op, {lower(binary.getLHS(), dims, symbols),
                   lower(binary.getRHS(), dims, symbols)});
}

std::vector<Scalar> FormulaBuilder::denseStrides(ArrayRef<Scalar> extents) {
  std::vector<Scalar> strides(extents.size(), 1);
  for (size_t dim = extents.size(); dim-- > 1;)
    strides[dim - 1] = mul(strides[dim], extents[dim]);
  return strides;
}
