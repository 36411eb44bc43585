// Kernels that each stress one part of the simulator, for simulator.py.

llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<0 x i8>

// Each thread copies `count` bytes, one at a time.
llvm.func @copy(%count: i32, %in: !llvm.ptr<1>, %out: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %threads = nvvm.read.ptx.sreg.ntid.x : i32
  %c = nvvm.read.ptx.sreg.ctaid.x : i32
  %size = arith.muli %threads, %count : i32
  %first = arith.muli %c, %size : i32
  scf.for %i = %t to %size step %threads : i32 {
    %index = arith.addi %first, %i : i32
    %from = llvm.getelementptr %in[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
    %to = llvm.getelementptr %out[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i8
    %v = llvm.load %from : !llvm.ptr<1> -> i8
    llvm.store %v, %to : i8, !llvm.ptr<1>
  }
  llvm.return
}

// In each round every thread writes a word of shared memory and, between two
// barriers, reads `reads` of the others'.
llvm.func @exchange(%rounds: i32, %reads: i32) attributes {nvvm.kernel} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %smem = llvm.mlir.addressof @smem : !llvm.ptr<3>
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %own = llvm.getelementptr %smem[%t] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
  scf.for %round = %zero to %rounds step %one : i32 {
    llvm.store %round, %own : i32, !llvm.ptr<3>
    nvvm.barrier0
    scf.for %i = %zero to %reads step %one : i32 {
      %u = arith.xori %t, %i : i32
      %other = llvm.getelementptr %smem[%u] : (!llvm.ptr<3>, i32) -> !llvm.ptr<3>, i32
      %v = llvm.load %other : !llvm.ptr<3> -> i32
      llvm.inline_asm has_side_effects "", "r" %v : (i32) -> ()
    }
    nvvm.barrier0
  }
  llvm.return
}

// Each thread counts into one of 16 global bins.
llvm.func @histogram(%bins: !llvm.ptr<1>) attributes {nvvm.kernel} {
  %one = arith.constant 1 : i32
  %count = arith.constant 16 : i32
  %t = nvvm.read.ptx.sreg.tid.x : i32
  %index = arith.remui %t, %count : i32
  %bin = llvm.getelementptr %bins[%index] : (!llvm.ptr<1>, i32) -> !llvm.ptr<1>, i32
  llvm.fence syncscope("device") seq_cst
  %before = llvm.atomicrmw add %bin, %one monotonic : !llvm.ptr<1>, i32
  llvm.return
}
