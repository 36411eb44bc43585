// Softmax and the norms, from linalg to the simulator.

// DEFINE: %{each} = bash %S/Inputs/each-point.sh %root/lib/Kernels/rows.mlir
// RUN: fam-run %s --check | FileCheck %s
// RUN: %{each} 'rows_[0-9]+$' %s --entry=softmax --sizes=3x61
// RUN: %{each} 'cluster$|any' %s --entry=softmax --sizes=2x16400
// RUN: fam-run %s --check --entry=hidden_start --point=rows_any_online
//
// With weights, and more rows than one step of each cube takes.
// DEFINE: %{norm} = %python %S/Inputs/workload.py
// RUN: %{norm} layer_norm m=301 n=72 > %t.short
// RUN: %{each} '[0-9]_walked' %t.short --multiprocessors=1
// RUN: rm -rf %t && cp -r %root/lib/Kernels %t && sed -i 's/runs = 120/runs = 2/' %t/rows.mlir
// RUN: %{norm} layer_norm m=5 n=16392 \
// RUN:   | fam-run - --check --manifest=%t/KERNEL_FAMILIES.toml --root=none --point=rows_32768_cluster --seed=1
//
// RUN: fam-run %s --check --chip=sm_80 --entry=softmax --sizes=9x100 --sizes=3x1000 --sizes=2x40001 --sizes=0x5 --sizes=5x0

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

// The first steps along a row see only minus infinity.
// CHECK: launch rows_
// CHECK-NEXT: result 0: ok
func.func @hidden_start(%x: tensor<2x40000xf32>) -> tensor<2x40000xf32> {
  %start = arith.constant 20000 : index
  %hidden = arith.constant 0xFF800000 : f32
  %masked = linalg.map ins(%x : tensor<2x40000xf32>) outs(%x : tensor<2x40000xf32>) (%a: f32, %unused: f32) {
    %n = linalg.index 1 : index
    %early = arith.cmpi ult, %n, %start : index
    %r = arith.select %early, %hidden, %a : f32
    linalg.yield %r : f32
  }
  %y = linalg.softmax dimension(1) ins(%masked : tensor<2x40000xf32>) outs(%x : tensor<2x40000xf32>) -> tensor<2x40000xf32>
  return %y : tensor<2x40000xf32>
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
