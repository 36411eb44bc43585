// A softmax over 1,000 columns in a tile of 1,024. Every value is the lowest
// finite f32, and NaNs lie past the end of each row; each output must be 0.001.
//
// RUN: fam-run %s --check | FileCheck %s
// CHECK: result 0: ok, 2000 of 2000 elements

!view = !family.view<[m, n], f32>
!row = !family.tile<[m, n], f32>
!one = !family.tile<[m], f32>

family.kernel @plant(%y: !view) over #family.partitioning<space(m=? n=?) launch_units(n m, 32x4)> {
  %c1000 = arith.constant 1000 : index
  %lowest = arith.constant 0xFF7FFFFF : f32
  %nan = arith.constant 0x7FC00000 : f32
  family.for %unit {
    %m = family.origin %unit[m]
    %n = family.origin %unit[n]
    %inside = arith.cmpi ult, %n, %c1000 : index
    %v = arith.select %inside, %lowest, %nan : f32
    family.write %v, %y[%m, %n] : f32, !view
  }
}

family.kernel @softmax(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(m=1 n=256) planes(n=4) cubes(m n)> {
  family.for %cube {
    %t = family.load %x at %cube : !view -> !row
    %peak = family.reduce %t at %cube identity [0xFF800000 : f32] : (!row) -> !one {
    ^bb0(%a: f32, %b: f32):
      %c = arith.maximumf %a, %b : f32
      family.yield %c : f32
    }
    %weights = family.map %t, %peak : (!row, !one) -> !row {
    ^bb0(%v: f32, %p: f32):
      %d = arith.subf %v, %p : f32
      %e = math.exp %d : f32
      family.yield %e : f32
    }
    %total = family.reduce %weights at %cube identity [0.0 : f32] : (!row) -> !one {
    ^bb0(%a: f32, %b: f32):
      %c = arith.addf %a, %b : f32
      family.yield %c : f32
    }
    %shares = family.map %weights, %total : (!row, !one) -> !row {
    ^bb0(%w: f32, %s: f32):
      %r = arith.divf %w, %s : f32
      family.yield %r : f32
    }
    family.store %shares, %y at %cube : !row, !view
  }
}

!rows = tensor<2x1000xf32>

func.func @lowest() -> !rows attributes {family.reference = @thousandths} {
  %e0 = tensor.empty() : tensor<2x1024xf32>
  %padded = family.launch @plant outs(%e0 : tensor<2x1024xf32>)
  %x = tensor.extract_slice %padded[0, 0] [2, 1000] [1, 1] : tensor<2x1024xf32> to !rows
  %e1 = tensor.empty() : !rows
  %y = family.launch @softmax ins(%x : !rows) outs(%e1 : !rows)
  return %y : !rows
}

func.func private @thousandths() -> !rows {
  %ones = arith.constant dense<1.0> : !rows
  %count = arith.constant dense<1000.0> : !rows
  %y = arith.divf %ones, %count : !rows
  return %y : !rows
}
