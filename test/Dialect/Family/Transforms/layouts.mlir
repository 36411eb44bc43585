// RUN: fam-opt %s --family-instantiate --family-assign-layouts --split-input-file --verify-diagnostics \
// RUN:   --mlir-print-local-scope | FileCheck %s

// Attention keeps its probabilities in registers between the two products.
// RUN: fam-opt %root/docs/examples/attention.mlir --family-instantiate --family-assign-layouts \
// RUN:   | FileCheck %s --check-prefix=ATTENTION --implicit-check-not=family.relayout
// ATTENTION: #[[ROWS:.*]] = #family.layout<registers [q:2*8], units [_:4, q:8*1], planes [q:8*16]>
// ATTENTION: #[[SCORES:.*]] = #family.layout<registers [q:2*8, s:2*1, s:8*8], units [s:4*2, q:8*1], planes [q:8*16]>
// ATTENTION: family.reduce {{.*}} #[[SCORES]]>) -> !family.tile<[q=128], f32, #[[ROWS]]>
// ATTENTION: family.contract {{.*}} : !family.tile<[q=128, s=64], bf16, #[[SCORES]]>,

// Each unit takes 16 bytes of a row, and the planes are the level's.
// CHECK-LABEL: @lines
// CHECK: family.load {{.*}} #family.layout<registers [m:2*4, n:8*1], units [n:8*8, m:4*1], planes [m:2*8]>>
family.kernel @lines(%x: !family.view<[m, n], f16>, %y: !family.view<[m, n], f16>)
    over #family.partitioning<space(m=? n=?) leaf(m=8 n=64) planes(m=2) cubes(m n)> {
  family.for %cube {
    %v = family.load %x at %cube : !family.view<[m, n], f16> -> !family.tile<[m, n], f16>
    family.store %v, %y at %cube : !family.tile<[m, n], f16>, !family.view<[m, n], f16>
  }
}

// -----

// CHECK-LABEL: @transposes
// CHECK: family.load {{.*}} units [m:4*8, n:8*1]
// CHECK-NEXT: family.relayout {{.*}} to {{.*}} units [n:4*8, m:8*1]
family.kernel @transposes(%x: !family.view<[n, m], f16>, %y: !family.view<[m, n], f16>)
    over #family.partitioning<space(m=? n=?) leaf(m=32 n=32) cubes(m n)> {
  family.for %cube {
    %v = family.load %x at %cube : !family.view<[n, m], f16> -> !family.tile<[m, n], f16>
    family.store %v, %y at %cube : !family.tile<[m, n], f16>, !family.view<[m, n], f16>
  }
}

// -----

!t = !family.tile<[m, n], f32>
family.kernel @disagree(%x: !family.view<[m, k], f16>, %w: !family.view<[n, k], f16>, %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=16 n=16 k=16) cubes()> {
  family.for %cube {
    %a = family.stage %x at %cube depth(1) : !family.view<[m, k], f16> -> !family.tile<[m, k], f16>
    %b = family.stage %w at %cube depth(1) : !family.view<[n, k], f16> -> !family.tile<[n, k], f16>
    %zero = family.fill 0.0 : f32 at %cube : !t
    %p = family.contract %a, %b, %zero rows(m) : !family.tile<[m, k], f16>, !family.tile<[n, k], f16>, !t
    // expected-remark @below {{through shared memory, since this op needs it in another layout}}
    %q = family.contract %a, %b, %p rows(n) : !family.tile<[m, k], f16>, !family.tile<[n, k], f16>, !t
    family.store %q, %y at %cube : !t, !family.view<[m, n], f32>
  }
}

// -----

!t = !family.tile<[m, n], f32>
family.kernel @k_of_24(%x: !family.view<[m, k], f16>, %w: !family.view<[n, k], f16>, %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=16 n=16 k=24) cubes()> {
  family.for %cube {
    %a = family.stage %x at %cube depth(1) : !family.view<[m, k], f16> -> !family.tile<[m, k], f16>
    %b = family.stage %w at %cube depth(1) : !family.view<[n, k], f16> -> !family.tile<[n, k], f16>
    %zero = family.fill 0.0 : f32 at %cube : !t
    // expected-error @below {{sums 24 elements on axis "k", but needs a multiple of 16}}
    %p = family.contract %a, %b, %zero rows(m) : !family.tile<[m, k], f16>, !family.tile<[n, k], f16>, !t
    family.store %p, %y at %cube : !t, !family.view<[m, n], f32>
  }
}

// -----

family.kernel @three_units(%y: !family.view<[i], f32>) over #family.partitioning<space(i=?) units(i=3) cubes(i)> {
  family.for %cube {
    // expected-error @below {{a tile is cut among 3 units on axis "i", which is not a power of two}}
    %t = family.fill 0.0 : f32 at %cube : !family.tile<[i], f32>
    family.store %t, %y at %cube : !family.tile<[i], f32>, !family.view<[i], f32>
  }
}
