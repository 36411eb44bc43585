// The columns are staged once for the cube, and the rows are computed at each step. The mask of the
// ragged sum belongs at the step's region.

// RUN: fam-run %s --check | FileCheck %s
// RUN: fam-run %s --check --chip=sm_80 | FileCheck %s
// CHECK: result 0: ok

!x = !family.view<[m, k], bf16>
!w = !family.view<[n, k], bf16>
!y = !family.view<[m, n], f32>
!a = !family.tile<[m, k], bf16>
!sum = !family.tile<[m, n], f32>
family.kernel @ws(%x: !x, %w: !w, %y: !y)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=64 n=64 k=64) plane_groups(4, m=1) walk_every(m) filled_by(4) cubes(n k)> {
  family.for %cube {
    %b = family.stage %w at %cube depth(1) : !w -> !family.tile<[n, k], bf16>
    family.for %step in %cube {
      %a = family.load %x at %step : !x -> !a
      %n = family.map %a : (!a) -> !a {
      ^bb0(%v: bf16):
        %r = arith.negf %v : bf16
        family.yield %r : bf16
      }
      %zero = family.fill 0.0 : f32 at %step : !sum
      %s = family.contract %n, %b, %zero rows(m) : !a, !family.tile<[n, k], bf16>, !sum
      family.store %s, %y at %step : !sum, !y
    }
  }
}
func.func @main(%x: tensor<128x48xbf16>, %w: tensor<64x48xbf16>) -> tensor<128x64xf32>
    attributes {family.reference = @twin} {
  %e = tensor.empty() : tensor<128x64xf32>
  %y = family.launch @ws ins(%x, %w : tensor<128x48xbf16>, tensor<64x48xbf16>) outs(%e : tensor<128x64xf32>)
  return %y : tensor<128x64xf32>
}
func.func private @twin(%x: tensor<128x48xbf16>, %w: tensor<64x48xbf16>) -> tensor<128x64xf32> {
  %zero = arith.constant dense<0.0> : tensor<128x64xf32>
  %negated = arith.negf %x : tensor<128x48xbf16>
  %y = linalg.contract indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%negated, %w : tensor<128x48xbf16>, tensor<64x48xbf16>) outs(%zero : tensor<128x64xf32>) -> tensor<128x64xf32>
  return %y : tensor<128x64xf32>
}
