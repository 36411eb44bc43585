// Runs the entries of a bundle on a driver.

#ifndef FAMILY_RUNTIME_EXECUTABLE_H
#define FAMILY_RUNTIME_EXECUTABLE_H

#include "family/Runtime/Bundle.h"
#include "family/Runtime/Driver.h"

namespace mlir::family::inline runtime {

/// Device memory that is freed with its owner.
class DeviceBuffer {
public:
  DeviceBuffer() = default;
  /// Takes at least 16 bytes.
  static llvm::Expected<DeviceBuffer> allocate(Driver &driver, uint64_t bytes);
  DeviceBuffer(DeviceBuffer &&other) noexcept { *this = std::move(other); }
  DeviceBuffer &operator=(DeviceBuffer &&other) noexcept;
  ~DeviceBuffer();

  DevicePointer pointer() const { return address; }
  uint64_t size() const { return bytes; }

private:
  Driver *driver = nullptr;
  DevicePointer address = 0;
  uint64_t bytes = 0;
};

/// An entry with its dynamic sizes known and its guards checked.
class Call {
public:
  static llvm::Expected<Call> bind(const Entry &entry,
                                   llvm::ArrayRef<Extents> inputShapes);

  const Entry &entry() const { return *bound; }
  /// The value of each of the entry's dynamic sizes.
  llvm::ArrayRef<int64_t> sizes() const { return boundSizes; }
  int64_t operator[](Scalar scalar) const { return *values.lookup(scalar); }
  Extents operator[](llvm::ArrayRef<Scalar> scalars) const;
  Extents shape(int64_t buffer) const;
  uint64_t bytes(int64_t buffer) const { return bufferBytes[buffer]; }
  /// Text such as `@f(3x4xf32) -> (3xf32)`.
  std::string describe() const;

  /// Whether the caller may pass one pointer for both. That holds when the
  /// output starts as the input, which nothing reads afterwards; the entry then
  /// updates the tensor in place, and copies nothing.
  bool mayShare(size_t input, size_t output) const {
    return sources[bound->outputs[output]] == bound->inputs[input];
  }

  /// The step that first uses a temporary, and the piece of memory that it has
  /// from then on. Both are -1 for any other buffer.
  struct Lifetime {
    int64_t first = -1, slot = -1;
  };
  const Lifetime &lifetime(int64_t buffer) const { return lifetimes[buffer]; }
  /// The memory that all temporaries take together.
  uint64_t temporaryBytes() const { return slotBytes; }

private:
  void assignSlots();
  void findSources();

  Extents boundSizes;
  /// For each buffer, the one that it may replace in memory; or -1.
  llvm::SmallVector<int64_t, 8> sources;
  llvm::SmallVector<Lifetime, 8> lifetimes;
  uint64_t slotBytes = 0;
  const Entry *bound = nullptr;
  /// What `bound` points to, if the entry has loops.
  std::shared_ptr<const Entry> unrolled;
  FormulaValues values;
  llvm::SmallVector<uint64_t, 8> bufferBytes;
};

/// Gives each size that `shape` fixes its value in `sizes`, which has an
/// element for each of the entry's. It is an error if the shape does not suit
/// the input, or contradicts a value that is already there.
llvm::Error
matchInputShape(const Entry &entry, size_t input, llvm::ArrayRef<int64_t> shape,
                llvm::MutableArrayRef<std::optional<int64_t>> sizes);

struct LoadOptions {
  /// A kernel may start before the one before it has ended, where the chip can
  /// do that. Turning it off tells a race between kernels from any other fault.
  bool overlap = true;
  /// Sizes persistent grids as if the device had at most this many
  /// multiprocessors, so that their loops wrap on small tensors; or zero.
  uint32_t multiprocessors = 0;
};

struct RunOptions {
  Stream stream = 0;
  /// Fill temporaries with NaNs first, so that a missing write shows.
  bool poisonTemporaries = false;
  /// Told of each launch, and of the variant that it picked.
  llvm::function_ref<void(const KernelSpec &, const LaunchShape &)> onLaunch;
  /// The caller's memory for the temporaries and workspaces; or zero. It needs
  /// `Executable::scratchBytes`, and may hold anything.
  DevicePointer scratch = 0;
  uint64_t scratchBytes = 0;
};

/// A bundle on a device. It owns the constants, and a set of temporaries and
/// workspaces for each stream and for each graph that captures a call. Whatever
/// a graph uses lasts as long as that graph. Kernels load and memory grows on
/// first use; with the sizes of the last call on its stream, a call only
/// enqueues work, and allocates nothing on the host. One thread at a time may
/// use it.
class Executable {
public:
  /// The bundle and the driver must outlive the result. It is an error if the
  /// device cannot run every entry.
  static llvm::Expected<std::unique_ptr<Executable>>
  load(const Bundle &bundle, Driver &driver, const LoadOptions &options = {});
  virtual ~Executable() = default;

  virtual Driver &driver() const = 0;

  /// Enqueues a call. Each pointer is to a dense row-major tensor; that of an
  /// empty tensor is ignored. No output may overlap another tensor, but as
  /// `Call::mayShare` allows.
  virtual llvm::Error run(const Call &call,
                          llvm::ArrayRef<DevicePointer> inputs,
                          llvm::ArrayRef<DevicePointer> outputs,
                          const RunOptions &options = {}) = 0;

  /// The least `RunOptions::scratchBytes` for a call, wherever its tensors and
  /// its scratch memory lie.
  virtual llvm::Expected<uint64_t> scratchBytes(const Call &call) = 0;

  /// Waits for the stream. A kernel's fault on a GPU is final: every later use
  /// of that GPU in the process fails. The simulator goes on after one.
  virtual llvm::Error synchronize(Stream stream = 0) = 0;

  /// Frees the temporaries and workspaces of a stream that is idle.
  virtual void release(Stream stream) = 0;
};

} // namespace mlir::family::inline runtime

#endif // FAMILY_RUNTIME_EXECUTABLE_H
