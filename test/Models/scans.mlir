// A reduction over the steps up to each position is a scan, if there are as many steps as positions.
// RUN: fam-run %s --entry=running_maximum --check --sizes=300 | FileCheck %s --check-prefix=SCAN
// RUN: fam-run %s --entry=more_positions --check | FileCheck %s --check-prefix=REDUCE

#steps = affine_map<(i, j, k) -> (k, j)>
#positions = affine_map<(i, j, k) -> (i, j)>

// SCAN: launch scan
// SCAN-NEXT: result 0: ok
func.func @running_maximum(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %c0 = arith.constant 0 : index
  %lowest = arith.constant 0xFF800000 : f32
  %one = arith.constant 1.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?x3xf32>
  %empty = tensor.empty(%n) : tensor<?x3xf32>
  %start = linalg.fill ins(%one : f32) outs(%empty : tensor<?x3xf32>) -> tensor<?x3xf32>
  %y = linalg.generic {indexing_maps = [#steps, #positions], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<?x3xf32>) outs(%start : tensor<?x3xf32>) {
  ^bb0(%element: f32, %total: f32):
    %i = linalg.index 0 : index
    %k = linalg.index 2 : index
    %later = arith.cmpi ugt, %k, %i : index
    %term = arith.select %later, %lowest, %element : f32
    %next = arith.maximumf %total, %term : f32
    linalg.yield %next : f32
  } -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// REDUCE: launch reduce
// REDUCE-NEXT: result 0: ok
func.func @more_positions(%x: tensor<4x3xi32>, %start: tensor<6x3xi32>) -> tensor<6x3xi32> {
  %zero = arith.constant 0 : i32
  %y = linalg.generic {indexing_maps = [#steps, #positions], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : tensor<4x3xi32>) outs(%start : tensor<6x3xi32>) {
  ^bb0(%element: i32, %total: i32):
    %i = linalg.index 0 : index
    %k = linalg.index 2 : index
    %reached = arith.cmpi sle, %k, %i : index
    %term = arith.select %reached, %element, %zero : i32
    %next = arith.addi %total, %term : i32
    linalg.yield %next : i32
  } -> tensor<6x3xi32>
  return %y : tensor<6x3xi32>
}
