// RUN: fam-run %s --check | FileCheck %s
// CHECK: result 0: ok

// A loop that yields its carried values in each other's places, three times.
family.kernel @swap(%x: !family.view<[i], f32>, %y: !family.view<[i], f32>)
    over #family.partitioning<space(i=? step=3) leaf(i=32) walk_every(step) cubes(i)> {
  family.for %cube {
    %v = family.load %x at %cube : !family.view<[i], f32> -> !family.tile<[i], f32>
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[i], f32>
    %r:2 = family.for %step in %cube carry(%a = %v, %b = %zero) : !family.tile<[i], f32>, !family.tile<[i], f32> {
      family.yield %b, %a : !family.tile<[i], f32>, !family.tile<[i], f32>
    }
    family.store %r#1, %y at %cube : !family.tile<[i], f32>, !family.view<[i], f32>
  }
}

func.func @main(%x: tensor<40xf32>) -> tensor<40xf32> attributes {family.reference = @same} {
  %empty = tensor.empty() : tensor<40xf32>
  %y = family.launch @swap ins(%x : tensor<40xf32>) outs(%empty : tensor<40xf32>)
  return %y : tensor<40xf32>
}

func.func private @same(%x: tensor<40xf32>) -> tensor<40xf32> {
  return %x : tensor<40xf32>
}
