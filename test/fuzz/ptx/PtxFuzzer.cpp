// Fuzzes the PTX parser, the lifting of what it reads, and the machine.

#include "TryPtx.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mlir::family::tryPtx({reinterpret_cast<const char *>(data), size});
  return 0;
}
