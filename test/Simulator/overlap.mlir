// What a GPU leaves unordered: launches that overlap, and relaxed arrivals.

// RUN: sim-launch %s | FileCheck %s

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>

// The bits of `steps` choose, in this order: 1 let the next launch start,
// 2 read, 4 write, 8 wait, 16 read, 32 write.

// An early read of what no launch writes.
// LAUNCH: chain i32=16 again=11 again=11 zeros=4
// CHECK: chain: ok
// LAUNCH: chain i32=32 again=56 again=56 zeros=4
// CHECK-NEXT: chain: ok

// LAUNCH: chain i32=32 again=10 zeros=4
// CHECK-NEXT: missing wait: this load at offset 0 of an allocation of 4 bytes needs a 'griddepcontrol.wait' before it, since the launch 1 before this one writes that allocation
// LAUNCH: chain i32=16 again=12 zeros=4
// CHECK: missing wait: this store {{.*}} the launch 1 before this one reads that allocation

// The first of three is over only if the second waited before it let the third start.
// LAUNCH: chain i32=32 again=8 again=10 zeros=4
// CHECK: chain: ok
// LAUNCH: chain i32=32 again=9 again=10 zeros=4
// CHECK-NEXT: the launch 2 before this one writes

// LAUNCH: chain i32=32 again=1 zeros=4
// CHECK: missing wait: kernel 'chain' starts early, but no thread runs 'griddepcontrol.wait'
// LAUNCH: chain i32=32 again=2 zeros=4 plain
// CHECK: chain: ok
llvm.func @chain(%steps: i32, %word: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %byte = arith.trunci %steps : i32 to i8
  %bits = llvm.bitcast %byte : i8 to vector<8xi1>
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c2 = arith.constant 2 : i32
  %c3 = arith.constant 3 : i32
  %c6 = arith.constant 6 : i32
  scf.for %first = %c0 to %c6 step %c3 : i32 {
    %signals = llvm.extractelement %bits[%first : i32] : vector<8xi1>
    scf.if %signals {
      %isEarly = arith.cmpi eq, %first, %c0 : i32
      scf.if %isEarly {
        nvvm.griddepcontrol launch_dependents
      } else {
        nvvm.griddepcontrol wait
      }
    }
    %second = arith.addi %first, %c1 : i32
    %reads = llvm.extractelement %bits[%second : i32] : vector<8xi1>
    scf.if %reads {
      %value = llvm.load %word : !llvm.ptr<1> -> i32
      llvm.inline_asm has_side_effects "", "r" %value : (i32) -> ()
    }
    %third = arith.addi %first, %c2 : i32
    %writes = llvm.extractelement %bits[%third : i32] : vector<8xi1>
    scf.if %writes {
      llvm.store %steps, %word : i32, !llvm.ptr<1>
    }
  }
  llvm.return
}

// After a relaxed arrival, a cube may use its peer's fenced mbarrier, but not
// what the peer stored. The flags say: fence the mbarrier, read the word.
// LAUNCH: relaxed grid=2 cluster=2 shared=12 i32=1 i32=0
// CHECK: relaxed: ok
// LAUNCH: relaxed grid=2 cluster=2 shared=12 i32=0 i32=0
// CHECK: shared-memory race: this mbarrier.arrive is not ordered after the mbarrier.init
// LAUNCH: relaxed grid=2 cluster=2 shared=12 i32=1 i32=1
// CHECK: shared-memory race: this load of shared offset 8 is not ordered after the store
llvm.func @relaxed(%fences: i32, %reads: i32)
    attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 2, 1, 1>} {
  %one = arith.constant 1 : i32
  %barrier = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %word = llvm.getelementptr %barrier[8] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
  %rank = nvvm.read.ptx.sreg.ctaid.x : i32
  %peer = arith.xori %rank, %one : i32
  nvvm.mbarrier.init %barrier, %one : !llvm.ptr<3>, i32
  %isFenced = arith.trunci %fences : i32 to i1
  scf.if %isFenced {
    nvvm.fence.mbarrier.init
  }
  llvm.store %one, %word : i32, !llvm.ptr<3>
  nvvm.cluster.arrive.relaxed
  nvvm.cluster.wait
  %isRead = arith.trunci %reads : i32 to i1
  scf.if %isRead {
    %remote = nvvm.mapa %word, %peer : !llvm.ptr<3> -> !llvm.ptr<7>
    %value = llvm.load %remote : !llvm.ptr<7> -> i32
    llvm.inline_asm has_side_effects "", "r" %value : (i32) -> ()
  }
  %other = nvvm.mapa %barrier, %peer : !llvm.ptr<3> -> !llvm.ptr<7>
  nvvm.mbarrier.arrive %other : !llvm.ptr<7>
  nvvm.cluster.arrive
  nvvm.cluster.wait
  llvm.return
}
