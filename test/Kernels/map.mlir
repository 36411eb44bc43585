// Elementwise ops, from linalg to the simulator.

// RUN: fam-run %s --check | FileCheck %s --implicit-check-not="launch "
// RUN: bash %S/Inputs/each-point.sh %root/lib/Kernels/map.mlir . %s --entry=mixed --sizes=35x133
// RUN: fam-run %s --check --chip=sm_80 --entry=mixed --sizes=72x136 --sizes=0x3

!bf16 = tensor<?x?xbf16>
#same = affine_map<(i, j) -> (i, j)>

// A transposed operand, a broadcast one and a coordinate.
// CHECK: launch map_
func.func @mixed(%x: !bf16, %t: tensor<?x?xf32>, %v: tensor<?xbf16>) -> !bf16 {
  %y = linalg.generic {indexing_maps = [#same, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, #same],
      iterator_types = ["parallel", "parallel"]}
      ins(%x, %t, %v : !bf16, tensor<?x?xf32>, tensor<?xbf16>) outs(%x : !bf16) {
  ^bb0(%a: bf16, %b: f32, %c: bf16, %unused: bf16):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %below = arith.cmpi ult, %j, %i : index
    %narrow = arith.truncf %b : f32 to bf16
    %kept = arith.select %below, %a, %narrow : bf16
    %r = arith.mulf %kept, %c : bf16
    linalg.yield %r : bf16
  } -> !bf16
  return %y : !bf16
}

// Named ops, one of them read twice, make one kernel.
// CHECK: launch map_
func.func @chain(%x: !bf16, %w: !bf16) -> !bf16 {
  %e = linalg.exp ins(%x : !bf16) outs(%x : !bf16) -> !bf16
  %s = linalg.add ins(%e, %w : !bf16, !bf16) outs(%x : !bf16) -> !bf16
  %y = linalg.mul ins(%s, %e : !bf16, !bf16) outs(%x : !bf16) -> !bf16
  return %y : !bf16
}

// CHECK: launch map_
func.func @permute(%x: tensor<3x4x1x5x6x7xi8>) -> tensor<7x5x6x3x1x4xi8> {
  %empty = tensor.empty() : tensor<7x5x6x3x1x4xi8>
  %y = linalg.transpose ins(%x : tensor<3x4x1x5x6x7xi8>) outs(%empty : tensor<7x5x6x3x1x4xi8>)
      permutation = [5, 3, 4, 0, 2, 1]
  return %y : tensor<7x5x6x3x1x4xi8>
}

// A slice is read where it lies.
// CHECK: launch map_
func.func @strided(%x: tensor<9x40xf32>) -> tensor<4x13xf32> {
  %s = tensor.extract_slice %x[1, 2] [4, 13] [2, 3] : tensor<9x40xf32> to tensor<4x13xf32>
  %y = linalg.abs ins(%s : tensor<4x13xf32>) outs(%s : tensor<4x13xf32>) -> tensor<4x13xf32>
  return %y : tensor<4x13xf32>
}

// CHECK-COUNT-2: launch map_
func.func @two_results(%x: tensor<5x7xi32>) -> (tensor<5x7xi1>, tensor<7x5xi64>) {
  %e0 = tensor.empty() : tensor<5x7xi1>
  %e1 = tensor.empty() : tensor<7x5xi64>
  %y:2 = linalg.generic {indexing_maps = [#same, #same, affine_map<(i, j) -> (j, i)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%x : tensor<5x7xi32>) outs(%e0, %e1 : tensor<5x7xi1>, tensor<7x5xi64>) {
  ^bb0(%a: i32, %o0: i1, %o1: i64):
    %half = arith.constant 64 : i32
    %high = arith.cmpi sge, %a, %half : i32
    %wide = arith.extsi %a : i32 to i64
    linalg.yield %high, %wide : i1, i64
  } -> (tensor<5x7xi1>, tensor<7x5xi64>)
  return %y#0, %y#1 : tensor<5x7xi1>, tensor<7x5xi64>
}

// CHECK: launch map_
func.func @one_element(%x: tensor<1x1xf32>) -> tensor<1x1xf32> {
  %y = linalg.negf ins(%x : tensor<1x1xf32>) outs(%x : tensor<1x1xf32>) -> tensor<1x1xf32>
  return %y : tensor<1x1xf32>
}
