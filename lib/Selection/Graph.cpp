// Reading of nodes and edges from the IR.

#include "Selection/Graph.h"

#include "family/Dialect/Family/IR/KernelOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::family;

StringRef Node::getRole() const {
  return getBase() == "linear" ? name.split(':').second : "";
}

std::string Node::getLabel() const {
  if (std::optional<StringRef> site = op.getSite())
    return site->str();
  std::string label = getSourceLabel(op.getLoc());
  return label.empty() ? name.str() : label;
}

std::string family::getSourceLabel(Location loc) {
  if (auto at = loc->findInstanceOf<FileLineColLoc>())
    return llvm::formatv("{0}:{1}", llvm::sys::path::filename(at.getFilename()),
                         at.getLine());
  return "";
}

StringRef Node::getProducer() const {
  return inputs.empty() ? "" : inputs.front()->producer;
}

StringRef Node::getFirstConsumer() const {
  if (outputs.empty() || outputs.front()->consumers.empty())
    return "";
  return outputs.front()->consumers.front().first;
}

std::optional<uint64_t> Node::getDim(StringRef dim) const {
  if (const auto *axis = extents.find(dim); axis != extents.end()) {
    if (ShapedType::isDynamic(axis->second))
      return std::nullopt;
    return axis->second;
  }
  if (DictionaryAttr dims = circuit.getDims())
    if (Attribute value = dims.get(dim))
      return valueOf<uint64_t>(value);
  return std::nullopt;
}

/// The entry `key` of `table`, as a manifest would spell it.
static std::optional<std::string> getText(DictionaryAttr table, StringRef key) {
  Attribute value = table ? table.get(key) : nullptr;
  if (!value)
    return std::nullopt;
  if (auto text = dyn_cast<StringAttr>(value))
    return text.str();
  if (auto flag = dyn_cast<BoolAttr>(value))
    return flag.getValue() ? "true" : "false";
  return std::to_string(valueOf<uint64_t>(value));
}

std::optional<std::string> Node::getParam(StringRef key) const {
  return getText(op.getParamsAttr(), key);
}

std::optional<std::string> Node::getSetting(StringRef key) const {
  return getText(circuit.getSettings(), key);
}

std::optional<uint64_t> Node::getExtent(StringRef axis, uint64_t rows) const {
  if (op.isOnTensors())
    return extents.contains(axis) ? getDim(axis) : getDim(axis).value_or(1);
  if (axis == rowAxis)
    return rows;
  if (axis == "k" && !inputs.empty())
    return inputs.front()->width;
  if (axis == "n" && !outputs.empty())
    return outputs.front()->width;
  return axis == "b" ? 1 : getDim(axis);
}

std::optional<uint64_t> Node::getStaticRows() const {
  return op.isOnTensors() ? getExtent(rowAxis, 0) : std::nullopt;
}

SmallVector<StringRef> Node::getDynamicAxes() const {
  SmallVector<StringRef> axes;
  for (auto [axis, extent] : extents)
    if (ShapedType::isDynamic(extent))
      axes.push_back(axis);
  return axes;
}

bool family::readsWeight(StringRef op, const Vocabulary &vocabulary) {
  return llvm::is_contained(vocabulary.getSteps(op), "weight");
}

StringRef Graph::getName() const {
  auto name =
      scope->getAttrOfType<StringAttr>(SymbolTable::getSymbolAttrName());
  return name ? name.getValue() : "module";
}

static Operation *getScope(Operation *op) {
  Operation *scope = op->getParentOp();
  while (!isa<FunctionOpInterface, ModuleOp>(scope) && scope->getParentOp())
    scope = scope->getParentOp();
  return scope;
}

SmallVector<Operation *> Graph::findScopes(Operation *root) {
  SetVector<Operation *> scopes;
  root->walk([&](Operation *op) {
    if (isa<NodeOp, LaunchOp>(op))
      scopes.insert(getScope(op));
  });
  return llvm::to_vector(scopes);
}

CircuitAttr family::findCircuit(Operation *scope) {
  for (Operation *op = scope; op; op = op->getParentOp())
    if (auto circuit = op->getAttrOfType<CircuitAttr>(CircuitAttr::key))
      return circuit;
  return CircuitAttr::get(scope->getContext(), "", {}, {}, "", "");
}

/// The format of a tensor is its element type, whatever the vocabulary.
static Format getTensorFormat(Value tensor) {
  Type element = getElementTypeOrSelf(tensor);
  return {llvm::formatv("{0}", element), element.getIntOrFloatBitWidth()};
}

namespace {
class GraphReader {
public:
  GraphReader(Graph &graph, const Vocabulary &vocabulary)
      : graph(graph), vocabulary(vocabulary) {}

  void read(NodeOp op);
  bool sawError = false;

private:
  void readExtents(Node &node);
  Edge &getEdge(Value value, const Node &node, unsigned operand);

  InFlightDiagnostic fail(Location loc) {
    sawError = true;
    return emitError(loc);
  }

  /// The value of `parsed`, or an empty one after an error at `loc`.
  template <typename T>
  T take(llvm::Expected<T> parsed, Location loc) {
    if (parsed)
      return std::move(*parsed);
    fail(loc) << llvm::toString(parsed.takeError());
    return T();
  }

  Graph &graph;
  const Vocabulary &vocabulary;
  DenseMap<Value, Edge *> edges;
};
} // namespace

/// The edge for `value`, which on tensors is shaped like operand `operand`.
Edge &GraphReader::getEdge(Value value, const Node &node, unsigned operand) {
  Edge *&edge = edges[value];
  if (!edge) {
    edge = &graph.edges->emplace_back();
    auto type = dyn_cast<EdgeType>(value.getType());
    if (!type) {
      edge->format = getTensorFormat(value);
    } else {
      Location loc = value.getLoc();
      edge->format = take(vocabulary.parseFormat(type.getFormat()), loc);
      edge->width = type.getWidth();
      edge->rows = take(ByteExpression::parse(type.getRows()), loc);
      if (edge->format.isForWeightsOnly())
        fail(loc) << "format '" << type.getFormat()
                  << "' is for weights, not for edges";
    }
  }
  if (node.op.isOnTensors() && !edge->width) {
    SmallVector<StringAttr> axes = node.op.getOperandAxes(operand);
    llvm::erase_if(axes,
                   [](StringRef a) { return a == Node::rowAxis || a == "b"; });
    edge->width = axes.empty() ? 1 : node.getDim(axes.back());
  }
  return *edge;
}

void GraphReader::readExtents(Node &node) {
  for (auto [index, type] : llvm::enumerate(node.op.getOperandTypes()))
    for (auto [axis, extent] : llvm::zip(node.op.getOperandAxes(index),
                                         cast<ShapedType>(type).getShape())) {
      int64_t &known = node.extents.try_emplace(axis, extent).first->second;
      if (ShapedType::isDynamic(known))
        known = extent;
    }
}

void GraphReader::read(NodeOp op) {
  Node node{op, graph.circuit};
  Location loc = op.getLoc();
  node.name = StringAttr::get(
      op.getContext(), take(vocabulary.parseOpName(op.getOpName()), loc));
  if (std::optional<StringRef> weight = op.getWeight())
    node.weight = take(vocabulary.parseFormat(*weight), loc);
  const Vocabulary::Names &kinds = vocabulary.getLayerKinds();
  if (op.getLayerKind() && !kinds.contains(node.getLayerKind()))
    fail(loc) << "unknown layer kind '" << node.getLayerKind() << "'"
              << suggestName(node.getLayerKind(), kinds.getArrayRef());
  if (op.isOnTensors())
    readExtents(node);

  for (auto [index, input] : llvm::enumerate(op.getInputs())) {
    if (op.isOnTensors() && index == 1 &&
        readsWeight(node.getBase(), vocabulary)) {
      node.weight = getTensorFormat(input);
      continue;
    }
    Edge &edge = getEdge(input, node, index);
    if (!llvm::is_contained(node.inputs, &edge))
      ++edge.consumers[node.name];
    node.inputs.push_back(&edge);
  }
  for (auto [index, output] : llvm::enumerate(op.getOutputs())) {
    Edge &edge = getEdge(output, node, op.getInputs().size() + index);
    edge.producer = node.name;
    node.outputs.push_back(&edge);
  }
  graph.nodes.push_back(std::move(node));
}

FailureOr<Graph> Graph::read(Operation *scope, const Vocabulary &vocabulary,
                             DictionaryAttr settings) {
  CircuitAttr circuit = findCircuit(scope);
  if (settings) {
    NamedAttrList merged(circuit.getSettings());
    for (NamedAttribute setting : settings)
      merged.set(setting.getName(), setting.getValue());
    MLIRContext *context = scope->getContext();
    circuit = CircuitAttr::get(context, circuit.getArch(), circuit.getDims(),
                               merged.getDictionary(context),
                               circuit.getTarget(), circuit.getCheckpoint());
  }
  Graph graph{scope, circuit};
  GraphReader reader(graph, vocabulary);
  scope->walk([&](NodeOp op) {
    if (getScope(op) == scope)
      reader.read(op);
  });
  if (reader.sawError)
    return failure();
  return graph;
}
