// Divergent barriers, deadlocks, and what else would hang or crash.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>

// The first threads take one barrier, and the rest another.
// LAUNCH: arms block=64 i32=64
// LAUNCH: arms block=64 i32=16
// LAUNCH: arms block=64 i32=32
// CHECK: arms: ok
llvm.func @arms(%count: i32) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %first = arith.cmpi ult, %t, %count : i32
  scf.if %first {
    // CHECK: :[[@LINE+1]]:5: divergent barrier: a warp must reach one and the same barrier, but thread 16 is at arms.mlir:[[@LINE+4]]:5
    nvvm.barrier0
  } else {
    // CHECK: :[[@LINE+1]]:5: divergent barrier: other warps of the cube wait at arms.mlir:[[@LINE-2]]:5
    nvvm.barrier0
  }
  llvm.return
}

// Threads may exit before a barrier, but not skip it and go on.
// LAUNCH: skip block=70 i32=20 i32=20 empty=4
// LAUNCH: skip block=70 i32=20 i32=70 empty=4
// LAUNCH: skip block=70 i32=32 i32=70 empty=4
// CHECK: skip: ok
llvm.func @skip(%waiting: i32, %storing: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %waits = arith.cmpi ult, %t, %waiting : i32
  scf.if %waits {
    // CHECK: :[[@LINE+2]]:5: divergent barrier: thread 20 skipped it and went on to the store
    // CHECK: :[[@LINE+1]]:5: divergent barrier: thread 32 skipped it
    nvvm.barrier0
  }
  %stores = arith.cmpi ult, %t, %storing : i32
  scf.if %stores {
    llvm.store %storing, %out : i32, !llvm.ptr<1>
  }
  llvm.return
}

// A named barrier counts whole warps, even a partial one.
// LAUNCH: named block=40 i32=1 i32=64
// LAUNCH: named block=40 i32=1 i32=40
// LAUNCH: named block=40 i32=16 i32=64
// LAUNCH: named block=40 i32=1 i32=96
// CHECK: named: ok
// CHECK: a barrier counts whole warps, but this one names 40 threads
// CHECK: barrier 16 is not among 0 to 15
llvm.func @named(%id: i32, %threads: i32) attributes {nvvm.kernel} {
  // CHECK:      :[[@LINE+3]]:3: deadlock: no thread can run
  // CHECK-NEXT:   in kernel 'named'
  // CHECK-NEXT:   threads 0-39 of cube 0: waiting at named.mlir:[[@LINE+1]]:3 for barrier 1, which 2 of 3 warps have reached
  nvvm.barrier id = %id number_of_threads = %threads
  llvm.return
}

// Thread 0 arrives, expecting some bytes; the second warp waits.
// LAUNCH: phases block=64 shared=8 i32=1 i32=0 i32=0
// LAUNCH: phases block=64 shared=8 i32=2 i32=0 i32=0
// LAUNCH: phases block=64 shared=8 i32=1 i32=512 i32=0
// LAUNCH: phases block=64 shared=8 i32=1 i32=0 i32=1
// LAUNCH: phases block=64 shared=8 i32=0 i32=0 i32=0
// CHECK: phases: ok
llvm.func @phases(%count: i32, %bytes: i32, %parity: i32) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %warp = arith.constant 32 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %leads = arith.cmpi eq, %t, %zero : i32
  scf.if %leads {
    nvvm.mbarrier.init %smem, %count : !llvm.ptr<3>, i32
  }
  nvvm.barrier0
  scf.if %leads {
    nvvm.mbarrier.arrive.expect_tx %smem, %bytes : !llvm.ptr<3>, i32
  }
  %waits = arith.cmpi uge, %t, %warp : i32
  scf.if %waits {
    // CHECK:      :[[@LINE+5]]:5: deadlock: no thread can run
    // CHECK:      threads 0-31 of cube 0: exited
    // CHECK-NEXT: threads 32-63 of cube 0: waiting at phases.mlir:[[@LINE+3]]:5 for parity 0 of the mbarrier at shared offset 0, whose phase 0 lacks 1 of 2 arrivals and 0 bytes
    // CHECK:      whose phase 0 lacks 0 of 1 arrivals and 512 bytes
    // CHECK:      for parity 1 of the mbarrier at shared offset 0, whose phase 1 lacks
    nvvm.mbarrier.try_wait.parity %smem, %parity, %warp : !llvm.ptr<3>, i32, i32
  }
  // CHECK: an mbarrier counts from 1 to 1048575 arrivals, not 0
  llvm.return
}

// LAUNCH: overlap shared=16 i32=8
// LAUNCH: overlap shared=16 i32=4
// CHECK: overlap: ok
llvm.func @overlap(%offset: i32) attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  nvvm.mbarrier.init %smem, %offset : !llvm.ptr<3>, i32
  %at = llvm.getelementptr %smem[%offset] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  // CHECK: :[[@LINE+1]]:3: overlap with an mbarrier: this store of shared offset 4
  llvm.store %offset, %at : i32, !llvm.ptr<3>
  llvm.return
}

// LAUNCH: uninitialised shared=8
llvm.func @uninitialised() attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  // CHECK: :[[@LINE+1]]:3: this mbarrier.arrive finds no initialised mbarrier at shared offset 0
  nvvm.mbarrier.arrive %smem : !llvm.ptr<3>
  llvm.return
}

// LAUNCH: runaway i32=1 loops=1000
// LAUNCH: runaway i32=0 loops=1000
// CHECK: runaway: ok
llvm.func @runaway(%step: i32) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %end = arith.constant 1000 : i32
  // CHECK: :[[@LINE+1]]:3: runaway loop: the thread took more than 1000 iterations
  scf.for %i = %zero to %end step %step : i32 {
  }
  llvm.return
}

// LAUNCH: divide i32=7 i32=2 empty=4 print
// LAUNCH: divide i32=7 i32=0 empty=4
// LAUNCH: divide i32=0x80000000 i32=0xFFFFFFFF empty=4
// CHECK:      divide: ok
// CHECK-NEXT: 3
llvm.func @divide(%a: i32, %b: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  // CHECK-COUNT-2: :[[@LINE+1]]:8: integer division by zero, or of the lowest value by -1
  %q = arith.divsi %a, %b : i32
  llvm.store %q, %out : i32, !llvm.ptr<1>
  llvm.return
}

// LAUNCH: traps grid=2,2
llvm.func @traps() attributes {nvvm.kernel} {
  // CHECK:      :[[@LINE+2]]:3: trap
  // CHECK-NEXT: in thread 0 of cube (0, 0, 0)
  llvm.intr.trap
  llvm.return
}

// Two phases, each tested by the state that its arrival gave. The mbarrier's
// bytes are free once it is invalidated.
// LAUNCH: states shared=8 i32=1 i32=1 zeros=4 print
// LAUNCH: states shared=8 i32=1 i32=0 zeros=4
// LAUNCH: states shared=8 i32=2 i32=1 zeros=4
// CHECK:      states: ok
// CHECK-NEXT: 1
llvm.func @states(%arrivals: i32, %tests: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %one = arith.constant 1 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  nvvm.mbarrier.init %smem, %one : !llvm.ptr<3>, i32
  %first = nvvm.mbarrier.arrive %smem : !llvm.ptr<3> -> i64
  %testsFirst = arith.trunci %tests : i32 to i1
  scf.if %testsFirst {
    %seen = nvvm.mbarrier.test.wait %smem, %first : !llvm.ptr<3>, i64 -> i1
  }
  // CHECK: :[[@LINE+2]]:13: missing wait: this arrives in phase 1 of an mbarrier, but no wait has seen the previous phase end
  // CHECK: :[[@LINE+1]]:13: too many arrivals: phase 1 of the mbarrier takes 1 more of its 1, not 2
  %second = nvvm.mbarrier.arrive %smem, %arrivals : !llvm.ptr<3> -> i64
  %passed = nvvm.mbarrier.test.wait %smem, %second : !llvm.ptr<3>, i64 -> i1
  nvvm.mbarrier.inval %smem : !llvm.ptr<3>
  llvm.store %one, %smem : i32, !llvm.ptr<3>
  llvm.store %passed, %out : i1, !llvm.ptr<1>
  llvm.return
}
