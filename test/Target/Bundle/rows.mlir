// One bundle serves every row count, each with the variant that was selected for it.
// RUN: fam-compile %s -o %t --ptxas=none --chip=sm_90a
// RUN: fam-run %t --device=sim --check --sizes=2 --sizes=300 --sizes=2 | FileCheck %s

// CHECK:      run @linear(2x
// CHECK:      launch [[FEW:[a-z0-9_]+]]:
// CHECK-NEXT: result 0: ok
// CHECK-NEXT: run @linear(300x
// CHECK-NOT:  launch [[FEW]]:
// CHECK:      result 0: ok
// CHECK-NEXT: run @linear(2x
// CHECK-NEXT: launch [[FEW]]:
// CHECK-NEXT: result 0: ok
func.func @linear(%x: tensor<?x128xbf16>, %w: tensor<128x128xbf16>) -> tensor<?x128xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : tensor<?x128xbf16>
  %empty = tensor.empty(%m) : tensor<?x128xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x128xf32>) -> tensor<?x128xf32>
  %y = linalg.matmul ins(%x, %w : tensor<?x128xbf16>, tensor<128x128xbf16>)
      outs(%zeros : tensor<?x128xf32>) -> tensor<?x128xf32>
  return %y : tensor<?x128xf32>
}
