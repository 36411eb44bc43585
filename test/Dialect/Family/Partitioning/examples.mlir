// The queries of 22 worked examples, most of them from CubeCL's own tests.

// RUN: fam-opt %s --family-describe=format=json -o /dev/null \
// RUN:   | %python %S/Inputs/rows.py cube_count cube_dim planes_per_cube units fillers leaf \
// RUN:       overhangs box_of relay_counters arrival_counters arrival_slots \
// RUN:   | FileCheck %s --match-full-lines

// Printing and parsing again changes nothing.
// RUN: fam-opt %s -o %t && fam-opt %t | diff %t -

// CHECK: @E1 | 2,2,1 | 32,4,1 | 4 | 1 | 0 | 64,64,64 | none | cube 128,128,512; plane 64,64,64 | 4 | 4 | none
module @E1 attributes {test.p = #family.partitioning<space(M=256 N=256 K=512)
    leaf(M=64 N=64 K=64) planes(M=2 N=2) walk_every(K) cubes(M N)>} {}

// CHECK: @E2 | 2,2,1 | 32,5,1 | 5 | 1 | 1 | 64,64,64 | none | cube 128,128,512; plane 64,64,64 | 4 | 4 | none
module @E2 attributes {test.p = #family.partitioning<space(M=256 N=256 K=512)
    leaf(M=64 N=64 K=64) planes(M=2 N=2) walk_every(K) filled_by(1) cubes(M N)>} {}

// CHECK: @E3 | 2,3,1 | 32,4,1 | 4 | 1 | 0 | 64,48,32 | M,N | cube 128,96,96; plane 64,48,32 | 6 | 6 | none
module @E3 attributes {test.p = #family.partitioning<space(M=200 N=256 K=96)
    leaf(M=64 N=48 K=32) planes(M=2 N=2) walk_every(K) cubes(M N)>} {}

// CHECK: @E4 | 8,16,4 | 32,4,1 | 4 | 1 | 0 | 1,16,16,16 | none | cube 1,64,64,4096; plane 1,32,32,32 | 512 | 512 | none
module @E4 attributes {test.p = #family.partitioning<space(B=4 M=512 N=1024 K=4096)
    leaf(M=16 N=16 K=16) walk(M=2 N=2) walk(K=2) planes(M=2 N=2) walk_every(K) cubes(M N) batches(B)>} {}

// CHECK: @E5 | 8,8,1 | 32,9,1 | 9 | 1 | 1 | 64,128,64 | none | cube 128,128,512; plane_group 64,128,64 | 64 | 64 | none
module @E5 attributes {test.p = #family.partitioning<space(M=1024 N=1024 K=512)
    leaf(M=64 N=128 K=64) plane_groups(4, M=2) walk_every(K) filled_by(1) cubes(M N)>} {}

// CHECK: @E6 | 13,4,1 | 32,2,1 | 2 | 1 | 0 | 4,4 | M,N | cube 8,256; plane 4,256; unit 4,4 | 52 | 52 | none
module @E6 attributes {test.p = #family.partitioning<space(M=100 N=1000)
    leaf(M=4 N=4) units_distributed(N=64) planes(M=2) cubes(M N)>} {}

// CHECK: @E7 | 5,1,1 | 32,1,1 | 1 | 1 | 0 | 16,32,4 | none | cube 16,32,16 | 5 | 8 | 160,32
module @E7 attributes {test.p = #family.partitioning<space(M=64 N=64 K=16)
    leaf(M=16 N=32 K=4) walk(K=4) cubes(M N K) shared_by(5)>} {}

// CHECK: @E8 | 4,2,6 | 32,1,1 | 1 | 1 | 0 | 1,1,16,32,16 | none | cube 1,1,16,32,16 | 48 | 48 | none
module @E8 attributes {test.p = #family.partitioning<space(B0=2 B1=3 M=64 N=64 K=16)
    leaf(M=16 N=32) cubes(M N) batches(B0 B1)>} {}

// CHECK: @E9 | 4,1,1 | 32,1,1 | 1 | 1 | 0 | 16,32,16 | none | cube 16,64,16 | 4 | 4 | none
module @E9 attributes {test.p = #family.partitioning<space(M=64 N=64 K=16)
    leaf(M=16 N=32) walk_every(N) cubes(M) across(M=4)>} {}

// CHECK: @E10 | 1,1,1 | 32,1,1 | 1 | 1 | 0 | 16,32,16 | none | cube 64,64,16 | 1 | 1 | none
module @E10 attributes {test.p = #family.partitioning<space(M=64 N=64 K=16)
    leaf(M=16 N=32 K=16) walk_every(M N K) cubes()>} {}

// CHECK: @E11 | 1,1,1 | 32,1,1 | 1 | 1 | 0 | 8,8,4 | K | none | 1 | 8 | none
module @E11 attributes {test.p = #family.partitioning<space(M=64 N=64 K=18)
    leaf(M=8 N=8 K=4) walk_every(K) walk(M=2 N=4) walk_every(M N)>} {}

// CHECK: @E12 | 8,1,1 | 32,4,1 | 4 | 2 | 0 | 1,2,2,4 | M,N,K | plane 1,2,4,11; unit 1,2,2,11 | 1 | 32 | none
module @E12 attributes {test.p = #family.partitioning<space(B=1 M=7 N=29 K=11)
    leaf(M=2 N=2 K=4) walk_every(K) units(N=2) launch_planes(M N B, block M=2 N=2)>} {}

// CHECK: @E13 | 11,1,1 | 32,3,1 | 3 | 2 | 0 | 1,2,2,4 | B,M,N,K | plane 1,2,4,11; unit 1,2,2,11 | 1 | 32 | none
module @E13 attributes {test.p = #family.partitioning<space(B=1 M=7 N=29 K=11)
    leaf(M=2 N=2 K=4) walk_every(K) units(N=2) launch_planes(M N B, cubes_of 3)>} {}

// CHECK: @E14 | 6,1,1 | 32,3,1 | 3 | 2 | 0 | 1,2,2,4 | B | plane 1,2,4,8; unit 1,2,2,8 | 1 | 16 | none
module @E14 attributes {test.p = #family.partitioning<space(B=1 M=8 N=16 K=8)
    leaf(M=2 N=2 K=4) walk_every(K) units(N=2) launch_planes(M N B, cubes_of 3)>} {}

// CHECK: @E15 | 6,1,1 | 32,4,1 | 4 | 2 | 0 | 1,2,2,4 | N | plane 1,2,4,8; unit 1,2,2,8 | 1 | 20 | none
module @E15 attributes {test.p = #family.partitioning<space(B=1 M=8 N=20 K=8)
    leaf(M=2 N=2 K=4) walk_every(K) units(N=2) launch_planes(M N B, block M=2 N=2)>} {}

// CHECK: @E16 | 10,1,1 | 2,3,1 | 3 | 1 | 0 | 1,2,2,4 | M,N,K | unit 1,2,2,11 | 1 | 60 | none
module @E16 attributes {test.p = #family.partitioning<space(B=1 M=7 N=29 K=11)
    leaf(M=2 N=2 K=4) walk_every(K) launch_units(M N B, 2x3)>} {}

// CHECK: @E17 | 37984,2,1 | 32,1,1 | 1 | 1 | 0 | 2 | none | plane 2 | 1 | 75968 | none
module @E17 attributes {test.p = #family.partitioning<space(N=151936)
    leaf(N=2) launch_planes(N, block N=1)>} {}

// CHECK: @E18 | 65535,2,1 | 32,1,1 | 1 | 1 | 0 | 2 | N | plane 2 | 1 | 65537 | none
module @E18 attributes {test.p = #family.partitioning<space(N=131074)
    leaf(N=2) launch_planes(N, block N=1)>} {}

// CHECK: @E19 | 1,2,4 | 32,1,1 | 1 | 1 | 0 | 8,8,8 | none | cube 8,8,8 | 8 | 10 | none
module @E19 attributes {test.p = #family.partitioning<space(M=8 N=16 K=40)
    leaf(M=8 N=8 K=8) walk_every(K) cubes(M N K) across(K=4)>} {}

// CHECK: @E20 | 7,1,1 | 32,1,1 | 1 | 1 | 0 | 1,4,4,4 | none | cube 1,4,4,20 | 7 | 18 | 14,4,4
module @E20 attributes {test.p = #family.partitioning<space(B=3 M=8 N=12 K=20)
    leaf(M=4 N=4 K=4) walk(K=5) cubes(M N K) shared_by(7) batches(B)>} {}

// CHECK: @E21 | 13,1,1 | 32,6,1 | 6 | 32 | 0 | 1,8 | N | cube 8,4000; plane 8,32; unit 1,8 | 13 | 13 | none
module @E21 attributes {test.p = #family.partitioning<space(N=100 K=4000)
    leaf(N=1 K=8) units(N=8 K=4) planes_across(K=6) cubes(N)>} {}

// CHECK: @E22 | 16,1,8 | 32,4,1 | 4 | 1 | 0 | 1,16,8,16,8 | Q | cube 1,64,2048,128,128; plane 1,16,2048,128,128 | 128 | 128 | none
module @E22 attributes {test.p = #family.partitioning<space(H=8 Q=1000 S=2048 D=128 V=128)
    leaf(Q=16 S=8 D=16 V=8) walk(S=2) walk(Q=1 S=4 D=8 V=16) walk_every(S) planes(Q=4) cubes(Q) batches(H) reversed(Q)>} {}
