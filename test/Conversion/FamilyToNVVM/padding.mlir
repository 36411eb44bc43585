// Past the edge a tile holds zeros, on which these ops are undefined or poison in LLVM. The
// optimiser must not conclude that no unit is past the edge, and so drop the masks.

// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %{python-with-family} -c "import numpy as n; n.save('a', n.full(7, 420)); n.save('b', n.arange(1, 8)); n.save('z', n.array([0, 1, 0, -1, 2, 0, 420]))"
// DEFINE: %{show} = --output=y.npy && %{python-with-family} -c "import numpy; print('gives', numpy.load('y.npy'))" | FileCheck %s
// RUN: fam-run %s --entry=quotients --input=a.npy --input=b.npy %{show} --check-prefix=SUM
// SUM: gives 1089
// RUN: fam-run %s --entry=quotients --input=b.npy --input=b.npy %{show} --check-prefix=ONES
// ONES: gives 7
// A divisor of zero gives zero.
// RUN: fam-run %s --entry=quotients --input=a.npy --input=z.npy %{show} --check-prefix=ZEROS
// ZEROS: gives 211
// RUN: fam-run %s --entry=others --input=a.npy --input=b.npy --check | FileCheck %s
// CHECK: result 0: ok
// REQUIRES: pytest

!t = tensor<7xi32>

func.func @quotients(%a: !t, %b: !t) -> tensor<i32> {
  %z = arith.constant dense<0> : tensor<i32>
  %c = arith.divsi %a, %b : !t
  %s = linalg.reduce { arith.addi } ins(%c : !t) outs(%z : tensor<i32>) dimensions = [0]
  return %s : tensor<i32>
}

func.func @others(%a: !t, %b: !t) -> tensor<i32> {
  %z = arith.constant dense<0> : tensor<i32>
  %one = arith.constant 1 : i32
  %empty = tensor.empty() : !t
  %c = linalg.map ins(%a, %b : !t, !t) outs(%empty : !t) (%x: i32, %y: i32, %unused: i32) {
    %0 = arith.remsi %x, %y : i32
    %1 = arith.remui %x, %y : i32
    %2 = arith.ceildivsi %x, %y : i32
    %3 = arith.ceildivui %x, %y : i32
    %4 = arith.floordivsi %x, %y : i32
    %5 = arith.divui %x, %y exact : i32
    %less = arith.subi %y, %one overflow<nuw> : i32
    %6 = arith.shli %x, %less : i32
    %7 = arith.shrsi %x, %less : i32
    %real = arith.sitofp %y : i32 to f32
    %log = math.log %real fastmath<nnan, ninf> : f32
    %8 = arith.fptosi %log : f32 to i32
    %s1 = arith.addi %0, %1 : i32
    %s2 = arith.addi %s1, %2 : i32
    %s3 = arith.addi %s2, %3 : i32
    %s4 = arith.addi %s3, %4 : i32
    %s5 = arith.addi %s4, %5 : i32
    %s6 = arith.addi %s5, %6 : i32
    %s7 = arith.addi %s6, %7 : i32
    %s8 = arith.addi %s7, %8 : i32
    linalg.yield %s8 : i32
  }
  %s = linalg.reduce { arith.addi } ins(%c : !t) outs(%z : tensor<i32>) dimensions = [0]
  return %s : tensor<i32>
}
