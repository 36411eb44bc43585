// Prints 42, which a kernel computes.
family.kernel @twice(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) leaf(i=1) units(i=32) cubes(i)> {
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %v = family.read %x[%i] : !family.view<[i], i32> -> i32
      %r = arith.addi %v, %v : i32
      family.write %r, %y[%i] : i32, !family.view<[i], i32>
    }
  }
}

func.func @main() {
  %c2 = arith.constant 2 : index
  %x = arith.constant dense<[1, 5, 21]> : tensor<3xi32>
  %empty = tensor.empty() : tensor<3xi32>
  %y = family.launch @twice ins(%x : tensor<3xi32>) outs(%empty : tensor<3xi32>)
  %last = tensor.extract %y[%c2] : tensor<3xi32>
  vector.print %last : i32
  return
}
