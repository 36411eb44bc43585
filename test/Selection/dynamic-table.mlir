// Variants divide only an axis of the kernel's space, which the length of a gather's table is not.
// RUN: fam-run %s --check --sizes=4 --sizes=300 | FileCheck %s
// CHECK-COUNT-2: result 0: ok

!rows = tensor<3x?xi64>
func.func @window(%x: !rows, %w: tensor<1xi64>) -> !rows {
  %y = linalg.generic {
      indexing_maps = [affine_map<(m, i, k) -> (m, i + k)>, affine_map<(m, i, k) -> (k)>, affine_map<(m, i, k) -> (m, i)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !rows, tensor<1xi64>) outs(%x : !rows) {
  ^bb0(%a: i64, %b: i64, %sum: i64):
    %product = arith.muli %a, %b : i64
    %next = arith.addi %product, %sum : i64
    linalg.yield %next : i64
  } -> !rows
  return %y : !rows
}
