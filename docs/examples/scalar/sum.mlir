// The sum of each row. Four cubes split a row, and one `family.combine` merges
// the steps of each unit, then the units, the planes and the cubes. The order is
// fixed, so the bits are the same on every run.
//
//   fam-run docs/examples/scalar/sum.mlir --check --sizes=2x5000 --repeat=5

!rows = !family.view<[row, i], f32>
!sums = !family.view<[row], f32>

family.kernel @row_sum(%x: !rows, %y: !sums)
    over #family.partitioning<space(row=? i=?)
        units(i=32) planes(i=4) walk_every(i) cubes(i row) across(i=4)> {
  family.for %cube {
    %row = family.origin %cube[row]
    family.for %step in %cube {
      family.for %plane in %step {
        family.for %unit in %plane {
          %i = family.origin %unit[i]
          %value = family.read %x[%row, %i] : !rows -> f32
          family.combine %value over [i] at %unit : f32 by {
          ^bb0(%a: f32, %b: f32):
            %c = arith.addf %a, %b : f32
            family.yield %c : f32
          } then {
          ^bb0(%total: f32):
            family.write %total, %y[%row] : f32, !sums
            family.yield
          }
        }
      }
    }
  }
}

func.func @sum(%x: tensor<?x?xf32>) -> tensor<?xf32> attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %y = family.launch @row_sum ins(%x : tensor<?x?xf32>) outs(%empty : tensor<?xf32>)
  return %y : tensor<?xf32>
}

func.func private @twin(%x: tensor<?x?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %empty = tensor.empty(%rows) : tensor<?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  return %y : tensor<?xf32>
}
