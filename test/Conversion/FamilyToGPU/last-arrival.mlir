// The last cube shares many parts out among its units, and still merges them in order: composing
// the maps x -> 3x + v does not commute.

// RUN: fam-run %s --check --repeat=2 --seed=1 --sizes=1x3 --sizes=2x3 --sizes=7x3 --sizes=33x3 --sizes=256x3 \
// RUN:   --sizes=601x3 | FileCheck %s
// RUN: sed 's/leaf(n=1)/leaf(n=4)/' %s | fam-run - --check --seed=2 --sizes=3x9 --sizes=200x9 | FileCheck %s
// RUN: sed 's/leaf(n=1)/leaf(n=64)/' %s | fam-run - --check --seed=3 --sizes=9x70 --sizes=19x70 | FileCheck %s
// CHECK: result 0: ok

// Clusters merge first, each cube for some of the planes.
// RUN: sed 's/leaf(n=1) cubes(k n) persistent/leaf(n=32) planes(n=5) cubes(k n) across(k=12) cluster(k=4)/' %s \
// RUN:   | fam-run - --check --repeat=2 --seed=4 --sizes=12x500 | FileCheck %s
// RUN: sed 's/leaf(n=1) cubes(k n) persistent/leaf(n=2) planes(n=3) cubes(k n) across(k=16) cluster(k=2)/' %s \
// RUN:   | fam-run - --check --repeat=2 --seed=5 --sizes=16x7 --sizes=45x7 | FileCheck %s

// A plane reads 256 parts of two words in 2 x 17 requests, where one unit would make 512. The other
// requests read the input.
// RUN: fam-run %s --device=sim --stats --sizes=256x1 | FileCheck %s --check-prefix=REQUESTS
// REQUESTS: global loads {{[0-9]+}} 0 290

!row = !family.tile<[n], i32>

family.kernel @compose(%x: !family.view<[k, n], i32>, %y: !family.view<[n], i32>)
    over #family.partitioning<space(k=? n=?) leaf(n=1) cubes(k n) persistent> {
  family.for %cube {
    %factor = family.fill 3 : i32 at %cube : !row
    %term = family.load %x at %cube : !family.view<[k, n], i32> -> !row
    family.combine %factor, %term over [k] at %cube : !row, !row by {
    ^bb0(%f: !row, %t: !row, %g: !row, %u: !row):
      %both:2 = family.map %f, %t, %g, %u : (!row, !row, !row, !row) -> (!row, !row) {
      ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
        %ac = arith.muli %a, %c : i32
        %bc = arith.muli %b, %c : i32
        %sum = arith.addi %bc, %d : i32
        family.yield %ac, %sum : i32, i32
      }
      family.yield %both#0, %both#1 : !row, !row
    } then {
    ^bb0(%unused: !row, %total: !row):
      family.store %total, %y at %cube : !row, !family.view<[n], i32>
      family.yield
    }
  }
}

func.func @horner(%x: tensor<?x?xi32>) -> tensor<?xi32> attributes {family.reference = @twin} {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %y = family.launch @compose ins(%x : tensor<?x?xi32>) outs(%empty : tensor<?xi32>)
  return %y : tensor<?xi32>
}

func.func private @twin(%x: tensor<?x?xi32>) -> tensor<?xi32> {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %three = arith.constant 3 : i32
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%empty : tensor<?xi32>) -> tensor<?xi32>
  %y = linalg.reduce ins(%x : tensor<?x?xi32>) outs(%zeros : tensor<?xi32>) dimensions = [0] (%v: i32, %total: i32) {
    %scaled = arith.muli %total, %three : i32
    %sum = arith.addi %scaled, %v : i32
    linalg.yield %sum : i32
  }
  return %y : tensor<?xi32>
}
