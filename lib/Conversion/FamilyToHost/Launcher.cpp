// Builds the function that picks a launch's variant and launches it.

#include "Conversion/FamilyToHost/HostModule.h"
#include "Runtime/Launch.h"
#include "family/Dialect/Family/IR/PartitioningAttrs.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Transforms/FoldUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::family;
using arith::CmpIPredicate;
using llvm::formatv;

namespace {

/// A memref as values of `index` type. Strides count elements.
struct Memory {
  Value address;
  int64_t elementBytes;
  SmallVector<Value> extents, strides;
  Value isEmpty;
};

struct Condition {
  Value holds;
  /// Why the variant does not suit if it fails.
  std::string reason;
};

/// One variant on the operands at hand.
struct Candidate {
  const HostKernel &kernel;
  /// The extent of each axis of the kernel's space.
  SmallVector<Value> space;
  SmallVector<Condition> conditions;
};

class LauncherBuilder {
public:
  LauncherBuilder(LaunchOp launch, HostModule &host)
      : launch(launch), host(host), b(launch.getLoc(), launch.getContext()) {}

  FailureOr<func::FuncOp> build(ArrayRef<Access> accesses);

private:
  Value constant(int64_t number) {
    return arith::ConstantIndexOp::create(b, number);
  }
  Value truth(bool holds) {
    return arith::ConstantIntOp::create(b, holds, /*width=*/1);
  }
  template <typename Op>
  Value fold(auto... operands) {
    return b.createOrFold<Op>(operands...);
  }
  Value compare(CmpIPredicate order, Value left, int64_t right) {
    return fold<arith::CmpIOp>(order, left, constant(right));
  }
  Value equals(Value left, int64_t right) {
    return compare(CmpIPredicate::eq, left, right);
  }
  Value isMultiple(Value number, int64_t divisor) {
    return equals(fold<arith::RemUIOp>(number, constant(divisor)), 0);
  }
  Value either(Value left, Value right) {
    return fold<arith::OrIOp>(left, right);
  }
  Value toI64(Value number) {
    return fold<arith::IndexCastOp>(b.getI64Type(), number);
  }
  Value evaluate(AffineMapAttr map, ValueRange symbols, unsigned result = 0);
  /// Calls the runtime with each `index` argument as an i64, and returns an
  /// `index`.
  Value call(StringRef name, ArrayRef<Value> arguments, bool hasResult = false);
  /// Continues inside an `scf.if`.
  void enter(Value condition);

  Value makeRoom(size_t words);
  /// The address of an array of i64 that holds `numbers`.
  Value makeList(ArrayRef<Value> numbers);

  Memory describe(Value memref, Access access);
  Candidate examine(VariantAttr variant);
  void requireSizes(Candidate &candidate, VariantAttr variant);
  void requireLayout(Candidate &candidate, size_t index);
  void requireLimits(Candidate &candidate);
  LogicalResult dispatch();

  Value encodeTensorMap(ArgumentAttr argument);
  Value getArgument(const Candidate &candidate, ArgumentAttr argument,
                    ValueRange symbols);
  void launchKernel(const Candidate &candidate);

  LaunchOp launch;
  HostModule &host;
  ImplicitLocOpBuilder b;
  Value token;
  SmallVector<Memory> operands;
};

} // namespace

/// A result that `map` lacks is 1.
Value LauncherBuilder::evaluate(AffineMapAttr map, ValueRange symbols,
                                unsigned result) {
  if (result >= map.getValue().getNumResults())
    return constant(1);
  SmallVector<AffineExpr> known;
  for (auto [index, symbol] : llvm::enumerate(symbols)) {
    std::optional<int64_t> number = getConstantIntValue(symbol);
    known.push_back(number ? b.getAffineConstantExpr(*number)
                           : b.getAffineSymbolExpr(index));
  }
  // Upstream refuses a constant divisor that is not positive.
  AffineExpr expr = map.getValue().getResult(result).replaceSymbols(known);
  Value value = affine::expandAffineExpr(b, b.getLoc(), expr, {}, symbols);
  return value ? value : constant(0);
}

Value LauncherBuilder::call(StringRef name, ArrayRef<Value> arguments,
                            bool hasResult) {
  auto converted = llvm::map_to_vector(arguments, [&](Value argument) {
    return argument.getType().isIndex() ? toI64(argument) : argument;
  });
  Value result =
      host.call(b, name, converted, hasResult ? b.getI64Type() : Type());
  return result ? fold<arith::IndexCastOp>(b.getIndexType(), result) : result;
}

void LauncherBuilder::enter(Value condition) {
  if (!matchPattern(condition, m_One()))
    b.setInsertionPointToStart(scf::IfOp::create(b, condition).thenBlock());
}

Value LauncherBuilder::makeRoom(size_t words) {
  return LLVM::AllocaOp::create(b, b.getType<LLVM::LLVMPointerType>(),
                                b.getI64Type(), toI64(constant(words)));
}

Value LauncherBuilder::makeList(ArrayRef<Value> numbers) {
  Value list = makeRoom(numbers.size());
  for (auto [index, number] : llvm::enumerate(numbers))
    LLVM::StoreOp::create(b, toI64(number),
                          LLVM::GEPOp::create(b, list.getType(), b.getI64Type(),
                                              list,
                                              LLVM::GEPArg(int32_t(index))));
  return list;
}

Memory LauncherBuilder::describe(Value memref, Access access) {
  auto metadata = memref::ExtractStridedMetadataOp::create(b, memref);
  auto values = [&](ArrayRef<OpFoldResult> numbers) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), numbers);
  };
  Type element = getElementTypeOrSelf(memref);
  Memory memory{.elementBytes =
                    element.isIndex()
                        ? int64_t(sizeof(int64_t))
                        : llvm::divideCeil(element.getIntOrFloatBitWidth(), 8),
                .extents = values(metadata.getConstifiedMixedSizes()),
                .strides = values(metadata.getConstifiedMixedStrides()),
                .isEmpty = truth(false)};
  Value spanned = constant(1);
  for (auto [extent, stride] :
       llvm::zip_equal(memory.extents, memory.strides)) {
    memory.isEmpty = either(memory.isEmpty, equals(extent, 0));
    Value last = fold<arith::SubIOp>(extent, constant(1));
    spanned = fold<arith::AddIOp>(spanned, fold<arith::MulIOp>(last, stride));
  }
  auto bytes = [&](Value elements) {
    return fold<arith::MulIOp>(elements, constant(memory.elementBytes));
  };
  Value base = memref::ExtractAlignedPointerAsIndexOp::create(b, memref);
  Value start = fold<arith::AddIOp>(
      base, bytes(values(metadata.getConstifiedMixedOffset()).front()));
  memory.address =
      call("familyHostOperand",
           {start,
            fold<arith::SelectOp>(memory.isEmpty, constant(0), bytes(spanned)),
            constant(int64_t(access))},
           /*hasResult=*/true);
  SmallVector<Value> numbers = memory.extents;
  llvm::append_range(numbers, memory.strides);
  call("familyHostCheckOverlap",
       {memory.address, constant(memory.elementBytes),
        constant(memory.extents.size()), makeList(numbers),
        constant(access == Access::Write)});
  return memory;
}

//===----------------------------------------------------------------------===//
// Which variant suits
//===----------------------------------------------------------------------===//

/// Finds the extents of the space, on which the operands must agree.
void LauncherBuilder::requireSizes(Candidate &candidate, VariantAttr variant) {
  SignatureAttr signature = candidate.kernel.signature;
  DenseMap<StringAttr, Value> extents;
  auto bind = [&](StringAttr axis, Value extent) {
    Value first = extents.try_emplace(axis, extent).first->second;
    candidate.conditions.push_back(
        {fold<arith::CmpIOp>(CmpIPredicate::eq, first, extent),
         formatv("the extent of axis '{0}' has two different values",
                 axis.getValue())});
  };
  for (auto [index, operand] : llvm::enumerate(operands)) {
    ViewType view = getView(signature, index);
    for (auto [axis, fixed, extent] :
         llvm::zip_equal(view.getAxes(), view.getExtents(), operand.extents)) {
      bind(axis, extent);
      if (ShapedType::isStatic(fixed))
        bind(axis, constant(fixed));
    }
  }
  auto extentOf = [&](StringAttr axis) {
    return extents.try_emplace(axis, constant(1)).first->second;
  };
  Partitioning partitioning =
      cast<PartitioningAttr>(signature.getPartitioning()).resolve();
  for (auto [axis, fixed] :
       llvm::zip_equal(partitioning.axes(), partitioning.space())) {
    if (ShapedType::isStatic(fixed))
      bind(axis, constant(fixed));
    candidate.space.push_back(extentOf(axis));
  }
  if (StringAttr axis = variant.getAxis())
    candidate.conditions.push_back(
        {compare(CmpIPredicate::sle, extentOf(axis), variant.getLimit()),
         formatv("{0} is above {1}", axis.getValue(), variant.getLimit())});
}

void LauncherBuilder::requireLayout(Candidate &candidate, size_t index) {
  const Memory &operand = operands[index];
  ViewType view = getView(candidate.kernel.signature, index);
  auto require = [&](Value holds, std::string reason) {
    candidate.conditions.push_back(
        {either(holds, operand.isEmpty), std::move(reason)});
  };
  int64_t alignment = view.getAlignment();
  require(isMultiple(operand.address, alignment),
          formatv("operand {0} is not aligned to {1} bytes", index, alignment));
  Value dense = constant(1);
  for (size_t dim = operand.strides.size(); dim-- > 0;) {
    Value stride = operand.strides[dim];
    Value isNeverStepped = equals(operand.extents[dim], 1);
    if (int64_t fixed = view.getStrides()[dim]; ShapedType::isStatic(fixed)) {
      require(
          either(equals(stride, fixed), isNeverStepped),
          formatv("operand {0} does not have the stride {1} in dimension {2}",
                  index, fixed, dim));
    } else {
      require(compare(CmpIPredicate::sge, stride, 0),
              formatv("operand {0} has a negative stride", index));
      if (dim + 1 < operand.strides.size())
        require(isMultiple(stride,
                           llvm::divideCeil(alignment, operand.elementBytes)),
                formatv("the stride of operand {0} in dimension {1} is not a "
                        "multiple of {2} bytes",
                        index, dim, alignment));
    }
    if (candidate.kernel.signature.getEntry())
      require(either(fold<arith::CmpIOp>(CmpIPredicate::eq, stride, dense),
                     isNeverStepped),
              formatv(notDense, index));
    dense = fold<arith::MulIOp>(dense, operand.extents[dim]);
  }
}

/// What tensor maps, 32-bit arguments and the grid can hold.
void LauncherBuilder::requireLimits(Candidate &candidate) {
  SignatureAttr signature = candidate.kernel.signature;
  auto requireAtMost = [&](Value number, int64_t most, std::string reason) {
    candidate.conditions.push_back(
        {compare(CmpIPredicate::ule, number, most), std::move(reason)});
  };
  for (auto [position, argument] : llvm::enumerate(signature.getArguments())) {
    if (argument.getKind() == ArgumentKind::I32)
      requireAtMost(
          fold<arith::SubIOp>(evaluate(argument.getValue(), candidate.space),
                              constant(INT32_MIN)),
          UINT32_MAX,
          formatv("argument {0} does not fit in 32 bits", position));
    if (argument.getKind() != ArgumentKind::TensorMap)
      continue;
    size_t index = argument.getIndex();
    const Memory &operand = operands[index];
    for (Value extent : operand.extents)
      requireAtMost(extent, INT32_MAX, formatv(tooLargeToMap, index));
    if (index >= launch.getInputs().size())
      candidate.conditions.push_back(
          {isMultiple(operand.extents.back(),
                      granuleBytes / operand.elementBytes),
           formatv(raggedMappedRows, index)});
  }
  if (signature.getGrid() != GridKind::Exact)
    return;
  SmallVector<Value> symbols = candidate.space;
  symbols.push_back(constant(0));
  for (auto [dim, most] : llvm::enumerate(maxGrid))
    requireAtMost(evaluate(signature.getCubes(), symbols, dim), most,
                  formatv("its grid has more than {0} cubes along {1}", most,
                          "xyz"[dim]));
}

Candidate LauncherBuilder::examine(VariantAttr variant) {
  Candidate candidate{host.kernels.at(variant.getKernel().getAttr())};
  requireSizes(candidate, variant);
  if (candidate.kernel.signature.getEntry() && !candidate.kernel.hasPtx)
    candidate.conditions.push_back(
        {equals(call("familyHostIsSimulated", {}, /*hasResult=*/true), 0),
         cubinOnSimulator});
  for (size_t index = 0; index < operands.size(); ++index)
    requireLayout(candidate, index);
  requireLimits(candidate);
  llvm::erase_if(candidate.conditions, [](const Condition &condition) {
    return matchPattern(condition.holds, m_One());
  });
  return candidate;
}

/// Builds a chain of `scf.if`, with a link for each variant that may suit.
LogicalResult LauncherBuilder::dispatch() {
  std::string ruledOut;
  SmallVector<Condition> lastTested;
  for (auto variant : launch.getVariants().getAsRange<VariantAttr>()) {
    StringRef name = variant.getKernel().getValue();
    Candidate candidate = examine(variant);
    Value suits = truth(true);
    for (Condition &condition : candidate.conditions) {
      condition.reason = formatv("\n  {0}: {1}", name, condition.reason);
      if (!matchPattern(suits, m_Zero()) &&
          matchPattern(condition.holds, m_Zero()))
        ruledOut += condition.reason;
      suits = fold<arith::AndIOp>(suits, condition.holds);
    }
    if (matchPattern(suits, m_Zero()))
      continue;
    auto branch = scf::IfOp::create(b, suits, /*withElseRegion=*/true);
    b.setInsertionPointToStart(branch.thenBlock());
    launchKernel(candidate);
    b.setInsertionPointToStart(branch.elseBlock());
    if (candidate.conditions.empty())
      return success();
    lastTested = std::move(candidate.conditions);
  }
  if (lastTested.empty())
    return launch.emitOpError("has no variant that suits its operands:")
           << ruledOut;
  for (const Condition &condition : lastTested)
    call("familyHostRequire",
         {fold<arith::ExtUIOp>(b.getI64Type(), condition.holds),
          host.getString(b, condition.reason)});
  return success();
}

//===----------------------------------------------------------------------===//
// The launch
//===----------------------------------------------------------------------===//

/// The map as a value, since `gpu.launch_func` passes its operands' own bytes.
Value LauncherBuilder::encodeTensorMap(ArgumentAttr argument) {
  const Memory &operand = operands[argument.getIndex()];
  SmallVector<Value> numbers = operand.extents;
  llvm::append_range(numbers, operand.strides);
  for (int64_t side : argument.getBox().asArrayRef())
    numbers.push_back(constant(side));
  constexpr size_t mapWords = sizeof(TensorMap) / sizeof(int64_t);
  Value map = makeRoom(mapWords), list = makeList(numbers);
  call("familyHostEncodeTensorMap",
       {map, operand.address, constant(operand.elementBytes),
        constant(operand.extents.size()), list,
        constant(argument.getSwizzle())});
  return LLVM::LoadOp::create(
      b, LLVM::LLVMArrayType::get(b.getI64Type(), mapWords), map);
}

/// `symbols` are the extents of the space, and then the number of cubes.
Value LauncherBuilder::getArgument(const Candidate &candidate,
                                   ArgumentAttr argument, ValueRange symbols) {
  int64_t index = argument.getIndex();
  switch (argument.getKind()) {
  case ArgumentKind::Pointer:
    return toI64(operands[index].address);
  case ArgumentKind::Extent:
    return toI64(operands[index].extents[argument.getDim()]);
  case ArgumentKind::Stride:
    return toI64(operands[index].strides[argument.getDim()]);
  case ArgumentKind::TensorMap:
    return encodeTensorMap(argument);
  case ArgumentKind::SpaceExtent:
    return toI64(symbols[index]);
  case ArgumentKind::I32:
    return fold<arith::IndexCastOp>(b.getI32Type(),
                                    evaluate(argument.getValue(), symbols));
  case ArgumentKind::I64:
    return toI64(evaluate(argument.getValue(), symbols));
  case ArgumentKind::Workspace:
    break;
  }
  ScratchAttr scratch = candidate.kernel.signature.getWorkspaces()[index];
  return toI64(call("familyHostWorkspace",
                    {constant(candidate.kernel.id), constant(index),
                     evaluate(scratch.getBytes(), symbols),
                     constant(scratch.getZeroed())},
                    /*hasResult=*/true));
}

void LauncherBuilder::launchKernel(const Candidate &candidate) {
  SignatureAttr signature = candidate.kernel.signature;
  SmallVector<Value> symbols = candidate.space;
  Value &cubes = symbols.emplace_back(constant(0));
  auto gridSide = [&](unsigned dim) {
    return evaluate(signature.getCubes(), symbols, dim);
  };
  gpu::KernelDim3 grid{gridSide(0), gridSide(1), gridSide(2)};
  if (signature.getGrid() != GridKind::Exact) {
    Value resident =
        call("familyHostResidentCubes",
             {constant(candidate.kernel.id), constant(signature.getUnits()),
              constant(signature.getCluster()),
              constant(signature.getSharedBytes())},
             /*hasResult=*/true);
    grid.x = signature.getGrid() == GridKind::Resident
                 ? resident
                 : fold<arith::MinSIOp>(grid.x, resident);
  }
  cubes = grid.x;
  Value smallest =
      fold<arith::MinSIOp>(grid.x, fold<arith::MinSIOp>(grid.y, grid.z));
  enter(compare(CmpIPredicate::sgt, smallest, 0));

  SmallVector<Value> arguments;
  for (ArgumentAttr argument : signature.getArguments())
    arguments.push_back(getArgument(candidate, argument, symbols));
  Value one = constant(1);
  gpu::KernelDim3 block{constant(signature.getUnits()), one, one};
  if (ArrayRef<int64_t> sides = signature.getBlock(); signature.getEntry())
    block = {constant(sides[0]), constant(sides[1]), constant(sides[2])};
  std::optional<gpu::KernelDim3> cluster;
  if (signature.getCluster() > 1)
    cluster = {constant(signature.getCluster()), one, one};
  Value sharedBytes =
      arith::ConstantIntOp::create(b, signature.getSharedBytes(), /*width=*/32);
  gpu::LaunchFuncOp::create(b, candidate.kernel.symbol, grid, block,
                            sharedBytes, arguments, token.getType(), token,
                            cluster);
}

FailureOr<func::FuncOp> LauncherBuilder::build(ArrayRef<Access> accesses) {
  SmallVector<Type> types = {b.getType<gpu::AsyncTokenType>(),
                             b.getType<LLVM::LLVMPointerType>()};
  for (Type type : launch.getViews().getTypes()) {
    if (!getElementTypeOrSelf(type).isIntOrIndexOrFloat())
      return launch.emitOpError() << "cannot pass " << type << " to a kernel";
    types.push_back(type);
  }
  // Upstream's translation takes stack space at each `gpu.launch_func`, which a
  // loop would never give back; a function does.
  auto function = func::FuncOp::create(b, "family_launch",
                                       b.getFunctionType(types, types.front()));
  function.setPrivate();
  host.symbols.insert(function);
  b.setInsertionPointToStart(function.addEntryBlock());
  token = function.getArgument(0);
  // The token that is returned stands for whichever launch ran on the stream.
  Value done = host.call(b, "familyHostEndLaunch", token, token.getType());
  func::ReturnOp::create(b, done);
  b.setInsertionPoint(done.getDefiningOp());
  call("familyHostBeginLaunch", {token, function.getArgument(1)});

  Value writes = truth(false);
  for (auto [memref, access] :
       llvm::zip_equal(function.getArguments().drop_front(2), accesses)) {
    operands.push_back(describe(memref, access));
    if (access == Access::Write)
      writes = either(
          writes, fold<arith::XOrIOp>(operands.back().isEmpty, truth(true)));
  }
  enter(writes);
  if (failed(dispatch()))
    return failure();

  OperationFolder folder(b.getContext());
  function.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  function.walk([&](arith::ConstantOp op) {
    folder.insertKnownConstant(op, op.getValue());
  });
  return function;
}

FailureOr<func::FuncOp> family::buildLauncher(LaunchOp launch,
                                              ArrayRef<Access> accesses,
                                              HostModule &host) {
  return LauncherBuilder(launch, host).build(accesses);
}
