// What upstream's passes make of launches.
// RUN: fam-opt %s --family-to-nvvm --family-bufferize | FileCheck %s --implicit-check-not=memref.copy
// RUN: mlir-opt %s --load-dialect-plugin=%{build}/lib/libFamilyPlugin.so \
// RUN:   --one-shot-bufferize=bufferize-function-boundaries --gpu-async-region | FileCheck %s --check-prefix=ASYNC

family.kernel @accumulate(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) units(i=32) cubes(i)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %a = family.read %x[%i] : !family.view<[i], i32> -> i32
      %b = family.read %y[%i] : !family.view<[i], i32> -> i32
      %sum = arith.addi %a, %b : i32
      family.write %sum, %y[%i] : i32, !family.view<[i], i32>
    }
  }
}

// A shared fill is made again, a result is updated in place, and a temporary is freed after its last use.
// CHECK-LABEL: func @chain(
// CHECK:      %[[A:.*]] = memref.alloc
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[A]]
// CHECK-NEXT: family.launch {{.*}} outs(%[[A]]
// CHECK-NEXT: family.launch {{.*}} outs(%[[A]]
// CHECK-NEXT: %[[B:.*]] = memref.alloc
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[B]]
// CHECK-NEXT: family.launch {{.*}} ins(%[[A]] {{.*}} outs(%[[B]]
// CHECK-NEXT: memref.dealloc %[[A]]
// CHECK-NEXT: return %[[B]]
func.func @chain(%x: tensor<8xi32>) -> tensor<8xi32> {
  %zeros = arith.constant dense<0> : tensor<8xi32>
  %a = family.launch @accumulate ins(%x : tensor<8xi32>) outs(%zeros : tensor<8xi32>)
  %b = family.launch @accumulate ins(%x : tensor<8xi32>) outs(%a : tensor<8xi32>)
  %c = family.launch @accumulate ins(%b : tensor<8xi32>) outs(%zeros : tensor<8xi32>)
  return %c : tensor<8xi32>
}

// A slice is a view, and an argument is written only if it says so.
// CHECK-LABEL: func @arguments(
// CHECK:      %[[VIEW:.*]] = memref.subview
// CHECK-NEXT: family.launch {{.*}} ins(%[[VIEW]] {{.*}} outs(%arg1
// CHECK-NEXT: %[[COPY:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %arg2, %[[COPY]]
// CHECK-NEXT: family.launch {{.*}} ins(%arg1 {{.*}} outs(%[[COPY]]
// ASYNC-LABEL: func @arguments(
// ASYNC:      %[[T0:.*]] = gpu.wait async
// ASYNC-NEXT: %[[T1:.*]] = family.launch {{.*}} async [%[[T0]]]
// ASYNC-NEXT: %[[T2:.*]] = family.launch {{.*}} async [%[[T1]]]
// ASYNC:      gpu.wait [%[[T2]]]
func.func @arguments(%x: tensor<8xi32>, %y: tensor<4xi32> {bufferization.writable = true}, %z: tensor<4xi32>) -> tensor<4xi32> {
  %odd = tensor.extract_slice %x[1] [4] [2] : tensor<8xi32> to tensor<4xi32>
  %a = family.launch @accumulate ins(%odd : tensor<4xi32>) outs(%y : tensor<4xi32>)
  %b = family.launch @accumulate ins(%a : tensor<4xi32>) outs(%z : tensor<4xi32>)
  return %b : tensor<4xi32>
}
