// Adds its first argument to its second, which may be done in place.

family.kernel @accumulate(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) units(i=32) cubes(i)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %a = family.read %x[%i] : !family.view<[i], i32> -> i32
      %b = family.read %y[%i] : !family.view<[i], i32> -> i32
      %sum = arith.addi %a, %b : i32
      family.write %sum, %y[%i] : i32, !family.view<[i], i32>
    }
  }
}

func.func @f(%step: tensor<8xi32>, %total: tensor<8xi32>) -> tensor<8xi32> {
  %new = family.launch @accumulate ins(%step : tensor<8xi32>) outs(%total : tensor<8xi32>)
  return %new : tensor<8xi32>
}
