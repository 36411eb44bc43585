// Ranges, routes and a loop's own level. Each kernel copies the cells it visits.

// RUN: fam-run %s --check | FileCheck %s
// CHECK-COUNT-4: result 0: ok

!x = tensor<9x6xf32>
!view = !family.view<[m, k], f32>
#each = {indexing_maps = [affine_map<(m, k) -> (m, k)>, affine_map<(m, k) -> (m, k)>],
         iterator_types = ["parallel", "parallel"]}

// Steps m - 2 to m, of which some lie before the first or after the last.
family.kernel @range(%x: !view, %y: !view)
    over #family.partitioning<space(m=? k=?) walk_every(k) launch_units(m, 9x1)> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  family.for %row {
    %m = family.origin %row[m]
    %from = arith.subi %m, %c2 : index
    family.for %step in %row range(%from, %c3) {
      %k = family.origin %step[k]
      %v = family.read %x[%m, %k] : !view -> f32
      family.write %v, %y[%m, %k] : f32, !view
    }
  }
}

func.func @with_range(%x: !x, %y: !x) -> !x attributes {family.reference = @range_twin} {
  %r = family.launch @range ins(%x : !x) outs(%y : !x)
  return %r : !x
}

func.func private @range_twin(%x: !x, %y: !x) -> !x {
  %r = linalg.generic #each ins(%x : !x) outs(%y : !x) {
  ^bb0(%new: f32, %old: f32):
    %m = linalg.index 0 : index
    %k = linalg.index 1 : index
    %c3 = arith.constant 3 : index
    %back = arith.subi %m, %k : index
    %copied = arith.cmpi ult, %back, %c3 : index
    %v = arith.select %copied, %new, %old : f32
    linalg.yield %v : f32
  } -> !x
  return %r : !x
}

// Step m, or the last.
family.kernel @route(%x: !view, %y: !view)
    over #family.partitioning<space(m=? k=?) walk_every(k) launch_units(m, 9x1)> {
  family.for %row {
    %m = family.origin %row[m]
    family.for %step in %row route(k = %m) {
      %k = family.origin %step[k]
      %v = family.read %x[%m, %k] : !view -> f32
      family.write %v, %y[%m, %k] : f32, !view
    }
  }
}

func.func @with_route(%x: !x, %y: !x) -> !x attributes {family.reference = @route_twin} {
  %r = family.launch @route ins(%x : !x) outs(%y : !x)
  return %r : !x
}

func.func private @route_twin(%x: !x, %y: !x) -> !x {
  %r = linalg.generic #each ins(%x : !x) outs(%y : !x) {
  ^bb0(%new: f32, %old: f32):
    %m = linalg.index 0 : index
    %k = linalg.index 1 : index
    %last = arith.constant 5 : index
    %chosen = arith.minui %m, %last : index
    %copied = arith.cmpi eq, %k, %chosen : index
    %v = arith.select %copied, %new, %old : f32
    linalg.yield %v : f32
  } -> !x
  return %r : !x
}

// Three units take two cells each, and an unrolled walk visits the second.
family.kernel @over(%x: !view, %y: !view) over #family.partitioning<space(m=? k=?) cubes(m)> {
  %c1 = arith.constant 1 : index
  family.for %row {
    %m = family.origin %row[m]
    family.for %unit in %row over #family.partitioning<space(k=?) leaf(k=2) units(k=3)> {
      family.for %step in %unit over #family.partitioning<space(k=?) walk_every(k)>
          range(%c1, %c1) unroll {
        %k = family.origin %step[k]
        %v = family.read %x[%m, %k] : !view -> f32
        family.write %v, %y[%m, %k] : f32, !view
      }
    }
  }
}

func.func @with_over(%x: !x, %y: !x) -> !x attributes {family.reference = @over_twin} {
  %r = family.launch @over ins(%x : !x) outs(%y : !x)
  return %r : !x
}

func.func private @over_twin(%x: !x, %y: !x) -> !x {
  %r = linalg.generic #each ins(%x : !x) outs(%y : !x) {
  ^bb0(%new: f32, %old: f32):
    %m = linalg.index 0 : index
    %k = linalg.index 1 : index
    %copied = arith.index_castui %k : index to i1
    %v = arith.select %copied, %new, %old : f32
    linalg.yield %v : f32
  } -> !x
  return %r : !x
}

// Each group takes a row, and its two planes half of that each.
family.kernel @halves(%x: !view, %y: !view)
    over #family.partitioning<space(m=? k=?) plane_groups(2, m=3) cubes(m)> {
  family.for %cube {
    family.for %group in %cube {
      family.for %plane in %group over #family.partitioning<space(k=?) leaf(k=3) planes(k=2)> {
        family.for %unit in %plane over #family.partitioning<space(k=?) units(k=3)> {
          %m = family.origin %unit[m]
          %k = family.origin %unit[k]
          %v = family.read %x[%m, %k] : !view -> f32
          family.write %v, %y[%m, %k] : f32, !view
        }
      }
    }
  }
}

func.func @with_halves(%x: !x, %y: !x) -> !x attributes {family.reference = @halves_twin} {
  %r = family.launch @halves ins(%x : !x) outs(%y : !x)
  return %r : !x
}

func.func private @halves_twin(%x: !x, %y: !x) -> !x {
  %r = linalg.copy ins(%x : !x) outs(%y : !x) -> !x
  return %r : !x
}
