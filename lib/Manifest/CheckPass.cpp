// The `family-check` pass.

#include "Manifest/Checks.h"
#include "family/Dialect/Family/IR/KernelOps.h"
#include "family/Manifest/Manifest.h"
#include "family/Manifest/Passes.h"
#include "family/Support/Chip.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::family {
#define GEN_PASS_DEF_FAMILYCHECK
#include "family/Manifest/Passes.h.inc"
} // namespace mlir::family

using namespace mlir;
using namespace mlir::family;

/// Requires that the instance of `point` exists.
static LogicalResult checkPoint(PointAttr point, const Place &place,
                                SourceTree &tree) {
  return success(tree.getInstance(point, place["instance"].getLoc()));
}

static LogicalResult checkSources(ManifestOp op, SourceTree &tree) {
  RuleReporter report;
  checkDrift(op, tree, report);
  // After drift, the instances would mostly repeat its errors.
  if (failed(report.getResult()))
    return failure();

  bool allFit = true;
  auto visitPoint = [&](PointAttr point, const Place &at) {
    if (point.hasInstance())
      allFit &= succeeded(checkPoint(point, at, tree));
  };
  forEachAt(op.getManifest().getFamilies(), op.getPlace()["family"], report,
            [&](FamilyAttr family, const Place &at) {
              forEachAt(family.getPoints(), at["point"], report, visitPoint);
            });
  return success(allFit);
}

namespace {

struct CheckPass : family::impl::FamilyCheckBase<CheckPass> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    auto manifests = llvm::to_vector(getOperation().getOps<ManifestOp>());
    if (failed(manifests.empty() ? checkBuiltin() : check(manifests)))
      signalPassFailure();
  }

  LogicalResult checkBuiltin() {
    if (root.hasValue())
      return emitError(getOperation().getLoc(),
                       "'root' is given, but the input has no manifest");
    OwningOpRef<ManifestOp> builtin = loadBuiltinManifest(&getContext());
    SourceTree tree = SourceTree::builtin();
    return builtin ? checkSources(*builtin, tree) : failure();
  }

  LogicalResult check(ArrayRef<ManifestOp> manifests) {
    // The rules that need no files are the op's verifier, and have run.
    if (!root.hasValue())
      return success();
    llvm::Expected<SourceTree> tree = SourceTree::open(root);
    if (!tree)
      return emitError(UnknownLoc::get(&getContext()),
                       llvm::toString(tree.takeError()));
    bool allPass = true;
    for (ManifestOp op : manifests) {
      allPass &= succeeded(checkSources(op, *tree));
      RuleReporter report;
      checkReferences(op, *tree, report);
      allPass &= succeeded(report.getResult());
    }
    return success(allPass);
  }
};

} // namespace
