// Entries with awkward names and shapes. None needs a kernel.

func.func @"flatten \22it\22"(%x: tensor<?x3xi16>) -> tensor<?xi16> {
  %y = tensor.collapse_shape %x [[0, 1]] : tensor<?x3xi16> into tensor<?xi16>
  return %y : tensor<?xi16>
}

func.func @int() -> tensor<f64> {
  %y = arith.constant dense<2.5> : tensor<f64>
  return %y : tensor<f64>
}

func.func @swap(%a: tensor<?xbf16>, %b: tensor<2xindex>) -> (tensor<2xindex>, tensor<?xbf16>) {
  return %b, %a : tensor<2xindex>, tensor<?xbf16>
}
