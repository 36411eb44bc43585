// y = gelu(x * transpose(w) + bias): a bf16 linear layer, accumulated in f32.
//
//   fam-run docs/examples/linear_gelu.mlir --check

#mk = affine_map<(m, n, k) -> (m, k)>
#nk = affine_map<(m, n, k) -> (n, k)>
#mn = affine_map<(m, n, k) -> (m, n)>
#each = affine_map<(m, n) -> (m, n)>
#column = affine_map<(m, n) -> (n)>

func.func @linear_gelu(%x: tensor<200x256xbf16>, %w: tensor<384x256xbf16>,
                       %bias: tensor<384xbf16>) -> tensor<200x384xbf16> {
  %zero = arith.constant 0.0 : f32
  %half = arith.constant 0.5 : f32
  %one = arith.constant 1.0 : f32
  %root_half = arith.constant 0.707106781 : f32

  %empty = tensor.empty() : tensor<200x384xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<200x384xf32>) -> tensor<200x384xf32>
  %product = linalg.matmul indexing_maps = [#mk, #nk, #mn]
      ins(%x, %w : tensor<200x256xbf16>, tensor<384x256xbf16>)
      outs(%zeros : tensor<200x384xf32>) -> tensor<200x384xf32>

  %out = tensor.empty() : tensor<200x384xbf16>
  %y = linalg.generic {indexing_maps = [#each, #column, #each],
                       iterator_types = ["parallel", "parallel"]}
      ins(%product, %bias : tensor<200x384xf32>, tensor<384xbf16>)
      outs(%out : tensor<200x384xbf16>) {
  ^bb0(%sum: f32, %b: bf16, %unused: bf16):
    %wide = arith.extf %b : bf16 to f32
    %v = arith.addf %sum, %wide : f32
    %scaled = arith.mulf %v, %root_half : f32
    %erf = math.erf %scaled : f32
    %gate = arith.addf %erf, %one : f32
    %halved = arith.mulf %v, %half : f32
    %gelu = arith.mulf %halved, %gate : f32
    %narrow = arith.truncf %gelu : f32 to bf16
    linalg.yield %narrow : bf16
  } -> tensor<200x384xbf16>
  return %y : tensor<200x384xbf16>
}
