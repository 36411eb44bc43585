// Work that is recorded as a graph, or timed between two events.

#ifndef FAMILY_RUNTIME_CUDATIMER_H
#define FAMILY_RUNTIME_CUDATIMER_H

#include "Runtime/CudaSequences.h"
#include "family/Runtime/CudaDriver.h"

namespace mlir::family::cuda {

class CudaTimer final : public Timer, public Replay {
public:
  CudaTimer(const Api &api, std::function<llvm::Error(Stream)> enqueue)
      : api(api), enqueue(std::move(enqueue)) {}
  ~CudaTimer() override {
    Uncaptured scope(api);
    if (replay)
      api.cuGraphExecDestroy(replay);
    for (CUevent event : {begin, end})
      if (event)
        api.cuEventDestroy(event);
    if (stream)
      api.cuStreamDestroy(stream);
  }

  /// Work that is timed follows what the default stream holds. Work that is
  /// only recorded must not: any other thread's use of that stream, which is
  /// PyTorch's, would then fail and spoil the recording.
  llvm::Error prepare(bool asGraph, CUstream_flags flags = CU_STREAM_DEFAULT) {
    Current current(api);
    FAMILY_TRY(FAMILY_CUDA(cuEventCreate, &begin, CU_EVENT_DEFAULT));
    FAMILY_TRY(FAMILY_CUDA(cuEventCreate, &end, CU_EVENT_DEFAULT));
    if (!asGraph)
      return llvm::Error::success();
    FAMILY_TRY(FAMILY_CUDA(cuStreamCreate, &stream, flags));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, nullptr));
    FAMILY_TRY(enqueue(reinterpret_cast<Stream>(stream)));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, stream));
    endSequence(stream);
    FAMILY_TRY(FAMILY_CUDA(cuStreamBeginCapture, stream,
                           CU_STREAM_CAPTURE_MODE_THREAD_LOCAL));
    llvm::Error error = enqueue(reinterpret_cast<Stream>(stream));
    CUgraph graph = nullptr;
    error = llvm::joinErrors(std::move(error),
                             FAMILY_CUDA(cuStreamEndCapture, stream, &graph));
    if (!error)
      error = FAMILY_CUDA(cuGraphInstantiate, &replay, graph, 0);
    if (graph)
      api.cuGraphDestroy(graph);
    return error;
  }

  llvm::Error enqueueOn(Stream target) override {
    Current current(api);
    return FAMILY_CUDA(cuGraphLaunch, replay, toCuda(target));
  }

  llvm::Expected<float> milliseconds() override {
    Current current(api);
    auto run = [&] {
      return replay ? FAMILY_CUDA(cuGraphLaunch, replay, stream) : enqueue(0);
    };
    // While an untimed replay runs, the timed one is queued behind it.
    if (replay)
      FAMILY_TRY(run());
    FAMILY_TRY(FAMILY_CUDA(cuEventRecord, begin, stream));
    FAMILY_TRY(run());
    FAMILY_TRY(FAMILY_CUDA(cuEventRecord, end, stream));
    FAMILY_TRY(FAMILY_CUDA(cuStreamSynchronize, stream));
    float elapsed = 0;
    FAMILY_TRY(FAMILY_CUDA(cuEventElapsedTime, &elapsed, begin, end));
    return elapsed;
  }

private:
  const Api &api;
  std::function<llvm::Error(Stream)> enqueue;
  CUstream stream = nullptr;
  CUevent begin = nullptr, end = nullptr;
  CUgraphExec replay = nullptr;
};

} // namespace mlir::family::cuda

#endif // FAMILY_RUNTIME_CUDATIMER_H
