// Every unit, plane and cube of a cluster gets the total of a combine with results.

// RUN: fam-run %s --check --repeat=2 --seed=1 | FileCheck %s
// RUN: sed 's/cubes(n m) cluster(n=3)/cubes(n m) cluster(n=3) persistent/' %s \
// RUN:   | fam-run - --check --seed=2 --multiprocessors=3 | FileCheck %s
// The extent that the cluster splits may be dynamic.
// RUN: sed 's/x190x/x?x/; s/tensor.empty() : !x/tensor.cast %%x : !x to !x/' %s \
// RUN:   | fam-run - --check --sizes=150 | FileCheck %s
// CHECK: result 0: ok
// CHECK: result 0: ok

// RUN: sed 's/x190x/x?x/; s/tensor.empty() : !x/tensor.cast %%x : !x to !x/' %s \
// RUN:   | not fam-run - --device=sim --entry=by_tiles --sizes=193 2>&1 | FileCheck %s --check-prefix=LONG
// LONG: axis 'n' is too long for the one cluster that combines it
// RUN: sed 's/cluster(n=3)/cluster(n=2)/' %s | not fam-opt --family-to-nvvm 2>&1 | FileCheck %s --check-prefix=BEYOND
// BEYOND: error: 'family.combine' op gives every worker the totals, so the cubes that it merges must be those of one cluster
// RUN: sed 's/units(n=32)/units(n=20)/; s/190/110/g' %s | not fam-opt --family-to-nvvm 2>&1 | FileCheck %s --check-prefix=IDLE
// IDLE: error: 'family.combine' op
// RUN: sed 's/: i32 -> i32 by/: i32 by/; s/%%total = family.combine/family.combine/' %s \
// RUN:   | sed 's/%%v, %%total/%%v, %%v/' | not fam-opt 2>&1 | FileCheck %s --check-prefix=NEITHER
// NEITHER: error: 'family.combine' op needs either a 'then' region, or a result of each part's type

!x = tensor<70x190xi32>
!view = !family.view<[m, n], i32>
!terms = !family.tile<[m, n], i32>
!sums = !family.tile<[m], i32>

family.kernel @scalars(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(n=1) units(n=32) planes(n=2) cubes(n m) cluster(n=3)> {
  family.for %cube {
    family.for %plane in %cube {
      family.for %unit in %plane {
        %m = family.origin %unit[m]
        %n = family.origin %unit[n]
        %v = family.read %x[%m, %n] : !view -> i32
        %total = family.combine %v over [n] at %unit : i32 -> i32 by {
        ^bb0(%a: i32, %b: i32):
          %c = arith.addi %a, %b : i32
          family.yield %c : i32
        }
        %r = arith.subi %v, %total : i32
        family.write %r, %y[%m, %n] : i32, !view
      }
    }
  }
}

family.kernel @tiles(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(m=2 n=32) planes(n=2) cubes(n m) cluster(n=3)> {
  family.for %cube {
    %t = family.load %x at %cube : !view -> !terms
    %part = family.reduce %t at %cube identity [0 : i32] : (!terms) -> !sums {
    ^bb0(%a: i32, %b: i32):
      %c = arith.addi %a, %b : i32
      family.yield %c : i32
    }
    %sums = family.combine %part over [n] at %cube : !sums -> !sums by {
    ^bb0(%earlier: !sums, %later: !sums):
      %both = family.map %earlier, %later : (!sums, !sums) -> !sums {
      ^bb0(%a: i32, %b: i32):
        %c = arith.addi %a, %b : i32
        family.yield %c : i32
      }
      family.yield %both : !sums
    }
    %r = family.map %t, %sums : (!terms, !sums) -> !terms {
    ^bb0(%a: i32, %b: i32):
      %c = arith.subi %a, %b : i32
      family.yield %c : i32
    }
    family.store %r, %y at %cube : !terms, !view
  }
}

func.func @by_scalars(%x: !x) -> !x attributes {family.reference = @twin} {
  %empty = tensor.empty() : !x
  %y = family.launch @scalars ins(%x : !x) outs(%empty : !x)
  return %y : !x
}

func.func @by_tiles(%x: !x) -> !x attributes {family.reference = @twin} {
  %empty = tensor.empty() : !x
  %y = family.launch @tiles ins(%x : !x) outs(%empty : !x)
  return %y : !x
}

func.func private @twin(%x: !x) -> !x {
  %zeros = arith.constant dense<0> : tensor<70xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : !x) outs(%zeros : tensor<70xi32>) dimensions = [1]
  %empty = tensor.empty() : !x
  %wide = linalg.broadcast ins(%sums : tensor<70xi32>) outs(%empty : !x) dimensions = [1]
  %y = linalg.sub ins(%x, %wide : !x, !x) outs(%empty : !x) -> !x
  return %y : !x
}
