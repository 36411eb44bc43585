// Reads of tensors at computed positions. Seeded integers are below 128.

// DEFINE: %{each} = bash %S/Inputs/each-point.sh %root/lib/Kernels/gather.mlir
// RUN: fam-run %s --check --chip=sm_80 | FileCheck %s
// RUN: %{each} rows %s --entry=embedding --sizes=70 --sizes=0
// RUN: %{each} elements %s --entry=along_rows

#same = affine_map<(i, j) -> (i, j)>

// CHECK: launch gather_rows_
// CHECK-NEXT: result 0: ok
func.func @embedding(%tokens: tensor<?xi64>, %table: tensor<128x296xbf16>) -> tensor<?x296xbf16> {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %tokens, %c0 : tensor<?xi64>
  %empty = tensor.empty(%count) : tensor<?x296xbf16>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%tokens : tensor<?xi64>) outs(%empty : tensor<?x296xbf16>) {
  ^bb0(%token: i64, %unused: bf16):
    %row = arith.index_cast %token : i64 to index
    %j = linalg.index 1 : index
    %r = tensor.extract %table[%row, %j] : tensor<128x296xbf16>
    linalg.yield %r : bf16
  } -> tensor<?x296xbf16>
  return %y : tensor<?x296xbf16>
}

// CHECK: launch gather_elements_
// CHECK-NEXT: result 0: ok
func.func @along_rows(%columns: tensor<19x67xi32>, %x: tensor<19x128xi32>) -> tensor<19x67xi32> {
  %y = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]}
      outs(%columns : tensor<19x67xi32>) {
  ^bb0(%column: i32):
    %i = linalg.index 0 : index
    %j = arith.index_cast %column : i32 to index
    %r = tensor.extract %x[%i, %j] : tensor<19x128xi32>
    linalg.yield %r : i32
  } -> tensor<19x67xi32>
  return %y : tensor<19x67xi32>
}

// The last coordinate is also part of another index, so rows are not read whole.
// CHECK: launch gather_elements_
// CHECK: launch map_
func.func @diagonal(%x: tensor<9x9xf32>, %v: tensor<9xf32>) -> tensor<9xf32> {
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<9x9xf32>) outs(%v : tensor<9xf32>) {
  ^bb0(%a: f32, %b: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<9xf32>
  return %y : tensor<9xf32>
}
