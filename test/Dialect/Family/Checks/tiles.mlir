// The tile ops that synchronise, and roles, once a kernel has its schedule.
//
// RUN: fam-opt %s --split-input-file --verify-diagnostics --family-instantiate \
// RUN:   --family-assign-layouts --family-pipeline-stages --family-check-convergence -o /dev/null

// A reduction within each plane may be guarded by the plane; one across may not.
family.kernel @reduce(%x: !family.view<[m, n], f32>, %y: !family.view<[m], f32>, %z: !family.view<[n], f32>)
    over #family.partitioning<space(m=? n=32) leaf(m=1 n=32) planes(m=4) cubes(m)> {
  %c0 = arith.constant 0 : index
  %plane = family.builtin plane_in_cube // expected-note {{the workers differ}}
  %first = arith.cmpi eq, %plane, %c0 : index
  family.for %cube {
    %t = family.load %x at %cube : !family.view<[m, n], f32> -> !family.tile<[m, n], f32>
    // expected-note @below {{this is the guard}}
    scf.if %first {
      %rows = family.reduce %t at %cube identity [0.0 : f32]
          : (!family.tile<[m, n], f32>) -> !family.tile<[m], f32> {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        family.yield %c : f32
      }
      family.store %rows, %y at %cube : !family.tile<[m], f32>, !family.view<[m], f32>
      // expected-error @below {{'family.reduce' needs its whole cube, but its guard is only plane-uniform}}
      %columns = family.reduce %t at %cube identity [0.0 : f32]
          : (!family.tile<[m, n], f32>) -> !family.tile<[n], f32> {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        family.yield %c : f32
      }
      family.store %columns, %z at %cube : !family.tile<[n], f32>, !family.view<[n], f32>
    }
  }
}

// -----

family.kernel @stage(%x: !family.view<[m, n], f32>, %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=32) leaf(m=8 n=32) planes(m=2) cubes(m)> {
  %c0 = arith.constant 0 : index
  %plane = family.builtin plane_in_cube // expected-note {{the workers differ}}
  %first = arith.cmpi eq, %plane, %c0 : index
  family.for %cube {
    // expected-note @below {{this is the guard}}
    scf.if %first {
      // expected-error @below {{'family.stage' needs its whole cube, but its guard is only plane-uniform}}
      %t = family.stage %x at %cube depth(1) : !family.view<[m, n], f32> -> !family.tile<[m, n], f32>
      family.store %t, %y at %cube : !family.tile<[m, n], f32>, !family.view<[m, n], f32>
    }
  }
}

// -----

// wgmma and a TMA store need their group, and no more.
!a = !family.tile<[m, k], bf16>
!b = !family.tile<[n, k], bf16>
!c = !family.tile<[m, n], f32>
!d = !family.tile<[m, n], bf16>
family.kernel @wgmma(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16>,
                     %y: !family.view<[m, n], bf16>, %z: !family.view<[m, n], bf16>,
                     %sums: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=64 k=64) leaf(m=64 n=64 k=64) plane_groups(4, m=2) cubes(m)> {
  %c0 = arith.constant 0 : index
  // expected-note @below {{the workers differ}}
  %plane = family.builtin plane_in_cube
  %group = family.builtin group_in_cube
  %first_plane = arith.cmpi eq, %plane, %c0 : index
  %first_group = arith.cmpi eq, %group, %c0 : index
  family.for %cube {
    %a = family.stage %x at %cube depth(1) : !family.view<[m, k], bf16> -> !a
    %b = family.stage %w at %cube depth(1) : !family.view<[n, k], bf16> -> !b
    %zero = family.fill 0.0 : f32 at %cube : !c
    scf.if %first_group {
      %c = family.contract %a, %b, %zero rows(m) : !a, !b, !c
      %d = family.cast %c : !c to !d
      family.store %d, %y at %cube : !d, !family.view<[m, n], bf16>
      // expected-note @below {{this is the guard}}
      scf.if %first_plane {
        // expected-error @below {{'family.store' needs its whole group, but its guard is only plane-uniform}}
        family.store %d, %z at %cube : !d, !family.view<[m, n], bf16>
      }
    }
    // expected-note @below {{this is the guard}}
    scf.if %first_plane {
      // expected-error @below {{'family.contract' needs its whole group}}
      %c = family.contract %a, %b, %zero rows(m) : !a, !b, !c
      family.store %c, %sums at %cube : !c, !family.view<[m, n], f32>
    }
  }
}

// -----

// A team agrees on the element of a tile with no axes, and must agree on what it splats.
!row = !family.tile<[i], i32>
family.kernel @scalars(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) leaf(i=32) planes(i=2) cubes(i)> {
  %zero = arith.constant 0 : i32
  family.for %cube {
    %t = family.load %x at %cube : !family.view<[i], i32> -> !row
    %most = family.reduce %t at %cube identity [0 : i32] : (!row) -> !family.tile<[], i32> {
    ^bb0(%a: i32, %b: i32):
      %c = arith.maxui %a, %b : i32
      family.yield %c : i32
    }
    %agreed = family.extract %most : !family.tile<[], i32> -> i32
    %any = arith.cmpi ne, %agreed, %zero : i32
    scf.if %any {
      family.barrier cube
      %all = family.splat %agreed at %cube : i32 -> !row
      family.store %all, %y at %cube : !row, !family.view<[i], i32>
    }

    %plane = family.builtin plane_in_cube // expected-note {{the workers differ}}
    %own = arith.index_cast %plane : index to i32
    // expected-error @below {{'family.splat' needs its whole cube to agree on an operand that is only plane-uniform}}
    %mixed = family.splat %own at %cube : i32 -> !row
    %first = arith.cmpi eq, %own, %zero : i32
    // expected-note @below {{this is the guard}}
    scf.if %first {
      // expected-error @below {{'family.scan' needs its whole cube, but its guard is only plane-uniform}}
      %sums = family.scan %mixed along i at %cube : (!row) -> !row {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        family.yield %c : i32
      }
      family.store %sums, %y at %cube : !row, !family.view<[i], i32>
    }
  }
}
