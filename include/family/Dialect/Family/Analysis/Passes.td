// Passes that report on kernels and leave them unchanged.

#ifndef FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD
#define FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD

include "mlir/Pass/PassBase.td"

def FamilyDescribe : Pass<"family-describe", "::mlir::ModuleOp"> {
  let summary = "Prints the level table and every query of each partitioning";
  let description = [{
    Describes each partitioning attribute on each op, in the order of the input,
    on standard output. A template is described through the `family.instance`
    ops that bind its parameters, and by itself if its defaults bind them all.

    `format=text` gives the level table and the queries. `format=json` gives a
    list with an object for each partitioning, in which a query that has no
    answer, or none before launch, is `null`. `format=svg` draws who owns which
    tile, for levels of up to 4,096 tiles. Planes have 32 units.

    ```sh
    fam-opt kernel.mlir --family-describe=format=json
    ```
  }];
  let options = [
    Option<"format", "format", "std::string", "\"text\"", "text, json or svg">,
  ];
}

#endif // FAMILY_DIALECT_FAMILY_ANALYSIS_PASSES_TD
