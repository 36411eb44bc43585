// Races in shared memory. Each kernel is clean unless an argument drops one of
// its synchronisations, and no verdict depends on the seed.

// RUN: sim-launch %s | FileCheck %s
// RUN: sim-launch %s seed=5 | FileCheck %s --check-prefix=SEEDED

// SEEDED-COUNT-2: exchange: ok
// SEEDED-COUNT-3: exchange: error: {{.*}}{{race|unwritten}}
// SEEDED:         bytes: ok
// SEEDED:         bytes: error: {{.*}}race
// SEEDED:         count: ok
// SEEDED:         count: error: {{.*}}race
// SEEDED:         peer: ok
// SEEDED-NEXT:    1 2 3 0
// SEEDED:         peer: error: {{.*}}exit

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>

// Twice over, each thread writes its word and reads thread `t ^ distance`'s.
// A `sync` of 1 is a warp barrier, of 2 a cube barrier, and of 0 nothing.
// LAUNCH: exchange block=64 shared=256 i32=32 i32=2 i32=2
// LAUNCH: exchange block=64 shared=256 i32=1 i32=1 i32=1
// LAUNCH: exchange block=64 shared=256 i32=32 i32=1 i32=2
// LAUNCH: exchange block=64 shared=256 i32=1 i32=0 i32=2
// LAUNCH: exchange block=64 shared=256 i32=32 i32=2 i32=0
// CHECK-COUNT-2: exchange: ok
llvm.func @exchange(%distance: i32, %first: i32, %second: i32) attributes {nvvm.kernel} {
  %all = arith.constant -1 : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %u = arith.xori %t, %distance : i32
  %own = llvm.getelementptr %smem[%t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  %other = llvm.getelementptr %smem[%u] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  llvm.store %zero, %own : i32, !llvm.ptr<3>
  nvvm.barrier0
  scf.for %i = %zero to %two step %one : i32 {
    // CHECK: :[[#@LINE+17]]:10: shared-memory race: this load of shared offset 128 is not ordered after the store at exchange.mlir:[[#@LINE+4]]:5 by thread 32 of cube 0
    // CHECK-NEXT: in thread 0 of cube 0
    // CHECK: :[[#@LINE+2]]:5: shared-memory race: this store of shared offset 4 is not ordered after the load at exchange.mlir:[[#@LINE+15]]:10 by thread 0
    // CHECK: shared-memory race
    llvm.store %t, %own : i32, !llvm.ptr<3>
    %a = arith.index_castui %first : i32 to index
    scf.index_switch %a
    case 1 {
      nvvm.bar.warp.sync %all : i32
      scf.yield
    }
    case 2 {
      nvvm.barrier0
      scf.yield
    }
    default {
    }
    %v = llvm.load %other : !llvm.ptr<3> -> i32
    llvm.inline_asm has_side_effects "", "r" %v : (i32) -> ()
    %b = arith.index_castui %second : i32 to index
    scf.index_switch %b
    case 1 {
      nvvm.bar.warp.sync %all : i32
      scf.yield
    }
    case 2 {
      nvvm.barrier0
      scf.yield
    }
    default {
    }
  }
  llvm.return
}

// Neighbouring bytes do not race.
// LAUNCH: bytes block=32 shared=32 i32=1
// LAUNCH: bytes block=32 shared=32 i32=2
// CHECK: bytes: ok
llvm.func @bytes(%sharers: i32) attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %index = arith.divui %t, %sharers : i32
  %at = llvm.getelementptr %smem[%index] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  %v = arith.constant 1 : i8
  // CHECK: :[[@LINE+1]]:3: shared-memory race: this store of shared offset 0 is not ordered after the store
  llvm.store %v, %at : i8, !llvm.ptr<3>
  llvm.return
}

// Atomics race with plain accesses, but not with each other.
// LAUNCH: count block=70 shared=4 i32=1 empty=4 print
// LAUNCH: count block=70 shared=4 i32=0 empty=4
// CHECK:      count: ok
// CHECK-NEXT: 70
llvm.func @count(%waits: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %leads = arith.cmpi eq, %t, %zero : i32
  scf.if %leads {
    llvm.store %zero, %smem : i32, !llvm.ptr<3>
  }
  nvvm.barrier0
  %before = llvm.atomicrmw add %smem, %one monotonic : !llvm.ptr<3>, i32
  %syncs = arith.trunci %waits : i32 to i1
  scf.if %syncs {
    nvvm.barrier0
  }
  scf.if %leads {
    // CHECK: :[[@LINE+1]]:10: shared-memory race: this load {{.*}} the atomic
    %v = llvm.load %smem : !llvm.ptr<3> -> i32
    llvm.store %v, %out : i32, !llvm.ptr<1>
  }
  llvm.return
}

// Each cube reads the next one's word, and must outlast its reader.
// LAUNCH: peer grid=4 cluster=4 shared=4 i32=1 empty=16 print
// LAUNCH: peer grid=4 cluster=4 shared=4 i32=0 empty=16
// CHECK:      peer: ok
// CHECK-NEXT: 1 2 3 0
llvm.func @peer(%waits: i32, %out: !llvm.ptr<1>) attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 4, 1, 1>} {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %rank = nvvm.read.ptx.sreg.cluster.ctarank : i32
  llvm.store %rank, %smem : i32, !llvm.ptr<3>
  nvvm.cluster.arrive
  nvvm.cluster.wait
  %sum = arith.addi %rank, %one : i32
  %next = arith.remui %sum, %four : i32
  %remote = nvvm.mapa %smem, %next : !llvm.ptr<3> -> !llvm.ptr<7>
  // CHECK: :[[@LINE+1]]:8: shared-memory race: nothing keeps the cube of rank 0 from exiting before this load reaches it
  %v = llvm.load %remote : !llvm.ptr<7> -> i32
  %own = llvm.getelementptr %out[%rank] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.store %v, %own : i32, !llvm.ptr<1>
  %syncs = arith.trunci %waits : i32 to i1
  scf.if %syncs {
    nvvm.cluster.arrive
    nvvm.cluster.wait
  }
  llvm.return
}
