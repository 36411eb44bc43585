// Variants divide only an axis of the kernel's space, which the length of a gather's table is not.
// RUN: fam-run %s --check --integer-limit=2 --sizes=4 --sizes=300 | FileCheck %s
// CHECK-COUNT-2: result 0: ok

func.func @rows(%table: tensor<2x?xi64>, %indices: tensor<3xi64>) -> tensor<3x?xi64> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %table, %c1 : tensor<2x?xi64>
  %empty = tensor.empty(%n) : tensor<3x?xi64>
  %y = linalg.generic {indexing_maps = [affine_map<(m, n) -> (m)>, affine_map<(m, n) -> (m, n)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%indices : tensor<3xi64>) outs(%empty : tensor<3x?xi64>) {
  ^bb0(%index: i64, %out: i64):
    %row = arith.index_cast %index : i64 to index
    %column = linalg.index 1 : index
    %entry = tensor.extract %table[%row, %column] : tensor<2x?xi64>
    linalg.yield %entry : i64
  } -> tensor<3x?xi64>
  return %y : tensor<3x?xi64>
}
