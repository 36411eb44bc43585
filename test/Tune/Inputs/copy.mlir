// A copy with a fault for each `flaw` above 0: it writes half its output, it
// never ends, or it writes wrong values.
family.kernel @copy(%x: !family.view<[i], f32>, %y: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=32) walk(i=line) cubes(i)>
    defaults {flaw = 0, line = 1} {
  %flaw = family.parameter flaw
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %half = arith.constant 128 : index
  %ages = arith.constant 0x4000000000000000 : index
  %halves = arith.cmpi eq, %flaw, %c1 : index
  %hangs = arith.cmpi eq, %flaw, %c2 : index
  %errs = arith.cmpi eq, %flaw, %c3 : index
  %end = arith.select %halves, %half, %ages : index
  %rounds = arith.select %hangs, %ages, %c1 : index
  family.for %cube {
    family.for %step in %cube {
      family.for %unit in %step {
        %i = family.origin %unit[i]
        %v = family.read %x[%i] : !family.view<[i], f32> -> f32
        %negated = arith.negf %v : f32
        %w = arith.select %errs, %negated, %v : f32
        %wanted = arith.cmpi ult, %i, %end : index
        scf.if %wanted {
          scf.for %round = %c0 to %rounds step %c1 {
            family.write %w, %y[%i] : f32, !family.view<[i], f32>
          }
        }
      }
    }
  }
}

func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> attributes {family.reference = @same} {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %empty = tensor.empty(%n) : tensor<?xf32>
  %y = family.launch @copy ins(%x : tensor<?xf32>) outs(%empty : tensor<?xf32>)
  return %y : tensor<?xf32>
}

func.func private @same(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}
