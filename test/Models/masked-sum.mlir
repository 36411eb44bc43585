// A masked sum whose loops appear only in maps that also hold constants is no scan, and no crash.
// RUN: fam-run %s --check | FileCheck %s
// CHECK: result 0: ok
func.func @main(%v1: tensor<2x1xi32>, %v2: tensor<2x1xi32>, %v4: tensor<1xi64>, %v16: tensor<1x?x1x2xi32>) -> (tensor<1x?x1x2xi32>) {
%v3 = arith.muli %v1, %v2 : tensor<2x1xi32>
%v5 = arith.constant 1 : index
%v6 = arith.constant 1 : index
%v7 = tensor.empty() : tensor<2x1xi32>
%v8 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>],
    iterator_types = ["parallel", "parallel"]}
    ins(%v4 : tensor<1xi64>) outs(%v7 : tensor<2x1xi32>) {
^bb0(%x0: i64, %out: i32):
%d0 = linalg.index 0 : index
%d1 = linalg.index 1 : index
%key = arith.index_cast %x0 : i64 to index
%n = tensor.dim %v3, %v5 : tensor<2x1xi32>
%m = arith.maxsi %n, %v6 : index
%at = arith.remui %key, %m : index
%fits = arith.cmpi ult, %at, %m : index
cf.assert %fits, "a remainder is too large"
%r = tensor.extract %v3[%d0, %at] : tensor<2x1xi32>
linalg.yield %r : i32
} -> tensor<2x1xi32>
%v9 = arith.constant 1 : index
%v10 = arith.constant 1 : index
%v11 = arith.constant 2 : index
%v12 = tensor.from_elements %v9, %v10, %v11 : tensor<3xindex>
%v13 = tensor.reshape %v8(%v12) : (tensor<2x1xi32>, tensor<3xindex>) -> tensor<1x1x2xi32>
%v14 = tensor.expand_shape %v13 [[0, 1], [2], [3]] output_shape [1, 1, 1, 2] : tensor<1x1x2xi32> into tensor<1x1x1x2xi32>
%v15 = arith.constant 0 : i32
%v17 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3, k) -> (d0, d1, d2, k)>, affine_map<(d0, d1, d2, d3, k) -> (d0, d1, d2, d3)>],
    iterator_types = ["parallel", "parallel", "parallel", "parallel", "reduction"]}
    ins(%v14 : tensor<1x1x1x2xi32>) outs(%v16 : tensor<1x?x1x2xi32>) {
^bb0(%x0: i32, %out: i32):
%i = linalg.index 3 : index
%k = linalg.index 4 : index
%c = arith.cmpi sge, %i, %k : index
%t = arith.select %c, %x0, %v15 : i32
%r = arith.addi %t, %out : i32
linalg.yield %r : i32
} -> tensor<1x?x1x2xi32>
return %v17 : tensor<1x?x1x2xi32>
}
