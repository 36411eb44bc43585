// Recognition of a matrix product and of the ops that can join its epilogue.

#include "Conversion/LinalgToFamily/Product.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::family;
using linalg::LinalgOp;
using llvm::createStringError;

Axes family::getOperandAxes(LinalgOp op, OpOperand &operand, StringRef loops) {
  Axes axes;
  for (AffineExpr index : op.getMatchingIndexingMap(&operand).getResults()) {
    auto loop = dyn_cast<AffineDimExpr>(index);
    axes += loop ? loops[loop.getPosition()] : noAxis;
  }
  return axes;
}

Axes family::getLoopAxes(LinalgOp op, OpOperand &operand, StringRef axes) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  Axes loops(map.getNumDims(), noAxis);
  for (auto [dim, axis] : llvm::enumerate(axes))
    loops[map.getDimPosition(dim)] = axis;
  return loops;
}

/// Whether `operand` is only transposed and broadcast.
static bool isPlainRead(LinalgOp op, OpOperand &operand) {
  AffineMap map = op.getMatchingIndexingMap(&operand);
  llvm::SmallBitVector seen(map.getNumDims());
  for (auto [index, size] :
       llvm::zip(map.getResults(), op.getShape(&operand))) {
    if (index == 0 && size == 1)
      continue;
    auto loop = dyn_cast<AffineDimExpr>(index);
    if (!loop || seen[loop.getPosition()])
      return false;
    seen.set(loop.getPosition());
  }
  return true;
}

static bool hasPlainElements(Value value) {
  Type element = getElementTypeOrSelf(value);
  auto tensor = dyn_cast<RankedTensorType>(value.getType());
  if (tensor)
    return !tensor.getEncoding() && element.isIntOrFloat();
  return value.getType().isIntOrFloat();
}

const char *family::whyNotElementwise(LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return "it works on memrefs, not tensors";
  if (op.getNumReductionLoops() != 0)
    return "it is a reduction other than a matrix product";
  if (op.getNumDpsInits() != 1)
    return "it has more than one result";
  if (!llvm::all_of(op->getOperands(), hasPlainElements))
    return "an operand is not a dense tensor of integers or floats";
  if (!op.getMatchingIndexingMap(op.getDpsInitOperand(0)).isPermutation() ||
      !llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
        return isPlainRead(op, operand);
      }))
    return "an indexing map does more than transpose and broadcast";
  if (op.hasIndexSemantics())
    return "it uses linalg.index";
  for (Operation &scalar : op.getBlock()->without_terminator())
    if (!isa_and_nonnull<arith::ArithDialect, math::MathDialect>(
            scalar.getDialect()) ||
        !llvm::all_of(scalar.getOperandTypes(),
                      [](Type type) { return type.isIntOrFloat(); }))
      return "its body holds more than arith and math ops on integers and "
             "floats";
  return nullptr;
}

/// Steps back over conversions that keep every value exact.
static Value skipWidening(Value value) {
  while (auto widen = value.getDefiningOp<arith::ExtFOp>())
    value = widen.getIn();
  return value;
}

/// The argument of `op`'s body that `value` is a widened copy of, or null.
static OpOperand *getCopiedOperand(LinalgOp op, Value value) {
  auto argument = dyn_cast<BlockArgument>(skipWidening(value));
  if (!argument || argument.getOwner() != op.getBlock())
    return nullptr;
  return op.getMatchingOpOperand(argument);
}

static Value getYielded(LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0);
}

/// Whether the body of `op` is `out + lhs * rhs`.
static bool isMultiplyAdd(LinalgOp op) {
  auto add = getYielded(op).getDefiningOp<arith::AddFOp>();
  if (!add)
    return false;
  Value sum = op.getRegionOutputArgs()[0];
  if (!llvm::is_contained(add->getOperands(), sum))
    return false;
  Value term = add.getLhs() == sum ? add.getRhs() : add.getLhs();
  auto multiply = skipWidening(term).getDefiningOp<arith::MulFOp>();
  if (!multiply)
    return false;
  OpOperand *lhs = getCopiedOperand(op, multiply.getLhs());
  OpOperand *rhs = getCopiedOperand(op, multiply.getRhs());
  return lhs && rhs && lhs != rhs && op.isDpsInput(lhs) && op.isDpsInput(rhs);
}

static bool hasAxis(StringRef axes, char axis) { return axes.contains(axis); }

/// Steps back over ops that transpose or widen `factor`, and over ones that
/// repeat it along the batch if `mayDropBatch`.
static void findStorage(Access &factor, bool mayDropBatch,
                        SmallVectorImpl<Operation *> &readThrough) {
  while (auto op = factor.tensor.getDefiningOp<LinalgOp>()) {
    if (whyNotElementwise(op))
      break;
    OpOperand *source = getCopiedOperand(op, getYielded(op));
    if (!source)
      break;
    Axes loops = getLoopAxes(op, *op.getDpsInitOperand(0), factor.axes);
    Axes axes = getOperandAxes(op, *source, loops);
    if (!llvm::all_of(loops, [&](char axis) {
          return axis == noAxis || hasAxis(axes, axis) ||
                 (axis == 'b' && mayDropBatch);
        }))
      break;
    factor = {source->get(), axes};
    readThrough.push_back(op);
  }
}

/// Names the loops of a contraction, or fails if it is no batched matrix
/// product.
static FailureOr<Axes> nameLoops(LinalgOp op) {
  FailureOr<linalg::ContractionDimensions> dims =
      linalg::inferContractionDims(op);
  AffineMap result = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  if (failed(dims) || dims->m.empty() || dims->n.empty() ||
      dims->k.size() != 1 || op.getNumReductionLoops() != 1 ||
      result.getNumResults() > 3 || !result.isProjectedPermutation() ||
      result.getNumResults() + 1 != op.getNumLoops())
    return failure();
  // The loop that is left over is the batch, even if one factor lacks it.
  Axes loops(op.getNumLoops(), 'b');
  loops[dims->k.front()] = 'k';
  for (unsigned dim : llvm::reverse(llvm::seq(result.getNumResults()))) {
    unsigned loop = result.getDimPosition(dim);
    if (llvm::is_contained(dims->m, loop) && !hasAxis(loops, 'm'))
      loops[loop] = 'm';
    else if (llvm::is_contained(dims->n, loop) && !hasAxis(loops, 'n'))
      loops[loop] = 'n';
  }
  return loops;
}

llvm::Expected<Product> family::matchProduct(LinalgOp op) {
  if (!op.hasPureTensorSemantics())
    return createStringError("it works on memrefs, not tensors");
  if (op.getNumDpsInputs() != 2 || op.getNumDpsInits() != 1 ||
      !llvm::all_of(op->getOperands(), hasPlainElements))
    return createStringError("it is a reduction other than a matrix product");
  FailureOr<Axes> loops = nameLoops(op);
  if (failed(loops) || !isPlainRead(op, op->getOpOperand(0)) ||
      !isPlainRead(op, op->getOpOperand(1)))
    return createStringError(
        "it is not a product of two matrices with at most one batch axis");

  Product product{op};
  product.sumAxes = getOperandAxes(op, *op.getDpsInitOperand(0), *loops);
  auto &[lhs, rhs] = product.factors;
  for (auto [factor, operand] :
       llvm::zip(product.factors, op.getDpsInputOperands()))
    factor = {operand->get(), getOperandAxes(op, *operand, *loops)};
  findStorage(rhs, hasAxis(lhs.axes, 'b'), product.readThrough);
  findStorage(lhs, hasAxis(rhs.axes, 'b'), product.readThrough);

  Type lhsType = getElementTypeOrSelf(lhs.tensor);
  Type rhsType = getElementTypeOrSelf(rhs.tensor);
  if (lhsType != rhsType || !isa<BFloat16Type, Float16Type>(lhsType))
    return createStringError(llvm::formatv(
        "its factors are {0} and {1}, but both must be bf16 or both f16",
        lhsType, rhsType));
  if (!isMultiplyAdd(op))
    return createStringError(llvm::formatv(
        "it does not simply sum the products of its factors, widened to {0}",
        getElementTypeOrSelf(op->getResult(0))));
  return product;
}

namespace {
/// Grows the set of ops that depend elementwise on a product, in program order.
class FollowerSearch {
public:
  FollowerSearch(Product &product, const DenseSet<Operation *> &taken)
      : product(product), taken(taken) {}

  void run() {
    size_t complete = 0;
    bool open = add(product.op->getResult(0), product.sumAxes);
    while (open && !waiting.empty()) {
      auto op = cast<LinalgOp>(*waiting.begin());
      waiting.erase(waiting.begin());
      std::optional<Axes> loops = joinLoops(op);
      if (!loops)
        break;
      product.followers.emplace_back(op, *loops);
      // No earlier result is still wanted, so a node could end here.
      if (waiting.empty())
        complete = product.followers.size();
      open = add(op->getResult(0),
                 getOperandAxes(op, *op.getDpsInitOperand(0), *loops));
    }
    product.followers.truncate(complete);
  }

private:
  /// Queues the users of `value`. False if one of them needs it in memory.
  bool add(Value value, Axes axes) {
    axesOf[value] = std::move(axes);
    for (Operation *user : value.getUsers()) {
      auto op = dyn_cast<LinalgOp>(user);
      if (!op || user->getBlock() != product.op->getBlock() ||
          taken.contains(user) || whyNotElementwise(op))
        return false;
      waiting.insert(user);
    }
    return true;
  }

  /// The axes of `op`'s loops, if it visits each element of the product once
  /// and reads the same element of every value derived from it.
  std::optional<Axes> joinLoops(LinalgOp op) {
    std::optional<Axes> loops;
    for (OpOperand &operand : op->getOpOperands()) {
      auto known = axesOf.find(operand.get());
      if (known == axesOf.end())
        continue;
      if (!op.getMatchingIndexingMap(&operand).isPermutation())
        return std::nullopt;
      Axes own = getLoopAxes(op, operand, known->second);
      if (loops && *loops != own)
        return std::nullopt;
      loops = own;
    }
    return loops;
  }

  struct InProgramOrder {
    bool operator()(Operation *a, Operation *b) const {
      return a->isBeforeInBlock(b);
    }
  };

  Product &product;
  const DenseSet<Operation *> &taken;
  DenseMap<Value, Axes> axesOf;
  std::set<Operation *, InProgramOrder> waiting;
};
} // namespace

/// Renames m to n and n to m, which turns x * w into the transpose of w * x.
static void exchangeFactors(Product &product) {
  auto exchange = [](Axes &axes) {
    for (char &axis : axes)
      axis = axis == 'm' ? 'n' : axis == 'n' ? 'm' : axis;
  };
  std::swap(product.factors[0], product.factors[1]);
  for (Access &factor : product.factors)
    exchange(factor.axes);
  exchange(product.sumAxes);
  for (auto &follower : product.followers)
    exchange(follower.second);
}

Axes Product::getResultAxes() const {
  if (followers.empty())
    return sumAxes;
  auto [last, loops] = followers.back();
  return getOperandAxes(last, *last.getDpsInitOperand(0), loops);
}

void family::findFollowers(Product &product,
                           const DenseSet<Operation *> &taken) {
  FollowerSearch(product, taken).run();
  // Kernels store fastest along n.
  Axes result = product.getResultAxes();
  if (result.find('n') < result.find('m'))
    exchangeFactors(product);
}
