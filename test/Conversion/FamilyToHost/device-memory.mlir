// The CPU never touches a memref that may be the device's: each of these would crash it.
// RUN: fam-opt %s --family-to-launch-func -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=memref.copy < %t.mlir
// RUN: cat %t.mlir | %{run-with-upstream} 2>&1 | FileCheck %s
// RUN: cat %t.mlir | %{lower-with-upstream} | fam-sim --stats -- %{runner} > %t.out 2> %t.log
// RUN: FileCheck %s < %t.out && FileCheck %s --check-prefix=KERNELS < %t.log
// KERNELS: strided_copy

// The kernel writes %c in place.
// IR-LABEL: func.func @product
// IR-NOT:   gpu.alloc
// IR-NOT:   familyHostCopy
// IR:       return
func.func @product(%a: memref<2x64xbf16>, %b: memref<64x4xbf16>, %c: memref<2x4xf32>) {
  %ta = bufferization.to_tensor %a restrict : memref<2x64xbf16> to tensor<2x64xbf16>
  %tb = bufferization.to_tensor %b restrict : memref<64x4xbf16> to tensor<64x4xbf16>
  %empty = tensor.empty() : tensor<2x4xf32>
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<2x4xf32>) -> tensor<2x4xf32>
  %r = linalg.matmul ins(%ta, %tb : tensor<2x64xbf16>, tensor<64x4xbf16>) outs(%zeros : tensor<2x4xf32>) -> tensor<2x4xf32>
  bufferization.materialize_in_destination %r in restrict writable %c : (tensor<2x4xf32>, memref<2x4xf32>) -> ()
  return
}

// No kernel makes these results: a constant, and a fill and a slice for strided windows.
func.func @constant(%c: memref<2x4xf32>) {
  %r = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]> : tensor<2x4xf32>
  bufferization.materialize_in_destination %r in restrict writable %c : (tensor<2x4xf32>, memref<2x4xf32>) -> ()
  return
}

!columns = memref<2x2xf32, strided<[4, 2], offset: 1>>
func.func @fill(%c: memref<2x4xf32>) {
  %odd = memref.subview %c[0, 1] [2, 2] [1, 2] : memref<2x4xf32> to !columns
  %r = arith.constant dense<9.0> : tensor<2x2xf32>
  bufferization.materialize_in_destination %r in restrict writable %odd : (tensor<2x2xf32>, !columns) -> ()
  return
}

func.func @slice(%x: memref<2x4xf32>, %c: memref<2x4xf32>) {
  %whole = bufferization.to_tensor %x restrict : memref<2x4xf32> to tensor<2x4xf32>
  %even = tensor.extract_slice %whole[0, 0] [2, 2] [1, 2] : tensor<2x4xf32> to tensor<2x2xf32>
  %odd = memref.subview %c[0, 1] [2, 2] [1, 2] : memref<2x4xf32> to !columns
  bufferization.materialize_in_destination %even in restrict writable %odd : (tensor<2x2xf32>, !columns) -> ()
  return
}

func.func private @show(%c: memref<2x4xf32>) {
  %c0 = arith.constant 0 : index
  %copy = memref.alloca() : memref<2x4xf32>
  memref.copy %c, %copy : memref<2x4xf32> to memref<2x4xf32>
  %flat = memref.collapse_shape %copy [[0, 1]] : memref<2x4xf32> into memref<8xf32>
  %values = vector.load %flat[%c0] : memref<8xf32>, vector<8xf32>
  vector.print %values : vector<8xf32>
  return
}

func.func @main() {
  %a = gpu.alloc host_shared () : memref<2x64xbf16>
  %b = gpu.alloc host_shared () : memref<64x4xbf16>
  %one = arith.constant 1.0 : bf16
  linalg.fill ins(%one : bf16) outs(%a : memref<2x64xbf16>)
  linalg.fill ins(%one : bf16) outs(%b : memref<64x4xbf16>)
  %start = gpu.wait async
  %c, %next = gpu.alloc async [%start] () : memref<2x4xf32>
  %x, %last = gpu.alloc async [%next] () : memref<2x4xf32>
  gpu.wait [%last]

  // CHECK: ( 64, 64, 64, 64, 64, 64, 64, 64 )
  call @product(%a, %b, %c) : (memref<2x64xbf16>, memref<64x4xbf16>, memref<2x4xf32>) -> ()
  call @show(%c) : (memref<2x4xf32>) -> ()
  // CHECK-NEXT: ( 1, 9, 3, 9, 5, 9, 7, 9 )
  call @constant(%x) : (memref<2x4xf32>) -> ()
  call @fill(%x) : (memref<2x4xf32>) -> ()
  call @show(%x) : (memref<2x4xf32>) -> ()
  // CHECK-NEXT: ( 64, 1, 64, 3, 64, 5, 64, 7 )
  call @slice(%x, %c) : (memref<2x4xf32>, memref<2x4xf32>) -> ()
  call @show(%c) : (memref<2x4xf32>) -> ()

  // The same function serves memory that no kernel reaches.
  // CHECK-NEXT: ( 1, 1, 3, 3, 5, 5, 7, 7 )
  // CHECK-NOT: error
  %stack = memref.alloca() : memref<2x4xf32>
  call @constant(%stack) : (memref<2x4xf32>) -> ()
  call @slice(%x, %stack) : (memref<2x4xf32>, memref<2x4xf32>) -> ()
  call @show(%stack) : (memref<2x4xf32>) -> ()
  return
}
