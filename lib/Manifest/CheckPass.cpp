// The `family-check` pass.

#include "Dialect/Family/Transforms/Instantiate.h"
#include "Manifest/Checks.h"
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

/// Instantiates `instance` for `chip`. Its errors are moved to the point, since
/// it is the manifest that promises the chip.
static void checkFit(InstanceOp instance, const Chip &chip, const Place &point,
                     RuleReporter &report) {
  SmallVector<std::pair<Location, std::string>> errors;
  {
    ScopedDiagnosticHandler collect(
        instance.getContext(), [&](Diagnostic &diagnostic) {
          if (diagnostic.getSeverity() == DiagnosticSeverity::Error)
            errors.emplace_back(diagnostic.getLocation(), diagnostic.str());
        });
    if (failed(checkInstance(instance, chip)) && errors.empty())
      errors.emplace_back(instance.getLoc(), "instantiation failed");
  }
  for (const auto &[loc, message] : errors)
    report
        .error("S6", point["instance"],
               "the point allows " + chip.name + ", but @" +
                   instance.getSymName() +
                   " does not compile for it: " + message)
        .note(loc, "in the kernel here");
}

static LogicalResult checkSources(ManifestOp op, SourceTree &tree) {
  RuleReporter report;
  checkDrift(op, tree, report);
  // After drift, the instances would mostly repeat its errors.
  if (failed(report.getResult()))
    return failure();

  bool allExist = true;
  auto checkPoint = [&](PointAttr point, const Place &at) {
    if (!point.hasInstance())
      return;
    Operation *instance = tree.getInstance(point, at["instance"].getLoc());
    allExist &= instance != nullptr;
    for (const Chip &chip : allChips())
      if (instance && point.allowsChip(chip.name))
        checkFit(cast<InstanceOp>(instance), chip, at, report);
  };
  forEachAt(op.getManifest().getFamilies(), op.getPlace()["family"], report,
            [&](FamilyAttr family, const Place &at) {
              report.setSubject(family);
              forEachAt(family.getPoints(), at["point"], report, checkPoint);
            });
  return success(allExist && succeeded(report.getResult()));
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
