// RUN: fam-opt %s --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: func.func @right(%{{.*}} {family.constant}) attributes {family.reference = @right}
func.func @right(%x: tensor<4xf32> {family.constant}) attributes {family.reference = @right} {
  return
}

// -----

// Each fault of an op is reported, with the nearest name.
// expected-error @below {{argument 0: unknown attribute 'family.constnat'; did you mean 'family.constant'?}}
// expected-error @below {{unknown attribute 'family.refrence'; did you mean 'family.reference'?}}
// expected-error @below {{'family.signature' must be a #family.signature, but is 3 : i64}}
func.func @f(%x: tensor<4xf32> {family.constnat}) -> tensor<4xf32> attributes {family.refrence = @nope, family.signature = 3} { return %x : tensor<4xf32> }

// -----

// expected-error @below {{argument 1: 'family.constant' must be given without a value, but is false}}
func.func private @valued(tensor<4xf32>, tensor<4xf32> {family.constant = false})

// -----

// expected-error @below {{result 0: 'family.constant' belongs on an argument of a function}}
func.func private @result() -> (tensor<4xf32> {family.constant})

// -----

// expected-error @below {{'family.reference' belongs on a function}}
module attributes {family.reference = @twin} {}

// -----

func.func @inner() {
  // expected-error @below {{'family.circuit' belongs on a function or a module}}
  return {family.circuit = #family.circuit<arch = "a">}
}

// -----

// expected-error @below {{'family.circuit' must be a #family.circuit, but is {}}}
func.func private @circuit() attributes {family.circuit = {}}
