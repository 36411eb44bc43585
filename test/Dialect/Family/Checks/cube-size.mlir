// The same guard is legal or not according to the size of the cube.
//
// RUN: fam-opt %s --split-input-file --verify-diagnostics \
// RUN:   --family-instantiate --family-check-convergence -o /dev/null

// A barrier under "the warp's number is 0", in cubes of 32 x 1, 16 x 2, 33 x 1
// and 16 x 4 units.
family.kernel @first_warp(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x1)> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  %unit = family.builtin unit_in_cube
  %warp = arith.divui %unit, %c32 : index
  %first = arith.cmpi eq, %warp, %c0 : index
  scf.if %first {
    family.barrier cube
  }
}

// -----

family.kernel @first_warp(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 16x2)> {
  %c32 = arith.constant 32 : index
  %unit = family.builtin unit_in_cube
  %first = arith.cmpi ult, %unit, %c32 : index
  scf.if %first {
    family.barrier cube
  }
}

// -----

family.kernel @first_warp(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 33x1)> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  // expected-note @below {{the workers differ from here on}}
  %unit = family.builtin unit_in_cube
  %warp = arith.divui %unit, %c32 : index
  %first = arith.cmpi eq, %warp, %c0 : index
  // expected-note @below {{this is the guard}}
  scf.if %first {
    // expected-error @below {{'family.barrier cube' needs its whole cube, but its guard is unit-varying: it depends on 'family.builtin unit_in_cube', in a cube of 33 units (2 warps)}}
    family.barrier cube
  }
}

// -----

family.kernel @first_warp(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 16x4)> {
  %c0 = arith.constant 0 : index
  %c32 = arith.constant 32 : index
  // expected-note @below {{the workers differ}}
  %unit = family.builtin unit_in_cube
  %warp = arith.divui %unit, %c32 : index
  %first = arith.cmpi eq, %warp, %c0 : index
  // expected-note @below {{this is the guard}}
  scf.if %first {
    family.barrier plane
    // expected-error @below {{its guard is only plane-uniform: it depends on 'family.builtin unit_in_cube', in a cube of 64 units (2 warps)}}
    family.barrier cube
  }
}

// -----

// Each point of a family is judged by itself: only the second is refused.
family.kernel @flip(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=32) planes(i=warps) cubes(i)> {
  %c0 = arith.constant 0 : index
  // expected-note @below {{the workers differ}}
  %plane = family.builtin plane_in_cube
  %first = arith.cmpi eq, %plane, %c0 : index
  // expected-note @below {{this is the guard}}
  scf.if %first {
    // expected-error @below {{only plane-uniform: it depends on 'family.builtin plane_in_cube', in a cube of 256 units (8 warps)}}
    family.barrier cube
  }
}
family.instance @flip_1 of @flip {warps = 1}
family.instance @flip_8 of @flip {warps = 8}

// -----

// "The unit's number is below 16" is refused even in one warp.
family.kernel @half_warp(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x1)> {
  %c16 = arith.constant 16 : index
  // expected-note @below {{the workers differ}}
  %unit = family.builtin unit_in_cube
  %low = arith.cmpi ult, %unit, %c16 : index
  // expected-note @below {{this is the guard}}
  scf.if %low {
    // expected-error @below {{unit-varying: it depends on 'family.builtin unit_in_cube', in a cube of 32 units (1 warp)}}
    family.barrier cube
  }
}

// -----

// So is a guard that mixes the plane's number with the unit's.
family.kernel @mixed(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x1)> {
  %plane = family.builtin plane_in_cube
  // expected-note @below {{the workers differ}}
  %lane = family.builtin unit_in_plane
  %same = arith.cmpi eq, %plane, %lane : index
  // expected-note @below {{this is the guard}}
  scf.if %same {
    // expected-error @below {{unit-varying: it depends on 'family.builtin unit_in_plane'}}
    family.barrier cube
  }
}

// -----

// A cube of one unit cannot diverge.
family.kernel @alone(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 1x1)> {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %old = family.atomic add %one, %x[%c0] : i32, !family.view<[i], i32>
  %second = arith.cmpi eq, %old, %one : i32
  scf.if %second {
    family.barrier cube
  }
}
