// Builtins, and the barriers and broadcasts that need groups, clusters or fillers.
//
// RUN: fam-run %s --chip=sm_90a --check --repeat=3 | FileCheck %s
// CHECK-COUNT-3: result {{[0-9]}}: ok

!table = !family.view<[row, i], index>
!slots = !family.view<[slot], i32>

// Four cubes in clusters of two, each with two groups of two planes and a filler.
family.kernel @workers(%y: !table)
    over #family.partitioning<space(i=512 k=1) leaf(i=64) plane_groups(2, i=2)
        walk_every(k) filled_by(1) cubes(i) cluster(i=2)> {
  %c1 = arith.constant 1 : index
  %i = family.builtin unit_in_launch
  %lane = family.builtin unit_in_plane
  %plane = family.builtin plane_in_cube
  %group = family.builtin group_in_cube
  %self = family.builtin unit_in_cube
  %rank = family.builtin cube_in_cluster
  %cube = family.builtin cube_in_launch
  %width = family.builtin plane_size
  %size = family.builtin cube_size
  %cubes = family.builtin cube_count
  %of_group = family.broadcast group %i : index
  %of_cube = family.broadcast cube %i : index

  // Each unit reads what the other plane of its group wrote, and then what the
  // same unit of the other cube wrote.
  %posts = family.array shared [128] : !slots
  %own = arith.index_cast %i : index to i32
  family.write %own, %posts[%self] : i32, !slots
  family.barrier group
  %partner = arith.xori %self, %width : index
  %near = family.read %posts[%partner] : !slots -> i32
  family.barrier cluster
  %peer = arith.xori %rank, %c1 : index
  %far = family.read %posts[%self] of %peer : !slots -> i32
  family.barrier cluster
  %from_plane = arith.index_cast %near : i32 to index
  %from_cube = arith.index_cast %far : i32 to index

  %row0 = arith.constant 0 : index
  family.write %lane, %y[%row0, %i] : index, !table
  %row1 = arith.constant 1 : index
  family.write %plane, %y[%row1, %i] : index, !table
  %row2 = arith.constant 2 : index
  family.write %group, %y[%row2, %i] : index, !table
  %row3 = arith.constant 3 : index
  family.write %self, %y[%row3, %i] : index, !table
  %row4 = arith.constant 4 : index
  family.write %rank, %y[%row4, %i] : index, !table
  %row5 = arith.constant 5 : index
  family.write %cube, %y[%row5, %i] : index, !table
  %row6 = arith.constant 6 : index
  family.write %width, %y[%row6, %i] : index, !table
  %row7 = arith.constant 7 : index
  family.write %size, %y[%row7, %i] : index, !table
  %row8 = arith.constant 8 : index
  family.write %cubes, %y[%row8, %i] : index, !table
  %row9 = arith.constant 9 : index
  family.write %of_group, %y[%row9, %i] : index, !table
  %row10 = arith.constant 10 : index
  family.write %of_cube, %y[%row10, %i] : index, !table
  %row11 = arith.constant 11 : index
  family.write %from_plane, %y[%row11, %i] : index, !table
  %row12 = arith.constant 12 : index
  family.write %from_cube, %y[%row12, %i] : index, !table
}

func.func @places() -> tensor<13x512xindex> attributes {family.reference = @places_twin} {
  %empty = tensor.empty() : tensor<13x512xindex>
  %y = family.launch @workers outs(%empty : tensor<13x512xindex>)
  return %y : tensor<13x512xindex>
}

// Row r is the r-th formula of the unit's number in the launch.
func.func private @places_twin() -> tensor<13x512xindex> {
  %y = tensor.generate {
  ^bb0(%row: index, %i: index):
    %lane = affine.apply affine_map<(i) -> (i mod 32)>(%i)
    %plane = affine.apply affine_map<(i) -> (i mod 128 floordiv 32)>(%i)
    %group = affine.apply affine_map<(i) -> (i mod 128 floordiv 64)>(%i)
    %self = affine.apply affine_map<(i) -> (i mod 128)>(%i)
    %rank = affine.apply affine_map<(i) -> (i floordiv 128 mod 2)>(%i)
    %cube = affine.apply affine_map<(i) -> (i floordiv 128)>(%i)
    %width = affine.apply affine_map<(i) -> (32)>(%i)
    %size = affine.apply affine_map<(i) -> (128)>(%i)
    %cubes = affine.apply affine_map<(i) -> (4)>(%i)
    %of_group = affine.apply affine_map<(i) -> (i - i mod 64)>(%i)
    %of_cube = affine.apply affine_map<(i) -> (i - i mod 128)>(%i)
    %from_plane = affine.apply affine_map<(i) -> (i - i mod 64 + (i + 32) mod 64)>(%i)
    %from_cube = affine.apply affine_map<(i) -> (i - i mod 256 + (i + 128) mod 256)>(%i)
    %all = tensor.from_elements %lane, %plane, %group, %self, %rank, %cube, %width, %size, %cubes,
        %of_group, %of_cube, %from_plane, %from_cube : tensor<13xindex>
    %picked = tensor.extract %all[%row] : tensor<13xindex>
    tensor.yield %picked : index
  } : tensor<13x512xindex>
  return %y : tensor<13x512xindex>
}

// `max` and `min` propagate NaN from the unit that has it, and i1 can be voted on.
family.kernel @fold_oddities(%x: !family.view<[i], f32>, %y: !family.view<[row, i], f32>,
                             %votes: !family.view<[row, i], i1>)
    over #family.partitioning<space(i=4) launch_units(i, 4x1)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %i = family.builtin unit_in_launch
  %v = family.read %x[%i] : !family.view<[i], f32> -> f32
  %peak = family.plane_scan max %v : f32
  %least = family.plane_reduce min %v : f32
  family.write %peak, %y[%c0, %i] : f32, !family.view<[row, i], f32>
  family.write %least, %y[%c1, %i] : f32, !family.view<[row, i], f32>
  %is_nan = arith.cmpf uno, %v, %v : f32
  %so_far = family.plane_scan or %is_nan : i1
  %everyone = family.plane_reduce and %is_nan : i1
  family.write %so_far, %votes[%c0, %i] : i1, !family.view<[row, i], i1>
  family.write %everyone, %votes[%c1, %i] : i1, !family.view<[row, i], i1>
}

func.func @oddities() -> (tensor<2x4xf32>, tensor<2x4xi1>) attributes {family.reference = @oddities_twin} {
  %x = arith.constant dense<[-3.0, -5.0, 0x7FC00000, 9.0]> : tensor<4xf32>
  %floats = tensor.empty() : tensor<2x4xf32>
  %votes = tensor.empty() : tensor<2x4xi1>
  %y:2 = family.launch @fold_oddities ins(%x : tensor<4xf32>)
      outs(%floats, %votes : tensor<2x4xf32>, tensor<2x4xi1>)
  return %y#0, %y#1 : tensor<2x4xf32>, tensor<2x4xi1>
}

func.func private @oddities_twin() -> (tensor<2x4xf32>, tensor<2x4xi1>) {
  %floats = arith.constant dense<[[-3.0, -3.0, 0x7FC00000, 0x7FC00000],
                                  [0x7FC00000, 0x7FC00000, 0x7FC00000, 0x7FC00000]]> : tensor<2x4xf32>
  %votes = arith.constant dense<[[false, false, true, true], [false, false, false, false]]> : tensor<2x4xi1>
  return %floats, %votes : tensor<2x4xf32>, tensor<2x4xi1>
}
