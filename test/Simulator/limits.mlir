// What the driver, or the simulator, refuses before a kernel runs.

// RUN: sim-launch %s | FileCheck %s

llvm.func @nothing() attributes {nvvm.kernel} {
  llvm.return
}
// LAUNCH: nothing grid=1,65535 shared=232448
// CHECK: nothing: ok
// LAUNCH: nothing grid=1,65536
// CHECK: cannot launch kernel 'nothing': its grid has 65536 along y, not 1 to 65535
// LAUNCH: nothing grid=0
// CHECK: its grid has 0 along x
// LAUNCH: nothing block=64,17
// CHECK: a cube of 1088 threads exceeds its limit of 1024
// LAUNCH: nothing shared=232449
// CHECK: it takes 232449 bytes of shared memory, but sm_90a allows 232448
// LAUNCH: nothing i32=1
// CHECK: it has 0 parameters, not 1
// LAUNCH: nothing multiprocessors=0
// CHECK: the simulator has 1 to 256 multiprocessors, not 0
// LAUNCH: nothing empty=0
// CHECK: cannot allocate 0 bytes
// LAUNCH: absent
// CHECK: there is no .entry called 'absent'

// LAUNCH: nothing empty=16 map=2:511,2:64,2:128
// CHECK: invalid tensor map: stride 1022 is not a multiple of 16 bytes
// LAUNCH: nothing empty=16 map=2:0:8:0
// CHECK: extent 0 is not 1 to 2^32
// LAUNCH: nothing empty=16 map=2:8,8:8,257:0
// CHECK: box extent 257 is not 1 to 256
// LAUNCH: nothing empty=16 map=2:8:4:0
// CHECK: the box's rows of 8 bytes are not a multiple of 16
// LAUNCH: nothing empty=16 map=2:8:64:64
// CHECK: the box's rows of 128 bytes exceed the swizzle of 64
// LAUNCH: nothing empty=16 map=2:8,1,1,1,1,1:8,1,1,1,1,1:0
// CHECK: its rank is 6, not 1 to 5
// LAUNCH: nothing empty=16 map=2:8:8:0 chip=sm_80
// CHECK: tensor maps need sm_90, but the chip is sm_80

llvm.func @pairs() attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 2, 1, 1>, nvvm.maxntid = array<i32: 64, 1, 1>} {
  llvm.return
}
// LAUNCH: pairs grid=2
// CHECK: its clusters have 2 cubes, not 1
// LAUNCH: pairs grid=3 cluster=2
// CHECK: a grid of 3 is not whole clusters of 2
// LAUNCH: nothing grid=2 cluster=2 chip=sm_89
// CHECK: its clusters have 2 cubes, but sm_89 allows 1
// LAUNCH: pairs grid=2 cluster=2 block=65
// CHECK: a cube of 65 threads exceeds its limit of 64

// LAUNCH: unknown
llvm.func @unknown() attributes {nvvm.kernel} {
  // CHECK: unknown.ptx:{{[0-9]+}}:2: 'pmevent' is not an instruction that the simulator knows; it comes from unknown.mlir:[[@LINE+1]]:3
  llvm.inline_asm has_side_effects "pmevent 1;", "" : () -> ()
  llvm.return
}
