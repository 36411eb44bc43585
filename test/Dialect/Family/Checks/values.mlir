// How uniformity flows through values, and which scope each class may guard.
//
// RUN: fam-opt %s --split-input-file --verify-diagnostics \
// RUN:   --family-instantiate --family-check-convergence -o /dev/null

// Each scope under the widest class that it allows.
family.kernel @legal(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=? j=?) leaf(i=64) plane_groups(2, i=2) cubes(i j) cluster(i=2)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = family.extent %x[i] : !family.view<[i], i32>
  %lane = family.builtin unit_in_plane
  %plane = family.builtin plane_in_cube
  %group = family.builtin group_in_cube
  %rank = family.builtin cube_in_cluster
  scf.for %t = %c0 to %plane step %c1 { family.barrier plane }
  scf.for %t = %c0 to %group step %c1 { family.barrier group }
  scf.for %t = %c0 to %rank step %c1 { family.barrier cube }
  %cubes = family.builtin cube_count
  %share = arith.divui %n, %cubes : index
  scf.for %t = %c0 to %share step %c1 { family.barrier cluster }

  family.for %cube {
    // The cubes of a cluster agree on j, and all read the same constant there.
    %j = family.origin %cube[j]
    %length = family.read %x[%j] : !family.view<[i], i32> -> i32
    %bound = arith.index_cast %length : i32 to index
    scf.for %t = %c0 to %bound step %c1 { family.barrier cluster }
  }

  // Broadcasts and plane folds make a value uniform.
  %one = arith.constant 1 : i32
  %old = family.atomic add %one, %y[%lane] : i32, !family.view<[i], i32>
  %any = arith.index_cast %old : i32 to index
  %of_cube = family.broadcast cube %any : index
  %of_group = family.broadcast group %any : index
  %most = family.plane_reduce max %any : index
  %first = family.shuffle index %any, %c0 : index
  scf.for %t = %c0 to %of_cube step %c1 { family.barrier cube }
  scf.for %t = %c0 to %of_group step %c1 { family.barrier group }
  scf.for %t = %first to %most step %c1 { family.barrier plane }

  // A varying value may be carried by a loop whose steps are uniform.
  %last:2 = scf.while (%t = %n, %v = %any) : (index, index) -> (index, index) {
    %more = arith.cmpi ugt, %t, %c0 : index
    scf.condition(%more) %t, %v : index, index
  } do {
  ^bb0(%t: index, %v: index):
    family.barrier cluster
    %next = arith.subi %t, %c1 : index
    scf.yield %next, %v : index, index
  }
}

// -----

// Each scope under the next narrower class.
family.kernel @illegal(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) leaf(i=64) plane_groups(2, i=2) cubes(i) cluster(i=2)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %lane = family.builtin unit_in_plane // expected-note {{the workers differ}}
  %plane = family.builtin plane_in_cube // expected-note {{the workers differ}}
  %group = family.builtin group_in_cube // expected-note {{the workers differ}}
  %rank = family.builtin cube_in_cluster // expected-note {{the workers differ}}
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.barrier plane' needs its whole plane, but its guard is unit-varying}}
  scf.for %t = %c0 to %lane step %c1 { family.barrier plane }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.barrier group' needs its whole group, but its guard is only plane-uniform}}
  scf.for %t = %plane to %c1 step %c1 { family.barrier group }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.barrier cube' needs its whole cube, but its guard is only group-uniform}}
  scf.for %t = %c0 to %c1 step %group { family.barrier cube }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.barrier cluster' needs its whole cluster, but its guard is only cube-uniform}}
  scf.for %t = %c0 to %rank step %c1 { family.barrier cluster }
}

// -----

// Shuffles, folds and broadcasts are judged as barriers are.
family.kernel @collectives(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x2)> {
  %c1 = arith.constant 1 : index
  // expected-note @below {{the workers differ}}
  %lane = family.builtin unit_in_plane
  %odd = arith.cmpi eq, %lane, %c1 : index
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.shuffle' needs its whole plane}}
  scf.if %odd { %v = family.shuffle xor %lane, %c1 : index }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.plane_reduce' needs its whole plane}}
  scf.if %odd { %v = family.plane_reduce add %lane : index }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.plane_scan' needs its whole plane}}
  scf.if %odd { } else { %v = family.plane_scan add %lane : index }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{'family.broadcast cube' needs its whole cube}}
  scf.if %odd { %v = family.broadcast cube %lane : index }
}

// -----

// A result takes the class of the conditions that selected it, though every
// value that flows to it is a constant.
family.kernel @selected(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x2)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-note @below {{the workers differ}}
  %plane = family.builtin plane_in_cube
  %first = arith.cmpi eq, %plane, %c0 : index
  %picked = scf.if %first -> index { scf.yield %c0 : index } else { scf.yield %c1 : index }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{only plane-uniform}}
  scf.for %t = %c0 to %picked step %c1 { family.barrier cube }

  %ran = scf.for %t = %c0 to %plane step %c1 iter_args(%flag = %c0) -> index {
    scf.yield %c1 : index
  }
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{only plane-uniform}}
  scf.for %t = %c0 to %ran step %c1 { family.barrier cube }

  // An early exit, from the second step on.
  // expected-note @below {{this is the guard}}
  scf.while (%stop = %c1) : (index) -> () {
    // expected-error @below {{only plane-uniform}}
    family.barrier cube
    %more = arith.cmpi ne, %stop, %c0 : index
    scf.condition(%more)
  } do {
    scf.yield %plane : index
  }
}

// -----

// A value that turns varying only on its second trip round the loop.
family.kernel @carried(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x1)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %r:2 = scf.for %t = %c0 to %c9 step %c1 iter_args(%a = %c0, %b = %c0) -> (index, index) {
    // expected-note @+2 {{this is the guard}}
    // expected-error @+1 {{unit-varying: it depends on 'family.plane_scan'}}
    scf.for %s = %c0 to %a step %c1 { family.barrier cube }
    %count = family.plane_scan add %c1 : index // expected-note {{the workers differ}}
    scf.yield %b, %count : index, index
  }
}

// -----

// Memory that the kernel writes is not uniform, even at a uniform index, and a
// broadcast helps only within its scope.
family.kernel @memory(%x: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 32x2)> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  family.write %zero, %x[%c0] : i32, !family.view<[i], i32>
  // expected-note @below {{'family.broadcast' makes one uniform}}
  %flag = family.read %x[%c0] : !family.view<[i], i32> -> i32
  %set = arith.cmpi ne, %flag, %zero : i32
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{unit-varying: it depends on 'family.read'}}
  scf.if %set { family.barrier cube }
  %in_plane = family.broadcast plane %set : i1
  // expected-note @+2 {{this is the guard}}
  // expected-error @+1 {{only plane-uniform: it depends on 'family.read'}}
  scf.if %in_plane { family.barrier cube }
}
