// RUN: fam-opt %s --convert-linalg-to-family=whole-model --verify-diagnostics

func.func @forever(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{this call of @forever is recursive, or nests deeper than 64}}
  %r = call @forever(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
