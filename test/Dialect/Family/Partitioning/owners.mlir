// Who owns which tile, read back from the pictures. The first axis runs down.

// RUN: fam-opt %s --family-describe=format=svg -o /dev/null \
// RUN:   | %python %S/Inputs/owners.py | FileCheck %s --match-full-lines

// CHECK:      cube, x down, y across
// CHECK-NEXT: 0 3 4
// CHECK-NEXT: 1 2 5
// CHECK-NEXT: 10 9 6
// CHECK-NEXT: 11 8 7
// CHECK-NEXT: 12 13 14
module attributes {test.p = #family.partitioning<space(x=5 y=3) cubes(x y) ordered(swizzle_row 2)>} {}

// CHECK-NEXT: cube, x down, y across
// CHECK-NEXT: 0 1 10 11 12
// CHECK-NEXT: 3 2 9 8 13
// CHECK-NEXT: 4 5 6 7 14
module attributes {test.p = #family.partitioning<space(x=3 y=5) cubes(x y) ordered(swizzle_col 2)>} {}

// A band of 4 tiles is 2 clusters tall. Cubes 9 and 11 are past the edge.
// CHECK-NEXT: cube, m down, n across
// CHECK-NEXT: 0 4
// CHECK-NEXT: 1 5
// CHECK-NEXT: 2 6
// CHECK-NEXT: 3 7
// CHECK-NEXT: 8 10
module attributes {test.p = #family.partitioning<space(m=5 n=2)
    cubes(m n) cluster(m=2) ordered(bands 4)>} {}

// CHECK-NEXT: cube, k across
// CHECK-NEXT: 0 0 1 1 2
// CHECK-NEXT: cube, k across
// CHECK-NEXT: 0 3 2 1 0
module attributes {test.a = #family.partitioning<space(k=5) cubes(k) across(k=4)>,
    test.b = #family.partitioning<space(k=5) cubes(k) across(k=4) interleaved(k) reversed(k)>} {}

// Eight boxes of four steps, in portions of seven.
// CHECK-NEXT: cube, M down, K N across, a cell for each step of a box
// CHECK-NEXT: 0 0 0 0 0 0 0 1
// CHECK-NEXT: 1 1 1 1 1 1 2 2
// CHECK-NEXT: 2 2 2 2 2 3 3 3
// CHECK-NEXT: 3 3 3 3 4 4 4 4
module attributes {test.p = #family.partitioning<space(M=64 N=64 K=16)
    leaf(M=16 N=32 K=4) walk(K=4) cubes(M N K) shared_by(5)>} {}

// Cube 5, which has planes 20 to 23, gets the tiles (2, 4) to (3, 5).
// CHECK-NEXT: plane of the launch, M down, B N across
// CHECK-NEXT: 0 1 8 9 16 17 24 25
// CHECK-NEXT: 2 3 10 11 18 19 26 27
// CHECK-NEXT: 4 5 12 13 20 21 28 29
// CHECK-NEXT: 6 7 14 15 22 23 30 31
// CHECK-NEXT: unit, N across
// CHECK-NEXT: 0 1
module attributes {test.p = #family.partitioning<space(B=1 M=7 N=29 K=11)
    leaf(M=2 N=2 K=4) walk_every(K) units(N=2) launch_planes(M N B, block M=2 N=2)>} {}

// Positions follow the space's order, not the level's: unit 13 has N 3, K 1.
// CHECK-NEXT: unit, K down, N across
// CHECK-NEXT: 0 4 8 12
// CHECK-NEXT: 1 5 9 13
module attributes {test.p = #family.partitioning<space(N=4 K=4) units(K=4 N=4)>} {}

// CHECK:      cube, i across: known only at launch
// CHECK-NEXT: cube, i across: too many tiles or workers to draw
// CHECK-NEXT: cube, i across: no tiles
// CHECK-NEXT: no level is distributed: one cube has every tile
module attributes {test.p = [#family.partitioning<space(i=?) cubes(i)>,
    #family.partitioning<space(i=2000000000) cubes(i)>, #family.partitioning<space(i=0) cubes(i)>,
    #family.partitioning<space()>]} {}
