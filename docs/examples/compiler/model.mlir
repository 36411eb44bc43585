// A program in the toy dialect. The product runs on the GPU, and the mirrors on the CPU.
func.func @main() -> tensor<3x2xf32> {
  %x = arith.constant dense<[[1.0, 0.0, 2.0, 1.0], [0.0, 3.0, 1.0, 0.0], [2.0, 1.0, 0.0, 5.0]]> : tensor<3x4xbf16>
  %w = arith.constant dense<[[1.0, -1.0], [2.0, 0.5], [0.0, 3.0], [1.0, 1.0]]> : tensor<4x2xbf16>
  %a = "toy.mirror"(%x) : (tensor<3x4xbf16>) -> tensor<3x4xbf16>
  %y = "toy.dense"(%a, %w) : (tensor<3x4xbf16>, tensor<4x2xbf16>) -> tensor<3x2xf32>
  %z = "toy.mirror"(%y) : (tensor<3x2xf32>) -> tensor<3x2xf32>
  return %z : tensor<3x2xf32>
}
