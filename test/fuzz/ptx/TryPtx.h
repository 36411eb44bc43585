// Loads any text as PTX, and runs what loads.

#ifndef FAMILY_TEST_FUZZ_PTX_TRYPTX_H
#define FAMILY_TEST_FUZZ_PTX_TRYPTX_H

#include "family/Simulator/Simulator.h"

namespace mlir::family {

/// Returns the error of loading, or nothing. Faults of the launches are
/// dropped.
inline std::string tryPtx(llvm::StringRef text) {
  auto simulator = llvm::cantFail(
      createSimulator(llvm::cantFail(findChip("sm_90a")), {.loopLimit = 64}));
  auto module = simulator->loadModule(text, "input");
  if (!module)
    return toString(module.takeError());
  constexpr uint32_t bytes = 4096, threads = 128;
  DevicePointer buffer = llvm::cantFail(simulator->allocate(bytes));
  llvm::cantFail(simulator->fill(buffer, {1}, bytes, 0));
  // Every parameter is made of the buffer's address.
  std::vector<DevicePointer> words(bytes, buffer);
  for (const std::string &entry : (*module)->entries()) {
    Kernel &kernel = *(*module)->kernel(entry);
    std::vector<llvm::ArrayRef<char>> parameters;
    for (auto parameter : simulator->properties(kernel).parameters)
      parameters.emplace_back(reinterpret_cast<char *>(words.data()),
                              parameter.bytes);
    llvm::consumeError(simulator->launch(
        kernel, {.block = {threads, 1, 1}, .dynamicSharedBytes = bytes},
        parameters, 0));
  }
  return "";
}

} // namespace mlir::family

#endif // FAMILY_TEST_FUZZ_PTX_TRYPTX_H
