// Construction of a node, and of its policies from the bodies of linalg ops.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_NODEBUILDER_H
#define FAMILY_CONVERSION_LINALGTOFAMILY_NODEBUILDER_H

#include "Conversion/LinalgToFamily/Access.h"
#include "family/Dialect/Family/IR/NodeOps.h"

#include <deque>
#include <map>

namespace mlir::family {

/// Neighbouring axes that become one axis of a node.
struct NodeAxis {
  Axes parts;
  std::string name;
};

class NodeBuilder {
public:
  /// Host ops and the node go before `anchor`. `mayInline` says whether a
  /// policy should compute the result of a parallel op itself.
  NodeBuilder(Operation *anchor, std::function<bool(Value)> mayInline)
      : anchor(anchor), mayInline(std::move(mayInline)), host(anchor),
        body(anchor->getLoc(), anchor->getContext()) {}

  /// Appends an input that the kernel reads itself. These come first.
  void addOwnInput(const Access &access);
  /// The node is to have a result shaped like `access`. Unless it
  /// `startsFromTensor`, the tensor itself is not read.
  void addResult(const Access &access, bool startsFromTensor = false);
  /// Makes sure that the node knows the extent of each of the `loops` of `op`.
  void addLoops(linalg::LinalgOp op, StringRef loops);

  /// Starts a policy and returns its arguments. One that `isTile` also gets an
  /// element of each further input.
  ValueRange startPolicy(StringRef name, TypeRange types, bool isTile = true);
  /// Inserts at the end of the present policy.
  ImplicitLocOpBuilder &getBody() { return body; }
  void yield(ValueRange values);
  /// Says that in the present policy `scalar` is the element of `access`.
  void define(const Access &access, Value scalar);
  Value getElement(const Access &access);
  /// Computes `scalar` of the body of `op`, whose loops have the axes `loops`.
  Value evaluate(linalg::LinalgOp op, StringRef loops, Value scalar);

  /// The input that `scalar` is an element of, or null.
  const Access *getInputOf(Value scalar) const;
  ArrayRef<Access> getInputs() const { return inputs; }
  /// Whether an input has `axis`, or a policy asks for its coordinate.
  bool dependsOn(char axis) const;
  /// The extent of an axis that an operand has, if it is static.
  std::optional<int64_t> getStaticExtent(StringRef parts) const;

  /// Splits `axes` into the longest runs that every operand has whole, or not
  /// at all, and that can be collapsed without a copy.
  SmallVector<NodeAxis> mergeAxes(StringRef axes) const;
  /// Creates the node, and returns its results in the shapes asked for.
  SmallVector<Value> finish(StringRef op, ArrayRef<NodeAxis> axes,
                            DictionaryAttr params = {});

private:
  struct Policy {
    StringRef name;
    bool isTile;
    unsigned ownArguments;
    Region region;
  };
  using IndexBuilder = function_ref<SmallVector<Value>(NodeBuilder &)>;

  Value computeElement(const Access &access);
  Value readInput(const Access &access);
  Value getHostScalar(Value value);
  Value getCoordinate(char axis);
  SmallVector<Value> applyMap(AffineMap map, ValueRange operands);
  Value readOperand(linalg::LinalgOp op, StringRef loops, OpOperand &operand);
  Access gather(linalg::LinalgOp op, StringRef loops, Value table,
                IndexBuilder buildIndices, bool mayStray);
  Value readExtracted(linalg::LinalgOp op, StringRef loops, Operation *read);
  void padArguments(Policy &policy);
  Value collapse(const Access &access, ArrayRef<NodeAxis> axes,
                 SmallVectorImpl<Attribute> &lists);

  Operation *anchor;
  std::function<bool(Value)> mayInline;
  /// Inserts before the node, and into the present policy.
  OpBuilder host;
  ImplicitLocOpBuilder body;
  SmallVector<Access> inputs, destinations;
  unsigned ownInputs = 0;
  std::deque<Policy> policies;
  /// The scalar in the present policy for each value and way of indexing it.
  std::map<std::pair<void *, Axes>, Value> elements;
  /// The tensor that stands for each scalar of the host.
  DenseMap<Value, Value> scalarTensors;
  /// The result for each `tensor.extract` and way of naming its loops. The
  /// builders of those gathers use their parent's.
  std::map<std::pair<Operation *, Axes>, Access> ownGathers,
      *gathers = &ownGathers;
  /// The axes whose coordinates a policy reads.
  Axes indexed;
  /// How many ops are being inlined into one another.
  unsigned depth = 0;
};

/// Gives the last of `axes` the first of `names`, the one before it the second,
/// and so on. False if the names run out.
bool nameAxes(MutableArrayRef<NodeAxis> axes, StringRef names);

/// Converts between two float types, or from one type to itself.
Value convertFloat(ImplicitLocOpBuilder &builder, Value value, Type type);

} // namespace mlir::family

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_NODEBUILDER_H
