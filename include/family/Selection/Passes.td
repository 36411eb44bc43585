// Passes that choose a family and a point for each node.

#ifndef FAMILY_SELECTION_PASSES_TD
#define FAMILY_SELECTION_PASSES_TD

include "mlir/Pass/PassBase.td"

// The options that say what is asked of which manifest.
defvar QueryOptions = [
  Option<"manifest", "manifest", "std::string", "\"\"",
         "A .toml or .mlir file; by default the module's manifest, else the built-in one">,
  Option<"root", "root", "std::string", "\"\"",
         "The folder that the manifest's paths start from, or none not to check its sources; its tree by default">,
  Option<"chip", "chip", "std::string", "\"sm_90a\"", "The chip to select for">,
  Option<"point", "point", "std::string", "\"\"",
         "The instance or launch of a point to force; an error where it is not eligible">,
  ListOption<"rows", "rows", "int64_t", "The row counts; 1 by default">,
  ListOption<"modes", "mode", "std::string",
             "The modes; by default decode for one row and multi_seq for more">,
  ListOption<"settings", "settings", "std::string",
             "NAME=VALUE pairs that override the circuit's settings">,
  ListOption<"compare", "compare", "std::string",
             "Files with the planned graphs of models that are already supported">,
  Option<"device", "device", "std::string", "\"\"",
         "Ignore evidence that was measured on another device">,
  Option<"smCount", "sm-count", "unsigned", "0",
         "The number of multiprocessors, in place of the manifest's">,
  Option<"strict", "strict", "bool", "false",
         "Fail on a node that is not Shared, and on anything left unknown">
];

defvar FormatOption = Option<"format", "format", "std::string", "\"text\"",
                             "text, markdown or json">;

// A pass that may parse kernels and graphs from other files.
class QueryPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::family::FamilyDialect",
    "::mlir::func::FuncDialect", "::mlir::gpu::GPUDialect",
    "::mlir::math::MathDialect", "::mlir::NVVM::NVVMDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
}

def FamilySelect : QueryPass<"family-select"> {
  let summary = "Choose a family and a point for each node";
  let description = [{
    Classifies each `family.node` against a manifest, and leaves the result
    under `family.selection` on the node, and under `family.workspaces` and
    `family.flags` on its function. Among eligible points the fastest wins: by
    evidence for the node's shape, else by a roofline in whole waves.

    The manifest is first held to its sources, and any drift is an error.

    A node on tensors whose point names an instance becomes a `family.launch`.
    The instance and its kernel are copied into the module, renamed if their
    names are taken. A point with a `launch` comes as a `gpu.binary`, and its
    twin as the variant after it. With dynamic extents the launch gets up to three variants
    on one axis; `rows` says what row count to expect. If the manifest has
    instances and none is eligible for such a node, that is an error with a note
    for each reason.

    ```mlir
    %y = family.launch @linear_64x64 if m <= 128 else @linear_128x256
        ins(%x, %w : ...) outs(%empty : ...) axes [[m, k], [n, k], [m, n]]
        attributes {family.selection = [#family.selection<...>, #family.selection<...>]}
    ```
  }];
  let options = QueryOptions;
}

def FamilyReport : QueryPass<"family-report"> {
  let summary = "Print what selection makes of each node, worst gap first";
  let description = [{
    Selects as `--family-select` does, leaves the IR alone, and prints to
    standard output each node's family, point, class, evidence and share of the
    estimated time, then the flags and the workspaces.

    It takes linalg too, and converts a copy as the pipelines do. A function on
    tensors is also compiled, short of PTX, and its report has the kernels that
    one call launches, the memory that the call needs, and what fell to a
    general family or to a fallback kernel.
  }];
  let options = !listconcat(QueryOptions, [
    FormatOption,
    ListOption<"sizes", "sizes", "std::string",
               "NAME=EXTENT for a model's dynamic sizes; the row count by default">,
    ListOption<"explain", "explain", "std::string",
               "Sites for which to say why each other family lost, or all">
  ]);
}

def FamilyAffected : Pass<"family-affected", "::mlir::ModuleOp"> {
  let summary = "Print the families and models that changed files affect";
  let description = [{
    Each function whose circuit has a `target` is a model. A changed path is
    `non_kernel` outside `kernels/`, `unmapped` if no family lists it, `unused`
    if no model uses a family that does, and otherwise a reason to test those
    models. The first two mean that any model may be affected.
  }];
  let options = [
    ListOption<"manifests", "manifest", "std::string",
               "The manifest of each class of hardware">,
    ListOption<"changed", "changed", "std::string", "The changed paths">,
    Option<"changedList", "changed-list", "std::string", "\"\"",
           "A file with a changed path on each line">,
    FormatOption
  ];
  let dependentDialects = ["::mlir::family::FamilyDialect"];
}

#endif // FAMILY_SELECTION_PASSES_TD
