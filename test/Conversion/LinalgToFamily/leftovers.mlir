// RUN: fam-opt %s --split-input-file --convert-linalg-to-family --verify-diagnostics | FileCheck %s
// RUN: not fam-opt %s --split-input-file --convert-linalg-to-family=strict 2>&1 | FileCheck %s --check-prefix=STRICT

!t = tensor<4x4xf32>
// CHECK-LABEL: @wide
// CHECK: linalg.matmul
func.func @wide(%x: !t) -> !t {
  // STRICT: leftovers.mlir{{.*}}:[[#@LINE+2]]:8: error: cannot compile 'linalg.matmul'
  // expected-remark @below {{cannot compile 'linalg.matmul': its factors are f32 and f32, but both must be bf16 or both f16}}
  %y = linalg.matmul ins(%x, %x : !t, !t) outs(%x : !t) -> !t
  return %y : !t
}

// -----

!t = tensor<4x4xf32>
!h = tensor<4x4xbf16>
// CHECK-LABEL: @second_use
// CHECK: %[[Y:.*]] = family.node
// CHECK: linalg.exp ins(%[[Y]]
func.func @second_use(%x: !h, %c: !t) -> (!t, !t) {
  %y = linalg.matmul ins(%x, %x : !h, !h) outs(%c : !t) -> !t
  // expected-remark @below {{the result it reads has another use}}
  %z = linalg.exp ins(%y : !t) outs(%c : !t) -> !t
  return %y, %z : !t, !t
}

// -----

!t = tensor<4x4xf32>
!h = tensor<4x4xbf16>
#same = affine_map<(i, j) -> (i, j)>
#flipped = affine_map<(i, j) -> (j, i)>
// CHECK-LABEL: @two_elements
// CHECK: family.node
// CHECK: linalg.generic
func.func @two_elements(%x: !h, %c: !t) -> !t {
  %y = linalg.matmul ins(%x, %x : !h, !h) outs(%c : !t) -> !t
  // expected-remark @below {{it does not visit each element of the product once}}
  %z = linalg.generic {indexing_maps = [#same, #flipped, #same], iterator_types = ["parallel", "parallel"]}
      ins(%y, %y : !t, !t) outs(%c : !t) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> !t
  return %z : !t
}

// -----

!h = tensor<4x4xbf16>
#maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
// CHECK-LABEL: @negated_factor
// CHECK-NOT: family.node
func.func @negated_factor(%x: !h, %w: !h, %c: !h) -> !h {
  // expected-remark @below {{it does not simply sum the products of its factors}}
  %y = linalg.generic {indexing_maps = #maps, iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x, %w : !h, !h) outs(%c : !h) {
  ^bb0(%a: bf16, %b: bf16, %o: bf16):
    %n = arith.negf %a : bf16
    %p = arith.mulf %n, %b : bf16
    %s = arith.addf %o, %p : bf16
    linalg.yield %s : bf16
  } -> !h
  return %y : !h
}

// -----

!h = tensor<4x4xbf16>
!v = tensor<4xbf16>
// CHECK-LABEL: @others
func.func @others(%x: !h, %v: !v, %m: memref<4x4xbf16>, %i: tensor<4xindex>) -> (!h, !v, !h, !v, !v) {
  // expected-remark @below {{an elementwise op is compiled only in the epilogue of a matrix product}}
  %a = linalg.add ins(%x, %x : !h, !h) outs(%x : !h) -> !h
  // expected-remark @below {{it is not a product of two matrices with at most one batch axis}}
  %b = linalg.matvec ins(%x, %v : !h, !v) outs(%v : !v) -> !v
  // expected-remark @below {{cannot compile 'linalg.softmax': it is neither a matrix product, an elementwise op nor a host op}}
  %c = linalg.softmax dimension(1) ins(%x : !h) outs(%x : !h) -> !h
  // expected-remark @below {{it is a reduction other than a matrix product}}
  %d = linalg.reduce {arith.addf} ins(%x : !h) outs(%v : !v) dimensions = [1]
  // expected-remark @below {{it works on memrefs, not tensors}}
  linalg.matmul ins(%m, %m : memref<4x4xbf16>, memref<4x4xbf16>) outs(%m : memref<4x4xbf16>)
  // expected-remark @below {{it uses linalg.index}}
  %e = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%v : !v) {
  ^bb0(%o: bf16):
    %index = linalg.index 0 : index
    %integer = arith.index_cast %index : index to i32
    %float = arith.sitofp %integer : i32 to bf16
    linalg.yield %float : bf16
  } -> !v
  return %a, %b, %c, %d, %e : !h, !v, !h, !v, !v
}
