// Asynchronous copies, and the waits and fences that they need.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>

// Thread 0 copies 16 bytes, of which only some are read, and thread 1 polls an
// mbarrier that counts the copy's end.
// LAUNCH: polled chip=sm_80 block=2 shared=24 i32=8 i32=0 iota=2 empty=16 print
// LAUNCH: polled chip=sm_80 block=2 shared=24 i32=8 i32=1 iota=2 empty=16
// LAUNCH: polled chip=sm_80 block=2 shared=24 i32=8 i32=1 iota=2 empty=16 print plain
// LAUNCH: polled chip=sm_80 block=2 shared=24 i32=12 i32=0 iota=2 empty=16
// CHECK:      polled: ok
// CHECK-NEXT: 0 1 0 0
// CHECK:      shared-memory race: this load of shared offset 0 is not ordered after the cp.async
// CHECK:      polled: ok
// CHECK-NEXT: -1 -1 -1 -1
// CHECK:      out-of-bounds cp.async of 12 bytes
llvm.func @polled(%size: i32, %parity: i32, %in: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %full = llvm.getelementptr %smem[16] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %fills = arith.cmpi eq, %t, %zero : i32
  scf.if %fills {
    nvvm.mbarrier.init %full, %one : !llvm.ptr<3>, i32
  }
  nvvm.barrier0
  scf.if %fills {
    nvvm.cp.async.shared.global %smem, %in, 16, cache = cg, %size : !llvm.ptr<3>, !llvm.ptr<1>, i32
    nvvm.cp.async.mbarrier.arrive %full {noinc = true} : !llvm.ptr<3>
  } else {
    %address = llvm.ptrtoint %full : !llvm.ptr<3> to i32
    scf.while : () -> () {
      %passed = llvm.inline_asm has_side_effects
          "{ .reg .pred p; mbarrier.test_wait.parity.shared.b64 p, [$1], $2; selp.u32 $0, 1, 0, p; }",
          "=r,r,r,~{memory}" %address, %parity : (i32, i32) -> i32
      %waits = arith.cmpi eq, %passed, %zero : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    %v = llvm.load %smem : !llvm.ptr<3> -> vector<4xi32>
    llvm.store %v, %out : vector<4xi32>, !llvm.ptr<1>
  }
  llvm.return
}

// Four threads write a word each, and thread 0 stores them by TMA. The flags
// say: the writers fence, thread 0 fences after the barrier, it waits.
// LAUNCH: store block=4 shared=16 i32=1 i32=0 i32=1 zeros=16 print map=4:3:4:0
// LAUNCH: store block=4 shared=16 i32=0 i32=1 i32=1 zeros=16 print map=4:3:4:0
// LAUNCH: store block=4 shared=16 i32=0 i32=0 i32=1 zeros=16 map=4:3:4:0
// LAUNCH: store block=4 shared=16 i32=1 i32=0 i32=0 zeros=16 map=4:3:4:0
// LAUNCH: store block=4 shared=16 i32=1 i32=0 i32=1 zeros=8 map=4:3:4:0
// LAUNCH: store block=4 shared=16 i32=1 i32=0 i32=1 zeros=16 map=4:4,1:4,1:0
// LAUNCH: store block=4 shared=16 i32=1 i32=0 i32=1 zeros=128
// As on an H100, the fourth word is written although the tensor has three.
// CHECK-COUNT-2: {{^0 1 2 3$}}
llvm.func @store(%early: i32, %late: i32, %waits: i32,
    %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant})
    attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %own = llvm.getelementptr %smem[%t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  llvm.store %t, %own : i32, !llvm.ptr<3>
  %writersFence = arith.trunci %early : i32 to i1
  scf.if %writersFence {
    nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
  }
  nvvm.barrier0
  %leads = arith.cmpi eq, %t, %zero : i32
  scf.if %leads {
    nvvm.prefetch tensormap, %map : !llvm.ptr
    %leaderFences = arith.trunci %late : i32 to i1
    scf.if %leaderFences {
      nvvm.fence.proxy {kind = #nvvm.proxy_kind<async>}
    }
    // CHECK: :[[@LINE+5]]:5: missing proxy fence: this TMA store of shared offset 0 needs a 'fence.proxy.async' after the store at store.mlir:[[@LINE-13]]:3 by thread 0
    // CHECK: :[[@LINE+4]]:5: missing wait: the thread exits while this TMA store may still read shared memory
    // CHECK: :[[@LINE+3]]:5: out-of-bounds TMA store of 16 bytes at offset 0 of an allocation of 8 bytes
    // CHECK: :[[@LINE+2]]:5: 1 coordinates for a tensor map of rank 2
    // CHECK: cannot launch kernel 'store': parameter 3 has 128 bytes, not 8
    nvvm.cp.async.bulk.tensor.global.shared.cta %map, %smem, box[%zero] : !llvm.ptr, !llvm.ptr<3>
    nvvm.cp.async.bulk.commit.group
    %leaderWaits = arith.trunci %waits : i32 to i1
    scf.if %leaderWaits {
      nvvm.cp.async.bulk.wait_group 0 {read}
    }
  }
  llvm.return
}

// One TMA load of 16 bytes. The arguments: whether the mbarrier's start is
// fenced, the bytes expected, the coordinate, the offset, the parity waited for.
// LAUNCH: load shared=256 i32=1 i32=16 i32=4 i32=128 i32=0 iota=6 map=4:6:4:0 empty=16 print
// LAUNCH: load shared=256 i32=0 i32=16 i32=4 i32=128 i32=0 iota=6 map=4:6:4:0 empty=16
// LAUNCH: load shared=256 i32=1 i32=32 i32=4 i32=128 i32=0 iota=6 map=4:6:4:0 empty=16
// LAUNCH: load shared=256 i32=1 i32=16 i32=1 i32=128 i32=0 iota=6 map=4:6:4:0 empty=16
// LAUNCH: load shared=256 i32=1 i32=16 i32=4 i32=16 i32=0 iota=6 map=4:6:4:0 empty=16
// LAUNCH: load shared=256 i32=1 i32=16 i32=4 i32=128 i32=1 iota=6 map=4:6:4:0 empty=16
// LAUNCH: load shared=256 i32=1 i32=16 i32=4 i32=128 i32=1 iota=6 map=4:6:4:0 empty=16 plain
// CHECK:      load: ok
// CHECK-NEXT: 4 5 0 0
// CHECK: missing proxy fence: this TMA load needs a 'fence.mbarrier_init' or 'fence.proxy.async' after the mbarrier.init
// CHECK: lacks 0 of 1 arrivals and 16 bytes
// CHECK: misaligned TMA load: the box starts at element 1 of its rows
// CHECK: misaligned TMA load: its address is 16 past a multiple of 128 bytes
// CHECK: shared-memory race: this load of shared offset 128 is not ordered after the TMA load
// CHECK: missing wait: the cube that this TMA load writes to exits while it is in flight
llvm.func @load(%fences: i32, %bytes: i32, %x: i32, %offset: i32, %parity: i32,
    %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant},
    %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %one = arith.constant 1 : i32
  %full = llvm.mlir.addressof @smem : !llvm.ptr<3>
  nvvm.mbarrier.init %full, %one : !llvm.ptr<3>, i32
  %isFenced = arith.trunci %fences : i32 to i1
  scf.if %isFenced {
    nvvm.fence.mbarrier.init
  }
  nvvm.mbarrier.arrive.expect_tx %full, %bytes : !llvm.ptr<3>, i32
  %box = llvm.getelementptr %full[%offset] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  nvvm.cp.async.bulk.tensor.shared.cluster.global %box, %map, %full, box[%x] {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
  nvvm.mbarrier.try_wait.parity %full, %parity, %one : !llvm.ptr<3>, i32, i32
  %v = llvm.load %box : !llvm.ptr<3> -> vector<4xi32>
  llvm.store %v, %out : vector<4xi32>, !llvm.ptr<1>
  llvm.return
}

// A box is loaded, read and loaded again. The flag says: fence after the read.
// LAUNCH: refill shared=256 i32=1 iota=4 map=4:4:4:0
// LAUNCH: refill shared=256 i32=0 iota=4 map=4:4:4:0
// CHECK: refill: ok
// CHECK: missing proxy fence: this TMA load of shared offset 128 needs a 'fence.proxy.async' after the load
llvm.func @refill(%fences: i32,
    %map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant})
    attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %bytes = arith.constant 16 : i32
  %full = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %box = llvm.getelementptr %full[128] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
  nvvm.mbarrier.init %full, %one : !llvm.ptr<3>, i32
  nvvm.fence.mbarrier.init
  scf.for %lap = %zero to %two step %one : i32 {
    nvvm.mbarrier.arrive.expect_tx %full, %bytes : !llvm.ptr<3>, i32
    nvvm.cp.async.bulk.tensor.shared.cluster.global %box, %map, %full, box[%zero] {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
    nvvm.mbarrier.try_wait.parity %full, %lap, %one : !llvm.ptr<3>, i32, i32
    %v = llvm.load %box : !llvm.ptr<3> -> i32
    llvm.inline_asm has_side_effects "", "r" %v : (i32) -> ()
    %isFenced = arith.trunci %fences : i32 to i1
    scf.if %isFenced {
      nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}
    }
  }
  llvm.return
}
