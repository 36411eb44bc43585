// Two levels could hand their steps to the same walk, and only one may.

// RUN: fam-run %s --check | FileCheck %s
// CHECK-COUNT-2: result 0: ok

!x = tensor<3x11xi32>
!y = tensor<3xi32>

func.func private @twin(%x: !x, %y: !y) -> !y {
  %r = linalg.reduce { arith.addi } ins(%x : !x) outs(%y : !y) dimensions = [1]
  return %r : !y
}

// The cube's own loop steps through its run.
family.kernel @runs(%x: !family.view<[m, k], i32>, %y: !family.view<[m], i32>)
    over #family.partitioning<space(m=? k=?) units() walk_every(k) planes() shared_by(3)
        cubes(m k) across(k=4)> {
  family.for %cube {
    family.for %plane in %cube {
      family.for %step in %plane {
        family.for %unit in %step {
          %m = family.origin %unit[m]
          %k = family.origin %unit[k]
          %v = family.read %x[%m, %k] : !family.view<[m, k], i32> -> i32
          %old = family.atomic add %v, %y[%m] : i32, !family.view<[m], i32>
        }
      }
    }
  }
}

func.func @sum_runs(%x: !x, %y: !y) -> !y attributes {family.reference = @twin} {
  %r = family.launch @runs ins(%x : !x) outs(%y : !y)
  return %r : !y
}

// The cubes share whole boxes.
family.kernel @portions(%x: !family.view<[m, k], i32>, %y: !family.view<[m], i32>)
    over #family.partitioning<space(m=? k=?) units() walk_every(k) planes() shared_by(3)
        cubes(m) shared_by(2)> {
  family.for %cube {
    family.for %plane in %cube {
      family.for %step in %plane {
        family.for %unit in %step {
          %m = family.origin %unit[m]
          %k = family.origin %unit[k]
          %v = family.read %x[%m, %k] : !family.view<[m, k], i32> -> i32
          %old = family.atomic add %v, %y[%m] : i32, !family.view<[m], i32>
        }
      }
    }
  }
}

func.func @sum_portions(%x: !x, %y: !y) -> !y attributes {family.reference = @twin} {
  %r = family.launch @portions ins(%x : !x) outs(%y : !y)
  return %r : !y
}
