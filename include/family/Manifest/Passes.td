// Passes over manifests.

#ifndef FAMILY_MANIFEST_PASSES_TD
#define FAMILY_MANIFEST_PASSES_TD

include "mlir/Pass/PassBase.td"

def FamilyCheck : Pass<"family-check", "::mlir::ModuleOp"> {
  let summary = "Check manifests against their sources";
  let description = [{
    The rules that need only the manifest are the verifier of `family.manifest`.
    This pass also checks each manifest in the module against the files under
    `root`. That is by default the tree that the manifest lies in; if none of its
    files is there, a warning says that drift was not checked.

    - It runs the discovery rules and reports drift in both directions: a point
      in source that the manifest lacks, with the TOML to add, and a point in
      the manifest that its source lacks.
    - It instantiates each point that has an `instance`, for every chip that the
      point allows.
    - It checks measurement keys, fusion rules, citations and the manifest's own
      path, with a remark for each check that has no file to run against.

    A module without a manifest has the built-in one checked against the
    embedded kernels. The pass changes nothing, and fails on any error.

    ```sh
    fam-opt kernels/gb10/common/KERNEL_FAMILIES.toml --family-check
    ```
  }];
  let options = [
    Option<"root", "root", "std::string", "",
           "The folder that the manifest's paths start from, or none">
  ];
  // For the kernels that it parses.
  let dependentDialects = ["FamilyDialect", "math::MathDialect", "scf::SCFDialect"];
}

#endif // FAMILY_MANIFEST_PASSES_TD
