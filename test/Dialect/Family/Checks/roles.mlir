// Inside `family.roles`, a cube barrier is for the computing role alone.
//
// RUN: fam-opt %s --split-input-file --verify-diagnostics --family-check-convergence -o /dev/null

// With one group that computes, the group's number is role-uniform.
family.kernel concrete @roles()
    over #family.partitioning<space(i=? k=?) leaf(i=64) plane_groups(4, i=1) walk_every(k) filled_by(4) cubes(i)> {
  %c0 = arith.constant 0 : index
  %group = family.builtin group_in_cube // expected-note {{the workers differ}}
  %first = arith.cmpi eq, %group, %c0 : index
  // expected-note @below {{this is the guard}}
  scf.if %first {
    // expected-error @below {{'family.barrier cube' needs its whole cube, but its guard is only role-uniform: it depends on 'family.builtin group_in_cube', in a cube of 256 units (8 warps)}}
    family.barrier cube
  }
  // expected-note @below {{the roles part here}}
  family.roles filling {
    family.barrier plane
    // expected-error @below {{only role-uniform: it depends on 'family.roles'}}
    family.barrier cube
  } computing {
    scf.if %first {
      family.barrier cube
    }
    %plane = family.builtin plane_in_cube // expected-note {{the workers differ}}
    %leads = arith.cmpi eq, %plane, %c0 : index
    %agreed = family.broadcast cube %leads : i1
    scf.if %agreed {
      family.barrier cube
    }
    // expected-note @below {{this is the guard}}
    scf.if %leads {
      // expected-error @below {{'family.barrier cube' needs its whole role, but its guard is only plane-uniform}}
      family.barrier cube
    }
  }
}

// -----

// expected-error @below {{is a template; run --family-instantiate first}}
family.kernel @template(%x: !family.view<[i], f32>) over #family.partitioning<space(i=?) cubes(i)> {
}
