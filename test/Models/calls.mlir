// RUN: fam-opt %s --split-input-file --convert-linalg-to-family=whole-model --verify-diagnostics | FileCheck %s

// A chain of functions that each call the one before once, or twice.
// DEFINE: %{chain} = %python %S/Inputs/call_chain.py
// RUN: %{chain} 64 1 | fam-opt --convert-linalg-to-family=whole-model | FileCheck %s --check-prefix=FLAT --implicit-check-not=call
// RUN: %{chain} 65 1 | not fam-opt --convert-linalg-to-family=whole-model 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: %{chain} 40 2 | not fam-opt --convert-linalg-to-family=whole-model 2>&1 | FileCheck %s --check-prefix=LARGE
// FLAT: return
// DEEP: error: this call of @f64 nests deeper than 64
// LARGE: error: inlining makes more than 1048576 ops

func.func @forever(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{this call of @forever is recursive}}
  %r = call @forever(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @ping(%x: tensor<f32>) {
  call @pong(%x) : (tensor<f32>) -> ()
  return
}
func.func private @pong(%x: tensor<f32>) {
  // expected-error @below {{this call of @ping is recursive}}
  call @ping(%x) : (tensor<f32>) -> ()
  return
}

// -----

// A call without tensors is the host compiler's, as are its other ops.
// CHECK-LABEL: func.func @host
// CHECK: call @host
func.func @host(%m: memref<f32>) {
  %x = memref.load %m[] : memref<f32>
  call @host(%m) : (memref<f32>) -> ()
  return
}

// -----

// A callee may hold nodes.
// CHECK-NOT: @inner
// CHECK: func.func @outer
// CHECK: family.node "map"
func.func private @inner(%x: tensor<4xf32>) -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  %y = family.node "map"(%x) into %empty axes [[n], [n]] : (tensor<4xf32>) -> tensor<4xf32> policy "body" {
  ^bb0(%element: f32):
    family.yield %element : f32
  }
  return %y : tensor<4xf32>
}
func.func @outer(%x: tensor<4xf32>) -> tensor<4xf32> {
  %y = call @inner(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}
