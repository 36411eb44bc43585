// What no family suits gets a kernel of its own.
// RUN: fam-run %s --check --verbose 2>&1 | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#rows = affine_map<(i, j) -> (i)>

// CHECK: remark: no family suits 'linalg.generic', so it gets a kernel

// Two totals that depend on each other and on the order of the steps.
// CHECK-LABEL: run @recurrence
// CHECK: launch fallback_generic
// CHECK: result 0: ok
// CHECK: result 1: ok
func.func @recurrence(%x: tensor<?x7xf32>, %a: tensor<?xf32>, %b: tensor<?xf32>)
    -> (tensor<?xf32>, tensor<?xf32>) {
  %r:2 = linalg.generic {indexing_maps = [#all, #rows, #rows], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x7xf32>) outs(%a, %b : tensor<?xf32>, tensor<?xf32>) {
  ^bb0(%v: f32, %p: f32, %q: f32):
    %next = arith.subf %v, %q : f32
    linalg.yield %next, %p : f32, f32
  } -> (tensor<?xf32>, tensor<?xf32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xf32>
}

// Several steps add to one element.
// CHECK-LABEL: run @overlap
// CHECK: launch fallback_generic
// CHECK: result 0: ok
func.func @overlap(%x: tensor<5x3xi32>, %y: tensor<7xi32>) -> tensor<7xi32> {
  %r = linalg.generic {indexing_maps = [#all, affine_map<(i, j) -> (i + j)>],
      iterator_types = ["reduction", "reduction"]} ins(%x : tensor<5x3xi32>) outs(%y : tensor<7xi32>) {
  ^bb0(%v: i32, %sum: i32):
    %next = arith.addi %v, %sum : i32
    linalg.yield %next : i32
  } -> tensor<7xi32>
  return %r : tensor<7xi32>
}

func.func private @twice(%x: tensor<?xi1>) -> tensor<?xi1> {
  %r = tensor.concat dim(0) %x, %x : (tensor<?xi1>, tensor<?xi1>) -> tensor<?xi1>
  return %r : tensor<?xi1>
}

// CHECK-LABEL: run @calls
// CHECK-COUNT-2: launch fallback_generic
// CHECK: result 0: ok, 288 of 288
func.func @calls(%x: tensor<?xi1>) -> tensor<?xi1> {
  %a = call @twice(%x) : (tensor<?xi1>) -> tensor<?xi1>
  %b = call @twice(%a) : (tensor<?xi1>) -> tensor<?xi1>
  return %b : tensor<?xi1>
}

// The host cannot compute a float, or read an element.
// CHECK-LABEL: run @scalars
// CHECK: launch fallback_fill
// CHECK: result 0: ok
func.func @scalars(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %wide = arith.index_cast %n : index to i64
  %count = arith.sitofp %wide : i64 to f64
  %first = tensor.extract %x[%c0] : tensor<?xf64>
  %value = arith.mulf %first, %count : f64
  %empty = tensor.empty(%n) : tensor<?xf64>
  %r = linalg.fill ins(%value : f64) outs(%empty : tensor<?xf64>) -> tensor<?xf64>
  return %r : tensor<?xf64>
}
