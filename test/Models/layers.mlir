// Equal layers share a kernel and their temporaries.
// RUN: fam-run %s --check --stats | FileCheck %s
// CHECK: temporaries: 160 bytes
// CHECK: launch [[KERNEL:.*]]:
// CHECK-NEXT: launch [[KERNEL]]:
// CHECK-NEXT: launch [[KERNEL]]:
// CHECK-NEXT: launch [[KERNEL]]:
// CHECK-NEXT: launch [[KERNEL]]:
// CHECK-NEXT: result 0: ok

// The second compilation takes the code from the cache, and the third passes over a damaged file.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: fam-compile %s -o first --cache=cache --ptxas=none
// RUN: fam-compile %s -o second --cache=cache --ptxas=none --mlir-print-ir-after-all 2>&1 \
// RUN:   | FileCheck %s --check-prefix=CACHED --implicit-check-not=gpu.binary
// CACHED: IR Dump After FamilySerialize
// RUN: truncate -s 200 cache/*.ptx && fam-compile %s -o third --cache=cache --ptxas=none
// RUN: diff -r first second && diff -r first third

// RUN: %python %S/Inputs/show_safetensors.py first/weights.safetensors | FileCheck %s --check-prefix=WEIGHTS
// WEIGHTS: constant_1 I32 [2] 0100000002000000

func.func private @layer(%x: tensor<20xi32>) -> tensor<20xi32> {
  %front = arith.constant dense<[1, 2]> : tensor<2xi32>
  %kept = tensor.extract_slice %x[0] [18] [1] : tensor<20xi32> to tensor<18xi32>
  %r = tensor.concat dim(0) %front, %kept : (tensor<2xi32>, tensor<18xi32>) -> tensor<20xi32>
  return %r : tensor<20xi32>
}

func.func @model(%x: tensor<20xi32>) -> tensor<20xi32> {
  %0 = call @layer(%x) : (tensor<20xi32>) -> tensor<20xi32>
  %1 = call @layer(%0) : (tensor<20xi32>) -> tensor<20xi32>
  %2 = call @layer(%1) : (tensor<20xi32>) -> tensor<20xi32>
  %3 = call @layer(%2) : (tensor<20xi32>) -> tensor<20xi32>
  %4 = call @layer(%3) : (tensor<20xi32>) -> tensor<20xi32>
  return %4 : tensor<20xi32>
}
