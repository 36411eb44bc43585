// y = "epilogue"(table["index"()]). An index outside the table reads as zero.

!y = !family.view<[a, b, c, d, e, f, m, n], out>
!found = !family.tile<[m, n], entry>
!values = !family.tile<[m, n], out>

// One index, which does not vary along n, picks a whole row of the table.
family.kernel @gather_rows(%table: !family.view<[s, n], entry>, %y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? e=? f=? m=? n=?) leaf(m=tile_m n=tile_n)
        plane_groups(4, m=1) cubes(n m) batches(a b c d e f)>
    defaults {entry = f32, out = f32} {
  family.for %cube {
    %indices = family.policy "index"() at %cube : () -> !family.tile<[m], i64>
    %found = family.gather %table at %cube[s = %indices]
        : !family.view<[s, n], entry>, !family.tile<[m], i64> -> !found
    %values = family.policy "epilogue"(%found) at %cube : (!found) -> !values
    family.store %values, %y at %cube : !values, !y
  }
}

family.instance @gather_rows_1x2048 of @gather_rows {tile_m = 1, tile_n = 2048}
family.instance @gather_rows_8x256 of @gather_rows {tile_m = 8, tile_n = 256}
family.instance @gather_rows_64x32 of @gather_rows {tile_m = 64, tile_n = 32}

// Each element has an index of its own.
family.kernel @gather_elements(%table: !family.view<[s], entry>, %y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? e=? f=? m=? n=?) leaf(m=tile_m n=tile_n)
        plane_groups(4, m=1) cubes(n m) batches(a b c d e f)>
    defaults {entry = f32, out = f32} {
  family.for %cube {
    %indices = family.policy "index"() at %cube : () -> !family.tile<[m, n], i64>
    %found = family.gather %table at %cube[s = %indices]
        : !family.view<[s], entry>, !family.tile<[m, n], i64> -> !found
    %values = family.policy "epilogue"(%found) at %cube : (!found) -> !values
    family.store %values, %y at %cube : !values, !y
  }
}

family.instance @gather_elements_1x1024 of @gather_elements {tile_m = 1, tile_n = 1024}
family.instance @gather_elements_16x64 of @gather_elements {tile_m = 16, tile_n = 64}
family.instance @gather_elements_128x8 of @gather_elements {tile_m = 128, tile_n = 8}
