// x times the transpose of w, small enough that its launch takes longer.
!rows = tensor<?x256xbf16>
!w = tensor<256x256xbf16>

func.func @linear(%x: !rows, %w: !w) -> !rows {
  %first = arith.constant 0 : index
  %m = tensor.dim %x, %first : !rows
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty(%m) : !rows
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : !rows) -> !rows
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : !rows, !w) outs(%zeros : !rows) -> !rows
  return %y : !rows
}
