// A residual add and the RMS norm of the sum. Both are results, so they compile to
// a `map` and a `rows`; were only the norm wanted, the add would join it.
//
//   fam-run docs/examples/residual_norm.mlir --check --stats

!x = tensor<?x4096xbf16>
#each = affine_map<(row, i) -> (row, i)>
#row = affine_map<(row, i) -> (row)>
#column = affine_map<(row, i) -> (i)>

func.func @main(%x: !x, %update: !x, %weight: tensor<4096xbf16>) -> (!x, !x) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %width = arith.constant 4096.0 : f32
  %epsilon = arith.constant 1.0e-6 : f32
  %rows = tensor.dim %x, %c0 : !x
  %empty = tensor.empty(%rows) : !x
  %sum = linalg.add ins(%x, %update : !x, !x) outs(%empty : !x) -> !x

  %per_row = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%per_row : tensor<?xf32>) -> tensor<?xf32>
  %squares = linalg.reduce ins(%sum : !x) outs(%zeros : tensor<?xf32>) dimensions = [1]
      (%narrow: bf16, %total: f32) {
    %wide = arith.extf %narrow : bf16 to f32
    %square = arith.mulf %wide, %wide : f32
    %next = arith.addf %total, %square : f32
    linalg.yield %next : f32
  }
  %norm = linalg.generic {indexing_maps = [#each, #row, #column, #each],
      iterator_types = ["parallel", "parallel"]}
      ins(%sum, %squares, %weight : !x, tensor<?xf32>, tensor<4096xbf16>) outs(%empty : !x) {
  ^bb0(%narrow: bf16, %total: f32, %w: bf16, %unused: bf16):
    %mean = arith.divf %total, %width : f32
    %padded = arith.addf %mean, %epsilon : f32
    %scale = math.rsqrt %padded : f32
    %wide = arith.extf %narrow : bf16 to f32
    %scaled = arith.mulf %wide, %scale : f32
    %rounded = arith.truncf %scaled : f32 to bf16
    %r = arith.mulf %rounded, %w : bf16
    linalg.yield %r : bf16
  } -> !x
  return %sum, %norm : !x, !x
}
