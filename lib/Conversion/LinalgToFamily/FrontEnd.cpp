// Rewrites of what front ends emit besides linalg: calls and tensor ops.

#include "Conversion/LinalgToFamily/Model.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::family;

//===----------------------------------------------------------------------===//
// Calls
//===----------------------------------------------------------------------===//

static constexpr size_t maxCallDepth = 64, maxInlinedOps = 1 << 20;

LogicalResult family::inlineCalls(ModuleOp module) {
  SymbolTableCollection symbols;
  SmallVector<std::pair<func::CallOp, size_t>> calls;
  module.walk([&](func::CallOp call) { calls.emplace_back(call, 0); });
  SetVector<Operation *> callees;
  size_t inlined = 0;
  while (!calls.empty()) {
    auto [call, depth] = calls.pop_back_val();
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (!callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().getTerminator()))
      continue;
    if (callee->isAncestor(call) || depth == maxCallDepth)
      return call.emitError()
             << "this call of @" << call.getCallee()
             << " is recursive, or nests deeper than " << maxCallDepth;
    OpBuilder builder(call);
    IRMapping mapping;
    mapping.map(callee.getArguments(), call.getOperands());
    for (Operation &op : callee.front().without_terminator())
      builder.clone(op, mapping)->walk([&, below = depth + 1](Operation *copy) {
        ++inlined;
        if (auto inner = dyn_cast<func::CallOp>(copy))
          calls.emplace_back(inner, below);
      });
    if (inlined > maxInlinedOps)
      return call.emitError()
             << "inlining makes more than " << maxInlinedOps << " ops";
    for (auto [result, returned] : llvm::zip_equal(
             call.getResults(), callee.front().getTerminator()->getOperands()))
      result.replaceAllUsesWith(mapping.lookup(returned));
    call.erase();
    callees.insert(callee);
  }
  SymbolUserMap users(symbols, module);
  for (Operation *callee : callees)
    if (cast<func::FuncOp>(callee).isPrivate() && users.useEmpty(callee))
      callee->erase();
  return success();
}

//===----------------------------------------------------------------------===//
// Tensor ops as linalg
//===----------------------------------------------------------------------===//

using ElementBuilder = function_ref<Value(
    ImplicitLocOpBuilder &, ValueRange indices, ValueRange elements)>;

/// A tensor whose elements `build` computes from their indices and from the
/// elements of `inputs`, which are read through `inputMap`.
static Value generate(OpBuilder &builder, Location loc, Value destination,
                      ElementBuilder build, ValueRange inputs = {},
                      AffineMap inputMap = {}) {
  int64_t rank = cast<ShapedType>(destination.getType()).getRank();
  SmallVector<AffineMap> maps(inputs.size(), inputMap);
  maps.push_back(builder.getMultiDimIdentityMap(rank));
  SmallVector<utils::IteratorType> loops(rank, utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, loc, destination.getType(), inputs, destination, maps,
             loops,
             [&](OpBuilder &inner, Location, ValueRange elements) {
               ImplicitLocOpBuilder b(loc, inner);
               SmallVector<Value> indices;
               for (int64_t dim = 0; dim < rank; ++dim)
                 indices.push_back(linalg::IndexOp::create(b, dim));
               linalg::YieldOp::create(b, build(b, indices, elements));
             })
      .getResult(0);
}

static LogicalResult replaceByElements(Operation *op, PatternRewriter &rewriter,
                                       ElementBuilder build) {
  ReifiedRankedShapedTypeDims shapes;
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (type.hasStaticShape())
    shapes.push_back(getAsIndexOpFoldResult(op->getContext(), type.getShape()));
  else if (failed(reifyResultShapes(rewriter, op, shapes)))
    return failure();
  Value empty = tensor::EmptyOp::create(rewriter, op->getLoc(), shapes[0],
                                        type.getElementType());
  Value result = generate(rewriter, op->getLoc(), empty, build);
  rewriter.replaceOp(
      op, rewriter.createOrFold<tensor::CastOp>(op->getLoc(), type, result));
  return success();
}

namespace {
/// Where the elements of a tensor lie in a larger one.
struct Placement {
  Value source;
  SmallVector<OpFoldResult> offsets, sizes, strides;
  /// The dimensions of the larger tensor that the source lacks.
  llvm::SmallBitVector dropped;

  static Placement at(OpBuilder &builder, Value source,
                      ArrayRef<OpFoldResult> offsets) {
    return {source, llvm::to_vector(offsets),
            tensor::getMixedSizes(builder, source.getLoc(), source),
            SmallVector<OpFoldResult>(offsets.size(), builder.getIndexAttr(1)),
            llvm::SmallBitVector(offsets.size())};
  }

  /// The element at `indices` of the larger tensor, which is `other` where the
  /// source has none. The read is not guarded, since a kernel's is always safe.
  Value buildElement(ImplicitLocOpBuilder &b, ValueRange indices,
                     Value other) const {
    auto get = [&](OpFoldResult number) {
      return getValueOrCreateConstantIndexOp(b, b.getLoc(), number);
    };
    Value inside = arith::ConstantIntOp::create(b, 1, /*width=*/1);
    auto require = [&](arith::CmpIPredicate order, Value left, Value right) {
      inside = b.createOrFold<arith::AndIOp>(
          inside, arith::CmpIOp::create(b, order, left, right));
    };
    SmallVector<Value> own;
    for (auto [dim, index] : llvm::enumerate(indices)) {
      Value step = b.createOrFold<arith::SubIOp>(index, get(offsets[dim]));
      if (!isOneInteger(strides[dim])) {
        Value stride = get(strides[dim]), distance = step;
        step = arith::DivSIOp::create(b, distance, stride);
        require(arith::CmpIPredicate::eq, distance,
                arith::MulIOp::create(b, step, stride));
      }
      require(arith::CmpIPredicate::ult, step, get(sizes[dim]));
      if (!dropped[dim])
        own.push_back(step);
    }
    return arith::SelectOp::create(
        b, inside, tensor::ExtractOp::create(b, source, own), other);
  }
};
} // namespace

/// What the region of a `tensor.pad` or `tensor.generate` yields at `indices`.
static Value evaluate(OpBuilder &builder, Region &region, ValueRange indices) {
  IRMapping mapping;
  mapping.map(region.getArguments(), indices);
  for (Operation &op : region.front().without_terminator())
    builder.clone(op, mapping);
  return mapping.lookupOrDefault(region.front().back().getOperand(0));
}

static LogicalResult convertPad(tensor::PadOp op, PatternRewriter &rewriter) {
  auto source = Placement::at(rewriter, op.getSource(), op.getMixedLowPad());
  return replaceByElements(op, rewriter, [&](auto &b, auto indices, auto) {
    return source.buildElement(b, indices,
                               evaluate(b, op.getRegion(), indices));
  });
}

static LogicalResult convertGenerate(tensor::GenerateOp op,
                                     PatternRewriter &rewriter) {
  return replaceByElements(op, rewriter, [&](auto &b, auto indices, auto) {
    return evaluate(b, op.getBody(), indices);
  });
}

static LogicalResult convertConcat(tensor::ConcatOp op,
                                   PatternRewriter &rewriter) {
  SmallVector<Placement> pieces;
  SmallVector<OpFoldResult> offsets(op.getRank(), rewriter.getIndexAttr(0));
  for (Value piece : op.getInputs()) {
    pieces.push_back(Placement::at(rewriter, piece, offsets));
    OpFoldResult &end = offsets[op.getDim()];
    auto terms = getValueOrCreateConstantIndexOp(
        rewriter, op.getLoc(), {end, pieces.back().sizes[op.getDim()]});
    end = rewriter.createOrFold<arith::AddIOp>(op.getLoc(), terms[0], terms[1]);
  }
  return replaceByElements(op, rewriter, [&](auto &b, auto indices, auto) {
    Value element = tensor::ExtractOp::create(b, pieces[0].source, indices);
    for (const Placement &piece : llvm::drop_begin(pieces))
      element = piece.buildElement(b, indices, element);
    return element;
  });
}

static LogicalResult convertInsertSlice(tensor::InsertSliceOp op,
                                        PatternRewriter &rewriter) {
  Placement source{op.getSource(), op.getMixedOffsets(), op.getMixedSizes(),
                   op.getMixedStrides(), op.getDroppedDims()};
  return replaceByElements(op, rewriter, [&](auto &b, auto indices, auto) {
    return source.buildElement(
        b, indices, tensor::ExtractOp::create(b, op.getDest(), indices));
  });
}

/// The one of `choices` that has the number `index`.
static Value choose(ImplicitLocOpBuilder &b, Value index, ValueRange choices) {
  Value chosen = choices.front();
  for (auto [number, choice] : llvm::drop_begin(llvm::enumerate(choices))) {
    Value matches =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, index,
                              arith::ConstantIndexOp::create(b, number));
    chosen = arith::SelectOp::create(b, matches, choice, chosen);
  }
  return chosen;
}

static LogicalResult convertFromElements(tensor::FromElementsOp op,
                                         PatternRewriter &rewriter) {
  if (op.getElements().empty())
    return failure();
  return replaceByElements(op, rewriter, [&](auto &b, auto indices, auto) {
    Value flat = arith::ConstantIndexOp::create(b, 0);
    for (auto [index, size] : llvm::zip(indices, op.getType().getShape()))
      flat = arith::AddIOp::create(
          b, index,
          arith::MulIOp::create(b, flat,
                                arith::ConstantIndexOp::create(b, size)));
    return choose(b, flat, op.getElements());
  });
}

void family::generalizeTensorOps(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  patterns.add(convertPad).add(convertGenerate).add(convertConcat);
  patterns.add(convertInsertSlice).add(convertFromElements);
  walkAndApplyPatterns(function, std::move(patterns));
}

//===----------------------------------------------------------------------===//
// Before fusion
//===----------------------------------------------------------------------===//

/// A concatenation of two equal halves is an elementwise choice along a new
/// axis of extent 2, so it fuses: rotary embeddings become one kernel.
static LogicalResult stackHalves(tensor::ConcatOp op,
                                 PatternRewriter &rewriter) {
  auto half = cast<RankedTensorType>(op.getInputs().front().getType());
  int64_t dim = op.getDim(), rank = half.getRank();
  if (op.getInputs().size() != 2 || half.isDynamicDim(dim) || rank >= 8 ||
      op.getInputs().back().getType() != half)
    return failure();
  Location loc = op.getLoc();
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(rewriter, loc, op.getInputs().front());
  sizes.insert(sizes.begin() + dim, rewriter.getIndexAttr(2));
  Value stack = generate(
      rewriter, loc,
      tensor::EmptyOp::create(rewriter, loc, sizes, half.getElementType()),
      [&](auto &b, ValueRange indices, ValueRange elements) {
        return choose(b, indices[dim], elements.drop_back());
      },
      op.getInputs(),
      rewriter.getMultiDimIdentityMap(rank + 1).dropResult(dim));
  SmallVector<ReassociationIndices> groups(rank);
  for (int64_t part = 0; part <= rank; ++part)
    groups[part - (part > dim)].push_back(part);
  Value whole = tensor::CollapseShapeOp::create(rewriter, loc, stack, groups);
  rewriter.replaceOp(
      op, rewriter.createOrFold<tensor::CastOp>(loc, op.getType(), whole));
  return success();
}

/// Slices a tensor before it is transposed, so that the transposition can join
/// the slice's reader.
static LogicalResult sliceBeforeTransposing(tensor::ExtractSliceOp op,
                                            PatternRewriter &rewriter) {
  auto transpose = op.getSource().getDefiningOp<linalg::TransposeOp>();
  if (!transpose || op.getDroppedDims().any())
    return failure();
  Location loc = op.getLoc();
  SmallVector<int64_t> back =
      invertPermutationVector(transpose.getPermutation());
  Value slice = tensor::ExtractSliceOp::create(
      rewriter, loc, transpose.getInput(),
      applyPermutation(op.getMixedOffsets(), back),
      applyPermutation(op.getMixedSizes(), back),
      applyPermutation(op.getMixedStrides(), back));
  Value empty = tensor::EmptyOp::create(rewriter, loc, op.getMixedSizes(),
                                        op.getType().getElementType());
  rewriter.replaceOpWithNewOp<linalg::TransposeOp>(op, slice, empty,
                                                   transpose.getPermutation());
  return success();
}

/// A reshape to listed sizes is a collapse to one dimension and an expansion.
static LogicalResult splitReshape(tensor::ReshapeOp op,
                                  PatternRewriter &rewriter) {
  auto list = op.getShape().getDefiningOp<tensor::FromElementsOp>();
  auto from = dyn_cast<RankedTensorType>(op.getSource().getType());
  auto to = dyn_cast<RankedTensorType>(op.getType());
  if (!from || !to || from.getRank() == 0 || to.getRank() == 0 ||
      (!list && !to.hasStaticShape()))
    return failure();
  ImplicitLocOpBuilder b(op.getLoc(), rewriter);
  SmallVector<OpFoldResult> sizes;
  for (auto [dim, size] : llvm::enumerate(to.getShape()))
    sizes.push_back(
        ShapedType::isStatic(size)
            ? OpFoldResult(b.getIndexAttr(size))
            : getValueOrCreateCastToIndexLike(b, b.getLoc(), b.getIndexType(),
                                              list.getElements()[dim]));
  auto all = [](RankedTensorType type) {
    return SmallVector<ReassociationIndices>{
        llvm::to_vector<2>(llvm::seq(type.getRank()))};
  };
  Value flat =
      b.createOrFold<tensor::CollapseShapeOp>(op.getSource(), all(from));
  flat = b.createOrFold<tensor::CastOp>(to.clone(to.hasStaticShape()
                                                     ? to.getNumElements()
                                                     : ShapedType::kDynamic),
                                        flat);
  rewriter.replaceOpWithNewOp<tensor::ExpandShapeOp>(op, to, flat, all(to),
                                                     sizes);
  return success();
}

namespace {
/// Cuts off the end of an input that a window with one position never reaches.
/// Once loops of extent 1 are dropped, the window must span its input.
struct TrimUnread : OpInterfaceRewritePattern<linalg::LinalgOp> {
  using OpInterfaceRewritePattern::OpInterfaceRewritePattern;

  LogicalResult matchAndRewrite(linalg::LinalgOp op,
                                PatternRewriter &rewriter) const override {
    if (!op.hasPureTensorSemantics())
      return failure();
    SmallVector<int64_t, 4> extents = op.getStaticLoopRanges();
    SmallVector<AffineExpr> loops;
    for (auto [loop, extent] : llvm::enumerate(extents))
      loops.push_back(extent == 1 ? rewriter.getAffineConstantExpr(0)
                                  : rewriter.getAffineDimExpr(loop));
    for (OpOperand *input : op.getDpsInputOperands())
      for (auto [dim, index] :
           llvm::enumerate(op.getMatchingIndexingMap(input).getResults())) {
        auto left = dyn_cast<AffineDimExpr>(index.replaceDims(loops));
        int64_t extent = left ? extents[left.getPosition()] : 0;
        if (!left || left == index || ShapedType::isDynamic(extent) ||
            extent == op.getShape(input)[dim])
          continue;
        SmallVector<OpFoldResult> sizes =
            tensor::getMixedSizes(rewriter, op.getLoc(), input->get());
        sizes[dim] = rewriter.getIndexAttr(extent);
        SmallVector<OpFoldResult> zeros(sizes.size(), rewriter.getIndexAttr(0)),
            ones(sizes.size(), rewriter.getIndexAttr(1));
        Value read = tensor::ExtractSliceOp::create(
            rewriter, op.getLoc(), input->get(), zeros, sizes, ones);
        rewriter.modifyOpInPlace(
            op, [operand = input, read] { operand->set(read); });
        return success();
      }
    return failure();
  }
};
} // namespace

void family::exposeElementwiseOps(func::FuncOp function) {
  RewritePatternSet patterns(function.getContext());
  patterns.add(stackHalves).add(sliceBeforeTransposing).add(splitReshape);
  patterns.add<TrimUnread>(function.getContext());
  (void)applyPatternsGreedily(function, std::move(patterns));
}
