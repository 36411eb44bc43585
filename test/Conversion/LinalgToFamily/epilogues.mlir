// RUN: fam-opt %s --convert-linalg-to-family=strict | FileCheck %s

!t = tensor<8x24xf32>
!x = tensor<8x32xbf16>
!w = tensor<32x24xbf16>
!open = tensor<?x?xf32>
#same = affine_map<(i, j) -> (i, j)>

// A chain whose first result is read twice, with a bias that is broadcast by an
// op, a scale that is broadcast from a dimension of size 1, and a constant.
// CHECK-LABEL: @chain
// CHECK-NOT: linalg.
// CHECK: %[[SCALE:.*]] = tensor.collapse_shape %arg3
// CHECK: family.node "linear"(%arg0, %arg1, %arg2, %[[SCALE]])
// CHECK-SAME: axes {{\[}}[m, k], [k, n], [n], [m], [m, n]]
// CHECK-NEXT: ^bb0(%[[SUM:.*]]: f32, %[[B:.*]]: f32, %[[S:.*]]: f32):
// CHECK-NEXT: %[[HALF:.*]] = arith.constant 5.0
// CHECK-NEXT: %[[BIASED:.*]] = arith.addf %[[SUM]], %[[B]]
// CHECK-NEXT: %[[TANH:.*]] = math.tanh %[[BIASED]]
// CHECK-NEXT: %[[P:.*]] = arith.mulf %[[BIASED]], %[[TANH]]
// CHECK-NEXT: %[[Q:.*]] = arith.mulf %[[P]], %[[S]]
// CHECK-NEXT: %[[R:.*]] = arith.subf %[[Q]], %[[HALF]]
// CHECK-NEXT: family.yield %[[R]]
// CHECK-NOT: linalg.
func.func @chain(%x: !x, %w: !w, %bias: tensor<24xf32>, %scale: tensor<8x1xf32>) -> !t {
  %half = arith.constant 0.5 : f32
  %zeros = arith.constant dense<0.0> : !t
  %e = tensor.empty() : !t
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !t) -> !t
  %biases = linalg.broadcast ins(%bias : tensor<24xf32>) outs(%e : !t) dimensions = [0]
  %biased = linalg.add ins(%y, %biases : !t, !t) outs(%e : !t) -> !t
  %tanh = linalg.elementwise kind=#linalg.elementwise_kind<tanh> ins(%biased : !t) outs(%e : !t) -> !t
  %product = linalg.map {arith.mulf} ins(%biased, %tanh : !t, !t) outs(%e : !t)
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, 0)>, #same], iterator_types = ["parallel", "parallel"]}
      ins(%scale : tensor<8x1xf32>) outs(%product : !t) {
  ^bb0(%s: f32, %p: f32):
    %q = arith.mulf %p, %s : f32
    %d = arith.subf %q, %half : f32
    linalg.yield %d : f32
  } -> !t
  return %r : !t
}

// A bias may be the initial value of the sum.
// CHECK-LABEL: @bias_in_outs
// CHECK-NOT: linalg.
// CHECK: family.node "linear"(%arg0, %arg1, %arg2) {{.*}} axes {{\[}}[m, k], [k, n], [n], [m, n]]
func.func @bias_in_outs(%x: !x, %w: !w, %bias: tensor<24xf32>) -> !t {
  %e = tensor.empty() : !t
  %biases = linalg.broadcast ins(%bias : tensor<24xf32>) outs(%e : !t) dimensions = [0]
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%biases : !t) -> !t
  return %y : !t
}

// A scalar that is known only at run time arrives as a tensor of rank 0.
// CHECK-LABEL: @scalar
// CHECK: %[[START:.*]] = linalg.fill ins(%arg2 : f32) {{.*}} -> tensor<f32>
// CHECK: family.node "linear"(%arg0, %arg1, %[[START]]) {{.*}} axes {{\[}}[m, k], [k, n], [], [m, n]]
func.func @scalar(%x: !x, %w: !w, %start: f32) -> !t {
  %e = tensor.empty() : !t
  %f = linalg.fill ins(%start : f32) outs(%e : !t) -> !t
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%f : !t) -> !t
  return %y : !t
}

// Operands that know more sizes than `outs` does leave no cast in the way.
// CHECK-LABEL: @partly_dynamic
// CHECK: family.node "linear"
// CHECK: math.exp
func.func @partly_dynamic(%x: tensor<?x32xbf16>, %w: !w, %c: !open) -> !open {
  %y = linalg.matmul ins(%x, %w : tensor<?x32xbf16>, !w) outs(%c : !open) -> !open
  %r = linalg.exp ins(%y : !open) outs(%y : !open) -> !open
  return %r : !open
}
