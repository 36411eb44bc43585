// Writing files and folders so that a failure leaves what was there before.

#ifndef FAMILY_LIB_SUPPORT_FILES_H
#define FAMILY_LIB_SUPPORT_FILES_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <string>

namespace mlir::family {

/// A hidden, empty folder from which finished work is renamed into its parent.
/// It is removed with this object. If the process is killed first, the next one
/// that stages in the same parent removes it.
class Staging {
public:
  static llvm::Expected<std::unique_ptr<Staging>>
  create(llvm::StringRef parent);
  Staging(const Staging &) = delete;
  ~Staging();

  std::string path(llvm::StringRef name) const {
    return folder + "/" + name.str();
  }
  /// Leaves the folder where it is.
  void abandon() { folder.clear(); }

private:
  Staging();

  std::string folder;
  /// Holds the lock that marks the folder as in use.
  int descriptor = -1;
};

using PrintFile = llvm::function_ref<llvm::Error(llvm::raw_ostream &)>;

/// Writes straight to `path`. The error does not name it.
llvm::Error writeInPlace(llvm::StringRef path, PrintFile print);

/// A file that is written whole and on the disk, but not yet at its path.
/// Errors name that path. A link there is followed, and permissions are kept.
class PendingFile {
public:
  static llvm::Expected<PendingFile> write(llvm::StringRef path,
                                           PrintFile print);
  llvm::Error commit();

private:
  std::string path, target;
  std::unique_ptr<Staging> staging;
};

/// Whether `path` is "-", for the standard output, or "/dev/null".
bool isStream(llvm::StringRef path);

/// Replaces a file in one step, or writes to a stream, a pipe or a device.
llvm::Error writeFile(llvm::StringRef path, llvm::StringRef contents);

/// For the `main` of a tool, after any `InitLLVM`. Running out of memory, or
/// into the limit on a file's size, becomes an error message. A signal to stop
/// waits until nothing is staged.
void failCleanly();

} // namespace mlir::family

#endif // FAMILY_LIB_SUPPORT_FILES_H
