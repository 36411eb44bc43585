// The child process in which candidates run.

#ifndef FAMILY_LIB_BENCH_WORKER_H
#define FAMILY_LIB_BENCH_WORKER_H

#include "Bench/Sweep.h"
#include "llvm/Support/JSON.h"

#include <sys/types.h>

namespace mlir::family::bench {

struct Request {
  enum class Kind {
    /// Make the inputs. None of the candidate's code runs.
    Prepare,
    /// Run once on poisoned outputs, and compare.
    Check,
    /// Take `samples` samples.
    Time,
    /// Free what the candidate holds.
    Release
  };
  Kind kind;
  size_t candidate;
  uint32_t samples = 0;
};

struct Reply {
  /// As in a record: `ok`, `error` or `timeout`.
  std::string status = "ok", error;
  std::vector<double> timesMs;
};

/// Starts a process when needed, and ends it after any failure: a fault spoils
/// a CUDA context, and a wrong kernel may have spoilt memory.
class Worker {
public:
  /// The arguments must outlive the worker. With `plain`, a candidate that has
  /// a plain launch uses it.
  Worker(const OpenDevice &open, const Plan &plan, llvm::StringRef folder,
         bool plain)
      : open(open), plan(plan), folder(folder), plain(plain) {}
  Worker(const Worker &) = delete;
  ~Worker() { stop(); }

  /// Fails if the device cannot be opened.
  llvm::Error start();
  /// Needs a process.
  Reply ask(const Request &request, double seconds);

  bool isRunning() const { return process > 0; }
  bool usesBundle(const Candidate &candidate) const {
    return !candidate.bundle.empty() && !(plain && candidate.launch);
  }

  /// Known after `start`.
  DeviceInfo device;
  int driverVersion = 0;
  bool canTime = false;

private:
  [[noreturn]] void serve();
  /// Returns the status that `waitpid` gave.
  int stop();
  /// The next message. Without one in time, the process is ended.
  llvm::json::Value receive(double seconds);

  const OpenDevice &open;
  const Plan &plan;
  llvm::StringRef folder;
  bool plain;
  pid_t process = 0;
  int socket = -1;
};

} // namespace mlir::family::bench

#endif // FAMILY_LIB_BENCH_WORKER_H
