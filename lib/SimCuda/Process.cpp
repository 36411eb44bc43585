// The driver as a whole: its lock, its start, its errors and its reports.

#include "SimCuda/Gate.h"

#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <mutex>
#include <pthread.h>
#include <unistd.h>

using namespace mlir::family;
using namespace mlir::family::simcuda;
using llvm::StringRef;
using llvm::Twine;

static std::mutex driverLock;
/// This process was forked from one that had called `cuInit`.
static bool isForked = false;

Process &simcuda::process() {
  static auto *state = new Process;
  return *state;
}

ThreadState &simcuda::thisThread() {
  static auto *threads = new std::deque<ThreadState>;
  static thread_local ThreadState *mine = &threads->emplace_back();
  return *mine;
}

uint64_t simcuda::newId() {
  static uint64_t last = 0;
  return ++last;
}

static CUresult check(Needs needs) {
  if (needs == Needs::Nothing)
    return CUDA_SUCCESS;
  CU_REQUIRE(!isForked, NOT_INITIALIZED,
             "this process was forked after its parent called cuInit");
  CU_REQUIRE(process().simulator, NOT_INITIALIZED, "cuInit was not called");
  return needs == Needs::Context ? checkContext(Context::current())
                                 : CUDA_SUCCESS;
}

/// Set while this thread runs the program's code on the driver's behalf.
static thread_local bool isInside = false;

CUresult simcuda::enter(Needs needs, bool isPerThread,
                        llvm::function_ref<CUresult()> body) {
  if (isInside)
    return CUDA_ERROR_NOT_PERMITTED;
  isInside = true;
  driverLock.lock();
  thisThread().isPerThread = isPerThread;
  CUresult status = check(needs);
  if (!status)
    status = body();
  auto destructors = std::exchange(process().afterUnlock, {});
  driverLock.unlock();
  for (std::function<void()> &destructor : destructors)
    destructor();
  isInside = false;
  return status;
}

CUresult simcuda::fail(CUresult status, const Twine &reason) {
  thisThread().lastReason = reason.str();
  return thisThread().lastStatus = status;
}

CUresult simcuda::failIf(llvm::Error error, CUresult status) {
  return error ? fail(status, llvm::toString(std::move(error))) : CUDA_SUCCESS;
}

/// Replaces this process's file of one kind. It is written at once, since the
/// process may be killed. The names sort by time.
static void report(StringRef kind,
                   llvm::function_ref<void(llvm::raw_ostream &)> print) {
  static auto *name = new std::string(llvm::formatv(
      "{0:d20}-{1}",
      std::chrono::steady_clock::now().time_since_epoch().count(), getpid()));
  std::string path = (process().settings.folder + "/" + kind + *name).str();
  std::error_code error;
  llvm::raw_fd_ostream file(path, error);
  if (!error) {
    print(file);
    file.close();
    error = file.error();
    file.clear_error();
  }
  if (error)
    print(llvm::errs());
}

void simcuda::reportFault(CUresult status, const Twine &text) {
  process().fault = status;
  process().faultReport = text.str();
  report(Settings::faultFile, [&](llvm::raw_ostream &os) {
    os << "error: " << process().faultReport << "\n";
  });
}

void simcuda::reportStatistics() {
  if (process().settings.options.statistics)
    report(Settings::statisticsFile, [](llvm::raw_ostream &os) {
      printStatistics(simulator().statistics(), os);
    });
}

static CUresult initialize(unsigned flags) {
  CU_REQUIRE(flags == 0, INVALID_VALUE, "the flags of cuInit must be 0");
  Process &state = process();
  if (state.simulator)
    return check(Needs::Init);
  const char *settings = std::getenv(Settings::variable);
  CU_REQUIRE(settings && state.settings.parse(settings), NO_DEVICE,
             Twine("this is the driver of fam-sim, whose variable ") +
                 Settings::variable + " did not reach this process");
  llvm::Expected<const Chip &> chip = findChip(state.settings.chip);
  CU_TRY(failIf(chip.takeError(), CUDA_ERROR_NO_DEVICE));
  state.chip = &*chip;
  CU_TRY(failIf(
      createSimulator(*chip, state.settings.options).moveInto(state.simulator),
      CUDA_ERROR_NO_DEVICE));
  pthread_atfork(nullptr, nullptr, [] {
    isForked = true;
    new (&driverLock) std::mutex;
  });
  return CUDA_SUCCESS;
}

static CUresult getVersion(int &version) {
  version = driverVersion;
  return CUDA_SUCCESS;
}

static CUresult getErrorName(CUresult status, const char *&name) {
#define ERROR(name)                                                            \
  {                                                                            \
    CUDA_ERROR_##name, "CUDA_ERROR_" #name                                     \
  }
  static constexpr std::pair<CUresult, const char *> names[] = {
      {CUDA_SUCCESS, "CUDA_SUCCESS"},
      ERROR(ASSERT),
      ERROR(CAPTURED_EVENT),
      ERROR(CONTEXT_IS_DESTROYED),
      ERROR(COOPERATIVE_LAUNCH_TOO_LARGE),
      ERROR(FILE_NOT_FOUND),
      ERROR(HOST_MEMORY_ALREADY_REGISTERED),
      ERROR(HOST_MEMORY_NOT_REGISTERED),
      ERROR(ILLEGAL_ADDRESS),
      ERROR(ILLEGAL_STATE),
      ERROR(INVALID_CLUSTER_SIZE),
      ERROR(INVALID_CONTEXT),
      ERROR(INVALID_DEVICE),
      ERROR(INVALID_HANDLE),
      ERROR(INVALID_IMAGE),
      ERROR(INVALID_PTX),
      ERROR(INVALID_VALUE),
      ERROR(LAUNCH_FAILED),
      ERROR(MISALIGNED_ADDRESS),
      ERROR(NO_BINARY_FOR_GPU),
      ERROR(NO_DEVICE),
      ERROR(NOT_FOUND),
      ERROR(NOT_INITIALIZED),
      ERROR(NOT_PERMITTED),
      ERROR(NOT_READY),
      ERROR(NOT_SUPPORTED),
      ERROR(OUT_OF_MEMORY),
      ERROR(STREAM_CAPTURE_IMPLICIT),
      ERROR(STREAM_CAPTURE_INVALIDATED),
      ERROR(STREAM_CAPTURE_ISOLATION),
      ERROR(STREAM_CAPTURE_MERGE),
      ERROR(STREAM_CAPTURE_UNJOINED),
      ERROR(STREAM_CAPTURE_UNMATCHED),
      ERROR(STREAM_CAPTURE_UNSUPPORTED),
      ERROR(STREAM_CAPTURE_WRONG_THREAD),
      ERROR(UNKNOWN),
      ERROR(UNSUPPORTED_LIMIT)};
#undef ERROR
  name = nullptr;
  for (auto [known, text] : names)
    if (known == status)
      name = text;
  return name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// The text is the reason why this thread last got `status`, if that is known.
static CUresult getErrorString(CUresult status, const char *&text) {
  // Callers copy the text into small buffers, and may keep it for ever.
  constexpr size_t maxBytes = 800;
  static auto *texts = new std::set<std::string>;
  CU_TRY(getErrorName(status, text));
  if (status && status == thisThread().lastStatus)
    text = texts->insert(thisThread().lastReason.substr(0, maxBytes))
               .first->c_str();
  return CUDA_SUCCESS;
}

static CUresult getAddressAndStatus(const char &symbol, void *&address,
                                    int version, cuuint64_t flags,
                                    CUdriverProcAddressQueryResult *status) {
  struct Row {
    StringRef name;
    int since;
    void (*const *legacy)(), (*const *perThread)();
  };
#define ROW(name, suffix, since, ...)                                          \
  {#name, since, &familySim_##name##suffix, &familySim_##name##suffix},
#define ROW_WITH_STREAM(name, suffix, perThread, since, ...)                   \
  {#name, since, &familySim_##name##suffix,                                    \
   &familySim_##name##suffix##perThread},
  static constexpr Row rows[] = {FAMILY_ALL_ENTRIES(ROW, ROW_WITH_STREAM)};

  CU_REQUIRE(version <= driverVersion, INVALID_VALUE,
             "the version is later than the driver's");
  CU_REQUIRE(flags <= CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
             INVALID_VALUE, "unknown flags");
  bool isPerThread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
  address = nullptr;
  give(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  // The versions of a function are in ascending order.
  for (const Row &row : rows) {
    if (row.name != &symbol)
      continue;
    if (row.since <= version)
      address =
          reinterpret_cast<void *>(isPerThread ? *row.perThread : *row.legacy);
    give(status, address ? CU_GET_PROC_ADDRESS_SUCCESS
                         : CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  }
  return CUDA_SUCCESS;
}

static CUresult getAddress(const char &symbol, void *&address, int version,
                           cuuint64_t flags) {
  CU_TRY(getAddressAndStatus(symbol, address, version, flags, nullptr));
  CU_REQUIRE(address, NOT_FOUND, Twine("the simulator has no ") + &symbol);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(PROCESS)
