// The shape of the code that loops become. Their numbers are tested by running.

// RUN: fam-opt %s --convert-family-to-gpu | FileCheck %s

!y = !family.view<[i=?], i64, strides [1], align 16>

// A single step makes no loop, and static extents keep the arithmetic in i32.
// CHECK-LABEL: gpu.module @single
// CHECK:       gpu.func @single({{.*}}) kernel attributes {family.partitioning = {{.*}}, known_block_size = array<i32: 32, 1, 1>, test.kept}
// CHECK-NOT:     scf.
// CHECK:         %[[START:.*]] = arith.muli %{{.*}}, %c32_i32
// CHECK-NEXT:    %[[SUM:.*]] = arith.addi %[[START]], %{{.*}} : i32
// CHECK-NEXT:    %[[I:.*]] = arith.index_castui %[[SUM]]
// CHECK-NEXT:    family.write %{{.*}}, %arg0[%[[I]]]
// CHECK-NEXT:    gpu.return
family.kernel concrete @single(%y: !y)
    over #family.partitioning<space(i=1024) units(i=32) cubes(i)> attributes {test.kept} {
  %one = arith.constant 1 : i64
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      family.write %one, %y[%i] : i64, !y
    }
  }
}

// One position past 2^31 is enough to widen the origin.
// CHECK-LABEL: gpu.module @wide
// CHECK:         arith.muli %{{.*}}, %c1024 : index
family.kernel concrete @wide(%y: !y)
    over #family.partitioning<space(i=2147483649) leaf(i=1024) cubes(i)> {
  %one = arith.constant 1 : i64
  family.for %cube {
    %i = family.origin %cube[i]
    family.write %one, %y[%i] : i64, !y
  }
}

// Both roles stride over the boxes by clusters, and walk k in i32.
// CHECK-LABEL: gpu.module @roles
// CHECK:         family.roles filling {
// CHECK:           scf.for %{{.*}} = %{{.*}} to %c256_i32 step %{{.*}} : i32
// CHECK:             scf.for %{{.*}} = %c0_i32 to %c64_i32 step %c1_i32 : i32
// CHECK:         } computing {
// CHECK:           scf.for %{{.*}} = %{{.*}} to %c256_i32 step %{{.*}} : i32
// CHECK:             scf.for {{.*}} to %c64_i32 step %c1_i32 iter_args({{.*}}) -> (i64) : i32
family.kernel concrete @roles(%y: !y)
    over #family.partitioning<space(m=4096 n=4096 k=4096) leaf(m=64 n=256 k=64)
        plane_groups(4, m=2) walk_every(k) filled_by(4)
        cubes(m n) cluster(m=2) ordered(bands 16) persistent> {
  %one = arith.constant 1 : i64
  family.roles filling {
    family.for %cube { family.for %step in %cube {} }
  } computing {
    family.for %cube {
      %sum = family.for %step in %cube carry(%acc = %one) : i64 {
        %next = arith.addi %acc, %one : i64
        family.yield %next : i64
      }
      %m = family.origin %cube[m]
      family.write %sum, %y[%m] : i64, !y
    }
  }
}

// The plane's number goes through a shuffle, and surplus units skip the level.
// CHECK-LABEL: gpu.module @surplus
// CHECK:         family.broadcast plane
// CHECK:         %[[EMPLOYED:.*]] = arith.cmpi ult, %{{.*}}, %c5_i32
// CHECK-NEXT:    scf.if %[[EMPLOYED]] {
family.kernel concrete @surplus(%y: !y) over #family.partitioning<space(i=10) units(i=5) planes(i=2)> {
  %one = arith.constant 1 : i64
  family.for %plane {
    family.for %unit in %plane {
      %i = family.origin %unit[i]
      family.write %one, %y[%i] : i64, !y
    }
  }
}

// Unrolling copies the body, but not its array.
// CHECK-LABEL: gpu.module @unrolled
// CHECK:         family.array local
// CHECK-NOT:     {{family.array|scf.for}}
// CHECK-COUNT-6: family.write
// CHECK-NEXT:    gpu.return
family.kernel concrete @unrolled() over #family.partitioning<space(i=2 j=3) walk_every(i j)> {
  %one = arith.constant 1 : i64
  family.for %step unroll {
    %array = family.array local [3] : !family.view<[j=3], i64, strides [1], align 16>
    %j = family.origin %step[j]
    family.write %one, %array[%j] : i64, !family.view<[j=3], i64, strides [1], align 16>
  }
}
