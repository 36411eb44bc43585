// A tile holds several elements in each unit, so that a map's body is emitted many times.

// RUN: fam-run %s --check | FileCheck %s
// CHECK-COUNT-3: result 0: ok

!t = tensor<3xf32>
func.func @remainder(%a: !t, %b: !t) -> !t {
  %e = tensor.empty() : !t
  %y = linalg.map { arith.remf } ins(%a, %b : !t, !t) outs(%e : !t)
  return %y : !t
}

!wide = tensor<4xf64>
func.func @exponential(%x: !wide) -> !wide {
  %e = tensor.empty() : !wide
  %y = linalg.exp ins(%x : !wide) outs(%e : !wide) -> !wide
  return %y : !wide
}

func.func @widened(%x: tensor<8xf8E5M2>) -> tensor<8xf32> {
 %r = arith.extf %x : tensor<8xf8E5M2> to tensor<8xf32>
 return %r : tensor<8xf32>
}
