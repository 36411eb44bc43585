// What `--convert-family-to-launch-func` and the runtime agree on.

#ifndef FAMILY_RUNTIME_HOSTCALLS_H
#define FAMILY_RUNTIME_HOSTCALLS_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <string>
#include <vector>

namespace mlir::family::inline runtime {

/// How a launch uses an operand. A constant is in the host's own memory.
enum class Access : int64_t { Read, Write, Constant };

/// The last line of an embedded object: a PTX comment that holds JSON.
struct KernelNote {
  /// Also that of the functions below. Earlier versions are read too.
  static constexpr int64_t version = 2;

  /// A hash of the code and of the rest of the note.
  int64_t id = 0;
  std::string chip, entry;
  std::vector<int64_t> parameterBytes;
  bool startsEarly = false;
  /// The PTX of an object that is a cubin; or empty.
  std::string ptx;

  std::string print() const;
  /// Takes the note off the end of `object`. Nothing if it has none.
  static llvm::Expected<std::optional<KernelNote>>
  take(llvm::StringRef &object);
};

} // namespace mlir::family::inline runtime

// A launch calls these in order, and upstream's `mgpuLaunchKernel` before the
// last.
extern "C" {

void familyHostBeginLaunch(void *stream, const char *location);
/// The address on the device of an operand that spans `bytes` from `address`.
int64_t familyHostOperand(int64_t address, int64_t bytes,
                          mlir::family::Access access);
/// Reports if an operand overlaps an earlier one of the launch, and either is
/// written. `numbers` has its extents and then its strides.
void familyHostCheckOverlap(int64_t address, int64_t elementBytes, int64_t rank,
                            const int64_t *numbers, int64_t isWritten);
int64_t familyHostIsSimulated();
/// Reports, unless `holds`, that no variant suits.
void familyHostRequire(int64_t holds, const char *reason);
int64_t familyHostResidentCubes(int64_t kernel, int64_t units, int64_t cluster,
                                int64_t sharedBytes);
int64_t familyHostWorkspace(int64_t kernel, int64_t index, int64_t bytes,
                            int64_t zeroed);
/// `numbers` has the extents, the strides and then the box, `rank` of each.
void familyHostEncodeTensorMap(void *map, int64_t address, int64_t elementBytes,
                               int64_t rank, const int64_t *numbers,
                               int64_t swizzle);
/// Returns `stream`, as the token that later work depends on.
void *familyHostEndLaunch(void *stream);

// These two stand alone.

/// Reports `message`, unless `holds`.
void familyHostGuard(int64_t holds, const char *message);
/// Copies between memrefs in any memory, and waits. `numbers` has the address,
/// the extents and the strides of the source, and then those of the target.
/// With `hasKernel`, it returns 1 and does nothing if a kernel would do it
/// better.
int64_t familyHostCopy(const char *location, int64_t elementBytes, int64_t rank,
                       const int64_t *numbers, int64_t hasKernel);
}

#endif // FAMILY_RUNTIME_HOSTCALLS_H
