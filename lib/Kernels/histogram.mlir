// For each element, "bin"() gives a bin and an amount, which is added to that
// element of the counts. A bin that the counts lack is dropped. Counts are
// integers, so the order of the additions does not show.

!counts = !family.view<[bin], i32>
!bins = !family.tile<[n], i64>
!amounts = !family.tile<[n], i32>

// Each cube counts in shared memory, and adds its counts to the result at its end.
// It takes at most 8192 / copies bins. With 32 copies of each, every unit of a
// plane has a bank of its own.
family.kernel @histogram(%counts: !counts)
    over #family.partitioning<space(a=? b=? m=? n=? bin=?) leaf(n=512) planes(n=16)
        cubes(n m) batches(a b) persistent> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %dropped = arith.constant -1 : i32
  %copies = family.parameter copies
  %unit = family.builtin unit_in_cube
  %units = family.builtin cube_size
  %bins = family.extent %counts[bin] : !counts
  %slots = arith.muli %bins, %copies : index
  %copy = arith.remui %unit, %copies : index
  %zero = arith.constant 0 : i32

  %own = family.array shared [8192] : !family.view<[slot], i32>
  scf.for %slot = %unit to %slots step %units {
    family.write %zero, %own[%slot] : i32, !family.view<[slot], i32>
  }
  family.barrier cube
  family.for %cube {
    %keys, %amounts = family.policy "bin"() at %cube : () -> (!bins, !amounts)
    %places = family.map %keys : (!bins) -> !family.tile<[n], i32> {
    ^bb0(%key: i64):
      %bin = arith.index_cast %key : i64 to index
      %inside = arith.cmpi ult, %bin, %bins : index
      %first = arith.muli %bin, %copies : index
      %slot = arith.addi %first, %copy : index
      %narrow = arith.index_cast %slot : index to i32
      %place = arith.select %inside, %narrow, %dropped : i32
      family.yield %place : i32
    }
    family.scatter add %amounts, %own[%places] at %cube
        : !amounts, !family.view<[slot], i32>, !family.tile<[n], i32>
  }
  family.barrier cube
  scf.for %bin = %unit to %bins step %units {
    %first = arith.muli %bin, %copies : index
    // Neighbours start at different copies, and so stay in different banks.
    %total = scf.for %turn = %c0 to %copies step %c1 iter_args(%p = %zero) -> i32 {
      %ahead = arith.addi %turn, %copy : index
      %which = arith.remui %ahead, %copies : index
      %slot = arith.addi %first, %which : index
      %q = family.read %own[%slot] : !family.view<[slot], i32> -> i32
      %r = arith.addi %p, %q : i32
      scf.yield %r : i32
    }
    %old = family.atomic add %total, %counts[%bin] : i32, !counts
  }
}

family.instance @histogram_256 of @histogram {copies = 32}
family.instance @histogram_8192 of @histogram {copies = 1}

// Any number of bins, of i32 or i64, counted where they lie.
family.kernel @histogram_direct(%counts: !family.view<[bin], count>)
    over #family.partitioning<space(a=? b=? m=? n=?) leaf(n=256) planes(n=planes)
        cubes(n m) batches(a b)>
    defaults {count = i32} {
  family.for %cube {
    %keys, %amounts = family.policy "bin"() at %cube : () -> (!bins, !family.tile<[n], count>)
    family.scatter add %amounts, %counts[%keys] at %cube
        : !family.tile<[n], count>, !family.view<[bin], count>, !bins
  }
}

family.instance @histogram_any of @histogram_direct {planes = 4}
