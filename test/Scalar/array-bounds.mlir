// An index outside an array ends the launch, even where another array lies there.

// RUN: fam-run %s --device=sim --integer-limit=4
// RUN: not fam-run %s --device=sim --integer-limit=8 2>&1 | FileCheck %s

family.kernel @lookup(%x: !family.view<[i], i32>, %y: !family.view<[i], i32>)
    over #family.partitioning<space(i=?) leaf(i=1) units(i=1) cubes(i)> {
  %first = family.array shared [4] : !family.view<[j], i32>
  %second = family.array shared [4] : !family.view<[j], i32>
  %c0 = arith.constant 0 : index
  family.for %cube {
    family.for %unit in %cube {
      %i = family.origin %unit[i]
      %value = family.read %x[%i] : !family.view<[i], i32> -> i32
      %j = arith.index_cast %value : i32 to index
      family.write %value, %second[%c0] : i32, !family.view<[j], i32>
      // CHECK: array-bounds.mlir:[[@LINE+1]]:{{.*}}trap
      family.write %value, %first[%j] : i32, !family.view<[j], i32>
      %kept = family.read %second[%c0] : !family.view<[j], i32> -> i32
      family.write %kept, %y[%i] : i32, !family.view<[i], i32>
    }
  }
}

func.func @main(%x: tensor<32xi32>) -> tensor<32xi32> {
  %e = tensor.empty() : tensor<32xi32>
  %y = family.launch @lookup ins(%x : tensor<32xi32>) outs(%e : tensor<32xi32>)
  return %y : tensor<32xi32>
}
