// RUN: fam-opt %s --split-input-file --convert-linalg-to-family=strict | FileCheck %s --implicit-check-not=linalg.

// A fill of zero leaves only the rounding of the f32 sum.
// CHECK-LABEL: @plain
// CHECK: %[[DEST:.*]] = tensor.empty() : tensor<8x24xbf16>
// CHECK: family.node "linear"(%arg0, %arg1) into %[[DEST]] axes {{\[}}[m, k], [k, n], [m, n]]
// CHECK-NEXT: ^bb0(%[[SUM:.*]]: f32):
// CHECK-NEXT: %[[R:.*]] = arith.truncf %[[SUM]] : f32 to bf16
// CHECK-NEXT: family.yield %[[R]]
func.func @plain(%x: tensor<8x32xbf16>, %w: tensor<32x24xbf16>) -> tensor<8x24xbf16> {
  %zero = arith.constant 0.0 : bf16
  %e = tensor.empty() : tensor<8x24xbf16>
  %f = linalg.fill ins(%zero : bf16) outs(%e : tensor<8x24xbf16>) -> tensor<8x24xbf16>
  %y = linalg.matmul ins(%x, %w : tensor<8x32xbf16>, tensor<32x24xbf16>) outs(%f : tensor<8x24xbf16>) -> tensor<8x24xbf16>
  return %y : tensor<8x24xbf16>
}

// -----

// Maps transpose x and an op transposes w. A given `outs` is added in f32.
// CHECK-LABEL: @transposed
// CHECK: family.node "linear"(%arg0, %arg1, %arg2) {{.*}} axes {{\[}}[k, m], [n, k], [m, n], [m, n]]
// CHECK-NEXT: ^bb0(%[[SUM:.*]]: f32, %[[C:.*]]: f16):
// CHECK-NEXT: %[[WIDE:.*]] = arith.extf %[[C]]
// CHECK-NEXT: %[[ADD:.*]] = arith.addf %[[SUM]], %[[WIDE]] : f32
// CHECK-NEXT: arith.truncf %[[ADD]] : f32 to f16
func.func @transposed(%x: tensor<32x8xf16>, %w: tensor<24x32xf16>, %c: tensor<8x24xf16>) -> tensor<8x24xf16> {
  %e = tensor.empty() : tensor<32x24xf16>
  %t = linalg.transpose ins(%w : tensor<24x32xf16>) outs(%e : tensor<32x24xf16>) permutation = [1, 0]
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %t : tensor<32x8xf16>, tensor<32x24xf16>) outs(%c : tensor<8x24xf16>) -> tensor<8x24xf16>
  return %y : tensor<8x24xf16>
}

// -----

// A weight that is repeated over the batch is never copied.
// CHECK-LABEL: @batched
// CHECK: family.node "linear"(%arg0, %arg1) {{.*}} axes {{\[}}[b, m, k], [k, n], [b, m, n]]
// CHECK-SAME: -> tensor<?x?x24xf32>
// CHECK: arith.constant 2.5
// CHECK: arith.addf
func.func @batched(%x: tensor<?x?x32xbf16>, %w: tensor<32x24xbf16>) -> tensor<?x?x24xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant 2.5 : f32
  %b = tensor.dim %x, %c0 : tensor<?x?x32xbf16>
  %m = tensor.dim %x, %c1 : tensor<?x?x32xbf16>
  %we = tensor.empty(%b) : tensor<?x32x24xbf16>
  %ws = linalg.broadcast ins(%w : tensor<32x24xbf16>) outs(%we : tensor<?x32x24xbf16>) dimensions = [0]
  %e = tensor.empty(%b, %m) : tensor<?x?x24xf32>
  %f = linalg.fill ins(%start : f32) outs(%e : tensor<?x?x24xf32>) -> tensor<?x?x24xf32>
  %y = linalg.batch_matmul ins(%x, %ws : tensor<?x?x32xbf16>, tensor<?x32x24xbf16>) outs(%f : tensor<?x?x24xf32>) -> tensor<?x?x24xf32>
  return %y : tensor<?x?x24xf32>
}

// -----

// Asking for the size of a result is not a second use of it.
// CHECK-LABEL: @size_query
// CHECK: family.node
// CHECK: math.exp
func.func @size_query(%x: tensor<?x32xbf16>, %w: tensor<32x24xbf16>, %c: tensor<?x24xf32>) -> tensor<?x24xf32> {
  %c0 = arith.constant 0 : index
  %y = linalg.matmul ins(%x, %w : tensor<?x32xbf16>, tensor<32x24xbf16>) outs(%c : tensor<?x24xf32>) -> tensor<?x24xf32>
  %m = tensor.dim %y, %c0 : tensor<?x24xf32>
  %e = tensor.empty(%m) : tensor<?x24xf32>
  %r = linalg.exp ins(%y : tensor<?x24xf32>) outs(%e : tensor<?x24xf32>) -> tensor<?x24xf32>
  return %r : tensor<?x24xf32>
}

// -----

// A transposed result makes the factors trade places, so that n stays innermost.
// CHECK-LABEL: @transposed_result
// CHECK: family.node "linear"(%arg1, %arg0) {{.*}} axes {{\[}}[k, m], [n, k], [m, n]]
func.func @transposed_result(%x: tensor<8x32xbf16>, %w: tensor<32x24xbf16>) -> tensor<24x8xf32> {
  %zeros = arith.constant dense<0.0> : tensor<8x24xf32>
  %y = linalg.matmul ins(%x, %w : tensor<8x32xbf16>, tensor<32x24xbf16>) outs(%zeros : tensor<8x24xf32>) -> tensor<8x24xf32>
  %e = tensor.empty() : tensor<24x8xf32>
  %t = linalg.transpose ins(%y : tensor<8x24xf32>) outs(%e : tensor<24x8xf32>) permutation = [1, 0]
  return %t : tensor<24x8xf32>
}

// -----

// Two products of one left factor that meet become one node.
// CHECK-LABEL: @gated
// CHECK: family.node "gated_linear"(%arg0, %arg1, %arg2)
// CHECK-NEXT: ^bb0(%[[GATE:.*]]: f32, %[[UP:.*]]: f32)
// CHECK-NEXT: math.tanh %[[GATE]]
// CHECK-NEXT: math.absf %[[UP]]
// CHECK-NEXT: arith.mulf
!t = tensor<8x24xf32>
func.func @gated(%x: tensor<8x32xbf16>, %g: tensor<32x24xbf16>, %u: tensor<32x24xbf16>) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %e = tensor.empty() : !t
  %gate = linalg.matmul ins(%x, %g : tensor<8x32xbf16>, tensor<32x24xbf16>) outs(%zeros : !t) -> !t
  %act = linalg.tanh ins(%gate : !t) outs(%e : !t) -> !t
  %up = linalg.matmul ins(%x, %u : tensor<8x32xbf16>, tensor<32x24xbf16>) outs(%zeros : !t) -> !t
  %abs = linalg.abs ins(%up : !t) outs(%e : !t) -> !t
  %y = linalg.mul ins(%act, %abs : !t, !t) outs(%e : !t) -> !t
  return %y : !t
}
