// Offsets past 2^31 elements. The buffers have their full size, but the kernels
// touch only a few tiles, and the simulator backs only the pages that are touched.
// Each kernel plants bytes with scalar writes, copies them as tiles, and reads
// them back.
//
// RUN: rm -rf %t && fam-compile %s -o %t --ptxas=none && cd %t
// RUN: head -c 2049 %s > tail && head -c 192 %s > block
//
// RUN: printf '\n// LAUNCH: long_copy_0 file=tail empty=2147484673 empty=2147484673 empty=2049 save=got-tail' >> long_copy_0.ptx
// RUN: sim-launch long_copy_0.ptx block=32 | FileCheck %s
// RUN: cmp tail got-tail
//
// RUN: printf '\n// LAUNCH: far_rows_0 file=block empty=3221225472 empty=3221225472 empty=192 save=got-block' >> far_rows_0.ptx
// RUN: sim-launch far_rows_0.ptx block=32 | FileCheck %s
// RUN: cmp block got-block
//
// CHECK: _0: ok

!line = !family.view<[i], i8>
!few = !family.view<[j], i8>

// The last three of the 2^21 + 2 steps that copy 2^31 + 1,025 elements.
family.kernel @long_copy(%given: !few, %x: !line, %y: !line, %got: !few)
    over #family.partitioning<space(i=?) leaf(i=32) units(i=32) walk_every(i)> {
  %c3 = arith.constant 3 : index
  %c32 = arith.constant 32 : index
  %count = arith.constant 2049 : index
  %first_step = arith.constant 2097151 : index
  %start = arith.constant 2147482624 : index
  %self = family.builtin unit_in_cube
  scf.for %j = %self to %count step %c32 {
    %v = family.read %given[%j] : !few -> i8
    %i = arith.addi %start, %j : index
    family.write %v, %x[%i] : i8, !line
  }
  // A masked load reads the view's first element in place of those past the edge.
  %own = family.read %given[%self] : !few -> i8
  family.write %own, %x[%self] : i8, !line
  family.barrier cube
  family.for %step range(%first_step, %c3) {
    %t = family.load %x at %step : !line -> !family.tile<[i], i8>
    family.store %t, %y at %step : !family.tile<[i], i8>, !line
  }
  family.barrier cube
  scf.for %j = %self to %count step %c32 {
    %i = arith.addi %start, %j : index
    %v = family.read %y[%i] : !line -> i8
    family.write %v, %got[%j] : i8, !few
  }
}

!rows = !family.view<[m, n], i8>

// The first 3 x 64 elements of rows that lie 2^30 apart.
family.kernel @far_rows(%given: !few, %x: !rows, %y: !rows, %got: !few)
    over #family.partitioning<space(m=? n=?) leaf(m=4 n=64) walk_every(m n)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c32 = arith.constant 32 : index
  %c64 = arith.constant 64 : index
  %count = arith.constant 192 : index
  %self = family.builtin unit_in_cube
  scf.for %j = %self to %count step %c32 {
    %v = family.read %given[%j] : !few -> i8
    %m = arith.divui %j, %c64 : index
    %n = arith.remui %j, %c64 : index
    family.write %v, %x[%m, %n] : i8, !rows
  }
  family.barrier cube
  family.for %step range(%c0, %c1) {
    %t = family.load %x at %step : !rows -> !family.tile<[m, n], i8>
    family.store %t, %y at %step : !family.tile<[m, n], i8>, !rows
  }
  family.barrier cube
  scf.for %j = %self to %count step %c32 {
    %m = arith.divui %j, %c64 : index
    %n = arith.remui %j, %c64 : index
    %v = family.read %y[%m, %n] : !rows -> i8
    family.write %v, %got[%j] : i8, !few
  }
}

!long = tensor<2147484673xi8>
!wide = tensor<3x1073741824xi8>
!tail = tensor<2049xi8>
!block = tensor<192xi8>

func.func @far(%tail: !tail, %block: !block) -> (!tail, !block) {
  %long = tensor.empty() : !long
  %a:3 = family.launch @long_copy ins(%tail : !tail) outs(%long, %long, %tail : !long, !long, !tail)
  %wide = tensor.empty() : !wide
  %b:3 = family.launch @far_rows ins(%block : !block) outs(%wide, %wide, %block : !wide, !wide, !block)
  return %a#2, %b#2 : !tail, !block
}
