// Lowering of contractions to wgmma, or to ldmatrix and mma.sync.

#include "Conversion/FamilyToNVVM/KernelLowering.h"

#include "Dialect/Family/Transforms/Layouts.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::family;

/// The elements that one instruction sums.
static constexpr int64_t summedStep = 16;

static bool isStaged(const Fragment &tile) {
  return isa<StagedAttr>(tile.type.getLayout());
}

/// Whether the rows of a staged tile run along the summed axis.
static bool isSummedMajor(const Fragment &tile, StringAttr summed) {
  return cast<StagedAttr>(tile.type.getLayout()).getInner() == summed;
}

/// The registers of `count` columns of an accumulator, in the instructions'
/// order.
static SmallVector<int64_t> listAccumulator(Fragment &tile, ContractOp op,
                                            int64_t row, int64_t column,
                                            int64_t count) {
  return llvm::map_to_vector(llvm::seq(count / 2), [&](int64_t i) {
    return tile.indexOf({{op.getRowsAttr(), row + i / 2 % 2 * 8},
                         {op.getColumnAxis(), column + i / 4 * 8 + i % 2}});
  });
}

/// Where the part of the unit's warpgroup starts on `axis`.
Int KernelLowering::groupCoordinate(LayoutAttr layout, StringAttr axis) {
  return decode(layout.getPlanes(), plane / wgmmaPlanes * wgmmaPlanes, axis);
}

/// A block of 16 x 16 as the four packed matrices of a row operand or
/// `stmatrix`.
SmallVector<Value> KernelLowering::packMatrices(Fragment &tile, StringAttr rows,
                                                int64_t row, StringAttr columns,
                                                int64_t column) {
  return llvm::map_to_vector(llvm::seq<int64_t>(4), [&](int64_t i) {
    Offsets first = {{rows, row + i % 2 * 8}, {columns, column + i / 2 * 8}};
    Value low = tile.at(first);
    return b.packPair(low, tile.at(shifted(first, columns, 1)));
  });
}

namespace {

/// A staged operand of wgmma. Its descriptors differ only in their addresses.
class Descriptors {
public:
  /// `first` is where the warpgroup's part starts on the axis that is not
  /// summed.
  Descriptors(const Fragment &tile, StringAttr summed, Int first)
      : summedMajor(isSummedMajor(tile, summed)),
        swizzle(cast<StagedAttr>(tile.type.getLayout()).getSwizzle()),
        panelBytes(swizzle * tile.type.getExtent(
                                 summedMajor ? getOtherAxis(tile.type, summed)
                                             : summed)) {
    Int address =
        tile.address +
        (summedMajor ? first * swizzle : first / panelWidth() * panelBytes);
    // Offsets count 16 bytes. The leading one steps from panel to panel along
    // the rows or columns, and the stride one from eight rows to the next.
    int64_t leading = summedMajor ? 1 : panelBytes / 16,
            stride = 8 * swizzle / 16;
    uint64_t mode = 8 - llvm::Log2_64(swizzle);
    base = ((address & 0x3FFFF) / 16).to(64) +
           int64_t(leading << 16 | stride << 32 | mode << 62);
  }

  Int at(int64_t offset, int64_t step) const {
    auto [row, column] =
        summedMajor ? std::pair(offset, step) : std::pair(step, offset);
    return base + (column / panelWidth() * panelBytes + row * swizzle +
                   column % panelWidth() * 2) /
                      16;
  }

  const bool summedMajor;

private:
  int64_t panelWidth() const { return swizzle / 2; }

  int64_t swizzle, panelBytes;
  Int base;
};

} // namespace

/// The nvvm dialect has no wgmma whose row operand is in registers.
static std::string spellRegisterWgmma(size_t registers, StringRef type,
                                      bool accumulates, bool transposed) {
  auto list = [](size_t first, size_t count) {
    return llvm::join(
        llvm::map_range(llvm::seq(first, first + count),
                        [](size_t i) { return "$" + std::to_string(i); }),
        ", ");
  };
  return llvm::formatv("wgmma.mma_async.sync.aligned.m64n{0}k16.f32.{1}.{1} "
                       "{{{2}}, {{{3}}, ${4}, {5}, 1, 1, {6};",
                       2 * registers, type, list(0, registers),
                       list(2 * registers, 4), 2 * registers + 4,
                       int(accumulates), int(transposed));
}

void KernelLowering::lowerToWgmma(ContractOp op) {
  StringAttr rows = op.getRowsAttr(), columns = op.getColumnAxis(),
             summed = op.getSummedAxis();
  Fragment &left = fragment(op.getRowOperand().get()),
           &right = fragment(op.getColumnOperand().get());
  Fragment &result = define(op);
  int64_t width = getPlaneRun(result.type, columns),
          depth = right.type.getExtent(summed);
  bool isBF16 = right.type.getElementType().isBF16();

  // Whatever computes the registers that wgmma reads must come before the
  // fence.
  Operation *source = op.getAcc().getDefiningOp();
  auto fill = dyn_cast_or_null<FillOp>(source);
  bool fromZero =
      fill && matchPattern(Attribute(fill.getValue()), m_PosZeroFloat());
  llvm::copy(fragment(op.getAcc()).getAll(), result.registers.begin());
  if (fromZero)
    llvm::fill(result.registers,
               LLVM::UndefOp::create(b, b.getF32Type()).getResult());
  else if (source && !isa<ContractOp>(source))
    result.registers = b.tiedAsm("", result.registers);
  DenseMap<std::pair<int64_t, int64_t>, SmallVector<Value>> packed;
  std::optional<Descriptors> leftDescriptors;
  if (isStaged(left))
    leftDescriptors.emplace(left, summed,
                            groupCoordinate(result.layout(), rows));
  else
    for (int64_t row : result.blocks(rows, wgmmaRows))
      for (int64_t step = 0; step < depth; step += summedStep)
        packed[{row, step}] =
            b.tiedAsm("", packMatrices(left, rows, row, summed, step));
  Descriptors rightDescriptors(right, summed,
                               groupCoordinate(result.layout(), columns));

  NVVM::WgmmaFenceAlignedOp::create(b);
  for (int64_t row : result.blocks(rows, wgmmaRows))
    for (int64_t column : result.blocks(columns, width)) {
      SmallVector<int64_t> indices =
          listAccumulator(result, op, row, column, width);
      auto sums = llvm::map_to_vector(
          indices, [&](int64_t i) { return result.registers[i]; });
      Value aggregate = leftDescriptors ? b.pack(sums) : Value();
      for (int64_t step = 0; step < depth; step += summedStep) {
        bool accumulates = !fromZero || step > 0;
        Value descriptor = rightDescriptors.at(column, step);
        if (!leftDescriptors) {
          SmallVector<Value> operands = packed[{row, step}];
          operands.push_back(descriptor);
          sums = b.tiedAsm(
              spellRegisterWgmma(sums.size(), isBF16 ? "bf16" : "f16",
                                 accumulates, !rightDescriptors.summedMajor),
              sums, operands);
          continue;
        }
        using NVVM::MMALayout, NVVM::WGMMATypes;
        WGMMATypes type = isBF16 ? WGMMATypes::bf16 : WGMMATypes::f16;
        aggregate = NVVM::WgmmaMmaAsyncOp::create(
            b, aggregate.getType(), aggregate, leftDescriptors->at(row, step),
            descriptor,
            NVVM::MMAShapeAttr::get(b.getContext(), wgmmaRows, width,
                                    summedStep),
            type, type, WGMMATypes::f32,
            accumulates ? NVVM::WGMMAScaleOut::one : NVVM::WGMMAScaleOut::zero,
            NVVM::WGMMAScaleIn::one, NVVM::WGMMAScaleIn::one,
            leftDescriptors->summedMajor ? MMALayout::row : MMALayout::col,
            rightDescriptors.summedMajor ? MMALayout::col : MMALayout::row,
            nullptr);
      }
      for (auto [index, sum] :
           llvm::zip(indices, aggregate ? b.unpack(aggregate) : sums))
        result.registers[index] = sum;
    }
  NVVM::WgmmaGroupSyncAlignedOp::create(b);
}

/// Reads `count` matrices of 8 x 8 from a staged operand. The unit gives the
/// address of one row of the matrix at (`position`, `step`), which depend on
/// it.
SmallVector<Value> KernelLowering::loadMatrices(Fragment &tile,
                                                StringAttr summed, Int position,
                                                Int step, int64_t count) {
  bool summedMajor = isSummedMajor(tile, summed);
  Int offset = summedMajor ? stagedOffset(tile.type, position + lane % 8, step)
                           : stagedOffset(tile.type, step + lane % 8, position);
  Type type = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(count, b.getI32Type()));
  return b.unpack(NVVM::LdMatrixOp::create(
      b, type, b.sharedPointer(tile.address + offset), count,
      summedMajor ? NVVM::MMALayout::row : NVVM::MMALayout::col,
      NVVM::LdStMatrixShapeAttr::get(b.getContext(), 8, 8),
      NVVM::LdStMatrixEltType::B16));
}

void KernelLowering::lowerToMmaSync(ContractOp op) {
  StringAttr rows = op.getRowsAttr(), columns = op.getColumnAxis(),
             summed = op.getSummedAxis();
  Fragment &left = fragment(op.getRowOperand().get()),
           &right = fragment(op.getColumnOperand().get());
  Fragment &result = define(op);
  llvm::copy(fragment(op.getAcc()).getAll(), result.registers.begin());
  bool isBF16 = right.type.getElementType().isBF16();
  auto type = NVVM::MMATypesAttr::get(
      b.getContext(), isBF16 ? NVVM::MMATypes::bf16 : NVVM::MMATypes::f16);
  Type sumType = LLVM::LLVMStructType::getLiteral(
      b.getContext(), SmallVector<Type>(4, b.getF32Type()));
  auto asOperands = [&](SmallVector<Value> words) {
    for (Value &word : words)
      if (!isBF16)
        word = LLVM::BitcastOp::create(b, VectorType::get(2, b.getF16Type()),
                                       word);
    return words;
  };
  Int firstRow = decode(result.layout().getPlanes(), plane, rows);
  Int firstColumn = decode(result.layout().getPlanes(), plane, columns);
  Int evenOdd = lane / 8 % 2 * 8, lowHigh = lane / 16 * 8;
  int64_t width = std::gcd<int64_t>(getPlaneRun(result.type, columns), 16);
  SmallVector<int64_t> rowBlocks = result.blocks(rows, 16);

  for (int64_t step = 0; step < right.type.getExtent(summed);
       step += summedStep) {
    auto lefts = llvm::map_to_vector(rowBlocks, [&](int64_t row) {
      return asOperands(
          isStaged(left) ? loadMatrices(left, summed, firstRow + evenOdd + row,
                                        lowHigh + step, 4)
                         : packMatrices(left, rows, row, summed, step));
    });
    for (int64_t column : result.blocks(columns, width)) {
      SmallVector<Value> rights = asOperands(
          loadMatrices(right, summed, firstColumn + lowHigh % width + column,
                       evenOdd + step, width / 4));
      for (int64_t half = 0; half < width / 8; ++half)
        for (auto [row, matrices] : llvm::zip(rowBlocks, lefts)) {
          SmallVector<int64_t> indices =
              listAccumulator(result, op, row, column + 8 * half, 8);
          Value sums = NVVM::MmaOp::create(
              b, sumType,
              NVVM::MMAShapeAttr::get(b.getContext(), 16, 8, summedStep),
              nullptr, nullptr, NVVM::MMALayout::row, NVVM::MMALayout::col,
              type, type, matrices, ArrayRef(rights).slice(2 * half, 2),
              llvm::map_to_vector(
                  indices, [&](int64_t i) { return result.registers[i]; }));
          for (auto [index, sum] : llvm::zip(indices, b.unpack(sums)))
            result.registers[index] = sum;
        }
    }
  }
}

LogicalResult KernelLowering::lower(ContractOp op) {
  if (op.getAsync())
    lowerToWgmma(op);
  else
    lowerToMmaSync(op);
  return success();
}

LogicalResult KernelLowering::lower(AwaitOp op) {
  NVVM::WgmmaWaitGroupSyncOp::create(b, op.getPending());
  // The wait has no operands, so without a tie LLVM could use the sums before
  // it.
  for (auto [tile, result] : llvm::zip(op.getTiles(), op.getResults()))
    define(result).registers = b.tiedAsm("", fragment(tile).getAll());
  return success();
}
