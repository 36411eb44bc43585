// Valid partitionings that the hardware, or the kernel's use of them, rules out.

// RUN: fam-opt %s --convert-family-to-gpu --split-input-file --verify-diagnostics

// RUN: not fam-opt %s --convert-family-to-gpu=chip=sm_80 --split-input-file 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SM80
// SM80: error: a cluster has 16 cubes, but sm_80 has no clusters
// RUN: echo | not fam-opt --convert-family-to-gpu=chip=sm_1 2>&1 | FileCheck %s --check-prefix=CHIP
// CHIP: error: {{.*}}sm_1

// expected-error @below {{'units' gives tiles to 64 units, but a plane has 32; use 'units_distributed', or add a plane level}}
family.kernel concrete @k() over #family.partitioning<space(i=64) units(i=64)> {}

// -----

// expected-error @below {{asks for planes of 64 units, but a plane has at most 32}}
family.kernel concrete @k() over #family.partitioning<space(i=64) launch_units(i, 64x1)> {}

// -----

// expected-error @below {{a cube of 33 planes has 1056 units, but sm_90a allows 1024}}
family.kernel concrete @k() over #family.partitioning<space(i=32 k=4) planes(i=32) walk_every(k) filled_by(1)> {}

// -----

// expected-error @below {{a cluster has 16 cubes, but sm_90a allows 8}}
family.kernel concrete @k() over #family.partitioning<space(i=64) cubes(i) cluster(i=16)> {}

// -----

// expected-error @below {{the levels cover 128 positions on 'i', whose extent is known only at launch}}
family.kernel concrete @k() over #family.partitioning<space(i=?) leaf(i=4) units(i=32)> {}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=?) walk_every(i)> {
  // expected-error @below {{cannot unroll a walk whose number of steps is known only at launch}}
  family.for %step unroll {}
}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=1000000000) walk_every(i)> {
  // expected-error @below {{unrolling 1000000000 steps of}}
  family.for %step unroll {}
}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=8)> {
  // expected-error @below {{is 'over' a level that would shape the launch}}
  family.for %cube over #family.partitioning<space(i=?) cubes(i)> {}
}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=8)> {
  // expected-error @below {{needs 8 planes, but can have 1}}
  family.for %plane over #family.partitioning<space(i=?) planes(i=8)> {}
}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=64) leaf(i=8) cubes(i)> {
  family.for %cube {
    // expected-error @below {{covers 9 positions on 'i', but its region has 8}}
    family.for %step in %cube over #family.partitioning<space(i=?) leaf(i=3) walk_every(i)> {}
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(i=64) leaf(i=2) units(i=32)> {
  // expected-note @below {{it was distributed here}}
  family.for %unit {
    // expected-error @below {{distributes a region that belongs to one such worker already}}
    family.for %again in %unit over #family.partitioning<space(i=?) units(i=2)> {}
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=64) walk_every(k) cubes() shared_by(3)> {
  %c1 = arith.constant 1 : index
  family.for %cube {
    // expected-error @below {{cannot 'route' the steps of a portion}}
    family.for %step in %cube route(k = %c1) {}
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=64) leaf(k=4) walk_every(k) cubes(k) across(k=2)> {
  // expected-note @below {{the steps are divided here}}
  family.for %cube {
    // expected-error @below {{spans an axis along which the walk below makes only this worker's steps}}
    %t = family.fill 0 : i32 at %cube : !family.tile<[k=4], i32>
    family.for %step in %cube {}
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=64) launch_planes(k)> {
  %v = arith.constant 1 : i32
  family.for %plane {
    // expected-error @below {{the workers of a launch-spanning level share neither a plane nor a cube}}
    family.combine %v over [k] at %plane : i32 by {
    ^bb0(%a: i32, %b: i32):
      family.yield %a : i32
    } then {
    ^bb0(%total: i32):
      family.yield
    }
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=64) walk(k=4) cubes(k) shared_by(3)> {
  %v = arith.constant 1 : i32
  family.for %cube {
    // expected-error @below {{cannot merge the boxes that a shared level cuts 'k' into}}
    family.combine %v over [k] at %cube : i32 by {
    ^bb0(%a: i32, %b: i32):
      family.yield %a : i32
    } then {
    ^bb0(%total: i32):
      family.yield
    }
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(n=40 k=2) units_distributed(n=40) planes(k=2)> {
  %v = arith.constant 1 : i32
  family.for %plane {
    family.for %unit in %plane {
      // expected-error @below {{needs every unit of a plane to take part}}
      family.combine %v over [k] at %unit : i32 by {
      ^bb0(%a: i32, %b: i32):
        family.yield %a : i32
      } then {
      ^bb0(%total: i32):
        family.yield
      }
    }
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(m=4 k=4) walk_every(m k)> {
  %v = arith.constant 1 : i32
  // expected-note @below {{this is that loop}}
  family.for %step {
    // expected-error @below {{they also move along 'm'; step along that axis in a level above}}
    family.combine %v over [k] at %step : i32 by {
    ^bb0(%a: i32, %b: i32):
      family.yield %a : i32
    } then {
    ^bb0(%total: i32):
      family.yield
    }
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=4) walk_every(k)> {
  %v = arith.constant 1 : i32
  family.for %step {
    // expected-note @below {{the value is defined here}}
    %first = family.broadcast plane %v : i32
    // expected-error @below {{cannot use a value that one step read or carried}}
    family.combine %v over [k] at %step : i32 by {
    ^bb0(%a: i32, %b: i32):
      family.yield %a : i32
    } then {
    ^bb0(%total: i32):
      %sum = arith.addi %first, %total : i32
      family.yield
    }
  }
}

// -----

family.kernel concrete @k() over #family.partitioning<space(k=4) cubes(k)> {
  %v = arith.constant 1 : i32
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  family.for %cube {
    // expected-note @below {{this loop repeats it}}
    scf.for %i = %c1 to %c4 step %c1 {
      // expected-error @below {{merges across cubes, so it must run once for its region}}
      family.combine %v over [k] at %cube : i32 by {
      ^bb0(%a: i32, %b: i32):
        family.yield %a : i32
      } then {
      ^bb0(%total: i32):
        family.yield
      }
    }
  }
}

// -----

// expected-error @below {{is a template; run --family-instantiate first}}
family.kernel @template() over #family.partitioning<space(i=?) leaf(i=tile) cubes(i)> {
  family.for %cube {}
}

// -----

// Inside the walk that steps through a portion, too.
family.kernel concrete @k() over #family.partitioning<space(m=4 k=8) walk_every(k) cubes(m) shared_by(3)> {
  %one = arith.constant 1 : i32
  family.for %cube {
    family.for %step in %cube {
      // expected-error @below {{cannot merge the boxes that a shared level cuts 'm' into}}
      family.combine %one over [m] at %step : i32 by {
      ^bb0(%x: i32, %y: i32):
        family.yield %x : i32
      } then {
      ^bb0(%total: i32):
        family.yield
      }
    }
  }
}
