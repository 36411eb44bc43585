// With dynamic sizes, the host refuses packed weights that do not cover k, before any launch.

// RUN: fam-run %s --ptxas=none --sizes=1x600x2 | FileCheck %s --check-prefix=RUNS
// RUN: not fam-run %s --ptxas=none --sizes=1x600x1 2>&1 | FileCheck %s --implicit-check-not="launch "
// RUN: not fam-run %s --ptxas=none --sizes=900x600x1 2>&1 | FileCheck %s --implicit-check-not="launch "
// RUNS: launch linear_int4
// CHECK: the packed weights have too few blocks for k

func.func @f(%x: tensor<?x?xbf16>, %w: tensor<8x?x68xi32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xbf16>
  %e = tensor.empty(%m) : tensor<?x8xf32>
  %y = family.node "linear"(%x, %w) into %e axes [[m, k], [n, block, word], [m, n]] params {format = 0}
      : (tensor<?x?xbf16>, tensor<8x?x68xi32>) -> tensor<?x8xf32>
  return %y : tensor<?x8xf32>
}
