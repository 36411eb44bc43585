// Three linear layers. The first two, each with a ReLU, are alike.
!wide = tensor<?x64xbf16>
!narrow = tensor<?x32xbf16>
#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
         affine_map<(m, n, k) -> (m, n)>]

func.func @layers(%x: !wide, %u: tensor<64x64xbf16>, %v: tensor<64x64xbf16>,
                  %w: tensor<32x64xbf16>) -> !narrow {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : bf16
  %m = tensor.dim %x, %c0 : !wide
  %empty = tensor.empty(%m) : !wide
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : !wide) -> !wide
  %a = linalg.matmul indexing_maps = #maps ins(%x, %u : !wide, tensor<64x64xbf16>) outs(%zeros : !wide) -> !wide
  %b = linalg.max ins(%a, %zeros : !wide, !wide) outs(%empty : !wide) -> !wide
  %c = linalg.matmul indexing_maps = #maps ins(%b, %v : !wide, tensor<64x64xbf16>) outs(%zeros : !wide) -> !wide
  %d = linalg.max ins(%c, %zeros : !wide, !wide) outs(%empty : !wide) -> !wide
  %out = tensor.empty(%m) : !narrow
  %start = linalg.fill ins(%zero : bf16) outs(%out : !narrow) -> !narrow
  %y = linalg.matmul indexing_maps = #maps ins(%d, %w : !wide, tensor<32x64xbf16>) outs(%start : !narrow) -> !narrow
  return %y : !narrow
}
