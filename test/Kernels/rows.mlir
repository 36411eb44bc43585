// Softmax and the norms, from linalg to the simulator.

// DEFINE: %{each} = bash %S/Inputs/each-point.sh %root/lib/Kernels/rows.mlir
// RUN: fam-run %s --check | FileCheck %s
// RUN: %{each} 'rows_(64|256|1024|2048|4096|8192|16384)' %s --entry=softmax --sizes=3x61
// RUN: %{each} 'rows_(32768|65536|131072|any)' %s --entry=softmax --sizes=2x16400
// RUN: fam-run %s --check --chip=sm_80 --entry=softmax --sizes=9x100 --sizes=3x1000 --sizes=2x20001 --sizes=0x5 --sizes=5x0

!x = tensor<?x?xbf16>

// CHECK: launch rows_
// CHECK-NEXT: result 0: ok
func.func @softmax(%x: !x) -> !x {
  %y = linalg.softmax dimension(1) ins(%x : !x) outs(%x : !x) -> !x
  return %y : !x
}

// Past the edge lies minus infinity, which the lowest number exceeds.
// CHECK: launch rows_
// CHECK-NEXT: result 0: ok
func.func @lowest(%x: tensor<2x1000xf32>) -> tensor<2x1000xf32> {
  %lowest = arith.constant -3.40282347e38 : f32
  %same = linalg.map ins(%x : tensor<2x1000xf32>) outs(%x : tensor<2x1000xf32>) (%a: f32, %unused: f32) {
    %r = arith.minimumf %a, %lowest : f32
    linalg.yield %r : f32
  }
  %y = linalg.softmax dimension(1) ins(%same : tensor<2x1000xf32>) outs(%x : tensor<2x1000xf32>) -> tensor<2x1000xf32>
  return %y : tensor<2x1000xf32>
}

// A single row loses its axis, and is still one kernel.
// CHECK: launch rows_
// CHECK-NEXT: result 0: ok
func.func @one_row(%x: tensor<1x300xf16>) -> tensor<1x300xf16> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<1x300xf16>) outs(%x : tensor<1x300xf16>) -> tensor<1x300xf16>
  return %y : tensor<1x300xf16>
}

// Along an outer axis, the reductions are kernels of their own.
// CHECK-COUNT-2: launch reduce_
// CHECK: launch map_
// CHECK-NEXT: result 0: ok
func.func @columns(%x: tensor<9x70xf32>) -> tensor<9x70xf32> {
  %y = linalg.softmax dimension(0) ins(%x : tensor<9x70xf32>) outs(%x : tensor<9x70xf32>) -> tensor<9x70xf32>
  return %y : tensor<9x70xf32>
}
