// Recognition of linalg ops as nodes.

#ifndef FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD
#define FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertLinalgToFamily : Pass<"convert-linalg-to-family", "::mlir::ModuleOp"> {
  let summary = "Recognise linalg ops, by their structure, as nodes";
  let description = [{
    First guards each op: whatever it requires of dynamic sizes becomes a
    `cf.assert` with the attribute `family.guard`, at the start of the function
    where it can be. A tensor whose size overflows is an error.

    Then replaces each matrix product on tensors with a `linear` node over the
    axes `b`, `m`, `n` and `k`. A product is `linalg.matmul`, `linalg.batch_matmul`
    or any linalg op with the same maps and body. Both factors are bf16, f16, f32 or
    f8E4M3FN; sizes are static or dynamic. Two 16-bit products of one left factor that
    meet in one epilogue become a `gated_linear`.

    Ops that only transpose a factor, widen it or repeat it over the batch are
    read through, so the node takes the tensor as it is stored.

    The products are summed in f32, so a narrow `outs` is rounded once and not
    at every step; an op that sums in f64 is a reduction like any other. fp8
    products get the param `fast_accumulation` if the op or its function has the
    attribute `family.fast_accumulate`. The initial value of `outs` is added in
    the node's epilogue. So is the largest set of following elementwise ops in
    which only the last result is used elsewhere, along with the elementwise
    ops that compute their other operands. Those operands may be transposed or
    broadcast. An op that reads a tensor in its body or has several
    results is not elementwise in this sense.

    ```mlir
    %sum = linalg.matmul ins(%x, %w : ...) outs(%zeros : tensor<8x24xf32>)
    %y = linalg.exp ins(%sum : ...) outs(%empty : tensor<8x24xf32>)
    ```

    becomes

    ```mlir
    %y = family.node "linear"(%x, %w) into %empty axes [[m, k], [k, n], [m, n]]
        : (tensor<8x32xbf16>, tensor<32x24xbf16>) -> tensor<8x24xf32>
        policy "epilogue" {
    ^bb0(%sum: f32):
      %0 = math.exp %sum : f32
      family.yield %0 : f32
    }
    ```

    The other ops are generalised, lose their axes of extent 1 and are fused.
    Then, from the last to the first, each op that is still needed becomes a node
    together with the ops that only it needs:

    | Node | From |
    |---|---|
    | `rows` | an elementwise op, and one or two reductions along its last axes of a tensor that it reads too |
    | `reduce` | a reduction, with the elementwise ops before and after it |
    | `scan` | a reduction whose term is the identity wherever the step is past the result's position on an axis of the same extent |
    | `argmax` | a greatest or least value with its first position |
    | `histogram` | a sum of integers over the steps whose key equals the result's coordinate |
    | `gather` | a `tensor.extract`, or an operand whose map does more than transpose and broadcast |
    | `map` | any other op |

    Reductions are taken in another order, and in at least 32 bits, as are the
    products in a sum.

    No node makes a `cf.assert`. Those that a gather makes of one input's elements
    move into a copy of that input, and the gather that reads the copy becomes a
    node. The copy, and any other op with an assertion, is left.

    These host ops may remain in a function: the `func` dialect, constants,
    scalar arithmetic, `cf.assert`, `linalg.fill`, and `tensor.empty`, `dim`,
    `cast`, `extract_slice`, `collapse_shape` and `expand_shape`. Any other op
    stays in place, with a remark that says why.

    With `whole-model`, as in the pipelines, the pass also inlines calls, reduces
    dynamic sizes to polynomials in the dimensions of the arguments, makes
    `attention` nodes, and merges pairs of products that differ only in a constant
    weight. Each linalg op that is then left, and each `tensor.pad`, `concat`,
    `insert_slice`, `generate` and `from_elements`, becomes a launch of a kernel
    that is built for it, with a remark; such a kernel makes the op's assertions.
    A `tensor.reshape` becomes a view. The body of an `scf.for` or `scf.if` is
    treated as a function is. With `strict` as well, short loops are unrolled, and
    all other control flow becomes loops that update their tensors in place.
  }];
  let options = [
    Option<"strict", "strict", "bool", "false",
           "Make each op that stays in place an error">,
    Option<"wholeModel", "whole-model", "bool", "false",
           "Also take calls, attention, tensor ops and what no family suits">
  ];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::family::FamilyDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"
  ];
}

#endif // FAMILY_CONVERSION_LINALGTOFAMILY_PASSES_TD
