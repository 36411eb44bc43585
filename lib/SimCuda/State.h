// The state of the simulated driver; see docs/fam-sim.md. One lock guards all
// of it, and work runs to its end inside the call that submits it.

#ifndef FAMILY_LIB_SIMCUDA_STATE_H
#define FAMILY_LIB_SIMCUDA_STATE_H

#include "SimCuda/Settings.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

// With this, cuda.h declares every version of a function under its own name.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>

#include <deque>
#include <functional>
#include <map>
#include <set>

// The headers of CUDA 12.0 lack these.
struct CUctxCreateParams_st;
struct CUgraphEdgeData_st;
struct CUgreenCtx_st;

/// Returns the status that the expression gives, unless it is success.
#define CU_TRY(...)                                                            \
  do {                                                                         \
    if (CUresult triedStatus = (__VA_ARGS__))                                  \
      return triedStatus;                                                      \
  } while (false)

/// Returns CUDA_ERROR_<status> unless the condition holds.
#define CU_REQUIRE(condition, status, reason)                                  \
  CU_TRY((condition) ? CUDA_SUCCESS : fail(CUDA_ERROR_##status, reason))

namespace mlir::family::simcuda {

constexpr int driverVersion = 13000;
/// The shared memory that a cube may have without asking.
constexpr uint32_t defaultSharedBytes = 48 << 10;

/// Returns `status`, and keeps the reason for `cuGetErrorString`.
CUresult fail(CUresult status, const llvm::Twine &reason);
/// The same, unless `error` is success.
CUresult failIf(llvm::Error error, CUresult status);
/// Tells fam-sim of a fault, after which every call that needs a context fails.
void reportFault(CUresult status, const llvm::Twine &report);
void reportStatistics();

/// Gives a result that the caller may not have asked for.
template <typename T, typename Value>
void give(T *to, const Value &value) {
  if (to)
    *to = value;
}

/// A number that has not been given before.
uint64_t newId();

/// Something that a program holds by a handle. The handle is a number, so a
/// stale one is an error and no crash.
template <typename T, typename HandleType>
struct Object {
  using Handle = HandleType;

  static std::map<Handle, std::shared_ptr<T>> &all() {
    static auto *objects = new std::map<Handle, std::shared_ptr<T>>;
    return *objects;
  }
  static T &create(Handle handle = reinterpret_cast<Handle>(newId() << 8)) {
    T &object = *(all()[handle] = std::make_shared<T>());
    object.handle = handle;
    return object;
  }
  static T *find(Handle handle) {
    auto found = all().find(handle);
    return found == all().end() ? nullptr : found->second.get();
  }
  void erase() { all().extract(handle); }

  Handle handle = nullptr;
  /// The context whose end destroys it, if any.
  CUcontext context = nullptr;
};

struct Context : Object<Context, CUcontext> {
  /// Null if the calling thread has none.
  static Context *current();

  bool isActive = true;
  unsigned retains = 0;
  /// By thread, its own stream. The legacy stream is under null.
  std::map<const void *, CUstream> defaultStreams;
  std::map<CUlimit, size_t> limits;
};

/// One launch, copy or the like. It may be run again by a graph.
struct Work {
  CUgraphNodeType type = CU_GRAPH_NODE_TYPE_EMPTY;
  std::function<CUresult()> run = [] { return CUDA_SUCCESS; };
  /// The id of the stream that it was put on.
  uint64_t lane = 0;
};

/// Memory that was allocated inside a capture. It keeps its address while a
/// graph can bring it back.
struct GraphMemory {
  ~GraphMemory();
  CUdeviceptr address = 0;
  /// Only one executable graph may own it.
  bool isInstantiated = false;
};

/// References to user objects.
struct Retained {
  Retained() = default;
  Retained(const Retained &) = delete;
  ~Retained();
  /// Takes references of its own to all that `other` holds.
  void share(const Retained &other);

  std::map<CUuserObject, uint64_t> counts;
};

struct Node : Object<Node, CUgraphNode> {
  Work work;
  CUgraph graph = nullptr;
  size_t index = 0;
  std::vector<CUgraphNode> dependencies;
};

struct Graph : Object<Graph, CUgraph> {
  ~Graph();
  CUgraphNode add(Work work, llvm::ArrayRef<CUgraphNode> dependencies);

  /// Each comes after its dependencies.
  std::vector<CUgraphNode> nodes;
  std::vector<std::shared_ptr<GraphMemory>> memory;
  Retained retained;
  bool isBeingCaptured = false;
};

struct ThreadState;

struct Capture {
  uint64_t id = 0;
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  const ThreadState *thread = nullptr;
  CUstream origin = nullptr;
  Graph *graph = nullptr;
  /// Why it is invalid, if it is.
  std::string violation;
};

/// Where a stream stands in a capture, or an event did.
struct Position {
  std::weak_ptr<Capture> capture;
  /// What the next node depends on.
  std::vector<CUgraphNode> frontier;
};

struct Stream : Object<Stream, CUstream> {
  /// It knows the handles of the default streams too.
  static Stream *find(CUstream handle);
  /// Null unless the stream is capturing.
  Capture *capture() const { return position.capture.lock().get(); }

  uint64_t id = newId();
  unsigned flags = 0;
  bool isDefault = false, isLegacy = false;
  Position position;
};

struct Event : Object<Event, CUevent> {
  unsigned flags = 0;
  /// `Process::operations` as it was last recorded outside a capture.
  std::optional<uint64_t> time;
  /// Set if it was last recorded in a capture.
  std::optional<Position> position;
};

struct Module : Object<Module, CUmodule> {
  ~Module();
  std::unique_ptr<SimulatedModule> code;
  /// The compute capability in its `.target`.
  int target = 0;
  std::map<std::string, CUfunction> functions;
  std::vector<CUdeviceptr> variables;
};

struct Function : Object<Function, CUfunction> {
  const KernelProperties &properties() const;
  /// The most dynamic shared memory that a launch may ask for.
  uint32_t allowedSharedBytes = 0;
  std::string name;
  Kernel *kernel = nullptr;
  Module *module = nullptr;
};

/// A range of addresses that the driver knows.
struct Block {
  enum Kind { Device, Ordered, Variable, Managed, Pinned, Registered };

  /// The block that holds `address`, or null.
  static Block *find(CUdeviceptr address);
  bool isOnHost() const { return kind >= Managed; }

  Kind kind;
  CUdeviceptr address;
  uint64_t bytes;
  CUcontext context = nullptr;
  uint64_t id = newId();
  /// False after a free that leaves the addresses reserved.
  bool isLive = true;
  bool isOfGraph = false;
};

struct ThreadState {
  std::vector<CUcontext> contexts;
  CUstreamCaptureMode captureMode = CU_STREAM_CAPTURE_MODE_GLOBAL;
  /// In the present call, a null stream is the thread's own.
  bool isPerThread = false;
  CUresult lastStatus = CUDA_SUCCESS;
  std::string lastReason;
};

struct Process {
  Settings settings;
  const Chip *chip = nullptr;
  /// Null before `cuInit`.
  std::unique_ptr<Simulator> simulator;
  CUresult fault = CUDA_SUCCESS;
  std::string faultReport;

  CUcontext primary = nullptr;
  std::map<CUdeviceptr, Block> blocks;
  uint64_t deviceBytes = 0;
  std::vector<CUstream> freeStreamHandles;
  std::vector<std::shared_ptr<Capture>> captures;
  /// The launches, copies and fills that have run.
  uint64_t operations = 0;
  uint64_t lastLane = 0;
  /// The destructors of user objects, to call once the lock is released.
  std::vector<std::function<void()>> afterUnlock;
};

/// Neither is ever destroyed, since programs call the driver as they exit.
Process &process();
ThreadState &thisThread();
inline Simulator &simulator() { return *process().simulator; }

CUresult checkDevice(CUdevice device);
CUresult checkContext(const Context *context);

// Memory.cpp
void release(Block &block);
bool isMappedOnHost(CUdeviceptr address, uint64_t bytes);

// Launches.cpp
CUresult prepareLaunch(Work &work, const CUlaunchConfig &config,
                       Function &function, void **parameters, void **extra);

// Streams.cpp
/// Runs the work, or adds it to the stream's capture.
CUresult submit(Stream &stream, Work work);
CUresult perform(const Work &work);
/// The host waits for the stream.
CUresult waitForStream(Stream &stream);
/// No launch is in flight after this, so the next cannot overlap one.
void settle();
void destroyStream(Stream &stream);

// Capture.cpp
/// Invalidates the capture, and returns `status`.
CUresult violate(Capture &capture, CUresult status, const llvm::Twine &what);
/// Whether work may be put on the stream.
CUresult checkUsable(Stream &stream);
/// Whether this thread may make a call that a graph would not repeat.
CUresult checkUnsafeCall(const char *what);
/// Ends a capture without a graph.
void abandon(Capture &capture);

} // namespace mlir::family::simcuda

#endif // FAMILY_LIB_SIMCUDA_STATE_H
