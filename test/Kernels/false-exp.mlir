// A claim that the second reduction sums exponentials is dropped if the policies show otherwise.

// RUN: fam-opt %s --convert-linalg-to-family=whole-model | FileCheck %s --implicit-check-not=params
// CHECK: family.node "rows"

!x = tensor<2x300000xf32>
func.func @f(%x: !x) -> !x {
  %e = tensor.empty() : !x
  %y = family.node "rows"(%x) into %e axes [[m, n], [m, n]] params {second = "exp"} : (!x) -> !x
  policy "first" { ^bb0(%a: f32): family.yield %a : f32 }
  policy "first_combine" { ^bb0(%a: f32, %b: f32): %r = arith.maximumf %a, %b : f32 family.yield %r : f32 }
  policy "first_identity" { %r = arith.constant 0xFF800000 : f32 family.yield %r : f32 }
  policy "second" { ^bb0(%peak: f32, %a: f32): %r = arith.subf %a, %peak : f32 family.yield %r : f32 }
  policy "second_combine" { ^bb0(%a: f32, %b: f32): %r = arith.addf %a, %b : f32 family.yield %r : f32 }
  policy "second_identity" { %r = arith.constant 0.0 : f32 family.yield %r : f32 }
  policy "result" { ^bb0(%peak: f32, %sum: f32, %a: f32): family.yield %sum : f32 }
  return %y : !x
}
