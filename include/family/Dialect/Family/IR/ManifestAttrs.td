// A manifest of kernel families: one attribute for each table of its TOML file.

#ifndef FAMILY_MANIFEST_ATTRS_TD
#define FAMILY_MANIFEST_ATTRS_TD

include "family/Dialect/Family/IR/ManifestRecord.td"

// Op key -> "uninstantiated", or `in`, `out` and a value for each step.
def PipelineKey : KeyType<"pipeline table", "::mlir::DictionaryAttr",
    MapKey<TextOrKey<MapKey<TextOrKey<Texts>>>>.shape>;

def Family_ManifestAttr : Family_Record<"Manifest", "manifest",
    "The kernel families of one class of hardware", [
  Required<"schema", "Schema", UintKey, "1, or its superset 2.">,
  Required<"hardware", "Hardware", TextKey, "The class of hardware.">,
  Required<"roofline", "Roofline", RecordKey<"Roofline">, "Constants for estimates of time.">,
  Schema2<"vocabulary", "Declarations", RecordKey<"Declarations">, "Names beyond the standard ones.">,
  Required<"family", "Families", Records<"Family">, "The families. Their order breaks ties.">,
  Omissible<"legacy_path", "LegacyPaths", Records<"LegacyPath">, "Places where the engine loops over rows.">,
  Omissible<"reduction", "Reductions", Records<"Reduction">, "Reduction trees.">,
  Omissible<"atom_bundle", "AtomBundles", Records<"AtomBundle">, "Sets of instructions that work together.">,
], [{
    The contents of a `KERNEL_FAMILIES.toml`, under the same keys. A nested
    record is written as its mnemonic and its keys, without `#family.`.

    The attribute's syntax guarantees only that required keys are present and
    have the right types. The rules between keys belong to `family.manifest`.
  }]>;

def Family_RooflineAttr : Family_Record<"Roofline", "roofline",
    "The peak rates of the hardware", [
  Required<"dram_gbps", "DramGbps", FloatKey, "Memory bandwidth, in 10^9 bytes a second.">,
  Required<"bf16_tflops", "Bf16Tflops", FloatKey, "Peak bf16 rate, in 10^12 FLOP a second.">,
  Required<"fp8_tflops", "Fp8Tflops", FloatKey, "Peak fp8 rate.">,
  Required<"nvfp4_tflops", "Nvfp4Tflops", FloatKey, "Peak nvfp4 rate.">,
  Required<"context_tokens", "ContextTokens", UintKey, "Assumed context length of a sequence.">,
  Schema2<"sm_count", "SmCount", UintKey, "Multiprocessors on the device.">,
  Omissible<"dram_pj_per_byte", "DramPjPerByte", FloatKey, "Energy of memory traffic.">,
  Omissible<"static_w", "StaticWatts", FloatKey, "Idle power.">,
  Omissible<"energy_label", "EnergyLabel", TextKey, "`preliminary`, `measured` or `certified`.">,
  Omissible<"energy_source", "EnergySource", TextKey, "Where the energy figures came from.">,
  Omissible<"cuda_core_fp32_pj_per_flop", "CudaCorePjPerFlop", FloatKey, "Energy of scalar f32 arithmetic.">,
  Omissible<"bf16_mma_pj_per_flop", "Bf16MmaPjPerFlop", FloatKey, "Energy of bf16 products.">,
  Omissible<"fp8_mma_pj_per_flop", "Fp8MmaPjPerFlop", FloatKey, "Energy of fp8 products.">,
  Omissible<"nvfp4_mma_pj_per_flop", "Nvfp4MmaPjPerFlop", FloatKey, "Energy of nvfp4 products.">,
]>;

def Family_DeclarationsAttr : Family_Record<"Declarations", "vocabulary",
    "Names that a schema 2 manifest adds to the standard vocabularies", [
  Omissible<"ops", "Ops", MapKey<Texts>, "Each new op, with its pipeline steps in order.">,
  Omissible<"roles", "Roles", Texts, "New roles of `linear`.">,
  Omissible<"modes", "Modes", Texts, "New modes.">,
  Omissible<"layer_kinds", "LayerKinds", Texts, "New layer kinds.">,
  Omissible<"formats", "Formats", MapKey<RecordKey<"FormatDeclaration">>, "New formats, by name.">,
], [{
    ```mlir
    #family.vocabulary<ops = {conv2d = ["act", "weight", "mma"]},
                       formats = {f16 = element_format<bits = 16>}>
    ```
  }]>;

def Family_FormatDeclarationAttr : Family_Record<"FormatDeclaration", "element_format",
    "The size of a declared format", [
  Required<"bits", "Bits", UintKey, "Bits in an element, 1 to 64.">,
  Omissible<"group", "Group", UintKey, "Elements of a row that share a scale.">,
  Omissible<"scale_bytes", "ScaleBytes", UintKey, "Bytes in that scale. Given along with `group`.">,
]>;

def Family_FamilyAttr : Family_Record<"Family", "family",
    "Kernels that run the same ops and differ only in their parameters", [
  Required<"id", "Id", TextKey, "A name that no other family has.">,
  Required<"description", "Description", TextKey, "Free text.">,
  Omissible<"kernels", "Kernels", Texts, "Entry points, as `module::function`.">,
  Omissible<"emitters", "Emitters", Texts, "In place of `kernels`, for work that launches nothing.">,
  Required<"rows", "Rows", RangeKey, "The lowest and highest row count of one launch.">,
  Omissible<"modes", "Modes", Texts, "The modes it serves; all when empty.">,
  Omissible<"compute", "Compute", TextKey, "`tensor_core`, `cuda_core` or `memory`.">,
  Omissible<"mma", "Mma", TextKey, "The instruction, with `tensor_core`.">,
  Omissible<"kernel_compute", "KernelCompute", MapKey<RecordKey<"ComputeUnit">>, "The unit of single kernels.">,
  Omissible<"pipeline", "Pipeline", PipelineKey, "The formats and precisions of each op's steps.">,
  Omissible<"kernel_pipeline", "KernelPipeline", MapKey<PipelineKey>, "The pipelines of single kernels.">,
  Omissible<"reduction", "Reduction", MapKey<TextKey>, "The reduction tree of each kernel.">,
  Omissible<"explain", "Explain", RecordKey<"Explanation">, "Prose and formulas for readers.">,
  Required<"op", "Ops", Records<"OpSpec">, "The nodes it can run.">,
  Omissible<"param", "Params", Records<"Parameter">, "The ways its members differ.">,
  Required<"point", "Points", Records<"Point">, "The members that exist in source.">,
  Omissible<"evidence", "Evidence", Records<"Evidence">, "The members that were timed.">,
  Omissible<"discover", "DiscoveryRules", Records<"DiscoveryRule">, "How to find its members in source.">,
  Omissible<"workspace", "Workspaces", Records<"Workspace">, "Scratch buffers that it needs.">,
], [{
    ```mlir
    #family.family<id = "add", description = "residual add",
                   kernels = ["add::run"], rows = [1, 4096],
                   op = [op_spec<op = "residual_add">],
                   point = [point<values = {}, how = "instantiation", files = ["add.cu"]>]>
    ```
  }]>;

def Family_ComputeUnitAttr : Family_Record<"ComputeUnit", "compute_unit",
    "The unit that one kernel runs on", [
  Required<"compute", "Compute", TextKey, "`tensor_core`, `cuda_core` or `memory`.">,
  Omissible<"mma", "Mma", TextKey, "The instruction, with `tensor_core`.">,
]>;

def Family_ExplanationAttr : Family_Record<"Explanation", "explain",
    "What a family computes, for readers", [
  Required<"about", "About", TextKey, "Prose, with inline TeX between dollar signs.">,
  Required<"numerics", "Numerics", TextKey, "The same, about rounding and order.">,
  Required<"math", "Math", Texts, "Formulas in TeX.">,
]>;

def Family_OpSpecAttr : Family_Record<"OpSpec", "op_spec",
    "A set of nodes that a family can run", [
  Required<"op", "Op", TextKey, "A base op name, or `act_quant:FORMAT`.">,
  Omissible<"roles", "Roles", Texts, "Accepted roles; for `linear` only.">,
  Omissible<"weight", "Weight", Texts, "Accepted formats of the weight.">,
  Omissible<"activation", "Activation", Texts, "Accepted formats of the first input.">,
  Omissible<"params", "Params", Values, "Node parameters that must have these values.">,
  Omissible<"feeds", "Feeds", Texts, "Ops, one of which must read the first output.">,
  Omissible<"after", "After", Texts, "Ops, one of which must produce the first input.">,
  Omissible<"beside", "Beside", Texts, "Ops, one of which must also read the first input.">,
], [{
    A node matches when it has the op and meets every constraint that is not empty.

    ```mlir
    #family.op_spec<op = "linear", roles = ["down"], weight = ["bf16"]>
    ```
  }]>;

def Family_ParameterAttr : Family_Record<"Parameter", "parameter",
    "One way in which the members of a family differ", [
  Required<"name", "Name", TextKey, "A name that is unique in the family.">,
  Required<"kind", "Kind", TextKey, "`runtime`, `compile`, `policy`, `numerics` or, in schema 2, `tuning`.">,
  Omissible<"from", "From", TextOrKey<MapKey<TextKey>>, "The extractor that reads it from a node, or one for each op.">,
  Omissible<"absent", "Absent", ValueKey, "The value when the extractor yields nothing.">,
  Omissible<"of", "Of", TextKey, "`atom_bundle`, when the values name bundles.">,
], [{
    Every kind but `runtime` is a *point parameter*: each point fixes its value.
    A `tuning` parameter has no `from`, because selection chooses it.

    ```mlir
    #family.parameter<name = "hd", kind = "compile", from = "dim:head_dim">
    ```
  }], [{
    bool isPointParameter() const { return getKind() != "runtime"; }
    /// The extractor for nodes whose base op is `op`; empty if they do not
    /// carry this parameter.
    ::llvm::StringRef getExtractorFor(::llvm::StringRef op) const;
  }]>;

def Family_PointAttr : Family_Record<"Point", "point",
    "A member of a family that exists in source", [
  Required<"values", "Values", Values, "A value for each point parameter.">,
  Required<"how", "How", TextKey, "`instantiation`, `copy` or `branch`.">,
  Required<"files", "Files", Texts, "The sources that hold it.">,
  Omissible<"compute", "Compute", TextKey, "Overrides the family's unit.">,
  Omissible<"mma", "Mma", TextKey, "The instruction of that unit.">,
  Omissible<"pipeline", "Pipeline", PipelineKey, "Overrides the family's pipelines.">,
  Schema2<"instance", "Instance", TextKey, "The symbol of its `family.instance`, in the first `.mlir` file of `files`.">,
  Schema2<"launch", "Launch", RecordKey<"EntryLaunch">, "In place of `instance`: an entry of its `.ptx` and `.cubin` files.">,
  Schema2<"twin", "Twin", TextKey, "With `launch`: a `family.instance` that computes the same, for the simulator.">,
  Schema2<"requires", "Requirements", RecordKey<"Requirements">, "When it may be chosen.">,
], [{
    ```mlir
    #family.point<values = {tile_n = "256"}, how = "instantiation",
                  files = ["linear.mlir"], instance = "linear_128x256",
                  requires = requirements<chips = ["sm_90a"]>>
    ```
  }], [{
    /// The file that defines `instance` or `twin`: the first that ends in
    /// `.mlir`, or empty.
    ::llvm::StringRef getInstanceFile() const;
    /// The files that end in `.ptx` or `.cubin`.
    ::llvm::SmallVector<::llvm::StringRef> getCodeFiles() const;
    /// Whether a node on tensors can become a launch of it.
    bool isLaunchable() const { return hasInstance() || hasLaunch(); }
    /// Its instance, or the name of its launch; empty if it has neither.
    ::llvm::StringRef getName() const;
    bool allowsChip(::llvm::StringRef chip) const;
  }]>;

def Family_EntryLaunchAttr : Family_Record<"EntryLaunch", "entry_launch",
    "How to launch a kernel from another compiler", [
  Required<"entry", "Entry", TextKey, "The entry's name in the point's `.ptx` and `.cubin` files.">,
  Omissible<"name", "Name", TextKey, "What options and reports call the point; the entry by default.">,
  Required<"operands", "Operands", Records<"EntryOperand">, "The node's inputs, then its destinations.">,
  Required<"args", "Arguments", Records<"EntryArgument">, "One for each parameter of the entry.">,
  Required<"grid", "Grid", ListKey<ValueKey>, "Expressions for the cubes along x, y and z.">,
  Required<"block", "Block", ListKey<ValueKey>, "Expressions for a cube's threads along x, y and z.">,
  Omissible<"shared_bytes", "SharedBytes", ValueKey, "An expression for the dynamic shared memory.">,
  Omissible<"cluster", "Cluster", UintKey, "The cubes along x that form a cluster.">,
  Omissible<"body", "Body", TextKey, "The hash of the policies that the kernel has built in.">,
], [{
    An expression has `+ - * /` and parentheses over whole numbers, the
    operands' axes and the point's values; `/` rounds up. Those of `block` and
    `shared_bytes` may use only extents that are static.

    ```mlir
    #family.entry_launch<entry = "fill", grid = ["n / 256"], block = ["256"],
      operands = [entry_operand<name = "y", type = "f32", axes = ["n"], access = "out">],
      args = [entry_argument<pointer = "y">, entry_argument<i32 = "n">]>
    ```
  }], [{
    static constexpr int64_t largestGrid[] = {INT32_MAX, 65535, 65535};
    static constexpr int64_t largestBlock[] = {1024, 1024, 64};
    uint64_t getClusterSize() const { return hasCluster() ? getCluster() : 1; }
  }]>;

def Family_EntryOperandAttr : Family_Record<"EntryOperand", "entry_operand",
    "A dense row-major tensor that an entry takes", [
  Required<"name", "Name", TextKey, "What arguments call it.">,
  Required<"type", "Type", TextKey, "The element type, as MLIR spells it.">,
  Required<"axes", "Axes", Texts, "The node's axes for it, in storage order.">,
  Omissible<"access", "Access", TextKey, "`in` (the default), `out`, or `in_place` if the kernel reads it or writes only a part.">,
], "", [{
    bool isWritten() const { return hasAccess() && getAccess() != "in"; }
  }]>;

def Family_EntryArgumentAttr : Family_Record<"EntryArgument", "entry_argument",
    "What fills one parameter of an entry", [
  Omissible<"pointer", "Pointer", TextKey, "The address of this operand.">,
  Omissible<"tensor_map", "TensorMap", TextKey, "A tiled `CUtensorMap` of this operand, by value.">,
  Omissible<"workspace", "Workspace", ValueKey, "The address of scratch memory; an expression for its bytes.">,
  Omissible<"i32", "I32", ValueKey, "An expression whose value fits a signed 32-bit integer.">,
  Omissible<"i64", "I64", ValueKey, "The same in 64 bits.">,
  Omissible<"f32", "F32", FloatKey, "A constant.">,
  Omissible<"f64", "F64", FloatKey, "A constant.">,
  Omissible<"bool", "Bool", BoolKey, "A constant of one byte.">,
  Omissible<"box", "Box", ListKey<UintKey>, "With `tensor_map`: the tile, in the operand's order of axes.">,
  Omissible<"swizzle", "Swizzle", UintKey, "With `tensor_map`: 0, 32, 64 or 128 bytes.">,
  Omissible<"zeroed", "Zeroed", BoolKey, "With `workspace`: it starts as zeros, and the kernel leaves it so.">,
], [{
    It has exactly one of the keys from `pointer` to `bool`.
  }], [{
    /// The operand that it passes, or empty.
    ::llvm::StringRef getOperandName() const {
      return hasPointer() ? getPointer() : getTensorMap();
    }
  }]>;

def Family_RequirementsAttr : Family_Record<"Requirements", "requirements",
    "The conditions under which a point is eligible", [
  Omissible<"chips", "Chips", Texts, "The chips it runs on; all when empty.">,
  Omissible<"alignment", "Alignment", UintKey, "Bytes, a power of two, to which every operand's rows are aligned.">,
  Omissible<"divisible", "Divisible", Extents, "By axis, a number that must divide the extent.">,
  Omissible<"at_most", "AtMost", Extents, "By axis, the largest extent that the point takes.">,
]>;

def Family_EvidenceAttr : Family_Record<"Evidence", "evidence",
    "A record that a point was timed, or failed", [
  Required<"point", "Point", Values, "The `values` of the point.">,
  Required<"rows", "Rows", ListKey<UintKey>, "The exact row counts that were timed.">,
  Omissible<"measurement", "Measurement", TextKey, "A key of the measurements file.">,
  Omissible<"microbench", "Microbench", TextKey, "In place of `measurement`: free text.">,
  Schema2<"time_us", "TimeUs", FloatKey, "The time measured, in microseconds.">,
  Schema2<"failed", "Failure", TextKey, "In place of a time: how it failed its check. The point is then not eligible for such a node of any shape.">,
  Schema2<"op", "Op", TextKey, "The op of the node that was run; any by default.">,
  Schema2<"operands", "Operands", Texts, "The element type and axes of each of its operands, as in `bf16[m,k]`; any by default.">,
  Schema2<"body", "Body", TextKey, "With `operands`: the hash of its policies, if it has any.">,
  Schema2<"shape", "Shape", Extents, "The extents, by axis, at which it was measured.">,
  Schema2<"device", "Device", TextKey, "The device that it was measured on.">,
  Schema2<"code_hash", "CodeHash", TextKey, "A hash of the code that was measured.">,
], [{
    ```mlir
    #family.evidence<point = {hd = "64"}, rows = [1, 8], microbench = "bench_attention">
    ```
  }]>;

def Family_DiscoveryRuleAttr : Family_Record<"DiscoveryRule", "discovery_rule",
    "A way to find a family's points in source", [
  Required<"kind", "Kind", TextKey, "`file`, `macro` or, in schema 2, `mlir`.">,
  Omissible<"glob", "Glob", TextKey, "For `file`: each path that matches is a find.">,
  Omissible<"values", "Values", Values, "For `file`: the values of such a find.">,
  Omissible<"file", "File", TextKey, "For `macro` and `mlir`: the source to scan.">,
  Omissible<"name", "Name", TextKey, "For `macro`: the macro. For `mlir`: the kernel, if not all.">,
  Omissible<"args", "Args", Extents, "For `macro`: each parameter's position among the arguments, from 0.">,
  Omissible<"map", "Map", MapKey<Values>, "For `macro`: by parameter, the value that each argument stands for.">,
], [{
    ```mlir
    #family.discovery_rule<kind = "macro", file = "att.cu", name = "ATT", args = {hd = 1}>
    ```
  }]>;

def Family_WorkspaceAttr : Family_Record<"Workspace", "workspace",
    "A scratch buffer", [
  Required<"name", "Name", TextKey, "A name that is unique in the family.">,
  Required<"bytes", "Bytes", Texts, "Byte expressions; the size is the largest.">,
  Required<"arena", "Arena", BoolKey, "Whether a shared arena already counts it.">,
  Required<"why", "Why", TextKey, "What it is for.">,
]>;

def Family_LegacyPathAttr : Family_Record<"LegacyPath", "legacy_path",
    "A place where the engine launches once a row", [
  Required<"arch", "Arch", TextKey, "The model architecture.">,
  Required<"layer_kind", "LayerKind", TextKey, "The kind of layer.">,
  Required<"per_sequence", "PerSequence", Texts, "The modes in which it loops.">,
  Required<"sites", "Sites", Texts, "The sites in the loop; the whole layer when empty.">,
  Required<"rows_above", "RowsAbove", UintKey, "It applies above this row count.">,
  Required<"cite", "Cite", TextKey, "The loop's `path:line`.">,
  Required<"holds", "Holds", TextKey, "Text that is on that line.">,
  Required<"note", "Note", TextKey, "A remark.">,
  Omissible<"unless", "Unless", Values, "Settings that together avoid the loop.">,
]>;

def Family_ReductionAttr : Family_Record<"Reduction", "reduction_tree",
    "The order in which a kernel adds", [
  Required<"id", "Id", TextKey, "A name that no other tree has.">,
  Required<"dim", "Dim", TextKey, "The dimension reduced.">,
  Required<"mma", "Mma", TextKey, "The instruction, or `none`.">,
  Required<"levels", "Levels", Records<"ReductionLevel">, "The levels, innermost first.">,
  Required<"split", "Split", TextKey, "What decides the split: `none`, `shape` or `device`.">,
  Required<"round", "Round", Texts, "Where it rounds.">,
  Required<"fma", "Fma", BoolKey, "Whether multiply-adds are fused.">,
]>;

def Family_ReductionLevelAttr : Family_Record<"ReductionLevel", "reduction_level",
    "One level of a reduction tree", [
  Required<"level", "Level", TextKey, "`thread`, `warp`, `cta`, `split` or `mma`.">,
  Required<"width", "Width", ValueKey, "Free text.">,
  Required<"order", "Order", TextKey, "`sequential`, `butterfly`, `shared_then_warp`, `mma` or `atomic`.">,
]>;

def Family_AtomBundleAttr : Family_Record<"AtomBundle", "atom_bundle",
    "Instructions for multiplying and copying that work together", [
  Required<"id", "Id", TextKey, "A name that no other bundle has.">,
  Required<"classes", "Classes", Texts, "The classes of hardware that provide it.">,
  Required<"mma", "Mma", RecordKey<"AtomMma">, "The product.">,
  Required<"copy", "Copies", Records<"AtomCopy">, "The copies.">,
  Required<"schedule", "Schedule", RecordKey<"AtomSchedule">, "How they overlap.">,
  Required<"swizzle", "Swizzle", MapKey<TextKey>, "By operand, `none` or three integers with commas between.">,
  Required<"accumulator", "Accumulator", TextKey, "`registers` or `tensor_memory`.">,
]>;

def Family_AtomMmaAttr : Family_Record<"AtomMma", "atom_mma",
    "The product instruction of a bundle", [
  Required<"inst", "Instruction", TextKey, "Its name.">,
  Required<"m", "M", UintKey, "Rows.">,
  Required<"n", "N", UintKey, "Columns.">,
  Required<"k", "K", UintKey, "Depth.">,
  Required<"scope", "Scope", TextKey, "`warp`, `warpgroup` or `cta`.">,
]>;

def Family_AtomCopyAttr : Family_Record<"AtomCopy", "atom_copy",
    "A copy instruction of a bundle", [
  Required<"operand", "Operand", TextKey, "What it copies.">,
  Required<"path", "Path", TextKey, "`global_to_register`, `global_to_shared`, `shared_to_register` or `bulk_tensor`.">,
  Required<"inst", "Instruction", TextKey, "Its name.">,
  Required<"bytes", "Bytes", UintKey, "Bytes it moves.">,
]>;

def Family_AtomScheduleAttr : Family_Record<"AtomSchedule", "atom_schedule",
    "How the copies and products of a bundle overlap", [
  Required<"kind", "Kind", TextKey, "`multistage` or `warp_specialized`.">,
  Required<"stages", "Stages", UintKey, "Stages in flight.">,
]>;

#endif // FAMILY_MANIFEST_ATTRS_TD
