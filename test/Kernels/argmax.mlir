// A best value with its position. Seeded integers are few, so most rows have ties.

// RUN: bash %S/Inputs/each-point.sh %root/lib/Kernels/argmax.mlir . %s --entry=least --sizes=2x4200
// RUN: fam-run %s --check --chip=sm_80 --sizes=5x67 --sizes=3x0 | FileCheck %s

#maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>]

// CHECK: launch argmax_
func.func @least(%x: tensor<?x?xi16>, %least: tensor<?xi16>, %at: tensor<?xi32>) -> (tensor<?xi16>, tensor<?xi32>) {
  %y:2 = linalg.generic {indexing_maps = #maps, iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xi16>) outs(%least, %at : tensor<?xi16>, tensor<?xi32>) {
  ^bb0(%a: i16, %best: i16, %best_at: i32):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i32
    %below = arith.cmpi slt, %a, %best : i16
    %value = arith.select %below, %a, %best : i16
    %position = arith.select %below, %here, %best_at : i32
    linalg.yield %value, %position : i16, i32
  } -> (tensor<?xi16>, tensor<?xi32>)
  return %y#0, %y#1 : tensor<?xi16>, tensor<?xi32>
}

// The square root of a negative number is a NaN, which this fold skips.
// CHECK: launch argmax_
func.func @skips_nan(%x: tensor<?x?xf32>, %most: tensor<?xf32>, %at: tensor<?xi64>) -> tensor<?xi64> {
  %y:2 = linalg.generic {indexing_maps = #maps, iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%most, %at : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%a: f32, %best: f32, %best_at: i64):
    %j = linalg.index 1 : index
    %here = arith.index_cast %j : index to i64
    %root = math.sqrt %a : f32
    %above = arith.cmpf ogt, %root, %best : f32
    %value = arith.maxnumf %root, %best : f32
    %position = arith.select %above, %here, %best_at : i64
    linalg.yield %value, %position : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return %y#1 : tensor<?xi64>
}
