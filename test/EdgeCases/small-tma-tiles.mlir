// A TMA copy with tiles of 16, 32 and 48 bytes, at 1 to 5 stages. Such small
// slots must still start at the multiples of 128 bytes that TMA needs.
//
// RUN: fam-opt %s --family-instantiate --family-assign-layouts --family-pipeline-stages \
// RUN:   | FileCheck %s --check-prefix=RINGS
// RINGS-COUNT-15: family.ring depth({{[1-5]}}) by tma
//
// RUN: fam-run %s --chip=sm_90a --check --seed=3 | FileCheck %s
// CHECK: result 0: ok, 280 of 280 elements

!view = !family.view<[m, n], bf16>
!tile = !family.tile<[m, n], bf16>

family.kernel @copy(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(m=1 n=width) walk_every(m) filled_by(1) cubes(n)> {
  family.for %cube {
    family.for %step in %cube {
      %t = family.stage %x at %step depth(stages) : !view -> !tile
      family.store %t, %y at %step : !tile, !view
    }
  }
}

family.instance @b16_s1 of @copy {width = 8, stages = 1}
family.instance @b16_s2 of @copy {width = 8, stages = 2}
family.instance @b16_s3 of @copy {width = 8, stages = 3}
family.instance @b16_s4 of @copy {width = 8, stages = 4}
family.instance @b16_s5 of @copy {width = 8, stages = 5}
family.instance @b32_s1 of @copy {width = 16, stages = 1}
family.instance @b32_s2 of @copy {width = 16, stages = 2}
family.instance @b32_s3 of @copy {width = 16, stages = 3}
family.instance @b32_s4 of @copy {width = 16, stages = 4}
family.instance @b32_s5 of @copy {width = 16, stages = 5}
family.instance @b48_s1 of @copy {width = 24, stages = 1}
family.instance @b48_s2 of @copy {width = 24, stages = 2}
family.instance @b48_s3 of @copy {width = 24, stages = 3}
family.instance @b48_s4 of @copy {width = 24, stages = 4}
family.instance @b48_s5 of @copy {width = 24, stages = 5}

!t = tensor<7x40xbf16>

// Each copy reads the one before it.
func.func @chain(%x: !t) -> !t attributes {family.reference = @same} {
  %empty = tensor.empty() : !t
  %0 = family.launch @b16_s1 ins(%x : !t) outs(%empty : !t)
  %1 = family.launch @b16_s2 ins(%0 : !t) outs(%empty : !t)
  %2 = family.launch @b16_s3 ins(%1 : !t) outs(%empty : !t)
  %3 = family.launch @b16_s4 ins(%2 : !t) outs(%empty : !t)
  %4 = family.launch @b16_s5 ins(%3 : !t) outs(%empty : !t)
  %5 = family.launch @b32_s1 ins(%4 : !t) outs(%empty : !t)
  %6 = family.launch @b32_s2 ins(%5 : !t) outs(%empty : !t)
  %7 = family.launch @b32_s3 ins(%6 : !t) outs(%empty : !t)
  %8 = family.launch @b32_s4 ins(%7 : !t) outs(%empty : !t)
  %9 = family.launch @b32_s5 ins(%8 : !t) outs(%empty : !t)
  %10 = family.launch @b48_s1 ins(%9 : !t) outs(%empty : !t)
  %11 = family.launch @b48_s2 ins(%10 : !t) outs(%empty : !t)
  %12 = family.launch @b48_s3 ins(%11 : !t) outs(%empty : !t)
  %13 = family.launch @b48_s4 ins(%12 : !t) outs(%empty : !t)
  %14 = family.launch @b48_s5 ins(%13 : !t) outs(%empty : !t)
  return %14 : !t
}

func.func private @same(%x: !t) -> !t {
  return %x : !t
}
