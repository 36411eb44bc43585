// A barrier that only the first plane reaches.
family.kernel @reduce(%x: !family.view<[i], f32>, %y: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=32) planes(i=block_planes) cubes(i)> {
  %c0 = arith.constant 0 : index
  %plane = family.builtin plane_in_cube
  %first = arith.cmpi eq, %plane, %c0 : index
  scf.if %first {
    family.barrier cube
  }
}
