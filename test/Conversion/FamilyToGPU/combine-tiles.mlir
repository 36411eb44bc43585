// Reductions of tiles across planes, a cluster and cubes.

// RUN: fam-run %s --check --repeat=3 --seed=1 --sizes=37x100 --sizes=1x1 | FileCheck %s
// CHECK-COUNT-6: result 0: ok

!x = tensor<?x?xf32>
!y = tensor<?xf32>
!row = !family.tile<[n], f32>

family.kernel @columns(%x: !family.view<[k, n], f32>, %y: !family.view<[n], f32>)
    over #family.partitioning<space(k=? n=?) leaf(n=2) units(n=32) planes(k=planes) walk_every(k)
        cubes(n k) across(k=split) cluster(k=pair)> defaults {split = 1, pair = 1} {
  family.for %cube {
    family.for %step in %cube {
      family.for %plane in %step {
        %row = family.load %x at %plane : !family.view<[k, n], f32> -> !row
        family.combine %row over [k] at %plane : !row by {
        ^bb0(%earlier: !row, %later: !row):
          %sum = family.map %earlier, %later : (!row, !row) -> !row {
          ^bb0(%a: f32, %b: f32):
            %c = arith.addf %a, %b : f32
            family.yield %c : f32
          }
          family.yield %sum : !row
        } then {
        ^bb0(%total: !row):
          family.store %total, %y at %plane : !row, !family.view<[n], f32>
          family.yield
        }
      }
    }
  }
}

family.instance @planes of @columns {planes = 3}
family.instance @cluster of @columns {planes = 1, split = 2, pair = 2}
family.instance @relay of @columns {planes = 2, split = 5}

func.func private @twin(%x: !x) -> !y {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%n) : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !y) -> !y
  %y = linalg.reduce { arith.addf } ins(%x : !x) outs(%zeros : !y) dimensions = [0]
  return %y : !y
}

func.func @by_planes(%x: !x) -> !y attributes {family.reference = @twin} {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%n) : !y
  %y = family.launch @planes ins(%x : !x) outs(%empty : !y)
  return %y : !y
}

func.func @by_cluster(%x: !x) -> !y attributes {family.reference = @twin} {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%n) : !y
  %y = family.launch @cluster ins(%x : !x) outs(%empty : !y)
  return %y : !y
}

func.func @by_relay(%x: !x) -> !y attributes {family.reference = @twin} {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%n) : !y
  %y = family.launch @relay ins(%x : !x) outs(%empty : !y)
  return %y : !y
}
