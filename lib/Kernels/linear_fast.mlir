// y = epilogue(x * transpose(w)) in f8E4M3FN, for a node with `fast_accumulation = 1`.
//
// The tensor cores keep the whole sum, at their lower precision. Only wgmma has that
// precision, so on other chips such a node goes to the family `linear`.
family.kernel @linear_fast(%x: !family.view<[b, m, k], f8E4M3FN>,
                           %w: !family.view<[b, n, k], f8E4M3FN>,
                           %y: !family.view<[b, m, n], out>)
    over #family.partitioning<space(b=? m=? n=? k=?) leaf(m=64 n=tile_n k=128)
        plane_groups(4, m=groups) walk_every(k) filled_by(4)
        cubes(m n) batches(b) cluster(m=pair) ordered(bands 16) persistent>
    defaults {out = bf16} {
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[m, n], f32>
    %sum = family.for %step in %cube carry(%acc = %zero) : !family.tile<[m, n], f32> {
      %a = family.stage %x at %step depth(stages)
          : !family.view<[b, m, k], f8E4M3FN> -> !family.tile<[m, k], f8E4M3FN>
      %b = family.stage %w at %step depth(stages)
          : !family.view<[b, n, k], f8E4M3FN> -> !family.tile<[n, k], f8E4M3FN>
      %next = family.contract %a, %b, %acc rows(m) fast
          : !family.tile<[m, k], f8E4M3FN>, !family.tile<[n, k], f8E4M3FN>, !family.tile<[m, n], f32>
      family.yield %next : !family.tile<[m, n], f32>
    }
    %r = family.policy "epilogue"(%sum) at %cube
        : (!family.tile<[m, n], f32>) -> !family.tile<[m, n], out>
    family.store %r, %y at %cube : !family.tile<[m, n], out>, !family.view<[b, m, n], out>
  }
}

family.instance @linear_fast_128x256_pair of @linear_fast {groups = 2, tile_n = 256, stages = 4, pair = 2}
family.instance @linear_fast_128x256 of @linear_fast {groups = 2, tile_n = 256, stages = 4, pair = 1}
family.instance @linear_fast_128x128 of @linear_fast {groups = 2, tile_n = 128, stages = 6, pair = 1}
family.instance @linear_fast_64x64 of @linear_fast {groups = 1, tile_n = 64, stages = 5, pair = 1}
