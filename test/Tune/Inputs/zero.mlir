// A product with an epilogue, which multiplies it by zero.
!matrix = tensor<64x64xbf16>
func.func @zero(%x: !matrix, %w: !matrix) -> !matrix {
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : !matrix
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : !matrix) -> !matrix
  %product = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  %y = linalg.mul ins(%product, %zeros : !matrix, !matrix) outs(%empty : !matrix) -> !matrix
  return %y : !matrix
}
