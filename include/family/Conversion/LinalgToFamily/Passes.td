// Recognition of linalg ops as nodes.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD
#define FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgToFamily : Pass<"convert-linalg-to-family", "::mlir::ModuleOp"> {
  let summary = "Recognise matrix products and their epilogues as nodes";
  let description = [{
    Replaces each matrix product on tensors with a `linear` node over the axes
    `b`, `m`, `n` and `k`. A product is `linalg.matmul`, `linalg.batch_matmul`
    or any linalg op with the same maps and body. Both factors are bf16 or both
    are f16; sizes are static or dynamic.

    Ops that only transpose a factor, widen it or repeat it over the batch are
    read through, so the node takes the tensor as it is stored.

    The products are summed in f32 whatever the type of `outs`, so a narrow
    `outs` is rounded once and not at every step. Its initial value is added in
    the node's epilogue. So is the largest set of following elementwise ops in
    which only the last result is used elsewhere, along with the elementwise
    ops that compute their other operands. Those operands may be transposed or
    broadcast. An op that calls `linalg.index`, reads a tensor in its body or
    has several results is not elementwise in this sense.

    ```mlir
    %sum = linalg.matmul ins(%x, %w : ...) outs(%zeros : tensor<8x24xf32>)
    %y = linalg.exp ins(%sum : ...) outs(%empty : tensor<8x24xf32>)
    ```

    becomes

    ```mlir
    %y = family.node "linear"(%x, %w) into %empty axes [[m, k], [k, n], [m, n]]
        : (tensor<8x32xbf16>, tensor<32x24xbf16>) -> tensor<8x24xf32>
        epilogue {
    ^bb0(%sum: f32):
      %0 = math.exp %sum : f32
      family.yield %0 : f32
    }
    ```

    These host ops may remain in a function: the `func` dialect, constants,
    scalar arithmetic, `cf.assert`, `linalg.fill`, and `tensor.empty`, `dim`,
    `cast`, `extract_slice`, `collapse_shape` and `expand_shape`. Any other op
    stays in place, with a remark that says why.
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Make each op that stays in place an error">
  ];
  let statistics = [
    Statistic<"numNodes", "nodes", "Nodes made">,
    Statistic<"numFused", "fused", "Ops that follow a product and joined its epilogue">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::family::FamilyDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD
