// The limits within which a model's calls are inlined.

#include "Conversion/LinalgToFamily/Model.h"
#include "mlir/Analysis/CallGraph.h"
#include "llvm/ADT/SCCIterator.h"

using namespace mlir;
using namespace mlir::family;

static constexpr size_t maxCallDepth = 64, maxInlinedOps = 1 << 20;

LogicalResult family::checkCalls(ModuleOp module) {
  struct Inlined {
    size_t depth = 0, ops = 0;
  };
  DenseMap<const CallGraphNode *, Inlined> measured;
  size_t added = 0;
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  // Callees come before their callers, unless they are recursive.
  for (auto cycle = llvm::scc_begin(&graph); !cycle.isAtEnd(); ++cycle)
    for (const CallGraphNode *node : *cycle) {
      if (node->isExternal())
        continue;
      Inlined own;
      auto measure = [&](Operation *op) -> WalkResult {
        ++own.ops;
        auto call = dyn_cast<func::CallOp>(op);
        CallGraphNode *callee =
            call ? graph.resolveCallable(call, symbols) : nullptr;
        if (!callee || callee->isExternal())
          return success();
        if (!measured.contains(callee))
          return call.emitError()
                 << "this call of @" << call.getCallee() << " is recursive";
        Inlined inner = measured.at(callee);
        own = {std::max(own.depth, inner.depth + 1), own.ops + inner.ops};
        added += inner.ops;
        if (own.depth > maxCallDepth)
          return call.emitError() << "this call of @" << call.getCallee()
                                  << " nests deeper than " << maxCallDepth;
        if (added > maxInlinedOps)
          return call.emitError()
                 << "inlining makes more than " << maxInlinedOps << " ops";
        return success();
      };
      if (node->getCallableRegion()->walk(measure).wasInterrupted())
        return failure();
      measured[node] = own;
    }
  return success();
}
