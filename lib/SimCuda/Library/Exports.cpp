// The symbols of libcuda.so.1. The loader binds each to a function that may lie
// in another library, so the wheel needs no second copy of LLVM.

#include "SimCuda/Entries.h"

// The loader may call a resolver before the sanitizers have started.
#define FAMILY_EXPORT(symbol)                                                  \
  extern "C" {                                                                 \
  [[clang::no_sanitize("address", "undefined")]] auto resolve##symbol()        \
      -> void (*)() {                                                          \
    return familySim_##symbol;                                                 \
  }                                                                            \
  [[gnu::ifunc("resolve" #symbol)]] void symbol();                             \
  }
#define FAMILY_EXPORT_ONE(name, suffix, ...) FAMILY_EXPORT(name##suffix)
#define FAMILY_EXPORT_BOTH(name, suffix, perThread, ...)                       \
  FAMILY_EXPORT(name##suffix) FAMILY_EXPORT(name##suffix##perThread)

FAMILY_ALL_ENTRIES(FAMILY_EXPORT_ONE, FAMILY_EXPORT_BOTH)
