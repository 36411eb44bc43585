// Tries the bodies of reductions and scans against the laws that they rely on.

#include "Dialect/Family/Transforms/Laws.h"

#include "mlir/IR/Matchers.h"

#include <cmath>

using namespace mlir;
using namespace mlir::family;

/// What `body` yields for two constants; null if an op of it does not fold.
static Attribute evaluate(Block &body, Attribute left, Attribute right) {
  DenseMap<Value, Attribute> known = {{body.getArgument(0), left},
                                      {body.getArgument(1), right}};
  auto valueOf = [&](Value value) {
    Attribute constant = known.lookup(value);
    matchPattern(value, m_Constant(&constant));
    return constant;
  };
  for (Operation &op : body.without_terminator()) {
    auto operands = llvm::map_to_vector(op.getOperands(), valueOf);
    if (llvm::is_contained(operands, nullptr))
      return nullptr;
    // A fold may change its op in place.
    OwningOpRef<Operation *> copy = op.clone();
    SmallVector<OpFoldResult> results;
    if (failed(copy->fold(operands, results)))
      return nullptr;
    for (auto [result, folded] : llvm::zip(op.getResults(), results)) {
      auto value = dyn_cast<Value>(folded);
      known[result] = value ? valueOf(value) : cast<Attribute>(folded);
    }
  }
  return valueOf(body.getTerminator()->getOperand(0));
}

/// Whether both are known, and further apart than rounding explains.
static bool differ(Attribute first, Attribute second) {
  if (!first || !second || first == second)
    return false;
  if (!isa<FloatAttr>(first))
    return true;
  double x = cast<FloatAttr>(first).getValueAsDouble(),
         y = cast<FloatAttr>(second).getValueAsDouble();
  return std::abs(x - y) > (std::abs(x) + std::abs(y)) / 16;
}

/// The law that `fold` is seen to break, or nothing.
static StringRef findBrokenLaw(Operation *fold) {
  Block &body = fold->getRegion(0).front();
  Type type = body.getArgument(0).getType();
  SmallVector<Attribute> samples;
  for (int number : {1, 2, 4})
    samples.push_back(isa<FloatType>(type)
                          ? Attribute(FloatAttr::get(type, number))
                          : IntegerAttr::get(type, type.isInteger(1)
                                                       ? -(number % 2)
                                                       : number));
  auto merge = [&](Attribute left, Attribute right) {
    return evaluate(body, left, right);
  };
  auto reduce = dyn_cast<ReduceOp>(fold);
  for (Attribute a : samples)
    for (Attribute b : samples) {
      if (reduce && differ(merge(a, b), merge(b, a)))
        return "is not commutative";
      for (Attribute c : samples)
        if (differ(merge(merge(a, b), c), merge(a, merge(b, c))))
          return "is not associative";
    }
  // The identity stands for each element past the edge, however many there are.
  if (reduce && reduce.getIdentities())
    if (Attribute identity = reduce.getIdentitiesAttr()[0];
        differ(merge(merge(samples[0], identity), identity),
               merge(samples[0], identity)))
      return "is changed by its identity";
  return {};
}

LogicalResult family::verifyFoldLaws(KernelOp kernel, Location where) {
  WalkResult result = kernel.walk([&](Operation *op) -> WalkResult {
    if (!isa<ReduceOp, ScanOp>(op) || op->getNumResults() != 1)
      return success();
    StringRef law = findBrokenLaw(op);
    if (law.empty())
      return success();
    InFlightDiagnostic diag = emitError(where);
    diag << "the body that combines the elements of a '" << op->getName()
         << "' " << law << ", so the result would depend on the tile";
    diag.attachNote(op->getLoc()) << "it is used here";
    return diag;
  });
  return failure(result.wasInterrupted());
}
