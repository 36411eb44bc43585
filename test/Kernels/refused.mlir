// Nodes that would silently give a wrong result are errors.

// RUN: not fam-opt %s --split-input-file --family-select --family-instantiate 2>&1 | FileCheck %s

// CHECK: error: the body that combines the elements of a 'family.reduce' is not commutative
func.func @last(%x: tensor<100xf32>) -> tensor<f32> {
  %e = tensor.empty() : tensor<f32>
  %y = family.node "reduce"(%x) into %e axes [[k], []] : (tensor<100xf32>) -> tensor<f32>
  policy "term" { ^bb0(%a: f32): family.yield %a : f32 }
  policy "combine" { ^bb0(%a: f32, %b: f32): family.yield %b : f32 }
  policy "identity" { %r = arith.constant 0.0 : f32 family.yield %r : f32 }
  return %y : tensor<f32>
}

// -----

// CHECK: error: {{.*}} is not associative
func.func @squares(%x: tensor<100xi32>) -> tensor<i32> {
  %e = tensor.empty() : tensor<i32>
  %y = family.node "reduce"(%x) into %e axes [[k], []] : (tensor<100xi32>) -> tensor<i32>
  policy "term" { ^bb0(%a: i32): family.yield %a : i32 }
  policy "combine" {
  ^bb0(%a: i32, %b: i32):
    %s = arith.addi %a, %b : i32
    %r = arith.muli %s, %s : i32
    family.yield %r : i32
  }
  policy "identity" { %r = arith.constant 0 : i32 family.yield %r : i32 }
  return %y : tensor<i32>
}

// -----

// CHECK: error: {{.*}} is changed by its identity
func.func @from_one(%x: tensor<100xf32>) -> tensor<f32> {
  %e = tensor.empty() : tensor<f32>
  %y = family.node "reduce"(%x) into %e axes [[k], []] : (tensor<100xf32>) -> tensor<f32>
  policy "term" { ^bb0(%a: f32): family.yield %a : f32 }
  policy "combine" { ^bb0(%a: f32, %b: f32): %r = arith.addf %a, %b : f32 family.yield %r : f32 }
  policy "identity" { %r = arith.constant 1.0 : f32 family.yield %r : f32 }
  return %y : tensor<f32>
}

// -----

// CHECK: error: 'family.index' op asks for the coordinate on axis "n", but policy "index" gives one value for many of them
func.func @row_index(%t: tensor<9x40xf32>) -> tensor<5x40xf32> {
  %e = tensor.empty() : tensor<5x40xf32>
  %y = family.node "gather"(%t) into %e axes [[s, n], [m, n]] params {index = "row"}
      : (tensor<9x40xf32>) -> tensor<5x40xf32> policy "index" {
    %n = family.index n
    %r = arith.index_cast %n : index to i64
    family.yield %r : i64
  }
  return %y : tensor<5x40xf32>
}

// -----

// CHECK: error: the scales of x need one entry for each 128 of k
!x = tensor<8x300xf8E4M3FN>
func.func @few_scales(%x: !x, %xs: tensor<8x2xf32>, %ws: tensor<1x2xf32>) -> tensor<8x8xf32> {
  %e = tensor.empty() : tensor<8x8xf32>
  %y = family.node "linear"(%x, %x, %xs, %ws) into %e
      axes [[m, k], [n, k], [m, k_block], [n_block, k_block], [m, n]] params {scales = "block"}
      : (!x, !x, tensor<8x2xf32>, tensor<1x2xf32>) -> tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}
