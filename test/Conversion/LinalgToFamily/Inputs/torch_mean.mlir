#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d1)>
#map2 = affine_map<(d0) -> (d0)>
module {
  func.func @mean(%arg0: tensor<3x5x40xbf16>) -> tensor<5xbf16> {
    %cst = arith.constant 0.000000e+00 : bf16
    %cst_0 = arith.constant 1.200000e+02 : bf16
    %0 = tensor.empty() : tensor<5xbf16>
    %1 = linalg.fill ins(%cst : bf16) outs(%0 : tensor<5xbf16>) -> tensor<5xbf16>
    %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["reduction", "parallel", "reduction"]} ins(%arg0 : tensor<3x5x40xbf16>) outs(%1 : tensor<5xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %4 = arith.addf %in, %out : bf16
      linalg.yield %4 : bf16
    } -> tensor<5xbf16>
    %3 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%2 : tensor<5xbf16>) outs(%0 : tensor<5xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %4 = arith.divf %in, %cst_0 : bf16
      linalg.yield %4 : bf16
    } -> tensor<5xbf16>
    return %3 : tensor<5xbf16>
  }
}
