// Streams. Work runs in the order of submission, whatever its stream.

#include "SimCuda/Gate.h"

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;

Stream *Stream::find(CUstream handle) {
  if (!handle)
    handle = thisThread().isPerThread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
  bool isLegacy = handle == CU_STREAM_LEGACY;
  if (!isLegacy && handle != CU_STREAM_PER_THREAD)
    return Object::find(handle);
  Context &context = *Context::current();
  CUstream &own = context.defaultStreams[isLegacy ? nullptr : &thisThread()];
  if (!own) {
    Stream &stream = create();
    stream.context = context.handle;
    stream.isDefault = true;
    stream.isLegacy = isLegacy;
    own = stream.handle;
  }
  return Object::find(own);
}

void simcuda::settle() { llvm::cantFail(simulator().synchronize(0)); }

CUresult simcuda::perform(const Work &work) {
  Process &state = process();
  bool isKernel = work.type == CU_GRAPH_NODE_TYPE_KERNEL;
  // A launch can start early only after another launch on its own stream.
  if (std::exchange(state.lastLane, work.lane) != work.lane || !isKernel)
    settle();
  state.operations += isKernel || work.type == CU_GRAPH_NODE_TYPE_MEMCPY ||
                      work.type == CU_GRAPH_NODE_TYPE_MEMSET;
  return work.run();
}

CUresult simcuda::submit(Stream &stream, Work work) {
  CU_TRY(checkUsable(stream));
  work.lane = stream.id;
  if (!stream.capture())
    return perform(work);
  std::vector<CUgraphNode> &frontier = stream.position.frontier;
  frontier = {stream.capture()->graph->add(std::move(work), frontier)};
  return CUDA_SUCCESS;
}

CUresult simcuda::waitForStream(Stream &stream) {
  if (stream.capture())
    return violate(*stream.capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                   "waiting for a capturing stream");
  CU_TRY(checkUsable(stream));
  CU_TRY(checkUnsafeCall("waiting for a stream"));
  settle();
  return CUDA_SUCCESS;
}

void simcuda::destroyStream(Stream &stream) {
  if (stream.capture() && stream.capture()->origin == stream.handle)
    abandon(*stream.capture());
  process().freeStreamHandles.push_back(stream.handle);
  stream.erase();
}

/// As a real driver may, it gives the handle of a destroyed stream again.
static CUresult create(CUstream &handle, unsigned flags) {
  CU_REQUIRE(flags <= CU_STREAM_NON_BLOCKING, INVALID_VALUE,
             "unknown flags for a stream");
  std::vector<CUstream> &unused = process().freeStreamHandles;
  Stream &stream =
      unused.empty() ? Stream::create() : Stream::create(unused.back());
  if (!unused.empty())
    unused.pop_back();
  stream.context = Context::current()->handle;
  stream.flags = flags;
  handle = stream.handle;
  return CUDA_SUCCESS;
}

static CUresult createWithPriority(CUstream &handle, unsigned flags, int) {
  return create(handle, flags);
}

static CUresult destroy(Stream &stream) {
  CU_REQUIRE(!stream.isDefault, INVALID_HANDLE,
             "a default stream cannot be destroyed");
  destroyStream(stream);
  return CUDA_SUCCESS;
}

static CUresult synchronize(Stream &stream) { return waitForStream(stream); }

static CUresult getId(Stream &stream, unsigned long long &id) {
  id = stream.id;
  return CUDA_SUCCESS;
}

static CUresult getFlags(Stream &stream, unsigned &flags) {
  flags = stream.flags;
  return CUDA_SUCCESS;
}

static CUresult getPriority(Stream &, int &priority) {
  priority = 0;
  return CUDA_SUCCESS;
}

static CUresult getContext(Stream &stream, CUcontext &context) {
  context = stream.context;
  return CUDA_SUCCESS;
}

static CUresult getContexts(Stream &stream, CUcontext *context,
                            CUgreenCtx_st **green) {
  give(context, stream.context);
  give(green, nullptr);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(STREAM)
