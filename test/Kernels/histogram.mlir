// Counts of keys. Seeded keys are below 128, so with 100 bins some are dropped.

// RUN: bash %S/Inputs/each-point.sh %root/lib/Kernels/histogram.mlir . %s --entry=counts --sizes=9001x100 --sizes=0x100
// RUN: fam-run %s --check --chip=sm_80 | FileCheck %s

// CHECK: launch histogram_
func.func @counts(%keys: tensor<?xi32>, %start: tensor<?xi32>) -> tensor<?xi32> {
  %y = linalg.generic {indexing_maps = [affine_map<(bin, i) -> (i)>, affine_map<(bin, i) -> (bin)>],
      iterator_types = ["parallel", "reduction"]} ins(%keys : tensor<?xi32>) outs(%start : tensor<?xi32>) {
  ^bb0(%key: i32, %count: i32):
    %index = linalg.index 0 : index
    %bin = arith.index_cast %index : index to i32
    %hit = arith.cmpi eq, %key, %bin : i32
    %one = arith.extui %hit : i1 to i32
    %r = arith.addi %count, %one : i32
    linalg.yield %r : i32
  } -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// Some keys are negative.
// CHECK: launch histogram_any
func.func @weighted(%keys: tensor<7x90xi64>, %weights: tensor<90xi64>, %start: tensor<50xi64>) -> tensor<50xi64> {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j, bin) -> (i, j)>, affine_map<(i, j, bin) -> (j)>, affine_map<(i, j, bin) -> (bin)>],
      iterator_types = ["reduction", "reduction", "parallel"]}
      ins(%keys, %weights : tensor<7x90xi64>, tensor<90xi64>) outs(%start : tensor<50xi64>) {
  ^bb0(%key: i64, %weight: i64, %count: i64):
    %zero = arith.constant 0 : i64
    %middle = arith.constant 40 : i64
    %moved = arith.subi %key, %middle : i64
    %wanted = arith.index_cast %moved : i64 to index
    %bin = linalg.index 2 : index
    %hit = arith.cmpi eq, %bin, %wanted : index
    %amount = arith.select %hit, %weight, %zero : i64
    %r = arith.addi %amount, %count : i64
    linalg.yield %r : i64
  } -> tensor<50xi64>
  return %y : tensor<50xi64>
}
