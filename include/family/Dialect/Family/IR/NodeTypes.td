// The type of the values that flow between the nodes of a graph.

#ifndef FAMILY_NODETYPES_TD
#define FAMILY_NODETYPES_TD

include "family/Dialect/Family/IR/FamilyDialect.td"

def Family_EdgeType : Family_Type<"Edge", "edge"> {
  let summary = "Rows of activations, described as a manifest describes them";
  let description = [{
    An edge has a format, a width in elements and a row count. The count is a
    byte expression over the circuit's dims and `n`, the rows of the query, and
    is `"n"` unless given. Selection checks the format, since the manifest
    decides which formats exist.

    ```mlir
    !family.edge<"bf16", 4096>
    !family.edge<"nvfp4/g16", 768, "n*top_k">
    ```
  }];
  let parameters = (ins StringRefParameter<>:$format, "int64_t":$width,
    StringRefParameter<"", "\"n\"">:$rows);
  let assemblyFormat = "`<` $format `,` $width (`,` $rows^)? `>`";
  let genVerifyDecl = 1;
}

#endif // FAMILY_NODETYPES_TD
