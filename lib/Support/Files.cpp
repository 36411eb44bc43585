// Stages files beside their targets. LLVM's temporary files will not do: they
// take each % of a path for a placeholder, and a failed write for a crash.

#include "Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <atomic>
#include <csignal>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

using namespace llvm;
using namespace mlir::family;
namespace fs = sys::fs;

//===----------------------------------------------------------------------===//
// Stopping
//===----------------------------------------------------------------------===//

static std::atomic<int> stagings, delayedSignal;

static void stopOn(int signal) {
  delayedSignal = signal;
  if (stagings > 0)
    return;
  sys::RunInterruptHandlers();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void mlir::family::failCleanly() {
  std::signal(SIGXFSZ, SIG_IGN);
  for (int signal : {SIGHUP, SIGINT, SIGTERM})
    std::signal(signal, stopOn);
  install_out_of_memory_new_handler();
  install_bad_alloc_error_handler([](void *, const char *, bool) {
    constexpr StringLiteral message = "error: out of memory\n";
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
    _exit(1);
  });
}

//===----------------------------------------------------------------------===//
// Staging
//===----------------------------------------------------------------------===//

/// Opens a folder and takes its lock; or -1 if it is in use or has gone.
/// `isFresh` lets a file system without locks pass.
static int lockFolder(const std::string &folder, bool isFresh) {
  int descriptor =
      open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (descriptor < 0)
    return -1;
  fs::file_status opened, named;
  if ((flock(descriptor, LOCK_EX | LOCK_NB) == 0 ||
       (isFresh && errno != EWOULDBLOCK)) &&
      !fs::status(descriptor, opened) && !fs::status(folder, named) &&
      fs::equivalent(opened, named))
    return descriptor;
  close(descriptor);
  return -1;
}

Staging::Staging() { ++stagings; }

Staging::~Staging() {
  if (!folder.empty())
    (void)fs::remove_directories(folder);
  if (descriptor >= 0)
    close(descriptor);
  if (--stagings == 0 && delayedSignal)
    stopOn(delayedSignal);
}

Expected<std::unique_ptr<Staging>> Staging::create(StringRef parent) {
  auto nameOf = [&](unsigned number) {
    return ((parent.empty() ? "." : parent) + "/.family-partial-" +
            Twine(number))
        .str();
  };
  for (unsigned number = 0; number < 4 || fs::exists(nameOf(number)); ++number)
    if (int stale = lockFolder(nameOf(number), /*isFresh=*/false); stale >= 0) {
      (void)fs::remove_directories(nameOf(number));
      close(stale);
    }
  std::unique_ptr<Staging> staging(new Staging);
  constexpr unsigned mostWriters = 1 << 16;
  for (unsigned number = 0; number < mostWriters; ++number) {
    std::error_code code = fs::create_directory(
        nameOf(number), /*IgnoreExisting=*/false, fs::owner_all);
    if (code == std::errc::file_exists)
      continue;
    if (code)
      return errorCodeToError(code);
    staging->descriptor = lockFolder(nameOf(number), /*isFresh=*/true);
    if (staging->descriptor >= 0) {
      staging->folder = nameOf(number);
      return staging;
    }
    if (errno == EMFILE || errno == ENFILE)
      break;
  }
  return errorCodeToError(make_error_code(std::errc::too_many_files_open));
}

//===----------------------------------------------------------------------===//
// Files
//===----------------------------------------------------------------------===//

static Error writeAndClose(StringRef path, PrintFile print, bool reachesDisk) {
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(path, descriptor))
    return errorCodeToError(code);
  raw_fd_ostream os(descriptor, /*shouldClose=*/true);
  Error error = print(os);
  os.flush();
  std::error_code code;
  if (reachesDisk && fsync(descriptor))
    code = errnoAsErrorCode();
  os.close();
  if (os.has_error())
    code = os.error();
  os.clear_error();
  return joinErrors(std::move(error), errorCodeToError(code));
}

Error mlir::family::writeInPlace(StringRef path, PrintFile print) {
  return writeAndClose(path, print, /*reachesDisk=*/false);
}

static Error cannotWrite(StringRef path, Error cause) {
  if (!cause)
    return cause;
  return createStringError("cannot write " + path + ": " +
                           toString(std::move(cause)));
}

Expected<PendingFile> PendingFile::write(StringRef path, PrintFile print) {
  PendingFile file;
  SmallString<256> real;
  bool replaces = !fs::real_path(path, real);
  file.path = path;
  file.target = replaces ? real.str() : path;
  // A link without a real path leads to a pipe or to nothing, and must stay.
  if (replaces ? !fs::is_regular_file(real) : fs::is_symlink_file(path))
    return cannotWrite(path, createStringError("it is not a regular file"));
  if (Error error = Staging::create(sys::path::parent_path(file.target))
                        .moveInto(file.staging))
    return cannotWrite(path, std::move(error));
  std::string staged = file.staging->path("file");
  if (Error error = writeAndClose(staged, print, /*reachesDisk=*/true))
    return cannotWrite(path, std::move(error));
  if (ErrorOr<fs::perms> permissions = fs::getPermissions(file.target))
    (void)fs::setPermissions(staged, *permissions);
  return file;
}

Error PendingFile::commit() {
  return cannotWrite(
      path, errorCodeToError(fs::rename(staging->path("file"), target)));
}

bool mlir::family::isStream(StringRef path) {
  return path == "-" || path == "/dev/null";
}

Error mlir::family::writeFile(StringRef path, StringRef contents) {
  if (path == "-")
    outs() << contents;
  if (isStream(path))
    return Error::success();
  auto print = [&](raw_ostream &os) {
    os << contents;
    return Error::success();
  };
  if (fs::file_status status; !fs::status(path, status) && fs::is_other(status))
    return cannotWrite(path, writeInPlace(path, print));
  Expected<PendingFile> file = PendingFile::write(path, print);
  return file ? file->commit() : file.takeError();
}
