// How launches get their operands: initial contents, chains, slices and shared sizes.
// RUN: fam-compile %s -o %t --ptxas=none
// RUN: fam-run %t --check --sizes=i=70,j=9 --sizes=i=3,j=0 | FileCheck %s

family.kernel @accumulate(%x: !family.view<[i, j], i32>, %y: !family.view<[i, j], i32>)
    over #family.partitioning<space(i=? j=?) units(j=32) cubes(i j)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %j = family.origin %unit[j]
      %a = family.read %x[%i, %j] : !family.view<[i, j], i32> -> i32
      %b = family.read %y[%i, %j] : !family.view<[i, j], i32> -> i32
      %sum = arith.addi %a, %b : i32
      family.write %sum, %y[%i, %j] : i32, !family.view<[i, j], i32>
    }
  }
}

// The four dynamic dimensions are two sizes. %y keeps its value, although it starts two outputs.
// CHECK: run @chain(70x9xi32, 70x9xi32) -> (70x9xi32, 70x9xi32)
// CHECK-COUNT-3: launch accumulate
// CHECK: result 1: ok, 630 of 630 elements equal
// CHECK-NEXT: run @chain(3x0xi32, 3x0xi32)
// CHECK-NEXT: result 0: ok, 0 of 0
func.func @chain(%x: tensor<?x?xi32>, %y: tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>)
    attributes {family.reference = @chain_twin} {
  %a = family.launch @accumulate ins(%x : tensor<?x?xi32>) outs(%y : tensor<?x?xi32>)
  %b = family.launch @accumulate ins(%x : tensor<?x?xi32>) outs(%a : tensor<?x?xi32>)
  %c = family.launch @accumulate ins(%b : tensor<?x?xi32>) outs(%y : tensor<?x?xi32>)
  return %b, %c : tensor<?x?xi32>, tensor<?x?xi32>
}

func.func @chain_twin(%x: tensor<?x?xi32>, %y: tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %a = arith.addi %x, %y : tensor<?x?xi32>
  %b = arith.addi %x, %a : tensor<?x?xi32>
  %c = arith.addi %b, %y : tensor<?x?xi32>
  return %b, %c : tensor<?x?xi32>, tensor<?x?xi32>
}

// CHECK: run @slices(8x12xi32) -> (4x12xi32, 3x5xi32)
func.func @slices(%x: tensor<8x12xi32>) -> (tensor<4x12xi32>, tensor<3x5xi32>)
    attributes {family.reference = @slices_twin} {
  %sevens = arith.constant dense<7> : tensor<4x12xi32>
  %rows = tensor.extract_slice %x[4, 0] [4, 12] [1, 1] : tensor<8x12xi32> to tensor<4x12xi32>
  %a = family.launch @accumulate ins(%rows : tensor<4x12xi32>) outs(%sevens : tensor<4x12xi32>)
  %odd = tensor.extract_slice %x[1, 1] [3, 5] [2, 2] : tensor<8x12xi32> to tensor<3x5xi32>
  %corner = tensor.extract_slice %a[1, 7] [3, 5] [1, 1] : tensor<4x12xi32> to tensor<3x5xi32>
  %b = family.launch @accumulate ins(%odd : tensor<3x5xi32>) outs(%corner : tensor<3x5xi32>)
  return %a, %b : tensor<4x12xi32>, tensor<3x5xi32>
}

func.func @slices_twin(%x: tensor<8x12xi32>) -> (tensor<4x12xi32>, tensor<3x5xi32>) {
  %sevens = arith.constant dense<7> : tensor<4x12xi32>
  %rows = tensor.extract_slice %x[4, 0] [4, 12] [1, 1] : tensor<8x12xi32> to tensor<4x12xi32>
  %a = arith.addi %rows, %sevens : tensor<4x12xi32>
  %odd = tensor.extract_slice %x[1, 1] [3, 5] [2, 2] : tensor<8x12xi32> to tensor<3x5xi32>
  %corner = tensor.extract_slice %a[1, 7] [3, 5] [1, 1] : tensor<4x12xi32> to tensor<3x5xi32>
  %b = arith.addi %odd, %corner : tensor<3x5xi32>
  return %a, %b : tensor<4x12xi32>, tensor<3x5xi32>
}

// RUN: fam-run %t --entry=chain --sizes=2x3 --output=%t.a.npy
// RUN: fam-run %t --entry=chain --sizes=2x4 --output=%t.b.npy
// RUN: not fam-run %t --entry=chain --input=%t.a.npy --input=%t.b.npy 2>&1 | FileCheck %s --check-prefix=AGREE
// AGREE: error: {{.*}}b.npy: dimension 1 of input 1 of @chain is 4, but it must agree with j = 3

// A given input also fixes the sizes of the seeded ones.
// RUN: fam-run %t --entry=chain --input= --input=%t.b.npy --check | FileCheck %s --check-prefix=SEEDED
// SEEDED: run @chain(2x4xi32, 2x4xi32)
