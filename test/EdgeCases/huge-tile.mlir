// A row reduction with a 4 x 65,536 tile on 4 warps is refused with its cost in
// registers, before any code is generated for it.
//
// RUN: fam-opt %s --family-to-ptx --verify-diagnostics

family.kernel @rows(%x: !family.view<[m, n], f32>, %y: !family.view<[m], f32>)
    over #family.partitioning<space(m=? n=65536) leaf(m=1 n=65536) planes(m=4) cubes(m)> {
  family.for %cube {
    // expected-error @below {{2048 registers}}
    %t = family.load %x at %cube : !family.view<[m, n], f32> -> !family.tile<[m, n], f32>
    %sum = family.reduce %t at %cube identity [0.0 : f32]
        : (!family.tile<[m, n], f32>) -> !family.tile<[m], f32> {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      family.yield %c : f32
    }
    family.store %sum, %y at %cube : !family.tile<[m], f32>, !family.view<[m], f32>
  }
}
