// Slices that start, and stride, past 2^31 elements. fam-run fills all 5 GiB of
// the buffers first, which is quick only on a GPU.
//
// REQUIRES: gpu
// RUN: fam-run %s --check | FileCheck %s
// CHECK: result 0: ok, 2049 of 2049 elements equal
// CHECK: result 1: ok, 192 of 192 elements equal

!line = !family.view<[i], i8>
!rows = !family.view<[m, n], i8>

// Puts %tail at the end of the first 2^31 + 1,025 elements, and %block at the
// start of each 2^30. The two overlap, so the block starts 2,048 in.
family.kernel @plant(%tail: !line, %block: !rows, %big: !family.view<[j], i8>)
    over #family.partitioning<space(i=?) launch_units(i, 32x2)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c64 = arith.constant 64 : index
  %start = arith.constant 2147482624 : index
  %stride = arith.constant 1073741824 : index
  %inset = arith.constant 2048 : index
  family.for %unit {
    %i = family.origin %unit[i]
    %v = family.read %tail[%i] : !line -> i8
    %j = arith.addi %start, %i : index
    family.write %v, %big[%j] : i8, !family.view<[j], i8>
    %in_block = arith.cmpi ult, %i, %c64 : index
    scf.if %in_block {
      scf.for %m = %c0 to %c3 step %c1 {
        %w = family.read %block[%m, %i] : !rows -> i8
        %row = arith.muli %m, %stride : index
        %column = arith.addi %inset, %i : index
        %k = arith.addi %row, %column : index
        family.write %w, %big[%k] : i8, !family.view<[j], i8>
      }
    }
  }
}

// A copy that makes only the last three of its 2^21 + 2 steps.
family.kernel @copy_end(%x: !line, %y: !line)
    over #family.partitioning<space(i=?) leaf(i=32) units(i=32) walk_every(i)> {
  %from = arith.constant 2097151 : index
  %count = arith.constant 3 : index
  family.for %step range(%from, %count) {
    %t = family.load %x at %step : !line -> !family.tile<[i], i8>
    family.store %t, %y at %step : !family.tile<[i], i8>, !line
  }
}

family.kernel @copy_rows(%x: !rows, %y: !rows)
    over #family.partitioning<space(m=? n=?) leaf(m=4 n=64) cubes(m n)> {
  family.for %cube {
    %t = family.load %x at %cube : !rows -> !family.tile<[m, n], i8>
    family.store %t, %y at %cube : !family.tile<[m, n], i8>, !rows
  }
}

!big = tensor<3221225472xi8>
!long = tensor<2147484673xi8>
!tail = tensor<2049xi8>
!block = tensor<3x64xi8>

func.func @far(%tail: !tail, %block: !block) -> (!tail, !block) attributes {family.reference = @same} {
  %e0 = tensor.empty() : !big
  %big = family.launch @plant ins(%tail, %block : !tail, !block) outs(%e0 : !big)

  %source = tensor.extract_slice %big[0] [2147484673] [1] : !big to !long
  %e1 = tensor.empty() : !long
  %copy = family.launch @copy_end ins(%source : !long) outs(%e1 : !long)
  %end = tensor.extract_slice %copy[2147482624] [2049] [1] : !long to !tail

  %matrix = tensor.expand_shape %big [[0, 1]] output_shape [3, 1073741824] : !big into tensor<3x1073741824xi8>
  %view = tensor.extract_slice %matrix[0, 2048] [3, 64] [1, 1] : tensor<3x1073741824xi8> to !block
  %e2 = tensor.empty() : !block
  %rows = family.launch @copy_rows ins(%view : !block) outs(%e2 : !block)
  return %end, %rows : !tail, !block
}

func.func private @same(%tail: !tail, %block: !block) -> (!tail, !block) {
  return %tail, %block : !tail, !block
}
