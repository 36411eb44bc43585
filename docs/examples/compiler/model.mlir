// A program in the toy dialect.
func.func @main(%x: tensor<24x64xbf16>, %w: tensor<64x48xbf16>) -> tensor<24x48xf32> {
  %y = "toy.dense"(%x, %w) : (tensor<24x64xbf16>, tensor<64x48xbf16>) -> tensor<24x48xf32>
  return %y : tensor<24x48xf32>
}
