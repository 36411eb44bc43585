// The walk serves the shared planes, so the cube's own loop steps through its run. With k = 3 over the
// two cubes of a cluster, one makes two steps and the other one: they cannot meet there.

// RUN: not fam-opt %s --family-to-ptx 2>&1 | FileCheck %s
// CHECK: error: 'family.barrier cluster' needs its whole cluster, but its guard is only cube-uniform
// CHECK: note: the workers of this level make unequal numbers of steps

// With k = 4 both make two.
// RUN: sed 's/1x3xi32/1x4xi32/' %s | fam-opt --family-to-ptx -o /dev/null

family.kernel @runs(%x: !family.view<[m, k], i32>, %y: !family.view<[m], i32>)
    over #family.partitioning<space(m=? k=?) units() walk_every(k) planes() shared_by(3)
        cubes(m k) across(k=2) cluster(k=2)> {
  family.for %cube {
    family.barrier cluster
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
func.func @main(%x: tensor<1x3xi32>, %y: tensor<1xi32>) -> tensor<1xi32> {
  %r = family.launch @runs ins(%x : tensor<1x3xi32>) outs(%y : tensor<1xi32>)
  return %r : tensor<1xi32>
}
