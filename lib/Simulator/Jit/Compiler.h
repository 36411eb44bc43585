// Compiles a kernel for the host, with the GPU's own operations as calls.

#ifndef FAMILY_SIMULATOR_JIT_COMPILER_H
#define FAMILY_SIMULATOR_JIT_COMPILER_H

#include "Simulator/Machine/Program.h"
#include "family/Runtime/Driver.h"
#include "family/Support/Chip.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/Module.h"

namespace mlir::family::sim {

/// A kernel as the NVPTX backend would get it.
struct Translation {
  std::unique_ptr<llvm::LLVMContext> context;
  std::unique_ptr<llvm::Module> module;
  llvm::Function *kernel = nullptr;
  /// The source location of each op, in the order of the text. An instruction's
  /// debug line is the index of its op; zero stands for the kernel.
  std::vector<std::string> locations;
};

/// A program, and the host code that it points into.
struct CompiledKernel : Kernel {
  Program program;
  std::shared_ptr<void> code;
};

llvm::Expected<std::unique_ptr<CompiledKernel>>
compile(Translation translation, const Chip &chip, uint64_t loopLimit);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_JIT_COMPILER_H
