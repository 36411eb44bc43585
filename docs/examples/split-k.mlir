// y = x * transpose(w), with eight cubes splitting k for each tile of y. They add
// their parts in turn (Relay), so the bits are the same on every run.
//
//   fam-run docs/examples/split-k.mlir --check --sizes=m=64,n=64,k=4096 --repeat=10
family.kernel @split_k(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16>,
    %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=64 n=64 k=64) plane_groups(4, m=1)
        walk_every(k) filled_by(4) cubes(m n k) across(k=8)> {
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[m, n], f32>
    // The walk makes only this cube's share of the steps along k.
    %part = family.for %step in %cube carry(%acc = %zero) : !family.tile<[m, n], f32> {
      %a = family.stage %x at %step depth(4)
          : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
      %b = family.stage %w at %step depth(4)
          : !family.view<[n, k], bf16> -> !family.tile<[n, k], bf16>
      %next = family.contract %a, %b, %acc rows(m)
          : !family.tile<[m, k], bf16>, !family.tile<[n, k], bf16>, !family.tile<[m, n], f32>
      family.yield %next : !family.tile<[m, n], f32>
    }
    family.combine %part over [k] at %cube : !family.tile<[m, n], f32> by {
    ^bb0(%earlier: !family.tile<[m, n], f32>, %later: !family.tile<[m, n], f32>):
      %sum = family.map %earlier, %later
          : (!family.tile<[m, n], f32>, !family.tile<[m, n], f32>) -> !family.tile<[m, n], f32> {
      ^bb0(%p: f32, %q: f32):
        %r = arith.addf %p, %q : f32
        family.yield %r : f32
      }
      family.yield %sum : !family.tile<[m, n], f32>
    } then {
    ^bb0(%total: !family.tile<[m, n], f32>):
      family.store %total, %y at %cube : !family.tile<[m, n], f32>, !family.view<[m, n], f32>
      family.yield
    }
  }
}

func.func @main(%x: tensor<?x?xbf16>, %w: tensor<?x?xbf16>) -> tensor<?x?xf32>
    attributes {family.reference = @reference} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xbf16>
  %n = tensor.dim %w, %c0 : tensor<?x?xbf16>
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %y = family.launch @split_k ins(%x, %w : tensor<?x?xbf16>, tensor<?x?xbf16>)
      outs(%empty : tensor<?x?xf32>)
  return %y : tensor<?x?xf32>
}

// What --check compares the result with.
func.func private @reference(%x: tensor<?x?xbf16>, %w: tensor<?x?xbf16>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : tensor<?x?xbf16>
  %n = tensor.dim %w, %c0 : tensor<?x?xbf16>
  %empty = tensor.empty(%m, %n) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x?xf32>) -> tensor<?x?xf32>
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<?x?xbf16>, tensor<?x?xbf16>) outs(%zeros : tensor<?x?xf32>)
      -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}
