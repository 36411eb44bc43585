// softmax(Q Kt / sqrt(128)) V for each head h, with heads of size 128 and any
// number of queries and keys.
//
// A cube takes 128 queries and walks the keys 64 at a time. It keeps each row's
// running peak and total, and rescales the sum whenever the peak rises. The
// probabilities never leave their registers: the first product's result has the
// layout that the second needs of its row operand.

!queries = !family.tile<[q, d], act>
!keys = !family.tile<[s, d], act>
!values = !family.tile<[s, v], act>
!scores = !family.tile<[q, s], f32>
!rows = !family.tile<[q], f32>
!sum = !family.tile<[q, v], f32>

family.kernel @attention(%q: !family.view<[h, q, d], act>, %k: !family.view<[h, s, d], act>,
                         %v: !family.view<[h, s, v], act>, %o: !family.view<[h, q, v], act>)
    over #family.partitioning<space(h=? q=? s=? d=128 v=128) leaf(q=64 s=keys)
        plane_groups(4, q=2) walk_every(s) filled_by(4) cubes(q) batches(h)>
    defaults {act = bf16, keys = 64, stages = 2} {
  // log2(e) / sqrt(128), so that exp2 serves for exp.
  %scale = arith.constant 0.127517431 : f32
  family.for %cube {
    %queries = family.stage %q at %cube depth(1) : !family.view<[h, q, d], act> -> !queries
    %lowest = family.fill 0xFF800000 : f32 at %cube : !rows
    %none = family.fill 0.0 : f32 at %cube : !rows
    %zero = family.fill 0.0 : f32 at %cube : !sum
    %peaks, %totals, %sums = family.for %step in %cube
        carry(%peak = %lowest, %total = %none, %sum = %zero) : !rows, !rows, !sum {
      %keys = family.stage %k at %step depth(stages) : !family.view<[h, s, d], act> -> !keys
      %blank = family.fill 0.0 : f32 at %step : !scores
      %scores = family.contract %queries, %keys, %blank rows(q) : !queries, !keys, !scores

      %highest = family.reduce %scores at %step identity [0xFF800000 : f32] : (!scores) -> !rows {
      ^bb0(%a: f32, %b: f32):
        %c = arith.maxnumf %a, %b : f32
        family.yield %c : f32
      }
      %next_peak, %shrink = family.map %peak, %highest : (!rows, !rows) -> (!rows, !rows) {
      ^bb0(%old: f32, %seen: f32):
        %new = arith.maxnumf %old, %seen : f32
        %gap = arith.subf %old, %new : f32
        %drop = arith.mulf %gap, %scale : f32
        %factor = math.exp2 %drop : f32
        family.yield %new, %factor : f32, f32
      }
      %weights = family.map %scores, %next_peak : (!scores, !rows) -> !scores {
      ^bb0(%score: f32, %top: f32):
        %gap = arith.subf %score, %top : f32
        %power = arith.mulf %gap, %scale : f32
        %weight = math.exp2 %power : f32
        family.yield %weight : f32
      }
      %added = family.reduce %weights at %step identity [0.0 : f32] : (!scores) -> !rows {
      ^bb0(%a: f32, %b: f32):
        %c = arith.addf %a, %b : f32
        family.yield %c : f32
      }
      %next_total = family.map %total, %shrink, %added : (!rows, !rows, !rows) -> !rows {
      ^bb0(%old: f32, %factor: f32, %more: f32):
        %new = math.fma %old, %factor, %more : f32
        family.yield %new : f32
      }
      %rescaled = family.map %sum, %shrink : (!sum, !rows) -> !sum {
      ^bb0(%old: f32, %factor: f32):
        %new = arith.mulf %old, %factor : f32
        family.yield %new : f32
      }

      %narrow = family.cast %weights : !scores to !family.tile<[q, s], act>
      %values = family.stage %v at %step depth(stages) : !family.view<[h, s, v], act> -> !values
      %next_sum = family.contract %narrow, %values, %rescaled rows(q)
          : !family.tile<[q, s], act>, !values, !sum
      family.yield %next_peak, %next_total, %next_sum : !rows, !rows, !sum
    }
    %mean = family.map %sums, %totals : (!sum, !rows) -> !sum {
    ^bb0(%sum: f32, %total: f32):
      %ratio = arith.divf %sum, %total : f32
      family.yield %ratio : f32
    }
    %result = family.cast %mean : !sum to !family.tile<[q, v], act>
    family.store %result, %o at %cube : !family.tile<[q, v], act>, !family.view<[h, q, v], act>
  }
}

!heads = tensor<?x?x128xbf16>

func.func @main(%q: !heads, %k: !heads, %v: !heads) -> !heads
    attributes {family.reference = @reference} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %heads = tensor.dim %q, %c0 : !heads
  %queries = tensor.dim %q, %c1 : !heads
  %empty = tensor.empty(%heads, %queries) : !heads
  %o = family.launch @attention ins(%q, %k, %v : !heads, !heads, !heads) outs(%empty : !heads)
  return %o : !heads
}

// What `fam-run --check` compares with.
func.func private @reference(%q: !heads, %k: !heads, %v: !heads) -> !heads {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : bf16
  %zero32 = arith.constant 0.0 : f32
  %scale = arith.constant 0.0883883476 : f32
  %heads = tensor.dim %q, %c0 : !heads
  %queries = tensor.dim %q, %c1 : !heads
  %keys = tensor.dim %k, %c1 : !heads

  %square = tensor.empty(%heads, %queries, %keys) : tensor<?x?x?xf32>
  %blank = linalg.fill ins(%zero32 : f32) outs(%square : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %scores = linalg.batch_matmul indexing_maps = [
      affine_map<(h, q, s, d) -> (h, q, d)>, affine_map<(h, q, s, d) -> (h, s, d)>,
      affine_map<(h, q, s, d) -> (h, q, s)>]
      ins(%q, %k : !heads, !heads) outs(%blank : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %scaled = linalg.map ins(%scores : tensor<?x?x?xf32>) outs(%square : tensor<?x?x?xf32>)
      (%score: f32, %unused: f32) {
    %product = arith.mulf %score, %scale : f32
    linalg.yield %product : f32
  }
  %softmax = linalg.softmax dimension(2) ins(%scaled : tensor<?x?x?xf32>)
      outs(%square : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %narrow = tensor.empty(%heads, %queries, %keys) : tensor<?x?x?xbf16>
  %weights = linalg.copy ins(%softmax : tensor<?x?x?xf32>) outs(%narrow : tensor<?x?x?xbf16>)
      -> tensor<?x?x?xbf16>

  %empty = tensor.empty(%heads, %queries) : !heads
  %start = linalg.fill ins(%zero : bf16) outs(%empty : !heads) -> !heads
  %o = linalg.batch_matmul ins(%weights, %v : tensor<?x?x?xbf16>, !heads) outs(%start : !heads) -> !heads
  return %o : !heads
}
