// What kv_append computes, in the dialect, for the simulator to run in place of a cubin.

!fresh = !family.view<[m, h, d], f32>
!start = !family.view<[], i32>
!cache = !family.view<[s, h, d], f32>

family.kernel @append(%fresh: !fresh, %start: !start, %cache: !cache)
    over #family.partitioning<space(m=? h=? d=?) units(d=32) cubes(d h m)> {
  %word = family.read %start[] : !start -> i32
  %first = arith.index_cast %word : i32 to index
  family.for %cube {
    family.for %unit in %cube {
      %m = family.origin %unit[m]
      %h = family.origin %unit[h]
      %d = family.origin %unit[d]
      %slot = arith.addi %first, %m : index
      %value = family.read %fresh[%m, %h, %d] : !fresh -> f32
      family.write %value, %cache[%slot, %h, %d] : f32, !cache
    }
  }
}

family.instance @append_twin of @append {}
