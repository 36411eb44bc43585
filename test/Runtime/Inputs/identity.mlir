func.func @floats(%x: tensor<2x?xbf16>) -> (tensor<2x?xbf16>, tensor<2x?xbf16>) {
  return %x, %x : tensor<2x?xbf16>, tensor<2x?xbf16>
}

func.func @integers(%x: tensor<?xi8>) -> tensor<?xi8> {
  return %x : tensor<?xi8>
}

func.func @constant() -> tensor<2xi32> {
  %y = arith.constant dense<[7, 8]> : tensor<2xi32>
  return %y : tensor<2xi32>
}
