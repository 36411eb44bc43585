// RUN: fam-opt %s --split-input-file --convert-linalg-to-family --verify-diagnostics | FileCheck %s
// RUN: not fam-opt %s --split-input-file --convert-linalg-to-family=strict 2>&1 | FileCheck %s --check-prefix=STRICT

!t = tensor<4x4xf32>
!v = tensor<4xf32>
// CHECK-LABEL: @differences
// CHECK-NOT: family.node
func.func @differences(%x: !t, %v: !v) -> !v {
  // STRICT: leftovers.mlir{{.*}}:[[#@LINE+2]]:8: error: cannot compile 'linalg.generic'
  // expected-remark @below {{its body does not fold one term into each total with an associative and commutative op}}
  %y = linalg.reduce ins(%x : !t) outs(%v : !v) dimensions = [1] (%a: f32, %total: f32) {
    %r = arith.subf %a, %total : f32
    linalg.yield %r : f32
  }
  return %y : !v
}

// -----

!t = tensor<4x4xf32>
!v = tensor<4xf32>
// CHECK-LABEL: @term_reads_total
// CHECK-NOT: family.node
func.func @term_reads_total(%x: !t, %v: !v) -> !v {
  // expected-remark @below {{its body does not fold one term}}
  %y = linalg.reduce ins(%x : !t) outs(%v : !v) dimensions = [1] (%a: f32, %total: f32) {
    %term = arith.mulf %a, %total : f32
    %r = arith.addf %term, %total : f32
    linalg.yield %r : f32
  }
  return %y : !v
}

// -----

!v = tensor<4xi1>
#same = affine_map<(i) -> (i)>
// CHECK-LABEL: @others
// CHECK-NOT: family.node
func.func @others(%v: !v, %m: memref<4x4xbf16>, %i: tensor<4xindex>, %t: tensor<4x4xi1>) -> (!v, tensor<4xindex>, tensor<4x4xi1>, !v) {
  // expected-remark @below {{it works on memrefs, not tensors}}
  linalg.matmul ins(%m, %m : memref<4x4xbf16>, memref<4x4xbf16>) outs(%m : memref<4x4xbf16>)
  // expected-remark @below {{its body holds an assertion}}
  %a = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%v : !v) {
  ^bb0(%o: i1):
    cf.assert %o, "must hold"
    linalg.yield %o : i1
  } -> !v
  // expected-remark @below {{an operand is not a dense tensor of integers or floats}}
  %b = linalg.map {arith.addi} ins(%i, %i : tensor<4xindex>, tensor<4xindex>) outs(%i : tensor<4xindex>)
  // expected-remark @below {{a result is not indexed by exactly its parallel loops}}
  %c = linalg.generic {indexing_maps = [#same, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : !v) outs(%t : tensor<4x4xi1>) {
  ^bb0(%e: i1, %o: i1):
    linalg.yield %e : i1
  } -> tensor<4x4xi1>
  // expected-remark @below {{cannot compile 'tensor.generate': it is neither a structured op nor a host op}}
  %d = tensor.generate {
  ^bb0(%j: index):
    %bit = arith.index_cast %j : index to i1
    tensor.yield %bit : i1
  } : !v
  return %a, %b, %c, %d : !v, tensor<4xindex>, tensor<4x4xi1>, !v
}
