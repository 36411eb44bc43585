// A call of `__assertfail` is a fault with the assertion's text.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global internal constant @text("the index is out of range\00")
llvm.func @__assertfail(!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64)

// LAUNCH: bounded block=4 i32=4
// LAUNCH: bounded block=4 i32=3
// CHECK: bounded: ok
llvm.func @bounded(%limit: i32) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %fails = arith.cmpi uge, %t, %limit : i32
  scf.if %fails {
    %global = llvm.mlir.addressof @text : !llvm.ptr
    %text = llvm.getelementptr %global[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<26 x i8>
    %width = arith.constant 1 : i64
    // CHECK:      :[[@LINE+2]]:5: assertion failed: the index is out of range
    // CHECK-NEXT: in thread 3
    llvm.call @__assertfail(%text, %text, %t, %text, %width) : (!llvm.ptr, !llvm.ptr, i32, !llvm.ptr, i64) -> ()
  }
  llvm.return
}
