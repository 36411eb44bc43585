// y = epilogue(x * transpose(w)) in f8E4M3FN, with a scale for each 128 elements of
// a row of x and for each block of 128 x 128 of w.
//
// Each step's product starts from zero and is scaled into the sum, so the tensor
// cores never accumulate more than 128 terms at their lower precision.

!x = !family.tile<[m, k], f8E4M3FN>
!w = !family.tile<[n, k], f8E4M3FN>
!rows = !family.tile<[m], f32>
!sum = !family.tile<[m, n], f32>

family.kernel @linear_block_scaled(%x: !family.view<[m, k], f8E4M3FN>,
                                   %w: !family.view<[n, k], f8E4M3FN>,
                                   %x_scales: !family.view<[m, k_block], f32>,
                                   %w_scales: !family.view<[n_block, k_block], f32>,
                                   %y: !family.view<[m, n], out>)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=64 n=128 k=128)
        plane_groups(4, m=groups) walk_every(k) filled_by(4)
        cubes(m n) ordered(bands 16) persistent>
    defaults {out = bf16} {
  %side = arith.constant 128 : index
  family.for %cube {
    %n = family.origin %cube[n]
    %n_block = arith.divui %n, %side : index
    %zero = family.fill 0.0 : f32 at %cube : !sum
    %sum = family.for %step in %cube carry(%acc = %zero) : !sum {
      %k = family.origin %step[k]
      %k_block = arith.divui %k, %side : index
      %block = family.splat %k_block at %step : index -> !family.tile<[], index>
      %x_scale = family.gather %x_scales at %step[k_block = %block]
          : !family.view<[m, k_block], f32>, !family.tile<[], index> -> !rows
      %w_scale = family.read %w_scales[%n_block, %k_block]
          : !family.view<[n_block, k_block], f32> -> f32

      %a = family.stage %x at %step depth(stages) : !family.view<[m, k], f8E4M3FN> -> !x
      %b = family.stage %w at %step depth(stages) : !family.view<[n, k], f8E4M3FN> -> !w
      %blank = family.fill 0.0 : f32 at %step : !sum
      %part = family.contract %a, %b, %blank rows(m) : !x, !w, !sum
      %next = family.map %part, %x_scale, %acc : (!sum, !rows, !sum) -> !sum {
      ^bb0(%p: f32, %row_scale: f32, %before: f32):
        %scale = arith.mulf %row_scale, %w_scale : f32
        %after = math.fma %p, %scale, %before : f32
        family.yield %after : f32
      }
      family.yield %next : !sum
    }
    %r = family.policy "epilogue"(%sum) at %cube : (!sum) -> !family.tile<[m, n], out>
    family.store %r, %y at %cube : !family.tile<[m, n], out>, !family.view<[m, n], out>
  }
}

family.instance @linear_block_scaled_128 of @linear_block_scaled {groups = 2, stages = 6}
family.instance @linear_block_scaled_64 of @linear_block_scaled {groups = 1, stages = 3}
