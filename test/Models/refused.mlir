// What no call could run is an error at its op.
// RUN: fam-opt %s --convert-linalg-to-family="whole-model strict" --split-input-file --verify-diagnostics -o /dev/null

// expected-error @below {{in bytes overflows 63 bits}}
func.func @f(%a: tensor<4000000000x4000000000x4000000000xf32>) -> tensor<4000000000x4000000000x4000000000xf32> {
  %r = arith.addf %a, %a : tensor<4000000000x4000000000x4000000000xf32>
  return %r : tensor<4000000000x4000000000x4000000000xf32>
}

// -----

func.func @computed() -> tensor<?x?xf32> {
  %n = arith.constant 4000000000 : index
  // expected-error @below {{in bytes overflows 63 bits}}
  %x = tensor.empty(%n, %n) : tensor<?x?xf32>
  return %x : tensor<?x?xf32>
}

// -----

func.func @hidden(%x: tensor<3xf32>, %y: tensor<4xf32>) -> tensor<?xf32> {
  %a = tensor.cast %x : tensor<3xf32> to tensor<?xf32>
  %b = tensor.cast %y : tensor<4xf32> to tensor<?xf32>
  // expected-error @below {{dimension 0 of operand 1 must agree with dimension 0 of operand 0}}
  %sum = arith.addf %a, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
}

// -----

func.func @branch(%x: tensor<3xf32>, %flag: tensor<i1>) -> tensor<3xf32> {
  %on = tensor.extract %flag[] : tensor<i1>
  // expected-error @below {{its condition must follow from constants and sizes alone}}
  %y = scf.if %on -> tensor<3xf32> {
    %minus = arith.negf %x : tensor<3xf32>
    scf.yield %minus : tensor<3xf32>
  } else {
    scf.yield %x : tensor<3xf32>
  }
  return %y : tensor<3xf32>
}

// -----

func.func @loop(%x: tensor<3xf32>, %count: tensor<index>) -> tensor<3xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.extract %count[] : tensor<index>
  // expected-error @below {{its bounds must follow from constants and sizes alone}}
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%old = %x) -> tensor<3xf32> {
    %minus = arith.negf %old : tensor<3xf32>
    scf.yield %minus : tensor<3xf32>
  }
  return %y : tensor<3xf32>
}
