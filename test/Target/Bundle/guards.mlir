// What a function asks of its dynamic sizes is checked before anything runs.
// RUN: fam-compile %s -o %t
// RUN: fam-run %t --entry=window --sizes=8 --check
// RUN: not fam-run %t --entry=window --sizes=7 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: not fam-run %t --entry=window --sizes=6 2>&1 | FileCheck %s --check-prefix=SHORT
// RUN: not fam-run %t --entry=share --sizes=0 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: not fam-run %t --entry=share --sizes=4611686018427387904 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: fam-run %t --entry=pinned | FileCheck %s --check-prefix=PINNED

func.func @window(%x: tensor<?xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %rest = arith.remsi %n, %c2 : index
  %even = arith.cmpi eq, %rest, %c0 : index
  // ODD: error: {{.*}}guards.mlir:[[@LINE+1]]:3: the length must be even (in @window, d = 7)
  cf.assert %even, "the length must be even"
  // SHORT: error: {{.*}}guards.mlir:[[@LINE+1]]:8: the slice leaves its source in dimension 0 (in @window, d = 6)
  %y = tensor.extract_slice %x[3] [4] [1] : tensor<?xf32> to tensor<4xf32>
  return %y : tensor<4xf32>
}

// ZERO: error: the arithmetic on sizes overflows or divides by zero, {{.*}}guards.mlir:[[@LINE+7]]:8: {{.*}} (in @share, d = 0)
// HUGE: error: a tensor of 4611686018427387904xf32 is too large
func.func @share(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c9 = arith.constant 9 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %each = arith.divsi %c9, %n : index
  %y = tensor.empty(%each) : tensor<?xf32>
  return %y : tensor<?xf32>
}

// A cast fixes a size, so the seeded input gets it.
// PINNED: run @pinned(5xf32) -> (5xf32)
func.func @pinned(%x: tensor<?xf32>) -> tensor<5xf32> {
  %y = tensor.cast %x : tensor<?xf32> to tensor<5xf32>
  return %y : tensor<5xf32>
}
