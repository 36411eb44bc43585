// The runtime of host code that was lowered to `gpu.launch_func`.

#ifndef FAMILY_RUNTIME_HOSTSESSION_H
#define FAMILY_RUNTIME_HOSTSESSION_H

#include "family/Runtime/Driver.h"

namespace mlir::family::inline runtime {

/// While it lives, the lowered host code that its thread runs works on one
/// driver. Sessions on a thread nest. It owns the loaded kernels, the device's
/// copies of constants, the workspaces, and all memory from `gpu.alloc`.
///
/// Lowered code cannot return an error. The session keeps the first, and skips
/// all work on the device until `finish` has handed that error over.
class HostSession {
public:
  /// The driver must outlive the session. Every stream that the code makes with
  /// `gpu.wait async` is `stream`.
  explicit HostSession(Driver &driver, Stream stream = 0);
  HostSession(const HostSession &) = delete;
  HostSession &operator=(const HostSession &) = delete;
  ~HostSession();

  /// Waits for the stream, and returns the first error since the last call.
  llvm::Error finish();

  /// Memory that both the host and the device reach, as from `gpu.alloc
  /// host_shared`; aligned to 256 bytes.
  llvm::Expected<void *> allocateShared(uint64_t bytes);
  /// Frees such memory, or a memref that lowered code returned.
  llvm::Error free(void *pointer);

  struct Symbol {
    llvm::StringRef name;
    void *address;
  };
  /// The functions that lowered code calls, for a JIT to register. Code that is
  /// compiled ahead of time finds them by linking the runtime.
  static llvm::ArrayRef<Symbol> symbols();

  class State;

private:
  std::unique_ptr<State> state;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_HOSTSESSION_H
