// The table of device operations behind which CUDA and the simulator both sit.

#ifndef FAMILY_RUNTIME_DRIVER_H
#define FAMILY_RUNTIME_DRIVER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

namespace mlir::family {

using DevicePointer = uint64_t;

/// A queue of launches that run in order. Zero is the default stream.
using Stream = uint64_t;

struct DeviceInfo {
  std::string name;
  /// Compute capability, as 10 * major + minor.
  int capability = 0;
  int multiprocessors = 0;
  int64_t sharedBytesPerCube = 0;
  /// It runs only PTX, and its addresses are not the host's.
  bool isSimulated = false;

  /// Whether its times mean anything. Under `fam-sim` the simulator passes for
  /// a GPU, and only its name tells.
  bool keepsTime() const { return !name.starts_with("simulated"); }
};

/// Work that runs in order, and so may share scratch memory: that of a stream,
/// or what one capture of a graph records from it. A `Stream` alone cannot name
/// it, since a handle may be reused, or mean another stream in each thread.
struct Sequence {
  /// `capture` is zero for work that runs at once.
  uint64_t stream = 0, capture = 0;
  /// Set once the stream or the graph is known to be gone; or null.
  std::shared_ptr<const std::atomic<bool>> ended;
};

/// One kernel in each form that a driver may need; a form may be empty.
struct KernelImage {
  llvm::StringRef entry;
  llvm::StringRef ptx;
  llvm::StringRef cubin;
};

/// A tiled tensor map. Dimensions are innermost first; reads outside the tensor
/// give zeros.
struct TensorMapSpec {
  DevicePointer base = 0;
  unsigned elementBytes = 0;
  llvm::SmallVector<uint64_t, 5> extents;
  /// The byte stride of each dimension but the first.
  llvm::SmallVector<uint64_t, 4> strides;
  llvm::SmallVector<uint32_t, 5> box;
  /// 0, 32, 64 or 128.
  unsigned swizzleBytes = 0;
};

/// An encoded tensor map, passed to a kernel by value.
struct alignas(64) TensorMap {
  std::array<uint8_t, 128> bytes;
};

struct LaunchShape {
  std::array<uint32_t, 3> grid = {1, 1, 1};
  std::array<uint32_t, 3> block = {1, 1, 1};
  /// Cubes along x that form a cluster; it must equal the kernel's own.
  uint32_t cluster = 1;
  uint32_t dynamicSharedBytes = 0;
  /// The kernel itself waits for the one before it, so it may start early.
  bool startsEarly = false;
};

/// A loaded kernel. It must not outlive its driver.
class Kernel {
public:
  virtual ~Kernel() = default;
};

class Driver {
public:
  virtual ~Driver() = default;

  virtual const DeviceInfo &info() const = 0;

  /// Uninitialised memory, aligned to 256 bytes; `bytes` must not be zero.
  virtual llvm::Expected<DevicePointer> allocate(uint64_t bytes) = 0;
  /// The same, but the host may use it too while the device is idle.
  virtual llvm::Expected<DevicePointer> allocateShared(uint64_t bytes) {
    return llvm::createStringError(info().name +
                                   " shares no memory with the host");
  }
  virtual llvm::Error free(DevicePointer pointer) = 0;
  /// Whether a kernel can use this address, which may be any of the host's.
  virtual bool reaches(DevicePointer pointer) {
    char byte = 0;
    return !llvm::errorToBool(download(byte, pointer));
  }
  virtual llvm::Error upload(DevicePointer to, llvm::ArrayRef<char> from) = 0;
  /// An upload to memory that no work uses. It waits for no stream, and happens
  /// at once even while a graph is being captured.
  virtual llvm::Error initialize(DevicePointer to, llvm::ArrayRef<char> from) {
    return upload(to, from);
  }
  virtual llvm::Error download(llvm::MutableArrayRef<char> to,
                               DevicePointer from) = 0;
  /// Unless the device is simulated, either address may be the host's.
  virtual llvm::Error copy(DevicePointer to, DevicePointer from, uint64_t bytes,
                           Stream stream) = 0;
  /// Writes `count` copies of `pattern`, which has 1, 2, 4 or 8 bytes.
  virtual llvm::Error fill(DevicePointer to, llvm::ArrayRef<char> pattern,
                           uint64_t count, Stream stream) = 0;

  virtual llvm::Expected<std::unique_ptr<Kernel>>
  load(const KernelImage &image) = 0;
  virtual llvm::Expected<TensorMap> encode(const TensorMapSpec &spec) = 0;
  /// How many cubes the device holds at once, in whole clusters. The shape's
  /// grid is ignored.
  virtual llvm::Expected<uint32_t> residentCubes(Kernel &kernel,
                                                 const LaunchShape &shape) = 0;
  /// `parameters` holds the bytes of each kernel parameter. A fault is reported
  /// here or by the next `synchronize`.
  virtual llvm::Error launch(Kernel &kernel, const LaunchShape &shape,
                             llvm::ArrayRef<llvm::ArrayRef<char>> parameters,
                             Stream stream) = 0;
  virtual llvm::Error synchronize(Stream stream) = 0;

  /// What work on `stream` would now be part of.
  virtual llvm::Expected<Sequence> identify(Stream stream) {
    return Sequence{stream};
  }
  /// Makes an allocation or a kernel last as long as the graph that is being
  /// captured, however early it is freed or destroyed.
  virtual void keepMemory(const Sequence &, DevicePointer) {}
  virtual void keepKernel(const Sequence &, Kernel &) {}
};

} // namespace mlir::family

#endif // FAMILY_RUNTIME_DRIVER_H
