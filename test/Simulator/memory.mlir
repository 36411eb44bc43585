// Out-of-bounds and misaligned accesses, and reads of unwritten memory.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>

// Copies 8 bytes at an offset of the first buffer to the second.
// LAUNCH: global iota=4 i32=8 empty=8 print
// LAUNCH: global iota=4 i32=16 empty=8
// LAUNCH: global iota=4 i32=0xFFFFFFF8 empty=8 plain
// LAUNCH: global iota=4 i32=4 empty=8
// LAUNCH: global empty=16 i32=0 empty=8
// LAUNCH: global empty=16 i32=0 empty=8 print plain
// LAUNCH: global iota=4 i32=0 empty=4
llvm.func @global(%in: !llvm.ptr<1>, %offset: i32, %out: !llvm.ptr) attributes {nvvm.kernel} {
  %at = llvm.getelementptr %in[%offset] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
  // CHECK:      global: ok
  // CHECK-NEXT: 2 3
  // CHECK-NEXT: global: error: global.mlir:[[@LINE+7]]:8: out-of-bounds load of 8 bytes at offset 16 of an allocation of 16 bytes
  // CHECK-NEXT:   in thread 0 of cube 0 of kernel 'global'
  // CHECK:      :[[@LINE+5]]:8: out-of-bounds load of 8 bytes at offset -8 of
  // CHECK:      :[[@LINE+4]]:8: misaligned load: its address is 4 past a multiple of 8 bytes
  // CHECK:      :[[@LINE+3]]:8: read of unwritten memory: load of 8 bytes at offset 0
  // CHECK:      global: ok
  // CHECK-NEXT: -1 -1
  %v = llvm.load %at invariant : !llvm.ptr<1> -> vector<2xi32>
  // CHECK: :[[@LINE+1]]:3: out-of-bounds store of 8 bytes at offset 0 of an allocation of 4 bytes
  llvm.store %v, %out : vector<2xi32>, !llvm.ptr
  llvm.return
}

// Writes 2 bytes by an integer address, and reads one by a generic pointer.
// LAUNCH: shared shared=32 i32=6 i32=7 zeros=4 print
// LAUNCH: shared shared=32 i32=32 i32=0 zeros=4
// LAUNCH: shared shared=32 i32=0xFFFFFFFE i32=0 zeros=4
// LAUNCH: shared shared=32 i32=3 i32=0 zeros=4
// LAUNCH: shared shared=32 i32=6 i32=8 zeros=4
llvm.func @shared(%write: i32, %read: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %base = llvm.ptrtoint %smem : !llvm.ptr<3> to i32
  %address = arith.addi %base, %write : i32
  %to = llvm.inttoptr %address : i32 to !llvm.ptr<3>
  %value = arith.constant 0x0507 : i16
  // CHECK:      shared: ok
  // CHECK-NEXT: 5
  // CHECK: :[[@LINE+3]]:3: out-of-bounds store of 2 bytes at offset 32 of the cube's 32 bytes of shared memory
  // CHECK: :[[@LINE+2]]:3: out-of-bounds store of 2 bytes at offset -2 of
  // CHECK: :[[@LINE+1]]:3: misaligned store
  llvm.store %value, %to : i16, !llvm.ptr<3>
  %generic = llvm.addrspacecast %smem : !llvm.ptr<3> to !llvm.ptr
  %from = llvm.getelementptr %generic[%read] : (!llvm.ptr, i32) -> !llvm.ptr, i8
  // CHECK: :[[@LINE+1]]:8: read of unwritten memory: load at shared offset 8
  %v = llvm.load %from : !llvm.ptr -> i8
  llvm.store %v, %out : i8, !llvm.ptr<1>
  llvm.return
}

// Each thread has its own local array, which outlives a barrier.
// LAUNCH: local block=3 i32=2 empty=12 print
// LAUNCH: local i32=4 empty=4
// LAUNCH: local i32=1 empty=4
llvm.func @local(%read: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %four = arith.constant 4 : i32
  %array = llvm.alloca %four x i32 : (i32) -> !llvm.ptr
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %to = llvm.getelementptr %array[2] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %t, %to : i32, !llvm.ptr
  nvvm.barrier0
  %from = llvm.getelementptr %array[%read] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  // CHECK:      local: ok
  // CHECK-NEXT: 0 1 2
  // CHECK: :[[@LINE+2]]:8: out-of-bounds load of 4 bytes at offset 16 of a local array of 16 bytes
  // CHECK: :[[@LINE+1]]:8: read of unwritten memory: load of 4 bytes at offset 4 of a local array
  %v = llvm.load %from : !llvm.ptr -> i32
  %own = llvm.getelementptr %out[%t] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.store %v, %own : i32, !llvm.ptr<1>
  llvm.return
}

// An allocation costs only what is touched, and offsets are 64 bits wide.
// LAUNCH: far empty=0x100000004 empty=4 print
// CHECK:      far: ok
// CHECK-NEXT: 7
llvm.func @far(%large: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %offset = arith.constant 0x100000000 : i64
  %last = llvm.getelementptr %large[%offset] : (!llvm.ptr<1>, i64) -> !llvm.ptr<1>, i8
  %seven = arith.constant 7 : i32
  %nine = arith.constant 9 : i32
  llvm.store %seven, %last : i32, !llvm.ptr<1>
  llvm.store %nine, %large : i32, !llvm.ptr<1>
  %v = llvm.load %last : !llvm.ptr<1> -> i32
  llvm.store %v, %out : i32, !llvm.ptr<1>
  llvm.return
}

// A fault names the op's own location, and where it was called from.
// LAUNCH: located
// CHECK: located: error: policy.mlir:3:4 (from model.mlir:8:9): out-of-bounds load of 4 bytes at address 0x0, in no allocation
llvm.func @located() attributes {nvvm.kernel} {
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %v = llvm.load %null : !llvm.ptr<1> -> i32 loc(callsite("bias"("policy.mlir":3:4) at "model.mlir":8:9))
  llvm.inline_asm has_side_effects "", "r" %v : (i32) -> ()
  llvm.return
}

// A file's name may hold anything.
// LAUNCH: named
// CHECK: named: error: größe "1"\a.mlir:3:4: trap
llvm.func @named() attributes {nvvm.kernel} {
  llvm.intr.trap loc("größe \"1\"\\a.mlir":3:4)
  llvm.return
}

// A static array has its type's alignment, and the dynamic one lies after it.
// LAUNCH: both shared=4 empty=8 print
// CHECK:      both: ok
// CHECK-NEXT: 7 0
llvm.mlir.global internal @fixed() {addr_space = 3 : i32} : !llvm.array<1 x i64>
llvm.func @both(%out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %fixed = llvm.mlir.addressof @fixed : !llvm.ptr<3>
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %seven = arith.constant 7 : i64
  %nine = arith.constant 9 : i32
  llvm.store %seven, %fixed : i64, !llvm.ptr<3>
  llvm.store %nine, %smem : i32, !llvm.ptr<3>
  %v = llvm.load %fixed : !llvm.ptr<3> -> i64
  llvm.store %v, %out : i64, !llvm.ptr<1>
  llvm.return
}
