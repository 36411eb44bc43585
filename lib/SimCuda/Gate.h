// Turns a C++ function into one of the driver API. The gate takes the lock,
// checks what the call needs, and looks up handles.

#ifndef FAMILY_LIB_SIMCUDA_GATE_H
#define FAMILY_LIB_SIMCUDA_GATE_H

#include "SimCuda/Entries.h"
#include "SimCuda/State.h"

namespace mlir::family::simcuda {

enum class Needs { Nothing, Init, Context };

/// Calls `body` with the lock held, if the driver has what it needs.
CUresult enter(Needs needs, bool isPerThread,
               llvm::function_ref<CUresult()> body);

/// A parameter of type `T` is passed as a `Given`.
template <typename T>
struct Argument {
  using Given = T;
  static CUresult check(T) { return CUDA_SUCCESS; }
  static T get(T given) { return given; }
};

/// A reference is a pointer that must not be null.
template <typename T>
struct Argument<T &> {
  using Given = T *;
  static CUresult check(T *given) {
    CU_REQUIRE(given, INVALID_VALUE, "a pointer argument is null");
    return CUDA_SUCCESS;
  }
  static T &get(T *given) { return *given; }
};

/// A reference to an object is its handle.
template <typename T>
  requires requires { typename T::Handle; }
struct Argument<T &> {
  using Given = typename T::Handle;
  static CUresult check(Given given) {
    CU_REQUIRE(T::find(given), INVALID_HANDLE,
               "a handle was destroyed, or never made");
    return CUDA_SUCCESS;
  }
  static T &get(Given given) { return *T::find(given); }
};

template <auto function, Needs needs, bool isPerThread = false>
struct Gate;

template <typename... Parameters, CUresult (*function)(Parameters...),
          Needs needs, bool isPerThread>
struct Gate<function, needs, isPerThread> {
  static CUresult call(typename Argument<Parameters>::Given... given) {
    return enter(needs, isPerThread, [&] {
      CUresult status = CUDA_SUCCESS;
      ((status = status ? status : Argument<Parameters>::check(given)), ...);
      return status ? status : function(Argument<Parameters>::get(given)...);
    });
  }
};

} // namespace mlir::family::simcuda

// These are the signatures of CUDA 13, whose header alone declares them all.
#if CUDA_VERSION / 1000 == 13
#define FAMILY_CHECK_SIGNATURE(symbol, ...)                                    \
  static_assert(std::is_same_v<decltype(::symbol), decltype(__VA_ARGS__)>);
#else
#define FAMILY_CHECK_SIGNATURE(...)
#endif

#define FAMILY_DEFINE(symbol, ...)                                             \
  void (*const familySim_##symbol)() =                                         \
      reinterpret_cast<void (*)()>(&Gate<__VA_ARGS__>::call);
#define FAMILY_DEFINE_ONE(name, suffix, since, needs, function)                \
  FAMILY_CHECK_SIGNATURE(name##suffix, Gate<function, Needs::needs>::call)     \
  FAMILY_DEFINE(name##suffix, function, Needs::needs)
#define FAMILY_DEFINE_BOTH(name, suffix, perThread, since, function)           \
  FAMILY_CHECK_SIGNATURE(name##suffix, Gate<function, Needs::Context>::call)   \
  FAMILY_DEFINE(name##suffix, function, Needs::Context)                        \
  FAMILY_DEFINE(name##suffix##perThread, function, Needs::Context, true)

/// Ends the file of a group of Entries.h.
#define FAMILY_DEFINE_ENTRIES(group)                                           \
  FAMILY_##group##_ENTRIES(FAMILY_DEFINE_ONE, FAMILY_DEFINE_BOTH)

#endif // FAMILY_LIB_SIMCUDA_GATE_H
