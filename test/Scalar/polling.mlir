// A loop that only polls must survive, and `acquire` and `release` order the data.
//
// RUN: fam-run %s --check --repeat=3 | FileCheck %s
// CHECK-COUNT-2: result {{[01]}}: ok

!slots = !family.view<[slot], i32>

// Each cube draws a ticket, waits for its turn, and doubles a value and adds the ticket.
family.kernel @take_turns(%turns: !slots, %value: !family.view<[], i32>)
    over #family.partitioning<space(i=6) leaf(i=1) cubes(i)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %self = family.builtin unit_in_cube
  %is_first = arith.cmpi eq, %self, %c0 : index
  scf.if %is_first {
    %ticket = family.atomic add %one, %turns[%c0] : i32, !slots
    scf.while : () -> () {
      %turn = family.read acquire %turns[%c1] : !slots -> i32
      %waits = arith.cmpi ne, %turn, %ticket : i32
      scf.condition(%waits)
    } do {
      scf.yield
    }
    %old = family.read %value[] : !family.view<[], i32> -> i32
    %twice = arith.addi %old, %old : i32
    %new = arith.addi %twice, %ticket : i32
    family.write %new, %value[] : i32, !family.view<[], i32>
    %next = arith.addi %ticket, %one : i32
    family.write release %next, %turns[%c1] : i32, !slots
  }
}

func.func @turns() -> (tensor<2xi32>, tensor<i32>) attributes {family.reference = @turns_twin} {
  %counters = arith.constant dense<0> : tensor<2xi32>
  %start = arith.constant dense<1> : tensor<i32>
  %y:2 = family.launch @take_turns outs(%counters, %start : tensor<2xi32>, tensor<i32>)
  return %y#0, %y#1 : tensor<2xi32>, tensor<i32>
}

func.func private @turns_twin() -> (tensor<2xi32>, tensor<i32>) {
  %counters = arith.constant dense<6> : tensor<2xi32>
  // 1, 2, 5, 12, 27, 58, 121.
  %end = arith.constant dense<121> : tensor<i32>
  return %counters, %end : tensor<2xi32>, tensor<i32>
}
