// What an entry may take and return.

#include "Target/Bundle/HostExport.h"
#include "family/Target/Bundle/Export.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::family;

bool family::isStorable(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return isa<RankedTensorType, MemRefType>(type) &&
         shaped.getRank() <= int64_t(maxTensorRank) &&
         convertDataType(shaped.getElementType());
}

static Type getBoxed(Type type) {
  return type.isIntOrIndexOrFloat() ? RankedTensorType::get({}, type) : type;
}

static void boxOperands(Operation *op) {
  OpBuilder builder(op);
  for (OpOperand &operand : op->getOpOperands())
    if (Type type = operand.get().getType(); getBoxed(type) != type)
      operand.set(tensor::FromElementsOp::create(
          builder, op->getLoc(), getBoxed(type), operand.get()));
}

/// Makes tensors of `values`, from which their users read the numbers.
static void boxValues(ValueRange values) {
  for (Value value : values) {
    if (getBoxed(value.getType()) == value.getType())
      continue;
    value.setType(getBoxed(value.getType()));
    OpBuilder builder(value.getContext());
    builder.setInsertionPointAfterValue(value);
    auto read =
        tensor::ExtractOp::create(builder, value.getLoc(), value, ValueRange());
    value.replaceAllUsesExcept(read, read);
  }
}

static void boxScalars(func::FuncOp function) {
  auto type = FunctionType::get(
      function.getContext(),
      llvm::map_to_vector(function.getArgumentTypes(), getBoxed),
      llvm::map_to_vector(function.getResultTypes(), getBoxed));
  if (type == function.getFunctionType())
    return;
  function.getContext()->loadDialect<tensor::TensorDialect>();
  function.setFunctionType(type);
  boxValues(function.getArguments());
  for (func::ReturnOp end : function.getOps<func::ReturnOp>())
    boxOperands(end);
  function->getParentOp()->walk([&](func::CallOp call) {
    if (SymbolTable::lookupNearestSymbolFrom(call, call.getCalleeAttr()) !=
        function)
      return;
    boxOperands(call);
    boxValues(call.getResults());
  });
}

LogicalResult family::checkEntryType(func::FuncOp function) {
  for (Type type : llvm::concat<const Type>(function.getArgumentTypes(),
                                            function.getResultTypes()))
    if (auto tensor = dyn_cast<RankedTensorType>(getBoxed(type));
        !tensor || tensor.getEncoding() || !isStorable(tensor))
      return function.emitError()
             << "an entry takes and returns integers and common floats, and "
                "ranked tensors of them, but @"
             << function.getSymName() << " has " << type;
  boxScalars(function);
  if (auto twin =
          function->getAttrOfType<FlatSymbolRefAttr>(referenceAttributeName))
    boxScalars(
        SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(function, twin));
  return success();
}

void family::dropSignedness(func::FuncOp function) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](IntegerType type) -> Type {
    return IntegerType::get(type.getContext(), type.getWidth());
  });
  replacer.addReplacement([&](DenseIntElementsAttr numbers) -> Attribute {
    return numbers.bitcast(replacer.replace(numbers.getElementType()));
  });
  replacer.addReplacement([&](DenseResourceElementsAttr numbers) -> Attribute {
    return DenseResourceElementsAttr::get(
        cast<ShapedType>(replacer.replace(numbers.getType())),
        numbers.getRawHandle());
  });
  replacer.recursivelyReplaceElementsIn(function, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  // These are how a body computes with such an integer.
  function.walk([](UnrealizedConversionCastOp op) {
    if (llvm::equal(op.getOperandTypes(), op.getResultTypes())) {
      op.replaceAllUsesWith(op.getOperands());
      op.erase();
    }
  });
}

void family::restoreSignedness(Entry &entry, FunctionType type) {
  for (auto [buffer, tensor] : llvm::zip_equal(
           llvm::concat<int64_t>(entry.inputs, entry.outputs),
           llvm::concat<const Type>(type.getInputs(), type.getResults())))
    entry.buffers[buffer].type = *convertDataType(getElementTypeOrSelf(tensor));
}
