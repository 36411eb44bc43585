// Bytes, sectors, widths and bank conflicts.

// RUN: sim-launch %s stats block=64 grid=2 shared=8192 | FileCheck %s --match-full-lines

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 1024 : i64} : !llvm.array<0 x i8>

// Four warps copy words, at a stride, through shared memory.
// LAUNCH: words i32=1 iota=2048
// CHECK:      kernel words: launches 1, cubes 2, atomics 0, tensor operations 0
// CHECK-NEXT:               bytes by TMA requests sectors conflicts 1 B 2 B 4 B 8 B 16 B
// CHECK-NEXT: global loads    512      0        4      16         -   0   0 128   0    0
// CHECK-NEXT: global stores     0      0        0       0         -   0   0   0   0    0
// CHECK-NEXT: shared loads    512      0        4       -         0   0   0 128   0    0
// CHECK-NEXT: shared stores   512      0        4       -         0   0   0 128   0    0
// LAUNCH: words i32=2 iota=2048
// CHECK:      global loads    512      0        4      32         -   0   0 128   0    0
// CHECK:      shared stores   512      0        4       -         4   0   0 128   0    0
// LAUNCH: words i32=32 iota=2048
// CHECK:      global loads    512      0        4     128         -   0   0 128   0    0
// CHECK:      shared loads    512      0        4       -         0   0   0 128   0    0
// CHECK:      shared stores   512      0        4       -       124   0   0 128   0    0
llvm.func @words(%stride: i32, %in: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %index = arith.muli %t, %stride : i32
  %from = llvm.getelementptr %in[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  %to = llvm.getelementptr %smem[%index] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  %v = llvm.load %from : !llvm.ptr<1> -> i32
  llvm.store %v, %to : i32, !llvm.ptr<3>
  nvvm.barrier0
  // One word for all is a broadcast.
  %first = llvm.load %smem : !llvm.ptr<3> -> i32
  llvm.inline_asm has_side_effects "", "r" %first : (i32) -> ()
  llvm.return
}

// Rows of 16 bytes: eight in a line take every bank once, and eight that are
// 128 bytes apart take the same four.
// LAUNCH: rows i32=16 iota=2048
// CHECK: global loads  2048 0 4  64   - 0 0 0 0 128
// CHECK: shared loads  2048 0 4   -   0 0 0 0 0 128
// LAUNCH: rows i32=128 iota=2048
// CHECK: global loads  2048 0 4 128   - 0 0 0 0 128
// CHECK: shared loads  2048 0 4   - 112 0 0 0 0 128
// CHECK: shared stores 2048 0 4   - 112 0 0 0 0 128
llvm.func @rows(%stride: i32, %in: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %offset = arith.muli %t, %stride : i32
  %from = llvm.getelementptr %in[%offset] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
  %row = llvm.getelementptr %smem[%offset] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i8
  nvvm.cp.async.shared.global %row, %from, 16, cache = cg : !llvm.ptr<3>, !llvm.ptr<1>
  nvvm.cp.async.commit.group
  nvvm.cp.async.wait.group 0
  %v = nvvm.ldmatrix %row {num = 4 : i32, layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>,
      eltType = #nvvm.ld_st_matrix_elt_type<b16>} : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32, i32, i32)>
  %word = llvm.extractvalue %v[0] : !llvm.struct<(i32, i32, i32, i32)>
  llvm.inline_asm has_side_effects "", "r" %word : (i32) -> ()
  llvm.return
}

// A box of 4 x 2 words over a tensor of 4 x 1.
// LAUNCH: box block=1 grid=1 iota=4 map=4:4,1:4,2:0
// CHECK: global loads  16 16 1 1 - 0 0 0 0 0
// CHECK: shared stores 32 32 1 - 0 0 0 0 0 0
llvm.func @box(%map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant})
    attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %bytes = arith.constant 32 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %full = llvm.getelementptr %smem[32] : (!llvm.ptr<3>) -> !llvm.ptr<3>, i8
  nvvm.mbarrier.init %full, %one : !llvm.ptr<3>, i32
  nvvm.fence.mbarrier.init
  nvvm.mbarrier.arrive.expect_tx %full, %bytes : !llvm.ptr<3>, i32
  nvvm.cp.async.bulk.tensor.shared.cluster.global %smem, %map, %full, box[%zero, %zero] {isCTAOnly = true} : !llvm.ptr<3>, !llvm.ptr
  nvvm.mbarrier.try_wait.parity %full, %zero, %one : !llvm.ptr<3>, i32, i32
  llvm.return
}
