// y = "epilogue"(fold of "term"() over h, i, j and k), by "combine" from "identity".
// The policies bring all the inputs, which may be contiguous along m or k.
//
// `split` cubes take a run of k each. The last to arrive folds their parts in
// order, so the bits of a result are the same on every run and every device.

!y = !family.view<[a, b, c, m], out>
!acc = !family.element<"acc">
!terms = !family.tile<[m, k], acc>
!totals = !family.tile<[m], acc>

family.kernel @reduce(%y: !y)
    over #family.partitioning<space(a=? b=? c=? m=? h=? i=? j=? k=?) leaf(m=tile_m k=tile_k)
        planes(m=planes_m k=planes_k) walk_every(h i j k)
        cubes(k m) across(k=split) batches(a b c) persistent>
    defaults {out = f32} {
  family.for %cube {
    %start = family.fill "identity" at %cube : !totals
    %part = family.for %step in %cube carry(%total = %start) : !totals {
      %terms = family.policy "term"() at %step : () -> !terms
      %more = family.reduce %terms at %step identity ["identity"] : (!terms) -> !totals {
      ^bb0(%p: !acc, %q: !acc):
        %r = family.apply "combine"(%p, %q) : (!acc, !acc) -> !acc
        family.yield %r : !acc
      }
      %next = family.policy "combine"(%total, %more) at %step : (!totals, !totals) -> !totals
      family.yield %next : !totals
    }
    family.combine %part over [k] at %cube : !totals by {
    ^bb0(%earlier: !totals, %later: !totals):
      %both = family.policy "combine"(%earlier, %later) at %cube : (!totals, !totals) -> !totals
      family.yield %both : !totals
    } then {
    ^bb0(%totals: !totals):
      %values = family.policy "epilogue"(%totals) at %cube : (!totals) -> !family.tile<[m], out>
      family.store %values, %y at %cube : !family.tile<[m], out>, !y
      family.yield
    }
  }
}

family.instance @reduce_1x4096 of @reduce {tile_m = 1, tile_k = 1024, planes_m = 1, planes_k = 4, split = 1}
family.instance @reduce_4x512 of @reduce {tile_m = 1, tile_k = 512, planes_m = 4, planes_k = 1, split = 1}
family.instance @reduce_32x64 of @reduce {tile_m = 8, tile_k = 64, planes_m = 4, planes_k = 1, split = 1}
family.instance @reduce_64x64 of @reduce {tile_m = 64, tile_k = 8, planes_m = 1, planes_k = 8, split = 1}
family.instance @reduce_256x8 of @reduce {tile_m = 64, tile_k = 8, planes_m = 4, planes_k = 1, split = 1}
family.instance @reduce_1x4096_split16 of @reduce {tile_m = 1, tile_k = 1024, planes_m = 1, planes_k = 4, split = 16}
family.instance @reduce_1x16384_split256 of @reduce {tile_m = 1, tile_k = 1024, planes_m = 1, planes_k = 16, split = 256}
family.instance @reduce_64x64_split16 of @reduce {tile_m = 64, tile_k = 8, planes_m = 1, planes_k = 8, split = 16}
family.instance @reduce_64x128_split128 of @reduce {tile_m = 64, tile_k = 16, planes_m = 1, planes_k = 8, split = 128}
