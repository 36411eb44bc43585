family.kernel @linear(%x: !family.view<[b, m, k], act>,
                      %w: !family.view<[b, n, k], weight>,
                      %y: !family.view<[b, m, n], out>)
    over #family.partitioning<space(b=? m=? n=? k=?) leaf(m=rows n=tile_n k=tile_k)
        plane_groups(4, m=groups) walk_every(k) filled_by(4)
        cubes(m n) batches(b) cluster(m=pair) ordered(bands band) persistent>
    defaults {act = bf16, weight = bf16, out = bf16, rows = 64, tile_k = 64, band = 16, tf32 = 0} {
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[m, n], f32>
    %sum = family.for %step in %cube carry(%acc = %zero) : !family.tile<[m, n], f32> {
      %a = family.stage %x at %step depth(stages)
          : !family.view<[b, m, k], act> -> !family.tile<[m, k], act>
      %b = family.stage %w at %step depth(stages)
          : !family.view<[b, n, k], weight> -> !family.tile<[n, k], weight>
      %next = family.contract %a, %b, %acc rows(m) tf32(tf32)
          : !family.tile<[m, k], act>, !family.tile<[n, k], weight>, !family.tile<[m, n], f32>
      family.yield %next : !family.tile<[m, n], f32>
    }
    %r = family.policy "epilogue"(%sum) at %cube
        : (!family.tile<[m, n], f32>) -> !family.tile<[m, n], out>
    family.store %r, %y at %cube : !family.tile<[m, n], out>, !family.view<[b, m, n], out>
  }
}
family.instance @small of @linear {groups = 1, tile_n = 64, stages = 4, pair = 1}
