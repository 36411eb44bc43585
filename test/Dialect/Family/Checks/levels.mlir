// The loops of a partitioning's levels are guards too.
//
// RUN: fam-opt %s --split-input-file --verify-diagnostics \
// RUN:   --family-instantiate --family-check-convergence -o /dev/null

// Every worker makes the same number of steps.
family.kernel @even(%x: !family.view<[i, j], f32>)
    over #family.partitioning<space(i=? j=512) units_distributed(j=64) planes_across(j=4) cubes(i)> {
  family.for %cube {
    family.for %plane in %cube {
      family.for %unit in %plane {
        family.barrier cube
      }
    }
  }
}

// -----

family.kernel @surplus_units(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=24) cubes(i)> {
  family.for %cube {
    // expected-note @below {{the workers of this level make unequal numbers of steps}}
    family.for %unit in %cube {
      // expected-error @below {{'family.barrier plane' needs its whole plane, but its guard is unit-varying: it depends on 'family.for'}}
      family.barrier plane
    }
    family.barrier cube
  }
}

// -----

family.kernel @uneven_turns(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units_distributed(i=48) cubes(i)> {
  family.for %cube {
    // expected-note @below {{unequal numbers of steps}}
    family.for %unit in %cube {
      // expected-error @below {{unit-varying}}
      family.barrier cube
    }
  }
}

// -----

// With a walk below, that walk makes the uneven steps and the level makes one.
family.kernel @uneven_runs(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) walk_every(i) planes_across(i=4)> {
  // expected-note @below {{unequal numbers of steps}}
  family.for %plane {
    family.barrier plane
    // expected-error @below {{only plane-uniform}}
    family.barrier cube
  }
  // expected-note @below {{this level gives each worker tiles of its own}}
  family.for %plane {
    family.barrier cube
    // expected-note @below {{this is the guard}}
    family.for %step in %plane {
      family.barrier plane
      // expected-error @below {{only plane-uniform}}
      family.barrier cube
    }
  }
}

// -----

family.kernel @portions(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) walk_every(i) planes() shared_by(3)> {
  // expected-note @below {{tiles of its own}}
  family.for %plane {
    family.barrier cube
    // expected-note @below {{this is the guard}}
    family.for %step in %plane {
      // expected-error @below {{only plane-uniform}}
      family.barrier cube
    }
  }
}

// -----

// Runs of unequal length leave a cube whole, but not a cluster.
family.kernel @cluster_runs(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) cubes(i) across(i=2) cluster(i=2)> {
  // expected-note @below {{unequal numbers of steps}}
  family.for %cube {
    family.barrier cube
    // expected-error @below {{'family.barrier cluster' needs its whole cluster, but its guard is only cube-uniform}}
    family.barrier cluster
  }
}

// -----

// An origin varies only on the axes that a level distributes: a causal bound may
// come from the cube's rows, or from the plane's columns, but not from its rows.
family.kernel @origins(%x: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=16 n=32) walk_every(k) planes(m=4) cubes(m n)> {
  %c0 = arith.constant 0 : index
  family.for %cube {
    %rows = family.origin %cube[m]
    // expected-note @below {{this level gives each worker tiles of its own}}
    family.for %plane in %cube {
      %columns = family.origin %plane[n]
      %own = family.origin %plane[m]
      family.for %step in %plane range(%rows, %columns) {
        family.barrier cube
      }
      family.for %step in %plane route(k = %own) {
        family.barrier cube
      }
      // expected-note @below {{this is the guard}}
      family.for %step in %plane range(%c0, %own) {
        // expected-error @below {{only plane-uniform: it depends on 'family.for'}}
        family.barrier cube
      }
    }
  }
}

// -----

// Spare workers of a launch-spanning level make their one step like the rest, but
// an edge test parts them.
family.kernel @edge(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x4)> {
  %n = family.space_extent i
  // expected-note @below {{tiles of its own}}
  family.for %unit {
    family.barrier cube
    %i = family.origin %unit[i]
    %inside = arith.cmpi ult, %i, %n : index
    // expected-note @+2 {{this is the guard}}
    // expected-error @+1 {{unit-varying}}
    scf.if %inside { family.barrier cube }
  }
}

// -----

// A level of the kernel's own that employs two of the four planes.
family.kernel @own_level(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) planes(i=4) cubes(i)> {
  family.for %cube {
    // expected-note @below {{unequal numbers of steps}}
    family.for %half in %cube over #family.partitioning<space(i=128) leaf(i=64) planes(i=2)> {
      family.barrier plane
      // expected-error @below {{only plane-uniform}}
      family.barrier cube
    }
  }
}

// -----

// A combine is a meeting of the workers that it merges, after which one goes on.
family.kernel @combine(%x: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) planes(i=4) cubes(i)> {
  %c0 = arith.constant 0 : index
  %part = arith.constant 1.0 : f32
  family.for %cube {
    // expected-note @below {{tiles of its own}}
    family.for %plane in %cube {
      // expected-note @below {{only one of the workers that this merges goes on}}
      family.combine %part over [i] at %plane : f32 by {
      ^bb0(%a: f32, %b: f32):
        family.yield %a : f32
      } then {
      ^bb0(%total: f32):
        family.barrier plane
        // expected-error @below {{only plane-uniform: it depends on 'family.combine'}}
        family.barrier cube
        family.yield
      }
      %i = family.origin %plane[i]
      %first = arith.cmpi eq, %i, %c0 : index
      // expected-note @below {{this is the guard}}
      scf.if %first {
        // expected-error @below {{'family.combine' needs its whole cube}}
        family.combine %part over [i] at %plane : f32 by {
        ^bb0(%a: f32, %b: f32):
          family.yield %a : f32
        } then {
        ^bb0(%total: f32):
          family.write %total, %x[%c0] : f32, !family.view<[i], f32>
          family.yield
        }
      }
    }
  }
}
