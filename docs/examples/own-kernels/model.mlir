// Two steps of decoding. No linalg op says "append", so that step is written as a node,
// and linalg that computes the same is its reference.

func.func @project(%x: tensor<2x64xf32>, %w: tensor<64x192xf32>) -> tensor<2x192xf32> {
  %zeros = arith.constant dense<0.0> : tensor<2x192xf32>
  %y = linalg.matmul ins(%x, %w : tensor<2x64xf32>, tensor<64x192xf32>)
      outs(%zeros : tensor<2x192xf32>) -> tensor<2x192xf32>
  return %y : tensor<2x192xf32>
}

!fresh = tensor<?x3x64xf32>
!cache = tensor<160x3x64xf32>

func.func @append(%fresh: !fresh, %start: tensor<i32>, %cache: !cache) -> !cache
    attributes {family.reference = @append_reference} {
  %updated = family.node "kv_write"(%fresh, %start) into %cache axes [[m, h, d], [], [s, h, d]]
      : (!fresh, tensor<i32>) -> !cache
  return %updated : !cache
}

func.func private @append_reference(%fresh: !fresh, %start: tensor<i32>, %cache: !cache) -> !cache {
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %fresh, %c0 : !fresh
  %updated = linalg.generic {iterator_types = ["parallel", "parallel", "parallel"],
      indexing_maps = [affine_map<(s, h, d) -> ()>, affine_map<(s, h, d) -> (s, h, d)>]}
      ins(%start : tensor<i32>) outs(%cache : !cache) {
  ^bb0(%word: i32, %old: f32):
    %s = linalg.index 0 : index
    %h = linalg.index 1 : index
    %d = linalg.index 2 : index
    %first = arith.index_cast %word : i32 to index
    %token = arith.subi %s, %first : index
    %is_new = arith.cmpi ult, %token, %tokens : index
    %row = arith.select %is_new, %token, %c0 : index
    %new = tensor.extract %fresh[%row, %h, %d] : !fresh
    %value = arith.select %is_new, %new, %old : f32
    linalg.yield %value : f32
  } -> !cache
  return %updated : !cache
}
