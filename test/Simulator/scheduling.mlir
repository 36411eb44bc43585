// Cubes that wait for each other, and the orders that seeds give.

// RUN: sim-launch %s | FileCheck %s

// Each thread notes how many came before it. One seed always gives one order.
// LAUNCH: order grid=3 block=2 zeros=4 empty=24 print
// LAUNCH: order grid=3 block=2 zeros=4 empty=24 print seed=1
// LAUNCH: order grid=3 block=2 zeros=4 empty=24 print seed=2
// LAUNCH: order grid=3 block=2 zeros=4 empty=24 print seed=1
// CHECK:      order: ok
// CHECK-NEXT: 0 3 1 4 2 5
// CHECK-NEXT: order: ok
// CHECK-NEXT: [[FIRST:[0-5 ]+$]]
// CHECK-NEXT: order: ok
// CHECK-NOT:  [[FIRST]]
// CHECK-NOT:  0 3 1 4 2 5
// CHECK:      order: ok
// CHECK-NEXT: [[FIRST]]
llvm.func @order(%counter: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %one = arith.constant 1 : i32
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %c = nvvm.read.ptx.sreg.ctaid.x : i32
  %before = llvm.atomicrmw add %counter, %one monotonic : !llvm.ptr<1>, i32
  %own = llvm.getelementptr %out[%c, %t] : (!llvm.ptr<1>, i32, i32) -> !llvm.ptr<1>, !llvm.array<2 x i32>
  llvm.store %before, %own : i32, !llvm.ptr<1>
  llvm.return
}

// Cubes take turns to add their index to a sum. Two are resident. The flags
// say: take the turn by ticket, fence after the wait, fence before handing on.
// LAUNCH: relay grid=9 multiprocessors=2 i32=1 i32=1 i32=1 zeros=8 zeros=4 print seed=1
// LAUNCH: relay grid=9 multiprocessors=2 i32=1 i32=1 i32=1 zeros=8 zeros=4 print seed=2
// LAUNCH: relay grid=9 multiprocessors=2 i32=0 i32=1 i32=1 zeros=8 zeros=4 print
// CHECK-COUNT-3: {{^36$}}
//
// Turns by index rest on an order of starting that CUDA does not promise.
// LAUNCH: relay grid=9 multiprocessors=2 i32=0 i32=1 i32=1 zeros=8 zeros=4 seed=1
// LAUNCH: relay grid=9 multiprocessors=2 i32=1 i32=0 i32=1 zeros=8 zeros=4
// LAUNCH: relay grid=9 multiprocessors=2 i32=1 i32=1 i32=0 zeros=8 zeros=4
llvm.func @relay(%tickets: i32, %acquires: i32, %releases: i32, %counters: !llvm.ptr<1>, %sum: !llvm.ptr<1>)
    attributes {nvvm.kernel, nvvm.minctasm = 1 : i32} {
  %one = arith.constant 1 : i32
  %c = nvvm.read.ptx.sreg.ctaid.x : i32
  %ticket = llvm.atomicrmw add %counters, %one monotonic : !llvm.ptr<1>, i32
  %byTicket = arith.trunci %tickets : i32 to i1
  %turn = arith.select %byTicket, %ticket, %c : i32
  %flag = llvm.getelementptr %counters[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  scf.while : () -> () {
    // CHECK: :[[@LINE+2]]:12: deadlock: threads spin on memory that no running thread changes ({{[1-7]}} cubes cannot start until others end)
    // CHECK: thread 0 of cube {{.}}: waiting at relay.mlir:[[@LINE+1]]:12 for a change at offset 4 of an allocation of 8 bytes
    %now = llvm.load %flag atomic monotonic {alignment = 4 : i64} : !llvm.ptr<1> -> i32
    %waits = arith.cmpi ne, %now, %turn : i32
    scf.condition(%waits)
  } do {
    scf.yield
  }
  %fencesBefore = arith.trunci %acquires : i32 to i1
  scf.if %fencesBefore {
    llvm.fence syncscope("device") acquire
  }
  // CHECK: :[[@LINE+2]]:10: global-memory race: {{.*}} relay.mlir:[[@LINE+4]]:3, but no atomic and device-scope fence precede this load
  // CHECK: :[[@LINE+1]]:10: global-memory race: {{.*}} but no device-scope fence and atomic follow that store
  %old = llvm.load %sum : !llvm.ptr<1> -> i32
  %new = arith.addi %old, %c : i32
  llvm.store %new, %sum : i32, !llvm.ptr<1>
  %fencesAfter = arith.trunci %releases : i32 to i1
  scf.if %fencesAfter {
    nvvm.memory.barrier #nvvm.mem_scope<gpu>
  }
  // The NVPTX backend drops this ordering, so it does not stand in for a fence.
  %done = llvm.atomicrmw add %flag, %one release : !llvm.ptr<1>, i32
  llvm.return
}

// A float sum, and a count by compare-and-swap: 200.0 and 200.
// LAUNCH: contend grid=5 block=40 zeros=8 print seed=3
// CHECK:      contend: ok
// CHECK-NEXT: 1128792064 200
llvm.func @contend(%sums: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %unit = arith.constant 1.0 : f32
  %before = llvm.atomicrmw fadd %sums, %unit monotonic : !llvm.ptr<1>, f32
  %count = llvm.getelementptr %sums[1] : (!llvm.ptr<1>) -> !llvm.ptr<1>, i32
  llvm.br ^try(%zero : i32)
^try(%guess: i32):
  %next = arith.addi %guess, %one : i32
  %pair = llvm.cmpxchg %count, %guess, %next monotonic monotonic : !llvm.ptr<1>, i32
  %seen = llvm.extractvalue %pair[0] : !llvm.struct<(i32, i1)>
  %won = llvm.extractvalue %pair[1] : !llvm.struct<(i32, i1)>
  llvm.cond_br %won, ^done, ^try(%seen : i32)
^done:
  llvm.return
}

// The last cube to arrive sums what all stored. Every thread fences, and one
// does the atomic between two barriers.
// LAUNCH: arrival grid=3 block=40 shared=4 zeros=4 empty=480 zeros=4 print
// LAUNCH: arrival grid=3 block=40 shared=4 zeros=4 empty=480 zeros=4 print seed=4
// CHECK-COUNT-2: {{^2340$}}
llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>
llvm.func @arrival(%counter: !llvm.ptr<1>, %parts: !llvm.ptr<1>, %sum: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %ticket = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %c = nvvm.read.ptx.sreg.ctaid.x : i32
  %own = llvm.getelementptr %parts[%c, %t] : (!llvm.ptr<1>, i32, i32) -> !llvm.ptr<1>, !llvm.array<40 x i32>
  llvm.store %t, %own : i32, !llvm.ptr<1>
  nvvm.memory.barrier #nvvm.mem_scope<gpu>
  nvvm.barrier0
  %leads = arith.cmpi eq, %t, %zero : i32
  scf.if %leads {
    %before = llvm.atomicrmw add %counter, %one monotonic : !llvm.ptr<1>, i32
    llvm.store %before, %ticket : i32, !llvm.ptr<3>
  }
  nvvm.barrier0
  %arrived = llvm.load %ticket : !llvm.ptr<3> -> i32
  %isLast = arith.cmpi eq, %arrived, %two : i32
  scf.if %isLast {
    nvvm.memory.barrier #nvvm.mem_scope<gpu>
    scf.for %i = %zero to %three step %one : i32 {
      %part = llvm.getelementptr %parts[%i, %t] : (!llvm.ptr<1>, i32, i32) -> !llvm.ptr<1>, !llvm.array<40 x i32>
      %v = llvm.load %part : !llvm.ptr<1> -> i32
      %old = llvm.atomicrmw add %sum, %v monotonic : !llvm.ptr<1>, i32
    }
  }
  llvm.return
}
