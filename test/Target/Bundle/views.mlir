// Views, fills and constants need no kernel but for a strided copy. Each is checked against upstream's own meaning.
// RUN: fam-run %s --check --sizes=d=6,d2=8 --sizes=d=9,d2=4 | FileCheck %s
// RUN: fam-sim -- fam-run %s --device=cuda --check --sizes=d=6,d2=8 --sizes=d=9,d2=4 | FileCheck %s

// CHECK: run @slices(6x8xf32) -> (2x4xf32, 8xf32, 6x8xf32, 6x8xf32)
// CHECK: run @slices(9x4xf32) -> (4x2xf32, 4xf32, 9x4xf32, 9x4xf32)
func.func @slices(%x: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %fewer = affine.apply affine_map<()[n] -> ((n - 1) floordiv 2)>()[%rows]
  %half = arith.divui %columns, %c2 : index
  %last = arith.subi %rows, %c1 : index
  %corner = tensor.extract_slice %x[1, %half] [%fewer, %half] [2, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %row = tensor.extract_slice %x[%last, 0] [1, %columns] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  return %corner, %row, %x, %x : tensor<?x?xf32>, tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>
}

// CHECK: run @thinned(6x8x3xf32) -> (3x2xf32)
func.func @thinned(%x: tensor<?x?x3xf32>) -> tensor<3x2xf32> {
  %open = tensor.cast %x : tensor<?x?x3xf32> to tensor<?x?x?xf32>
  %y = tensor.extract_slice %open[0, 1, 0] [3, 1, 2] [2, 1, 2] : tensor<?x?x?xf32> to tensor<3x2xf32>
  return %y : tensor<3x2xf32>
}

// CHECK: run @reshapes(4x6x2xi16) -> (2x2x6xi16, 24xi16)
func.func @reshapes(%x: tensor<4x6x2xi16>) -> (tensor<2x2x6xi16>, tensor<?xi16>) {
  %part = tensor.extract_slice %x[0, 2, 0] [4, 3, 2] [1, 1, 1] : tensor<4x6x2xi16> to tensor<4x3x2xi16>
  %rows = tensor.collapse_shape %part [[0], [1, 2]] : tensor<4x3x2xi16> into tensor<4x6xi16>
  %split = tensor.expand_shape %rows [[0, 1], [2]] output_shape [2, 2, 6] : tensor<4x6xi16> into tensor<2x2x6xi16>
  // These elements are not evenly spaced, so they are copied.
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<4x6xi16> into tensor<24xi16>
  %open = tensor.cast %flat : tensor<24xi16> to tensor<?xi16>
  return %split, %open : tensor<2x2x6xi16>, tensor<?xi16>
}

// CHECK: run @constants() -> (3xbf16, 2xf32, 3xi1, 5xi64, 2x3xf16, 0xf64)
// CHECK-NEXT: result 0: ok, 3 of 3 elements within their bounds (worst at 0.00)
// CHECK: result 3: ok, 5 of 5 elements equal
func.func @constants() -> (tensor<3xbf16>, tensor<2xf32>, tensor<3xi1>, tensor<5xi64>, tensor<2x3xf16>, tensor<0xf64>) {
  %dense = arith.constant dense<[1.5, -0.1, 3.0e38]> : tensor<3xbf16>
  %resource = arith.constant dense_resource<pair> : tensor<2xf32>
  %bits = arith.constant dense<[true, false, true]> : tensor<3xi1>
  %splat = arith.constant dense<-8589934590> : tensor<5xi64>
  %value = arith.constant 0.3 : f16
  %empty = tensor.empty() : tensor<2x3xf16>
  %filled = linalg.fill ins(%value : f16) outs(%empty : tensor<2x3xf16>) -> tensor<2x3xf16>
  %none = tensor.empty() : tensor<0xf64>
  return %dense, %resource, %bits, %splat, %filled, %none
      : tensor<3xbf16>, tensor<2xf32>, tensor<3xi1>, tensor<5xi64>, tensor<2x3xf16>, tensor<0xf64>
}

// CHECK: run @arithmetic(6xi8) -> (5xi8)
// CHECK: run @arithmetic(9xi8) -> (2xi8)
func.func @arithmetic(%x: tensor<?xi8>) -> tensor<?xi8> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c7 = arith.constant 7 : index
  %n = tensor.dim %x, %c0 : tensor<?xi8>
  %gap = arith.subi %n, %c7 : index
  %wrapped = arith.cmpi ugt, %gap, %c7 : index
  %negative = arith.cmpi sle, %gap, %c0 : index
  %both = arith.andi %wrapped, %negative : i1
  %down = arith.floordivsi %gap, %c4 : index
  %small = arith.addi %n, %down : index
  %large = affine.min affine_map<()[n] -> (n mod 7, n ceildiv 2)>()[%n]
  %count = arith.select %both, %small, %large : index
  %y = tensor.extract_slice %x[0] [%count] [1] : tensor<?xi8> to tensor<?xi8>
  return %y : tensor<?xi8>
}

{-# dialect_resources: {builtin: {pair: "0x040000000000803F000000C0"}} #-}
