// Events, and the forks and joins that they make in a capture.

#include "SimCuda/Gate.h"

using namespace mlir::family::simcuda;

static CUresult create(CUevent &handle, unsigned flags) {
  CU_REQUIRE(flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING),
             INVALID_VALUE, "the simulator lacks these flags of an event");
  Event &event = Event::create();
  event.context = Context::current()->handle;
  event.flags = flags;
  handle = event.handle;
  return CUDA_SUCCESS;
}

static CUresult destroy(Event &event) {
  event.erase();
  return CUDA_SUCCESS;
}

static CUresult recordWithFlags(Event &event, Stream &stream, unsigned flags) {
  CU_REQUIRE(event.context == stream.context, INVALID_HANDLE,
             "the event and the stream belong to different contexts");
  CU_REQUIRE(flags <= CU_EVENT_RECORD_EXTERNAL, INVALID_VALUE, "unknown flags");
  CU_REQUIRE(!flags || stream.capture(), ILLEGAL_STATE,
             "only a capture can record an external event");
  CU_TRY(checkUsable(stream));
  if (stream.capture() && !flags) {
    event.position = stream.position;
    return CUDA_SUCCESS;
  }
  return submit(stream,
                {CU_GRAPH_NODE_TYPE_EVENT_RECORD, [handle = event.handle] {
                   if (Event *alive = Event::find(handle)) {
                     alive->time = process().operations;
                     alive->position.reset();
                   }
                   return CUDA_SUCCESS;
                 }});
}

static CUresult record(Event &event, Stream &stream) {
  return recordWithFlags(event, stream, CU_EVENT_RECORD_DEFAULT);
}

static CUresult checkNotCaptured(Event &event) {
  if (!event.position)
    return CUDA_SUCCESS;
  if (auto capture = event.position->capture.lock())
    return violate(*capture, CUDA_ERROR_CAPTURED_EVENT,
                   "asking after an event that it recorded");
  return fail(CUDA_ERROR_INVALID_VALUE,
              "the event was last recorded in a capture that has ended");
}

static CUresult synchronize(Event &event) {
  CU_TRY(checkNotCaptured(event));
  CU_TRY(checkUnsafeCall("waiting for an event"));
  settle();
  return CUDA_SUCCESS;
}

/// There is no model of time. Each operation counts as a whole second, which
/// nobody will take for a measurement.
static CUresult getElapsed(float &milliseconds, Event &start, Event &end) {
  for (Event *event : {&start, &end}) {
    CU_TRY(checkNotCaptured(*event));
    CU_REQUIRE(event->time && !(event->flags & CU_EVENT_DISABLE_TIMING),
               INVALID_HANDLE, "an event was never recorded, or keeps no time");
  }
  milliseconds = 1000 * float(int64_t(*end.time - *start.time));
  return CUDA_SUCCESS;
}

static CUresult waitFor(Stream &stream, Event &event, unsigned flags) {
  CU_REQUIRE(flags <= CU_EVENT_WAIT_EXTERNAL, INVALID_VALUE, "unknown flags");
  CU_REQUIRE(!flags || stream.capture(), ILLEGAL_STATE,
             "only a capture can wait for an external event");
  CU_TRY(checkUsable(stream));
  if (flags)
    return submit(stream, {CU_GRAPH_NODE_TYPE_WAIT_EVENT});
  if (!event.position)
    return event.time && stream.capture()
               ? violate(*stream.capture(), CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                         "waiting for an event from outside it")
               : CUDA_SUCCESS;

  std::shared_ptr<Capture> capture = event.position->capture.lock();
  if (!capture)
    return checkNotCaptured(event);
  if (stream.isLegacy)
    return violate(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                   "making the legacy stream wait for it");
  if (!stream.capture())
    stream.position = {capture};
  if (stream.capture() != capture.get()) {
    for (Capture *each : {stream.capture(), capture.get()})
      violate(*each, CUDA_ERROR_STREAM_CAPTURE_MERGE,
              "merging it with another capture");
    return CUDA_ERROR_STREAM_CAPTURE_MERGE;
  }
  for (CUgraphNode node : event.position->frontier)
    if (!llvm::is_contained(stream.position.frontier, node))
      stream.position.frontier.push_back(node);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(EVENT)
