// y = body(), for each element. The policy brings all the inputs.
//
// n is the axis along which y is contiguous. A tile also spans m, which a
// transposed input is contiguous along, and l, a short axis along which inputs
// repeat. The other axes are batches.

!y = !family.view<[a, b, c, d, e, l, m, n], out>
!values = !family.tile<[l, m, n], out>

family.kernel @map(%y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? e=? l=? m=? n=?)
        leaf(l=tile_l m=tile_m n=tile_n) plane_groups(planes, m=1)
        cubes(n m l) batches(a b c d e)>
    defaults {out = f32} {
  family.for %cube {
    %values = family.policy "body"() at %cube : () -> !values
    family.store %values, %y at %cube : !values, !y
  }
}

family.instance @map_1x2048 of @map {tile_l = 1, tile_m = 1, tile_n = 2048, planes = 4}
family.instance @map_4x512 of @map {tile_l = 1, tile_m = 4, tile_n = 512, planes = 4}
family.instance @map_16x128 of @map {tile_l = 1, tile_m = 16, tile_n = 128, planes = 4}
family.instance @map_64x64 of @map {tile_l = 1, tile_m = 64, tile_n = 64, planes = 8}
family.instance @map_128x16 of @map {tile_l = 1, tile_m = 128, tile_n = 16, planes = 4}
family.instance @map_512x4 of @map {tile_l = 1, tile_m = 512, tile_n = 4, planes = 4}

// A cube walks up to `steps` tiles along m. Its planes lie along n, so an input that
// repeats along m, such as a bias or a rotation's table, is read once for them all.
family.kernel @map_walked(%y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? e=? l=? m=? n=?)
        leaf(l=tile_l m=tile_m n=tile_n) planes(n=planes) walk(m=steps)
        cubes(n m l) batches(a b c d e)>
    defaults {out = f32} {
  %c0 = arith.constant 0 : index
  %height = family.parameter tile_m
  %rows = family.space_extent m
  family.for %cube {
    %top = family.origin %cube[m]
    %left = arith.subi %rows, %top : index
    %steps = arith.ceildivui %left, %height : index
    family.for %step in %cube range(%c0, %steps) {
      %values = family.policy "body"() at %step : () -> !values
      family.store %values, %y at %step : !values, !y
    }
  }
}

family.instance @map_16x1024 of @map_walked {tile_l = 1, tile_m = 4, tile_n = 256, planes = 4, steps = 4}
family.instance @map_2x8x64 of @map_walked {tile_l = 2, tile_m = 8, tile_n = 64, planes = 1, steps = 1}
family.instance @map_2x64x64 of @map_walked {tile_l = 2, tile_m = 8, tile_n = 64, planes = 1, steps = 8}
