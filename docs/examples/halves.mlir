// A gated product from one accumulator: the first half of its columns times the second.
//
// Each half takes the axis j in place of n, and so can be stored where j is.

!sum = !family.tile<[m, n], f32>
!half = !family.tile<[m, j], f32>

family.kernel @halves(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16>,
                      %y: !family.view<[m, j], f32>)
    over #family.partitioning<space(m=? n=128 j=64 k=?) leaf(m=64 n=128 j=64 k=32) plane_groups(4, m=1)
        walk_every(k) filled_by(4) cubes(m)> {
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !sum
    %sum = family.for %step in %cube carry(%acc = %zero) : !sum {
      %a = family.stage %x at %step depth(3) : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
      %b = family.stage %w at %step depth(3) : !family.view<[n, k], bf16> -> !family.tile<[n, k], bf16>
      %next = family.contract %a, %b, %acc rows(m) : !family.tile<[m, k], bf16>, !family.tile<[n, k], bf16>, !sum
      family.yield %next : !sum
    }
    %gate = family.slice %sum along n part %first of 2 : !sum -> !half
    %up = family.slice %sum along n part %second of 2 : !sum -> !half
    %gated = family.map %gate, %up : (!half, !half) -> !half {
    ^bb0(%g: f32, %u: f32):
      %r = arith.mulf %g, %u : f32
      family.yield %r : f32
    }
    family.store %gated, %y at %cube : !half, !family.view<[m, j], f32>
  }
}

func.func @gated(%x: tensor<100x80xbf16>, %w: tensor<128x80xbf16>) -> tensor<100x64xf32>
    attributes {family.reference = @twin} {
  %empty = tensor.empty() : tensor<100x64xf32>
  %y = family.launch @halves ins(%x, %w : tensor<100x80xbf16>, tensor<128x80xbf16>) outs(%empty : tensor<100x64xf32>)
  return %y : tensor<100x64xf32>
}

func.func private @twin(%x: tensor<100x80xbf16>, %w: tensor<128x80xbf16>) -> tensor<100x64xf32> {
  %zeros = arith.constant dense<0.0> : tensor<100x128xf32>
  %sum = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                        affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<100x80xbf16>, tensor<128x80xbf16>) outs(%zeros : tensor<100x128xf32>) -> tensor<100x128xf32>
  %gate = tensor.extract_slice %sum[0, 0] [100, 64] [1, 1] : tensor<100x128xf32> to tensor<100x64xf32>
  %up = tensor.extract_slice %sum[0, 64] [100, 64] [1, 1] : tensor<100x128xf32> to tensor<100x64xf32>
  %empty = tensor.empty() : tensor<100x64xf32>
  %y = linalg.mul ins(%gate, %up : tensor<100x64xf32>, tensor<100x64xf32>) outs(%empty : tensor<100x64xf32>) -> tensor<100x64xf32>
  return %y : tensor<100x64xf32>
}
