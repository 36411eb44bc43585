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
family.instance @map_2x16x64 of @map {tile_l = 2, tile_m = 16, tile_n = 64, planes = 4}
