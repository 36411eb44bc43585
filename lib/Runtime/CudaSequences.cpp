// The process's table of streams, of captured graphs, and of what those use.

#include "Runtime/CudaSequences.h"

#include <map>
#include <mutex>
#include <set>

using namespace llvm;
using namespace mlir::family;
using namespace mlir::family::cuda;

namespace {

using Flag = std::shared_ptr<std::atomic<bool>>;

/// Sets its flag when it is destroyed.
struct Life {
  Life() = default;
  Life(const Life &) = delete;
  ~Life() { *ended = true; }

  Flag ended = std::make_shared<std::atomic<bool>>();
};

struct KnownStream {
  uint64_t id = 0;
  Life life;
};

struct Graph {
  Flag ended;
  std::set<uint64_t> resources;
};

struct Kept {
  size_t graphs = 0;
  /// Set once its owner has let go.
  std::function<void()> release;
};

struct Table {
  std::mutex turn;
  std::map<CUstream, KnownStream> streams;
  /// By `Sequence::capture`.
  std::map<uint64_t, Graph> graphs;
  std::map<uint64_t, Kept> kept;
  std::atomic<bool> hasEndedGraph = false;
};

/// It is never destroyed, since graphs may be, last of all.
Table &getTable() {
  static auto *table = new Table;
  return *table;
}

} // namespace

/// A flag that is set when `graph`, each copy and each run of it are gone.
static Expected<Flag> watch(const Api &api, CUgraph graph) {
  auto life = std::make_unique<Life>();
  Flag ended = life->ended;
  auto end = [](void *life) {
    delete static_cast<Life *>(life);
    getTable().hasEndedGraph = true;
  };
  CUuserObject object = nullptr;
  FAMILY_TRY(FAMILY_CUDA(cuUserObjectCreate, &object, life.get(), end, 1,
                         CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  std::ignore = life.release();
  if (Error error = FAMILY_CUDA(cuGraphRetainUserObject, graph, object, 1,
                                CU_GRAPH_USER_OBJECT_MOVE)) {
    api.cuUserObjectRelease(object, 1);
    return error;
  }
  return ended;
}

Expected<Sequence> cuda::identify(const Api &api, Stream stream) {
  CUstream handle = toCuda(stream);
  // The default stream is never captured or destroyed.
  if (!handle || handle == CU_STREAM_LEGACY) {
    releasePostponed();
    return Sequence();
  }
  Current current(api);
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t capture = 0;
  CUgraph graph = nullptr;
  FAMILY_TRY(FAMILY_CUDA(cuStreamGetCaptureInfo_v2, handle, &status, &capture,
                         &graph, nullptr, nullptr));
  if (status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    return makeError("an earlier error has spoilt the capture on this stream");
  Table &table = getTable();
  thread_local Life thread;
  bool isPerThread = handle == CU_STREAM_PER_THREAD;

  // CUDA does not give the id of a stream that is being captured.
  if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE) {
    Sequence sequence{isPerThread ? reinterpret_cast<uint64_t>(&thread)
                                  : stream,
                      capture + 1};
    std::lock_guard turn(table.turn);
    if (!table.graphs.contains(sequence.capture)) {
      FAMILY_LET(ended, watch(api, graph));
      table.graphs[sequence.capture].ended = ended;
    }
    sequence.ended = table.graphs[sequence.capture].ended;
    return sequence;
  }

  releasePostponed();
  unsigned long long id = 0;
  FAMILY_TRY(FAMILY_CUDA(cuStreamGetId, handle, &id));
  // The default stream has the number zero here, whatever its id.
  if (isPerThread)
    return Sequence{id + 1, 0, thread.ended};
  std::lock_guard turn(table.turn);
  // Another id under the same handle means that the old stream was destroyed.
  if (table.streams[handle].id != id)
    table.streams.erase(handle);
  KnownStream &known = table.streams[handle];
  known.id = id;
  return Sequence{id + 1, 0, known.life.ended};
}

void cuda::endSequence(CUstream stream) {
  Table &table = getTable();
  std::lock_guard turn(table.turn);
  table.streams.erase(stream);
}

void cuda::keep(const Sequence &captured, uint64_t resource) {
  Table &table = getTable();
  std::lock_guard turn(table.turn);
  auto graph = table.graphs.find(captured.capture);
  if (graph != table.graphs.end() &&
      graph->second.resources.insert(resource).second)
    ++table.kept[resource].graphs;
}

bool cuda::postpone(uint64_t resource, std::function<void()> release) {
  Table &table = getTable();
  std::lock_guard turn(table.turn);
  auto kept = table.kept.find(resource);
  if (kept == table.kept.end())
    return false;
  kept->second.release = std::move(release);
  return true;
}

void cuda::releasePostponed() {
  Table &table = getTable();
  if (!table.hasEndedGraph || !table.hasEndedGraph.exchange(false))
    return;
  std::vector<std::function<void()>> releases;
  std::unique_lock turn(table.turn);
  std::erase_if(table.graphs, [&](const auto &graph) {
    if (!*graph.second.ended)
      return false;
    for (uint64_t resource : graph.second.resources)
      if (--table.kept[resource].graphs == 0)
        releases.push_back(
            std::move(table.kept.extract(resource).mapped().release));
    return true;
  });
  turn.unlock();
  for (const std::function<void()> &release : releases)
    if (release)
      release();
}
