// Another compiler's PTX, as a point of a manifest and as the host's own gpu.launch_func.
// RUN: fam-opt %s --family-to-launch-func='manifest=%S/../../External/Inputs/own.toml point=product' -o %t.mlir
// RUN: cat %t.mlir | %{lower-with-upstream} | %{mock-cuda} MOCK_CUDA_SHOW_SHARED=1 %{runner} 2>&1 | FileCheck %s
// RUN: cat %t.mlir | %{run-with-upstream} 2>&1 | count 0

// CHECK:      mock: function product
// CHECK:      mock: launch 2,5,3 x 32,2,1, cluster 1{{$}}
// CHECK-NEXT: mock: 48 shared bytes
// CHECK:      mock: value 5
// CHECK-NEXT: mock: value 382
// CHECK-NEXT: mock: value 1065353216
// CHECK:      mock: function theirs
// CHECK-NEXT: mock: launch 5 x 1, cluster 1
// CHECK-NOT:  error
// CHECK:      mock: left 0 allocations, 0 modules

!x = tensor<5x24xf16>
!w = tensor<64x24xf16>
!y = tensor<5x64xf16>

module attributes {gpu.container_module} {
  gpu.binary @other [#gpu.object<#nvvm.target, assembly = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry theirs(.param .u64 n) { ret; }">]

  func.func @main() {
    %x = arith.constant dense<1.0> : !x
    %w = arith.constant dense<2.0> : !w
    %empty = tensor.empty() : !y
    %y = family.node "linear"(%x, %w) into %empty axes [[m, k], [n, k], [m, n]] : (!x, !w) -> !y
    %c1 = arith.constant 1 : index
    %c5 = arith.constant 5 : index
    %first = tensor.extract %y[%c1, %c1] : !y
    %bits = arith.bitcast %first : f16 to i16
    %n = arith.extui %bits : i16 to i64
    gpu.launch_func @other::@theirs blocks in (%c5, %c1, %c1) threads in (%c1, %c1, %c1) args(%n : i64)
    return
  }
}
