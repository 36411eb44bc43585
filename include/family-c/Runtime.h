// The C API that loads and runs bundles; see docs/embedding.md.
//
// A function that returns a `FamilyError *` returns null on success, and on
// failure leaves its results unset. Any thread may call any function; calls on
// one device take turns. Handles may be freed in any order, and freeing null
// does nothing. A string lives as long as the handle that it came from.

#ifndef FAMILY_C_RUNTIME_H
#define FAMILY_C_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct FamilyError FamilyError;
typedef struct FamilyBundle FamilyBundle;
typedef struct FamilyDevice FamilyDevice;
typedef struct FamilyExecutable FamilyExecutable;
typedef struct FamilyReplay FamilyReplay;

enum { FamilyMaxRank = 32, FamilyDynamic = -1 };

/// The library's version, such as "0.1.0".
const char *familyVersion(void);

const char *familyErrorMessage(const FamilyError *error);
void familyErrorFree(FamilyError *error);

//===----------------------------------------------------------------------===//
// Tensors
//===----------------------------------------------------------------------===//

/// Where a tensor's data is. A GPU needs a copy of a host tensor; the simulator
/// only if the data is not aligned to 16 bytes.
enum { FamilyOnDevice, FamilyOnHost };

typedef struct {
  /// As MLIR spells it, such as "bf16". "i64" also serves for "index".
  const char *type;
  size_t rank;
  const int64_t *shape;
  /// In elements. They must be those of a dense row-major tensor, or null.
  const int64_t *strides;
  void *data;
  int32_t place;
} FamilyTensor;

typedef struct {
  const char *type;
  size_t rank;
  /// `FamilyDynamic` where the extent depends on the call.
  int64_t shape[FamilyMaxRank];
} FamilyTensorType;

//===----------------------------------------------------------------------===//
// Bundles
//===----------------------------------------------------------------------===//

/// Loads a folder. A damaged bundle, or one of a later version, is an error.
FamilyError *familyBundleRead(const char *folder, FamilyBundle **bundle);
FamilyError *familyBundleWrite(const FamilyBundle *bundle, const char *folder);
void familyBundleFree(FamilyBundle *bundle);

/// Null if the bundle is.
const char *familyBundleChip(const FamilyBundle *bundle);
/// Null past the last entry.
const char *familyBundleEntryName(const FamilyBundle *bundle, size_t index);

/// Here and below, a null `entry` means the bundle's only one.
FamilyError *familyBundleCountTensors(const FamilyBundle *bundle,
                                      const char *entry, size_t *numInputs,
                                      size_t *numOutputs);

/// The type of tensor `index` of an entry, counting inputs and then outputs.
FamilyError *familyBundleTensorType(const FamilyBundle *bundle,
                                    const char *entry, size_t index,
                                    FamilyTensorType *type);

/// The outputs' types for these inputs, whose data is not looked at.
FamilyError *
familyBundleInferOutputs(const FamilyBundle *bundle, const char *entry,
                         const FamilyTensor *inputs, size_t numInputs,
                         FamilyTensorType *outputs, size_t numOutputs);

//===----------------------------------------------------------------------===//
// Devices
//===----------------------------------------------------------------------===//

/// Opens a GPU in its primary context, which the CUDA runtime also uses.
FamilyError *familyDeviceOpenCuda(int ordinal, FamilyDevice **device);
void familyDeviceFree(FamilyDevice *device);

/// The chip to compile for; null if the device is older than all of them.
const char *familyDeviceChip(const FamilyDevice *device);

/// Memory aligned to 256 bytes, which must be released before the device is
/// freed. Memory from `cudaMalloc` serves as well.
FamilyError *familyDeviceAllocate(FamilyDevice *device, size_t bytes,
                                  void **pointer);
FamilyError *familyDeviceRelease(FamilyDevice *device, void *pointer);
FamilyError *familyDeviceUpload(FamilyDevice *device, void *to,
                                const void *from, size_t bytes);
FamilyError *familyDeviceDownload(FamilyDevice *device, void *to,
                                  const void *from, size_t bytes);

//===----------------------------------------------------------------------===//
// Executables
//===----------------------------------------------------------------------===//

FamilyError *familyExecutableLoad(const FamilyBundle *bundle,
                                  FamilyDevice *device,
                                  FamilyExecutable **executable);

/// Set `size` to its `sizeof`. Any other field may be left zero.
typedef struct {
  size_t size;
  /// If set, no kernel starts before the one before it has ended.
  uint32_t noOverlap;
  /// Sizes persistent grids as if the device had at most this many.
  uint32_t multiprocessors;
} FamilyLoadOptions;

FamilyError *familyExecutableLoadWithOptions(const FamilyBundle *bundle,
                                             FamilyDevice *device,
                                             const FamilyLoadOptions *options,
                                             FamilyExecutable **executable);

/// What a captured graph uses of it lasts as long as that graph.
void familyExecutableFree(FamilyExecutable *executable);

/// The executable's bundle, which the caller does not free.
const FamilyBundle *familyExecutableBundle(const FamilyExecutable *executable);

/// Checks the tensors' types, shapes, strides, alignment and overlap, and
/// enqueues the entry on `stream`: a `CUstream`, or null for the default one.
/// If any tensor is on the host, it also waits for the stream. An output may
/// overlap nothing, but may be the very input that the entry updates in place.
FamilyError *familyExecutableRun(FamilyExecutable *executable,
                                 const char *entry, const FamilyTensor *inputs,
                                 size_t numInputs, const FamilyTensor *outputs,
                                 size_t numOutputs, void *stream);

/// The bytes of scratch memory that a call on these inputs needs. Their data is
/// not looked at.
FamilyError *familyExecutableScratchBytes(FamilyExecutable *executable,
                                          const char *entry,
                                          const FamilyTensor *inputs,
                                          size_t numInputs, size_t *bytes);

/// `familyExecutableRun`, with the call's temporaries and workspaces in the
/// caller's memory: a dense tensor of any type, alignment and contents, which
/// overlaps no other. On a GPU it must be on the device. Null means none.
FamilyError *
familyExecutableRunWithScratch(FamilyExecutable *executable, const char *entry,
                               const FamilyTensor *inputs, size_t numInputs,
                               const FamilyTensor *outputs, size_t numOutputs,
                               void *stream, const FamilyTensor *scratch);

/// Waits for the stream, and reports a kernel's fault. After one on a GPU, the
/// process cannot use that GPU again.
FamilyError *familyExecutableSynchronize(FamilyExecutable *executable,
                                         void *stream);

//===----------------------------------------------------------------------===//
// Replays
//===----------------------------------------------------------------------===//

/// Waits for `stream`, runs a call once, and records it as one CUDA graph. The
/// tensors must be on the device, and outlive the replay. The simulator has no
/// graphs: there a replay repeats the call, and also takes host tensors.
FamilyError *
familyExecutableRecord(FamilyExecutable *executable, const char *entry,
                       const FamilyTensor *inputs, size_t numInputs,
                       const FamilyTensor *outputs, size_t numOutputs,
                       void *stream, FamilyReplay **replay);

/// Enqueues the recorded call, on whatever its tensors then hold.
FamilyError *familyReplayRun(FamilyReplay *replay, void *stream);

void familyReplayFree(FamilyReplay *replay);

#ifdef __cplusplus
}
#endif

#endif // FAMILY_C_RUNTIME_H
