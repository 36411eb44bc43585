// Functions with loops or two results, in scalar code and on 16 bits; and an assertion.

// RUN: fam-run %s --check --integer-limit=12 | FileCheck %s
// CHECK: result 0: ok
// CHECK: result 1: ok
// RUN: not fam-run %s --device=sim --integer-limit=100 2>&1 | FileCheck %s --check-prefix=FAILS
// FAILS: scalar-math.mlir:[[#@LINE+18]]:{{.*}}the exponent is too large
// RUN: %if ptxas %{ rm -rf %t && fam-compile %s -o %t && ls %t/*.cubin %}

!ints = tensor<256xi32>
!halves = tensor<256xf16>

family.kernel @mixed(%a: !family.view<[i], i32>, %b: !family.view<[i], i32>, %x: !family.view<[i], f16>,
                     %p: !family.view<[i], i32>, %y: !family.view<[i], f16>)
    over #family.partitioning<space(i=?) leaf(i=1) units(i=32) cubes(i)> {
  %four = arith.constant 4 : i32
  %limit = arith.constant 12 : i32
  %eighth = arith.constant 0.125 : f16
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %u = family.read %a[%i] : !family.view<[i], i32> -> i32
      %v = family.read %b[%i] : !family.view<[i], i32> -> i32
      %fits = arith.cmpi slt, %v, %limit : i32
      cf.assert %fits, "the exponent is too large"
      %base = arith.subi %u, %four : i32
      %power = math.ipowi %base, %v : i32
      family.write %power, %p[%i] : i32, !family.view<[i], i32>

      %h = family.read %x[%i] : !family.view<[i], f16> -> f16
      %left = arith.remf %h, %eighth : f16
      %raised = math.fpowi %h, %v : f16, i32
      %sine, %cosine = math.sincos %left : f16
      %r = math.fma %sine, %cosine, %raised : f16
      family.write %r, %y[%i] : f16, !family.view<[i], f16>
    }
  }
}

func.func @main(%a: !ints, %b: !ints, %x: !halves) -> (!ints, !halves) attributes {family.reference = @twin} {
  %ints = tensor.empty() : !ints
  %halves = tensor.empty() : !halves
  %p, %y = family.launch @mixed ins(%a, %b, %x : !ints, !ints, !halves) outs(%ints, %halves : !ints, !halves)
  return %p, %y : !ints, !halves
}

func.func private @twin(%a: !ints, %b: !ints, %x: !halves) -> (!ints, !halves) {
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %eighth = arith.constant 0.125 : f16
  %zero = arith.constant 0 : i32
  %ints = tensor.empty() : !ints
  %halves = tensor.empty() : !halves
  %p = linalg.map ins(%a, %b : !ints, !ints) outs(%ints : !ints) (%u: i32, %v: i32, %unused: i32) {
    %base = arith.subi %u, %four : i32
    %power = scf.for %i = %zero to %v step %one iter_args(%product = %one) -> i32 : i32 {
      %next = arith.muli %product, %base : i32
      scf.yield %next : i32
    }
    linalg.yield %power : i32
  }
  %y = linalg.map ins(%x, %b : !halves, !ints) outs(%halves : !halves) (%h: f16, %v: i32, %unused: f16) {
    %left = arith.remf %h, %eighth : f16
    %exponent = arith.sitofp %v : i32 to f16
    %raised = math.powf %h, %exponent : f16
    %sine = math.sin %left : f16
    %cosine = math.cos %left : f16
    %r = math.fma %sine, %cosine, %raised : f16
    linalg.yield %r : f16
  }
  return %p, %y : !ints, !halves
}
