// Kernels with a mistake each, for fam-run to find.

// Stops short of a tail.
family.kernel @short(%x: !family.view<[i], f32>, %y: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) units(i=32) cubes(i)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %limit = arith.constant 38 : index
      %inside = arith.cmpi ult, %i, %limit : index
      scf.if %inside {
        %v = family.read %x[%i] : !family.view<[i], f32> -> f32
        family.write %v, %y[%i] : f32, !family.view<[i], f32>
      }
    }
  }
}

func.func @unwritten(%x: tensor<40xf32>) -> tensor<40xf32> attributes {family.reference = @same} {
  %empty = tensor.empty() : tensor<40xf32>
  %y = family.launch @short ins(%x : tensor<40xf32>) outs(%empty : tensor<40xf32>)
  return %y : tensor<40xf32>
}

func.func @wrong(%x: tensor<40xf32>) -> tensor<40xf32> attributes {family.reference = @same} {
  %ones = arith.constant dense<1.0> : tensor<40xf32>
  %y = family.launch @short ins(%x : tensor<40xf32>) outs(%ones : tensor<40xf32>)
  return %y : tensor<40xf32>
}

func.func private @same(%x: tensor<40xf32>) -> tensor<40xf32> {
  return %x : tensor<40xf32>
}

// Every cube writes the one element, so the last to run wins.
family.kernel @last(%x: !family.view<[i], f32>, %y: !family.view<[], f32>)
    over #family.partitioning<space(i=?) units(i=1) cubes(i)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %v = family.read %x[%i] : !family.view<[i], f32> -> f32
      family.write %v, %y[] : f32, !family.view<[], f32>
    }
  }
}

func.func @racy(%x: tensor<40xf32>) -> tensor<f32> {
  %empty = tensor.empty() : tensor<f32>
  %y = family.launch @last ins(%x : tensor<40xf32>) outs(%empty : tensor<f32>)
  return %y : tensor<f32>
}
