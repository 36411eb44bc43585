// An op that adds to its destination is not fused into a user that visits an element twice.
// RUN: fam-run %s --check | FileCheck %s
// CHECK: result 0: ok, {{.*}} equal

func.func @main(%x: tensor<9xi32>, %start: tensor<9xi32>, %w: tensor<3xi32>, %sums: tensor<7xi32>) -> tensor<7xi32> {
  %more = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<9xi32>) outs(%start : tensor<9xi32>) {
  ^bb0(%element: i32, %old: i32):
    %new = arith.addi %element, %old : i32
    linalg.yield %new : i32
  } -> tensor<9xi32>
  %y = linalg.conv_1d ins(%more, %w : tensor<9xi32>, tensor<3xi32>) outs(%sums : tensor<7xi32>) -> tensor<7xi32>
  return %y : tensor<7xi32>
}
