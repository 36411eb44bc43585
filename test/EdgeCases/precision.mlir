// A bf16 add is exactly the rounded sum, and an f32 matmul keeps f32's precision.
//
// RUN: fam-run %s --check --sizes=i=1000 | FileCheck %s
// RUN: fam-run %root/docs/examples/scalar/matmul.mlir --sizes=m=32,n=32,k=32 --max-l2=3e-7 \
// RUN:   | FileCheck %s --check-prefix=MATMUL
//
// CHECK: result 0: ok, 1000 of 1000 elements within their bounds
// CHECK: result 0: ok, 4 of 4 elements within their bounds (worst at 0.00)
// MATMUL: result 0: ok, 1024 of 1024 elements

!line = !family.view<[i], bf16>
!tile = !family.tile<[i], bf16>

family.kernel @add(%a: !line, %b: !line, %c: !line)
    over #family.partitioning<space(i=?) leaf(i=8) units(i=32) cubes(i)> {
  family.for %cube {
    %x = family.load %a at %cube : !line -> !tile
    %y = family.load %b at %cube : !line -> !tile
    %z = family.map %x, %y : (!tile, !tile) -> !tile {
    ^bb0(%p: bf16, %q: bf16):
      %r = arith.addf %p, %q : bf16
      family.yield %r : bf16
    }
    family.store %z, %c at %cube : !tile, !line
  }
}

!any = tensor<?xbf16>

func.func @seeded(%a: !any, %b: !any) -> !any attributes {family.reference = @sum} {
  %c = family.launch @add ins(%a, %b : !any, !any) outs(%a : !any)
  return %c : !any
}

func.func private @sum(%a: !any, %b: !any) -> !any {
  %c = arith.addf %a, %b : !any
  return %c : !any
}

!four = tensor<4xbf16>

// Two ties, which go to the even neighbour; a sum that f16 could not hold; an overflow.
func.func @ties() -> !four attributes {family.reference = @rounded} {
  %a = arith.constant dense<[256.0, 258.0, 65536.0, 0x7F7F]> : !four
  %b = arith.constant dense<[1.0, 1.0, 65536.0, 0x7F7F]> : !four
  %c = family.launch @add ins(%a, %b : !four, !four) outs(%a : !four)
  return %c : !four
}

func.func private @rounded() -> !four {
  %c = arith.constant dense<[256.0, 260.0, 131072.0, 0x7F80]> : !four
  return %c : !four
}
