// Small kernels that between them have each kind of array attribute.
!a = !family.tile<[m, k], bf16>
!b = !family.tile<[n, k], bf16>
!c = !family.tile<[m, n], f32>
!r = !family.tile<[m], f32>

family.kernel @tiles(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16>, %y: !family.view<[m], f32>)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=64 n=8 k=16) plane_groups(4, m=1)
        walk_every(k) filled_by(4) cubes(m n)> {
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !c
    %sum = family.for %step in %cube carry(%acc = %zero) : !c {
      %a = family.stage %x at %step depth(2) : !family.view<[m, k], bf16> -> !a
      %b = family.stage %w at %step depth(2) : !family.view<[n, k], bf16> -> !b
      %next = family.contract %a, %b, %acc rows(m) : !a, !b, !c
      family.yield %next : !c
    }
    %rows = family.reduce %sum at %cube identity [0.0 : f32] : (!c) -> !r {
    ^bb0(%p: f32, %q: f32):
      %both = arith.addf %p, %q : f32
      family.yield %both : f32
    }
    family.store %rows, %y at %cube : !r, !family.view<[m], f32>
  }
}

family.kernel @scalars(%x: !family.view<[m], f32>, %y: !family.view<[], f32>)
    over #family.partitioning<space(m=?) leaf(m=4) walk_every(m) cubes(m) across(m=2)> {
  %own = family.array shared [4, 2] : !family.view<[i, j], f32>
  family.for %cube {
    %m = family.origin %cube[m]
    family.for %step in %cube route(m = %m) {
      %v = family.read %x[%m] : !family.view<[m], f32> -> f32
      family.write %v, %own[%m, %m] : f32, !family.view<[i, j], f32>
      family.barrier cube
    }
    %part = family.read %own[%m, %m] : !family.view<[i, j], f32> -> f32
    family.combine %part over [m] at %cube : f32 by {
    ^bb0(%p: f32, %q: f32):
      family.yield %p : f32
    } then {
    ^bb0(%total: f32):
      family.write %total, %y[] : f32, !family.view<[], f32>
      family.yield
    }
  }
}

func.func @main(%x: tensor<60x32xbf16>, %w: tensor<7x32xbf16>) -> tensor<f32> {
  %e0 = tensor.empty() : tensor<60xf32>
  %rows = family.launch @tiles ins(%x, %w : tensor<60x32xbf16>, tensor<7x32xbf16>)
      outs(%e0 : tensor<60xf32>) axes [[m, k], [n, k], [m]]
  %e1 = tensor.empty() : tensor<f32>
  %y = family.launch @scalars ins(%rows : tensor<60xf32>) outs(%e1 : tensor<f32>)
  return %y : tensor<f32>
}
