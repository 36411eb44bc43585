// A product by a kernel of the test's own. The tests replace each word in capitals.

!x = tensor<ROWSxTERMSxbf16>
!w = tensor<TERMSxCOLUMNSxbf16>
!y = tensor<ROWSxCOLUMNSxf32>
!sum = !family.tile<[m, n], f32>

family.kernel @product(%x: !family.view<[m, k], bf16>, %w: !family.view<[k, n], bf16>, %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=? k=?) LEVELS walk_every(k) filled_by(4) cubes(m n)> {
  family.for %cube {
    %zero = family.fill 0.0 : f32 at %cube : !sum
    %sum = family.for %step in %cube carry(%acc = %zero) : !sum {
      %a = family.stage %x at %step depth(STAGES) : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
      %b = family.stage %w at %step depth(STAGES) : !family.view<[k, n], bf16> -> !family.tile<[k, n], bf16>
      %next = family.contract %a, %b, %acc rows(m) : !family.tile<[m, k], bf16>, !family.tile<[k, n], bf16>, !sum
      family.yield %next : !sum
    }
    family.store %sum, %y at %cube : !sum, !family.view<[m, n], f32>
  }
}

func.func @main(%x: !x, %w: !w) -> !y attributes {family.reference = @twin} {
  %empty = tensor.empty() : !y
  %y = family.launch @product ins(%x, %w : !x, !w) outs(%empty : !y)
  return %y : !y
}

func.func private @twin(%x: !x, %w: !w) -> !y {
  %zeros = arith.constant dense<0.0> : !y
  %y = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !y) -> !y
  return %y : !y
}
