// Stream capture, and what it forbids.

#include "SimCuda/Gate.h"

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;
using llvm::Twine;

CUresult simcuda::violate(Capture &capture, CUresult status,
                          const Twine &what) {
  if (capture.violation.empty())
    capture.violation = what.str();
  return fail(status, "a capture forbids " + what);
}

static CUresult checkValid(const Capture &capture) {
  CU_REQUIRE(capture.violation.empty(), STREAM_CAPTURE_INVALIDATED,
             "the capture was invalidated by " + capture.violation);
  return CUDA_SUCCESS;
}

/// The captures for which work on `stream` would have to wait.
static std::vector<Capture *> implicitlyAwaited(const Stream &stream) {
  std::vector<Capture *> captures;
  if (stream.isLegacy && !process().captures.empty())
    for (auto &[handle, other] : Stream::all())
      if (other->context == stream.context && other->capture() &&
          !(other->flags & CU_STREAM_NON_BLOCKING))
        captures.push_back(other->capture());
  return captures;
}

CUresult simcuda::checkUsable(Stream &stream) {
  CUresult status = CUDA_SUCCESS;
  for (Capture *capture : implicitlyAwaited(stream))
    status = violate(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                     "using the legacy stream, which waits for a blocking one");
  return stream.capture() ? checkValid(*stream.capture()) : status;
}

CUresult simcuda::checkUnsafeCall(const char *what) {
  const ThreadState &thread = thisThread();
  CUresult status = CUDA_SUCCESS;
  for (std::shared_ptr<Capture> &capture : process().captures) {
    bool forbids =
        capture->thread == &thread
            ? capture->mode != CU_STREAM_CAPTURE_MODE_RELAXED &&
                  thread.captureMode != CU_STREAM_CAPTURE_MODE_RELAXED
            : capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                  thread.captureMode == CU_STREAM_CAPTURE_MODE_GLOBAL;
    if (forbids)
      status = violate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, what);
  }
  return status;
}

/// Its streams and events hold only weak references.
static void forget(Capture &capture) {
  std::erase_if(process().captures,
                [&](auto &other) { return other.get() == &capture; });
}

void simcuda::abandon(Capture &capture) {
  capture.graph->erase();
  forget(capture);
}

static CUresult checkMode(CUstreamCaptureMode mode) {
  CU_REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, INVALID_VALUE,
             "unknown mode of capture");
  return CUDA_SUCCESS;
}

static CUresult beginCapture(Stream &stream, CUstreamCaptureMode mode) {
  CU_TRY(checkMode(mode));
  CU_REQUIRE(!stream.isLegacy, STREAM_CAPTURE_UNSUPPORTED,
             "the legacy stream cannot be captured");
  CU_REQUIRE(!stream.capture(), ILLEGAL_STATE,
             "the stream is already capturing");
  Graph &graph = Graph::create();
  graph.isBeingCaptured = true;
  stream.position = {process().captures.emplace_back(std::make_shared<Capture>(
      Capture{newId(), mode, &thisThread(), stream.handle, &graph}))};
  return CUDA_SUCCESS;
}

/// Whether the stream comes after every node of its capture.
static bool isJoined(const Stream &stream) {
  const std::vector<CUgraphNode> &nodes = stream.capture()->graph->nodes;
  std::set awaited(stream.position.frontier.begin(),
                   stream.position.frontier.end());
  for (CUgraphNode handle : llvm::reverse(nodes)) {
    const Node &node = *Node::find(handle);
    // A node that the program added to the graph itself is on no stream.
    if (!awaited.contains(handle) && node.work.lane)
      return false;
    awaited.insert(node.dependencies.begin(), node.dependencies.end());
  }
  return true;
}

static CUresult endCapture(Stream &stream, CUgraph &graph) {
  graph = nullptr;
  Capture *capture = stream.capture();
  CU_REQUIRE(capture, ILLEGAL_STATE, "the stream is not capturing");
  if (capture->origin != stream.handle)
    return violate(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
                   "ending it on a stream other than its first");
  CU_REQUIRE(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
                 capture->thread == &thisThread(),
             STREAM_CAPTURE_WRONG_THREAD, "another thread began the capture");
  CUresult status = checkValid(*capture);
  if (!status && !isJoined(stream))
    status = fail(CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
                  "the stream does not wait for work that was forked from it");
  if (status) {
    abandon(*capture);
    return status;
  }
  capture->graph->isBeingCaptured = false;
  graph = capture->graph->handle;
  forget(*capture);
  return CUDA_SUCCESS;
}

static CUresult getStatus(Stream &stream, CUstreamCaptureStatus &status) {
  CU_REQUIRE(implicitlyAwaited(stream).empty(), STREAM_CAPTURE_IMPLICIT,
             "the legacy stream is unusable while a blocking one is capturing");
  Capture *capture = stream.capture();
  status = !capture                     ? CU_STREAM_CAPTURE_STATUS_NONE
           : capture->violation.empty() ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                        : CU_STREAM_CAPTURE_STATUS_INVALIDATED;
  return CUDA_SUCCESS;
}

static CUresult getInfo(Stream &stream, CUstreamCaptureStatus &status,
                        cuuint64_t *id, CUgraph *graph,
                        const CUgraphNode **dependencies, size_t *count) {
  CU_TRY(getStatus(stream, status));
  if (status != CU_STREAM_CAPTURE_STATUS_ACTIVE)
    return CUDA_SUCCESS;
  give(id, stream.capture()->id);
  give(graph, stream.capture()->graph->handle);
  give(dependencies, stream.position.frontier.data());
  give(count, stream.position.frontier.size());
  return CUDA_SUCCESS;
}

static CUresult getId(Stream &stream, CUstreamCaptureStatus &status,
                      cuuint64_t *id) {
  return getInfo(stream, status, id, nullptr, nullptr, nullptr);
}

static CUresult getInfoAndEdges(Stream &stream, CUstreamCaptureStatus &status,
                                cuuint64_t *id, CUgraph *graph,
                                const CUgraphNode **dependencies,
                                const CUgraphEdgeData_st **edges,
                                size_t *count) {
  CU_REQUIRE(!edges, NOT_SUPPORTED, "the simulator keeps no data on edges");
  return getInfo(stream, status, id, graph, dependencies, count);
}

static CUresult exchangeMode(CUstreamCaptureMode &mode) {
  CU_TRY(checkMode(mode));
  std::swap(mode, thisThread().captureMode);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(CAPTURE)
