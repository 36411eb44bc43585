// The arguments with which a bench plan launches a kernel.

#ifndef FAMILY_BENCHATTRS_TD
#define FAMILY_BENCHATTRS_TD

include "family/Dialect/Family/IR/FamilyDialect.td"

class Family_ArgSpec<string name, string kind, dag keys, string text, string example>
    : Family_Attr<name, kind> {
  let summary = "A bench argument: " # text;
  let description = [{
    A list of these, under `family.args` on a `family.kernel`, stands in for the
    `[[bench.args]]` of a `kernel.toml`. Each has the keys of its `plan.v1` form.

    ```mlir
    }] # example # [{
    ```
  }];
  let parameters = keys;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Family_InF32Attr : Family_ArgSpec<"InF32", "in_f32", (ins "uint64_t":$len),
    "a buffer of floats in [0, 1)", "#family.in_f32<len = 1024>">;
def Family_InU32Attr : Family_ArgSpec<"InU32", "in_u32",
    (ins "uint64_t":$len, "uint64_t":$modulo),
    "a buffer of integers below `modulo`", "#family.in_u32<len = 1024, modulo = 256>">;
def Family_OutF32Attr : Family_ArgSpec<"OutF32", "out_f32", (ins "uint64_t":$len),
    "a buffer of floats that starts as zeros", "#family.out_f32<len = 1024>">;
def Family_OutU32Attr : Family_ArgSpec<"OutU32", "out_u32", (ins "uint64_t":$len),
    "a buffer of integers that starts as zeros", "#family.out_u32<len = 256>">;
def Family_LenOfAttr : Family_ArgSpec<"LenOf", "len_of", (ins "uint64_t":$of),
    "the length of the buffer at position `of`", "#family.len_of<of = 0>">;
def Family_U32Attr : Family_ArgSpec<"U32", "u32", (ins "uint64_t":$value),
    "the low 32 bits of `value`", "#family.u32<value = 7>">;
def Family_U64Attr : Family_ArgSpec<"U64", "u64", (ins "uint64_t":$value),
    "a 64-bit integer", "#family.u64<value = 7>">;

#endif // FAMILY_BENCHATTRS_TD
