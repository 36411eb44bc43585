// --family-share-kernels: one kernel for all the launches that need the same.

#include "Support/Location.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Dialect/Family/Transforms/Passes.h"

#include <map>

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYSHAREKERNELS
#include "family/Dialect/Family/Transforms/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;

/// Equal for identical kernels, and seldom for others.
static size_t hashBody(KernelOp kernel) {
  // A kernel is named after its instance, with numbers added.
  llvm::hash_code hash = hash_value(kernel.getSymName().rtrim("_0123456789"));
  kernel.getBody()->walk([&](Operation *op) {
    hash = hash_combine(hash, OperationEquivalence::computeHash(
                                  op, OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::ignoreHashValue,
                                  OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

static bool areIdentical(KernelOp a, KernelOp b) {
  return a.getPartitioning() == b.getPartitioning() &&
         a->getDiscardableAttrDictionary() ==
             b->getDiscardableAttrDictionary() &&
         OperationEquivalence::isRegionEquivalentTo(
             &a.getBodyRegion(), &b.getBodyRegion(),
             OperationEquivalence::IgnoreLocations);
}

/// As much of a chain of calls as is true of both, from the innermost place
/// out.
static Location getCommonPart(Location a, Location b) {
  if (a == b)
    return a;
  auto first = dyn_cast<CallSiteLoc>(a), second = dyn_cast<CallSiteLoc>(b);
  if (!first && !second)
    return UnknownLoc::get(a.getContext());
  Location callee = getCommonPart(first ? first.getCallee() : a,
                                  second ? second.getCallee() : b);
  if (!first || !second || first.getCallee() != second.getCallee())
    return callee;
  Location caller = getCommonPart(first.getCaller(), second.getCaller());
  return isa<UnknownLoc>(caller) ? callee : CallSiteLoc::get(callee, caller);
}

/// Notes at each op of `kept` what is also true of its like in `other`.
static void mergeLocations(KernelOp kept, KernelOp other) {
  SmallVector<Location> theirs;
  other.getBody()->walk([&](Operation *op) { theirs.push_back(op->getLoc()); });
  ArrayRef<Location> rest = theirs;
  kept.getBody()->walk([&](Operation *op) {
    Location own = op->getLoc();
    std::optional<Location> sofar = getSharedPart(own);
    Location common = getCommonPart(sofar.value_or(own), rest.consume_front());
    if (sofar)
      own = cast<FusedLoc>(own).getLocations().front();
    if (common != own)
      op->setLoc(markShared(own, common));
  });
}

namespace {

struct ShareKernels : family::impl::FamilyShareKernelsBase<ShareKernels> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    std::map<size_t, SmallVector<KernelOp, 1>> kept;
    llvm::MapVector<KernelOp, KernelOp> replacements;
    auto share = [&](KernelOp kernel) {
      auto [entry, isNew] = replacements.try_emplace(kernel, kernel);
      if (!isNew)
        return entry->second;
      auto &similar = kept[hashBody(kernel)];
      KernelOp *twin = llvm::find_if(
          similar, [&](KernelOp other) { return areIdentical(kernel, other); });
      return entry->second =
                 twin == similar.end() ? similar.emplace_back(kernel) : *twin;
    };
    getOperation().walk([&](LaunchOp launch) {
      if (SymbolTable::getNearestSymbolTable(launch) != getOperation())
        return;
      SmallVector<Attribute> variants;
      for (auto variant : launch.getVariants().getAsRange<VariantAttr>()) {
        auto kernel = symbols.lookup<KernelOp>(variant.getKernel().getAttr());
        if (kernel && kernel.getConcrete())
          variant = VariantAttr::get(&getContext(),
                                     FlatSymbolRefAttr::get(share(kernel)),
                                     variant.getAxis(), variant.getLimit());
        variants.push_back(variant);
      }
      launch.setVariantsAttr(ArrayAttr::get(&getContext(), variants));
    });
    for (auto [kernel, shared] : replacements)
      if (kernel != shared) {
        mergeLocations(shared, kernel);
        symbols.erase(kernel);
      }
  }
};

} // namespace
