// Dynamic sizes, as front ends spell them.
// RUN: fam-opt %s --convert-linalg-to-family="whole-model strict" | FileCheck %s
// RUN: fam-run %s --entry=heads --check --sizes=2x3 --sizes=1x1 | FileCheck %s --check-prefix=VIEW
// RUN: fam-run %s --entry=repeat --check --sizes=1 --sizes=5 | FileCheck %s --check-prefix=VIEW
// RUN: not fam-run %s --entry=equal --sizes=3x4 2>&1 | FileCheck %s --check-prefix=GUARD
// RUN: not fam-run %s --entry=short --sizes=9 2>&1 | FileCheck %s --check-prefix=SHORT
// VIEW-COUNT-2: result 0: ok

// A size that is inferred by division, unless it is negative.
// CHECK-LABEL: @heads
// CHECK-NOT: {{arith.select|arith.div|cf.assert|collapse}}
// CHECK: tensor.expand_shape %arg0 {{\[}}[0], [1], [2, 3]]
func.func @heads(%x: tensor<?x?x8xi32>) -> tensor<?x?x?x4xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %b = tensor.dim %x, %c0 : tensor<?x?x8xi32>
  %s = tensor.dim %x, %c1 : tensor<?x?x8xi32>
  %valid = arith.cmpi sge, %b, %c0 : index
  cf.assert %valid, "a size is never negative"
  %batch = arith.select %valid, %b, %c1 : index
  %rows = arith.muli %batch, %s : index
  %all = arith.muli %rows, %c8 : index
  %known = arith.muli %c4, %rows : index
  %heads = arith.divsi %all, %known : index
  %shape = tensor.from_elements %batch, %s, %heads, %c4 : tensor<4xindex>
  %y = tensor.reshape %x(%shape) : (tensor<?x?x8xi32>, tensor<4xindex>) -> tensor<?x?x?x4xi32>
  return %y : tensor<?x?x?x4xi32>
}

// A broadcast that allows for a size of 1 is no gather.
// CHECK-LABEL: @repeat
// CHECK-NOT: "gather"
// CHECK: family.node "map"(%arg0)
func.func @repeat(%x: tensor<?xi32>) -> tensor<3x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %empty = tensor.empty(%n) : tensor<3x?xi32>
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<3x?xi32>) {
  ^bb0(%unused: i32):
    %j = linalg.index 1 : index
    %single = arith.cmpi eq, %n, %c1 : index
    %at = arith.select %single, %c0, %j : index
    %element = tensor.extract %x[%at] : tensor<?xi32>
    linalg.yield %element : i32
  } -> tensor<3x?xi32>
  return %y : tensor<3x?xi32>
}

// An equality that is made use of is still checked.
// GUARD: error: {{.*}}the lengths differ
func.func @equal(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?xi32>
  %n = tensor.dim %y, %c0 : tensor<?xi32>
  %same = arith.cmpi eq, %m, %n : index
  cf.assert %same, "the lengths differ"
  return %y : tensor<?xi32>
}

// SHORT: error: {{.*}}too long
func.func @short(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %fits = arith.cmpi sle, %n, %c8 : index
  cf.assert %fits, "too long"
  return %x : tensor<?xi32>
}

// The reference, too, takes an expansion into two dynamic sizes.
// RUN: fam-run %s --entry=split --check --sizes=2x3 --sizes=1x1 | FileCheck %s --check-prefix=VIEW
func.func @split(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %y = tensor.expand_shape %flat [[0, 1]] output_shape [%n, %m] : tensor<?xi32> into tensor<?x?xi32>
  return %y : tensor<?x?xi32>
}

// A chain of reshapes goes straight to its end, so that it hides no fusion.
// CHECK-LABEL: @chain
// CHECK-NEXT: tensor.collapse_shape %arg0 {{\[}}[0], [1, 2]]
// CHECK-NEXT: return
func.func @chain(%x: tensor<2x2x4xi32>) -> tensor<2x8xi32> {
  %more = tensor.expand_shape %x [[0, 1], [2], [3]] output_shape [2, 1, 2, 4] : tensor<2x2x4xi32> into tensor<2x1x2x4xi32>
  %y = tensor.collapse_shape %more [[0], [1, 2, 3]] : tensor<2x1x2x4xi32> into tensor<2x8xi32>
  return %y : tensor<2x8xi32>
}
