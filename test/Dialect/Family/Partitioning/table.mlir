// The level table, to the character.

// RUN: fam-opt %s --family-describe -o /dev/null \
// RUN:   | FileCheck %s --strict-whitespace --match-full-lines

//      CHECK:@matmul: {{.*}}
//CHECK-EMPTY:
// CHECK-NEXT:                        b × m ×  n ×   k    b ×   m ×    n ×    k
//CHECK-EMPTY:
// CHECK-NEXT:  ◦                     · × · ×  · ×   ·    1 ×  16 ×   16 ×   16
// CHECK-NEXT:  ↻  4 steps            · × 2 ×  2 ×   ·    1 ×  32 ×   32 ×   16
// CHECK-NEXT:  ↻  2 steps            · × · ×  · ×   2    1 ×  32 ×   32 ×   32
// CHECK-NEXT:  ▤  4 planes a cube    · × 2 ×  2 ×   ·    1 ×  64 ×   64 ×   32
// CHECK-NEXT:  ↻  128 steps          · × · ×  · × 128    1 ×  64 ×   64 × 4096
// CHECK-NEXT:  ▣  512 cubes          4 × 8 × 16 ×   ·    4 × 512 × 1024 × 4096
//CHECK-EMPTY:
// CHECK-NEXT:                        └─ count ──────┘    └─ tile ────────────┘
//CHECK-EMPTY:
//      CHECK:  cube_count         [8,16,4]
module @matmul attributes {test.p = #family.partitioning<space(b=4 m=512 n=1024 k=4096)
    leaf(m=16 n=16 k=16) walk(m=2 n=2) walk(k=2) planes(m=2 n=2) walk_every(k) cubes(m n)
    batches(b)>} {}

// A block is never narrower than its footer, and `?` spreads to the counts.
//      CHECK:@narrow: {{.*}}
//      CHECK:                                           i             i
//      CHECK:  ◦                                        ·             1
// CHECK-NEXT:  ▪  64 units interleaved                 64            64
// CHECK-NEXT:  ↻  2 steps, 1 filling plane              2           128
// CHECK-NEXT:  ▣  ? cubes                               ?             ?
//      CHECK:                                 └─ count ─┘    └─ tile ─┘
module @narrow attributes {test.p = #family.partitioning<space(i=?)
    units_distributed(i=64) walk(i=2) filled_by(1) cubes(i)>} {}

//      CHECK:  ▥  2 groups of 4 planes a cube {{.*}}
// CHECK-NEXT:  ↻  8 steps, 4 filling planes {{.*}}
// CHECK-NEXT:  ▣  5 cubes sharing 4 boxes {{.*}}
module attributes {test.p = #family.partitioning<space(m=8 k=8)
    plane_groups(4, m=2) walk_every(k) filled_by(4) cubes(m) shared_by(5)>} {}

//      CHECK:  ▤  3 planes sharing 1 boxes {{.*}}
module attributes {test.p = #family.partitioning<space(k=8) walk_every(k) planes() shared_by(3)>} {}
