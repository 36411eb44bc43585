// family.clear and family.negate change a stage where it lies, along either axis, for all its readers.

// RUN: fam-run %s --check | FileCheck %s
// RUN: sed 's/ filled_by(4)//' %s | fam-run - --check --chip=sm_80 | FileCheck %s
// CHECK: result 0: ok
// RUN: sed 's/^ *\/\/ early: //' %s | not fam-opt 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: 'family.clear' op must come before the other uses of its tile

!view = !family.view<[m, n], f16>
!tile = !family.tile<[m, n], f16>
!t = tensor<40x96xf16>

family.kernel @corner(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(m=16 n=96) planes(m=4) walk_every(n) filled_by(4) cubes(m)> {
  %rows = arith.constant 21 : index
  %columns = arith.constant 75 : index
  %yes = arith.constant true
  family.for %cube {
    family.for %step in %cube {
      %t = family.stage %x at %step depth(1) : !view -> !tile
      // early: family.store %t, %y at %step : !tile, !view
      family.clear %t along m from %rows : !tile
      family.negate %t if %yes : !tile
      family.clear %t along n from %columns : !tile
      family.store %t, %y at %step : !tile, !view
    }
  }
}

func.func @main(%x: !t) -> !t attributes {family.reference = @twin} {
  %e = tensor.empty() : !t
  %y = family.launch @corner ins(%x : !t) outs(%e : !t)
  return %y : !t
}

func.func private @twin(%x: !t) -> !t {
  %zeros = arith.constant dense<0.0> : !t
  %kept = tensor.extract_slice %x[0, 0] [21, 75] [1, 1] : !t to tensor<21x75xf16>
  %negated = arith.negf %kept : tensor<21x75xf16>
  %y = tensor.insert_slice %negated into %zeros[0, 0] [21, 75] [1, 1] : tensor<21x75xf16> into !t
  return %y : !t
}
