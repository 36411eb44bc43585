// Graphs, their executable copies, and the user objects that they keep alive.

#include "SimCuda/Gate.h"

#include <climits>

using namespace mlir::family::simcuda;
using llvm::ArrayRef;

namespace {
struct UserObject : Object<UserObject, CUuserObject> {
  void release(uint64_t count) {
    if ((references -= count) > 0)
      return;
    process().afterUnlock.push_back(std::move(destructor));
    erase();
  }

  std::function<void()> destructor;
  /// All references, and those of them that graphs do not hold.
  uint64_t references = 0, callersReferences = 0;
};

struct Replay : Object<Replay, CUgraphExec> {
  ~Replay() {
    for (std::shared_ptr<GraphMemory> &allocation : memory)
      allocation->isInstantiated = false;
  }

  CUgraph graph = nullptr;
  std::vector<Work> works;
  std::vector<std::shared_ptr<GraphMemory>> memory;
  Retained retained;
  bool freesOnLaunch = false;
};
} // namespace

void Retained::share(const Retained &other) {
  for (auto [object, count] : other.counts) {
    UserObject::find(object)->references += count;
    counts[object] += count;
  }
}

Retained::~Retained() {
  for (auto [object, count] : counts)
    UserObject::find(object)->release(count);
}

Graph::~Graph() {
  for (CUgraphNode node : nodes)
    Node::find(node)->erase();
}

CUgraphNode Graph::add(Work work, ArrayRef<CUgraphNode> dependencies) {
  Node &node = Node::create();
  node.work = std::move(work);
  node.graph = handle;
  node.index = nodes.size();
  node.dependencies = dependencies;
  return nodes.emplace_back(node.handle);
}

static CUresult create(CUgraph &handle, unsigned flags) {
  CU_REQUIRE(flags == 0, INVALID_VALUE, "the flags of a graph must be 0");
  handle = Graph::create().handle;
  return CUDA_SUCCESS;
}

static CUresult destroy(Graph &graph) {
  CU_REQUIRE(!graph.isBeingCaptured, ILLEGAL_STATE,
             "the graph is being captured");
  graph.erase();
  return CUDA_SUCCESS;
}

static CUresult addNode(CUgraphNode &node, Graph &graph,
                        const CUgraphNode *dependencies, size_t count,
                        Work work) {
  CU_REQUIRE(dependencies || !count, INVALID_VALUE, "the nodes are null");
  for (CUgraphNode other : ArrayRef(dependencies, count))
    CU_REQUIRE(Node::find(other) && Node::find(other)->graph == graph.handle,
               INVALID_VALUE, "a dependency is not a node of the graph");
  node = graph.add(std::move(work), {dependencies, count});
  return CUDA_SUCCESS;
}

static CUresult addEmptyNode(CUgraphNode &node, Graph &graph,
                             const CUgraphNode *dependencies, size_t count) {
  return addNode(node, graph, dependencies, count, {});
}

static CUresult prepare(Work &work, const CUDA_KERNEL_NODE_PARAMS &p) {
  CUfunction function = p.func ? p.func : reinterpret_cast<CUfunction>(p.kern);
  CU_TRY(Argument<Function &>::check(function));
  return prepareLaunch(work,
                       {p.gridDimX, p.gridDimY, p.gridDimZ, p.blockDimX,
                        p.blockDimY, p.blockDimZ, p.sharedMemBytes},
                       *Function::find(function), p.kernelParams, p.extra);
}

static CUresult addKernelNode(CUgraphNode &node, Graph &graph,
                              const CUgraphNode *dependencies, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS &parameters) {
  Work work;
  CU_TRY(prepare(work, parameters));
  return addNode(node, graph, dependencies, count, std::move(work));
}

static CUresult getNodes(Graph &graph, CUgraphNode *nodes, size_t &count) {
  for (size_t i = 0; nodes && i < count; ++i)
    nodes[i] = i < graph.nodes.size() ? graph.nodes[i] : nullptr;
  count = nodes ? std::min(count, graph.nodes.size()) : graph.nodes.size();
  return CUDA_SUCCESS;
}

static CUresult getType(Node &node, CUgraphNodeType &type) {
  type = node.work.type;
  return CUDA_SUCCESS;
}

static CUresult instantiate(CUgraphExec &handle, Graph &graph,
                            unsigned long long flags) {
  for (std::shared_ptr<GraphMemory> &allocation : graph.memory)
    CU_REQUIRE(!std::exchange(allocation->isInstantiated, true), NOT_SUPPORTED,
               "a graph that allocates has one executable copy at a time");
  Replay &replay = Replay::create();
  replay.graph = graph.handle;
  for (CUgraphNode node : graph.nodes)
    replay.works.push_back(Node::find(node)->work);
  replay.memory = graph.memory;
  replay.retained.share(graph.retained);
  replay.freesOnLaunch =
      flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
  handle = replay.handle;
  return CUDA_SUCCESS;
}

static CUresult setKernelNode(Replay &replay, Node &node,
                              const CUDA_KERNEL_NODE_PARAMS &parameters) {
  CU_REQUIRE(node.graph == replay.graph && node.index < replay.works.size() &&
                 node.work.type == CU_GRAPH_NODE_TYPE_KERNEL,
             INVALID_VALUE, "the node is not a kernel of this graph");
  return prepare(replay.works[node.index], parameters);
}

static CUresult upload(Replay &, Stream &stream) { return checkUsable(stream); }

static CUresult launch(Replay &replay, Stream &stream) {
  if (stream.capture())
    return violate(*stream.capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   "launching a graph");
  CU_TRY(checkUsable(stream));
  for (std::shared_ptr<GraphMemory> &allocation : replay.memory) {
    Block &block = *Block::find(allocation->address);
    CU_REQUIRE(!block.isLive || replay.freesOnLaunch, INVALID_VALUE,
               "what the graph's last launch allocated was not freed");
    if (block.isLive)
      release(block);
  }
  settle();
  // The work was valid when it was recorded, so what it uses has gone since.
  for (const Work &work : replay.works)
    if (!process().fault && perform(work))
      reportFault(CUDA_ERROR_ILLEGAL_ADDRESS,
                  "a graph outlived what it uses: " + thisThread().lastReason);
  settle();
  return CUDA_SUCCESS;
}

static CUresult destroyReplay(Replay &replay) {
  replay.erase();
  return CUDA_SUCCESS;
}

static CUresult checkCount(unsigned count, uint64_t limit = INT_MAX) {
  CU_REQUIRE(count > 0 && count <= limit, INVALID_VALUE,
             "the count of references is zero, or more than there are");
  return CUDA_SUCCESS;
}

static CUresult retainObject(UserObject &object, unsigned count) {
  CU_TRY(checkCount(count));
  object.references += count;
  object.callersReferences += count;
  return CUDA_SUCCESS;
}

static CUresult createObject(CUuserObject &handle, void *data,
                             CUhostFn destructor, unsigned count,
                             unsigned flags) {
  CU_TRY(checkCount(count));
  CU_REQUIRE(destructor && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC,
             INVALID_VALUE, "a user object needs a destructor and its flag");
  UserObject &object = UserObject::create();
  object.destructor = [=] { destructor(data); };
  handle = object.handle;
  return retainObject(object, count);
}

static CUresult releaseObject(UserObject &object, unsigned count) {
  CU_TRY(checkCount(count, object.callersReferences));
  object.callersReferences -= count;
  object.release(count);
  return CUDA_SUCCESS;
}

static CUresult retainInGraph(Graph &graph, UserObject &object, unsigned count,
                              unsigned flags) {
  bool moves = flags & CU_GRAPH_USER_OBJECT_MOVE;
  CU_TRY(checkCount(count, moves ? object.callersReferences : INT_MAX));
  if (moves)
    object.callersReferences -= count;
  else
    object.references += count;
  graph.retained.counts[object.handle] += count;
  return CUDA_SUCCESS;
}

static CUresult releaseInGraph(Graph &graph, UserObject &object,
                               unsigned count) {
  auto &counts = graph.retained.counts;
  auto held = counts.find(object.handle);
  CU_TRY(checkCount(count, held == counts.end() ? 0 : held->second));
  if ((held->second -= count) == 0)
    counts.erase(held);
  object.release(count);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(GRAPH)
