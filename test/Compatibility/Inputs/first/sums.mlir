// A dynamic size, a stored weight and workspaces.
func.func @sums(%x: tensor<?x4xf32>) -> tensor<f32> {
  %w = arith.constant dense<[1.0, -2.0, 3.0, 0.5]> : tensor<4xf32>
  %start = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.generic {
      indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> ()>],
      iterator_types = ["reduction", "reduction"]}
      ins(%x, %w : tensor<?x4xf32>, tensor<4xf32>) outs(%start : tensor<f32>) {
  ^bb0(%a: f32, %b: f32, %sum: f32):
    %product = arith.mulf %a, %b : f32
    %next = arith.addf %sum, %product : f32
    linalg.yield %next : f32
  } -> tensor<f32>
  return %y : tensor<f32>
}
