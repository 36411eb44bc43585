// The state that the rewrites of a kernel for the host share.

#ifndef FAMILY_SIMULATOR_JIT_EMITTER_H
#define FAMILY_SIMULATOR_JIT_EMITTER_H

#include "Simulator/Machine/Operations.h"
#include "family/Support/Chip.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"

namespace mlir::family::sim {

/// Builds calls to the machine in `function`, which is a `Program::Entry`.
class Emitter : public llvm::IRBuilder<> {
public:
  enum Argument : uint8_t { ThreadState, Unit, Cube, Parameters };

  Emitter(llvm::Function &function, Program &program, const Chip &chip,
          llvm::ArrayRef<std::string> locations)
      : IRBuilder(function.getContext()), function(function), program(program),
        chip(chip), locations(locations) {}

  /// An error at the op that `at` came from.
  llvm::Error refuse(const llvm::Instruction &at,
                     const llvm::Twine &message) const;
  Site &createSite(const llvm::Instruction &at, const char *name,
                   Operation *operation = nullptr);

  /// The address of an object or function of the host.
  template <typename T>
  llvm::Constant *hostAddress(T *pointer) {
    return llvm::ConstantExpr::getIntToPtr(
        getInt64(reinterpret_cast<uintptr_t>(pointer)), getPtrTy());
  }
  template <typename F>
  llvm::Value *callHost(F *callee, llvm::Type *result,
                        llvm::ArrayRef<llvm::Value *> arguments) {
    auto types = llvm::map_to_vector(
        arguments, [](llvm::Value *value) { return value->getType(); });
    return CreateCall(llvm::FunctionType::get(result, types, false),
                      hostAddress(callee), arguments);
  }

  /// A variable in the host's frame.
  llvm::Value *createVariable(llvm::Type *type);
  void storeSlot(unsigned index, llvm::Value *value);
  llvm::Value *loadSlot(unsigned index, llvm::Type *type);
  /// Runs the site's operation on `operands`, which go in the first slots.
  void execute(const Site &site, llvm::ArrayRef<llvm::Value *> operands = {});
  /// Replaces the results of `call` with `result(index, type)`, and erases it.
  void
  replaceCall(llvm::CallInst &call,
              llvm::function_ref<llvm::Value *(unsigned, llvm::Type *)> result);
  llvm::Value *readRegister(Argument file, size_t byteOffset);

  /// The instructions of one class, gathered before any is rewritten.
  template <typename T>
  std::vector<T *> collect() const {
    std::vector<T *> found;
    for (llvm::BasicBlock &block : function)
      for (llvm::Instruction &instruction : block)
        if (auto *match = llvm::dyn_cast<T>(&instruction))
          found.push_back(match);
    return found;
  }

  llvm::Function &function;
  Program &program;
  const Chip &chip;

private:
  llvm::Value *slotAddress(unsigned index);

  llvm::ArrayRef<std::string> locations;
  llvm::Value *slots = nullptr;
};

// Instructions.cpp

/// The words of a call's inline PTX without their punctuation, or nothing if it
/// calls something else.
std::optional<llvm::SmallVector<llvm::StringRef>>
splitPtx(const llvm::CallInst &call);
/// The value of a word of inline PTX that is `$n` or a number, else null.
llvm::Value *findPtxOperand(const llvm::CallInst &call, llvm::StringRef word);
/// Moves the text of each call of `__assertfail` out of memory, into the call.
void detachAssertionTexts(Emitter &emitter);
/// Rewrites the remaining intrinsics and inline PTX, or refuses them.
llvm::Error lowerInstructions(Emitter &emitter,
                              llvm::ArrayRef<llvm::CallInst *> calls);

// Products.cpp

/// Rewrites `wgmma` and ties, and guards each use of an accumulator. It takes
/// those calls out of `calls`.
llvm::Error lowerProducts(Emitter &emitter,
                          std::vector<llvm::CallInst *> &calls);
/// Makes every `extractvalue` take straight from the call that made the value.
void splitAggregates(Emitter &emitter);

// Instrumentation.cpp

/// Gives each atomic the ordering that it has on the device.
void normaliseAtomics(Emitter &emitter);
/// Gives shared and local arrays their addresses, and routes every access
/// through the machine. Nothing before it may add an access of its own.
llvm::Error lowerMemory(Emitter &emitter);
/// Turns what would crash or hang the host into faults.
void insertGuards(Emitter &emitter, uint64_t loopLimit);

} // namespace mlir::family::sim

#endif // FAMILY_SIMULATOR_JIT_EMITTER_H
