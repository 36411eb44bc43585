// y = x backwards. Each unit moves `line` elements.
family.kernel @reverse(%x: !family.view<[i], f32>, %y: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=32) planes(i=block_planes) walk(i=line) cubes(i)> {
  %one = arith.constant 1 : index
  %n = family.extent %x[i] : !family.view<[i], f32>
  %last = arith.subi %n, %one : index
  family.for %cube {
    family.for %step in %cube {
      family.for %plane in %step {
        family.for %unit in %plane {
          %i = family.origin %unit[i]
          %from = arith.subi %last, %i : index
          %v = family.read %x[%from] : !family.view<[i], f32> -> f32
          family.write %v, %y[%i] : f32, !family.view<[i], f32>
        }
      }
    }
  }
}
