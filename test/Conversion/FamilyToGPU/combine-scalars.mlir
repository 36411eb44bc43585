// Reductions of scalars across units, planes, a cluster and cubes, with tails,
// empty runs and an empty axis.

// RUN: fam-run %s --check --repeat=3 --seed=1 --sizes=3x1000 --sizes=2x7 --sizes=2x0 \
// RUN:   | FileCheck %s
// CHECK-COUNT-18: result 1: ok

// Each instance uses the means that its name says, and no other. Clusters arrive once they have merged.
// RUN: fam-opt %s --family-instantiate --convert-family-to-gpu | FileCheck %s --check-prefix=MEANS \
// RUN:   --implicit-check-not="barrier cluster" --implicit-check-not="read acquire" \
// RUN:   --implicit-check-not="add fenced"
// MEANS:         gpu.func @cluster
// MEANS-COUNT-2:   family.barrier cluster
// MEANS:         gpu.func @relay
// MEANS:           family.read acquire
// MEANS:         gpu.func @arrival
// MEANS-COUNT-2:   family.barrier cluster
// MEANS:           family.atomic add fenced

!x = tensor<?x?xf32>
!sums = tensor<?xf32>
!counts = tensor<?xi32>

// The sum of each row, and how many of its elements are positive.
family.kernel @rows(%x: !family.view<[m, k], f32>, %sums: !family.view<[m], f32>,
    %counts: !family.view<[m], i32>)
    over #family.partitioning<space(m=? k=?) units(k=lanes) planes(k=planes) walk_every(k)
        cubes(m k) across(k=split) cluster(k=pair)>
    defaults {planes = 1, split = 1, pair = 1} {
  %zero = arith.constant 0.0 : f32
  family.for %cube {
    family.for %step in %cube {
      family.for %plane in %step {
        family.for %unit in %plane {
          %m = family.origin %unit[m]
          %k = family.origin %unit[k]
          %v = family.read %x[%m, %k] : !family.view<[m, k], f32> -> f32
          %positive = arith.cmpf ogt, %v, %zero : f32
          %one = arith.index_castui %positive : i1 to index
          family.combine %v, %one over [k] at %unit : f32, index by {
          ^bb0(%a: f32, %i: index, %b: f32, %j: index):
            %c = arith.addf %a, %b : f32
            %n = arith.addi %i, %j : index
            family.yield %c, %n : f32, index
          } then {
          ^bb0(%sum: f32, %count: index):
            %narrow = arith.index_cast %count : index to i32
            family.write %sum, %sums[%m] : f32, !family.view<[m], f32>
            family.write %narrow, %counts[%m] : i32, !family.view<[m], i32>
            family.yield
          }
        }
      }
    }
  }
}

family.instance @units of @rows {lanes = 32}
family.instance @five_units of @rows {lanes = 5}
family.instance @planes of @rows {lanes = 32, planes = 3}
family.instance @cluster of @rows {lanes = 8, planes = 2, split = 4, pair = 4}
family.instance @relay of @rows {lanes = 32, planes = 2, split = 3}
family.instance @arrival of @rows {lanes = 32, split = 4, pair = 2}

func.func private @twin(%x: !x) -> (!sums, !counts) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %none = arith.constant 0 : i32
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %s0 = linalg.fill ins(%zero : f32) outs(%s : !sums) -> !sums
  %n0 = linalg.fill ins(%none : i32) outs(%c : !counts) -> !counts
  %sums = linalg.reduce { arith.addf } ins(%x : !x) outs(%s0 : !sums) dimensions = [1]
  %counts = linalg.reduce ins(%x : !x) outs(%n0 : !counts) dimensions = [1] (%v: f32, %n: i32) {
    %positive = arith.cmpf ogt, %v, %zero : f32
    %one = arith.extui %positive : i1 to i32
    %next = arith.addi %n, %one : i32
    linalg.yield %next : i32
  }
  return %sums, %counts : !sums, !counts
}

func.func @by_units(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @units ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}

func.func @by_five_units(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @five_units ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}

func.func @by_planes(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @planes ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}

func.func @by_cluster(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @cluster ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}

func.func @by_relay(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @relay ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}

func.func @by_arrival(%x: !x) -> (!sums, !counts) attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : !x
  %s = tensor.empty(%m) : !sums
  %c = tensor.empty(%m) : !counts
  %r:2 = family.launch @arrival ins(%x : !x) outs(%s, %c : !sums, !counts)
  return %r#0, %r#1 : !sums, !counts
}
