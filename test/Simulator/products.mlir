// The fences and waits around `wgmma`.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>
!sums = !llvm.struct<(f32, f32, f32, f32)>

// Adds a product of ones three times, which gives 48.0. Bits of `drops` leave
// out: 1 the proxy fence, 2 `wgmma.fence`, 4 the wait; 8 overwrites the operands
// before the wait. The sums pass through copies, which are no use of them.
// LAUNCH: thrice block=128 shared=512 i32=0 empty=4 print
// LAUNCH: thrice block=128 shared=512 i32=1 empty=4
// LAUNCH: thrice block=128 shared=512 i32=2 empty=4
// LAUNCH: thrice block=128 shared=512 i32=4 empty=4 plain
// LAUNCH: thrice block=128 shared=512 i32=8 empty=4
// LAUNCH: thrice block=96 shared=512 i32=0 empty=4
// CHECK:      thrice: ok
// CHECK-NEXT: 1111490560
llvm.func @thrice(%drops: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %all = arith.constant -1 : i32
  %keeps = arith.xori %drops, %all : i32
  %proxyFences = arith.trunci %keeps : i32 to i1
  %k1 = arith.shrui %keeps, %one : i32
  %fences = arith.trunci %k1 : i32 to i1
  %k2 = arith.shrui %k1, %one : i32
  %waits = arith.trunci %k2 : i32 to i1
  %k3 = arith.shrui %k2, %one : i32
  %spares = arith.trunci %k3 : i32 to i1

  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %own = llvm.getelementptr %smem[%t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  %ones = arith.constant 0x3F803F80 : i32
  llvm.store %ones, %own : i32, !llvm.ptr<3>
  scf.if %proxyFences {
    nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
  }
  nvvm.barrier0
  // With both offsets zero, every 8 x 8 block is the first 128 bytes.
  %address = llvm.ptrtoint %smem : !llvm.ptr<3> to i64
  %shift = arith.constant 4 : i64
  %matrix = arith.shrui %address, %shift : i64
  %zeros = llvm.mlir.zero : !sums
  scf.if %fences {
    nvvm.wgmma.fence.aligned
  }
  %sums = scf.for %i = %zero to %three step %one iter_args(%before = %zeros) -> !sums : i32 {
    // CHECK: :[[@LINE+2]]:14: missing proxy fence: this wgmma of shared offset 0
    // CHECK: :[[@LINE+1]]:14: missing fence: this wgmma takes registers from other instructions
    %after = nvvm.wgmma.mma_async %matrix, %matrix, %before, #nvvm.shape<m = 64, n = 8, k = 16>,
        D [<f32>, <one>], A [<bf16>, <one>, <row>], B [<bf16>, <one>, <col>] : !sums -> !sums
    nvvm.wgmma.commit.group.sync.aligned
    scf.yield %after : !sums
  }
  scf.if %spares {
  } else {
    nvvm.barrier0
    llvm.store %zero, %own : i32, !llvm.ptr<3>
  }
  scf.if %waits {
    nvvm.wgmma.wait.group.sync.aligned 0
  } else {
    nvvm.wgmma.wait.group.sync.aligned 1
  }
  %first = llvm.extractvalue %sums[0] : !sums
  %result = llvm.inline_asm has_side_effects "", "=f,0" %first : (f32) -> f32
  // CHECK: :[[@LINE+1]]:3: missing wait: this uses the result of a wgmma that no 'wgmma.wait_group' has completed
  llvm.store %result, %out : f32, !llvm.ptr<1>
  // CHECK: shared-memory race: this store of shared offset 0 is not ordered after the wgmma
  // CHECK: wgmma needs a whole warpgroup of 128 threads
  llvm.return
}
