// What the C API's handles hold.

#ifndef FAMILY_CAPI_HANDLES_H
#define FAMILY_CAPI_HANDLES_H

#include "Runtime/Errors.h"
#include "family-c/Runtime.h"
#include "family/Runtime/Executable.h"

#include <mutex>

struct FamilyError {
  std::string message;
};

struct FamilyBundle {
  std::shared_ptr<const mlir::family::Bundle> contents;
};

struct FamilyDevice {
  struct State {
    std::unique_ptr<mlir::family::Driver> driver;
    /// Held for each use of the driver, or of an executable on it.
    std::mutex turn;
  };
  explicit FamilyDevice(std::unique_ptr<mlir::family::Driver> driver) {
    state->driver = std::move(driver);
  }

  std::shared_ptr<State> state = std::make_shared<State>();
};

struct FamilyExecutable {
  FamilyBundle bundle;
  FamilyDevice device;
  std::unique_ptr<mlir::family::Executable> loaded;
};

namespace mlir::family::capi {

/// An argument that must not be null, and its name.
using Required = std::pair<const void *, const char *>;

/// Runs `body` unless an argument is null, and hands any error to C.
inline FamilyError *attempt(std::initializer_list<Required> arguments,
                            llvm::function_ref<llvm::Error()> body) {
  for (auto [pointer, name] : arguments)
    if (!pointer)
      return new FamilyError{std::string("'") + name + "' is null"};
  llvm::Error error = body();
  return error ? new FamilyError{llvm::toString(std::move(error))} : nullptr;
}

inline std::string textOr(const char *text, llvm::StringRef fallback = "") {
  return text && *text ? text : fallback.str();
}

} // namespace mlir::family::capi

#endif // FAMILY_CAPI_HANDLES_H
