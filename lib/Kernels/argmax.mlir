// The "term"() along k that "precedes" all others, and its position; of terms that
// tie, the first. "identity" precedes nothing. "epilogue" takes both to the results.
//
// `split` cubes take a run of k each.

!values = !family.view<[a, b, c, m], out>
!positions = !family.view<[a, b, c, m], position>
!acc = !family.element<"acc">
!best = !family.tile<[m], acc>
!where = !family.tile<[m], i64>

family.kernel @argmax(%values: !values, %positions: !positions)
    over #family.partitioning<space(a=? b=? c=? m=? k=?) leaf(m=tile_m k=tile_k)
        planes(m=planes_m k=planes_k) walk_every(k)
        cubes(k m) across(k=split) batches(a b c) persistent>
    defaults {out = f32, position = i64} {
  family.for %cube {
    %worst = family.fill "identity" at %cube : !best
    %nowhere = family.fill 9223372036854775807 : i64 at %cube : !where
    %part, %part_at = family.for %step in %cube carry(%best = %worst, %best_at = %nowhere)
        : !best, !where {
      %terms = family.policy "term"() at %step : () -> !family.tile<[m, k], acc>
      // Within a step, positions count from its start, in 32 bits.
      %start_index = family.origin %step[k]
      %start = arith.index_cast %start_index : index to i64
      %k = family.coordinates at %step : !family.tile<[k], i64>
      %terms_at = family.map %terms, %k
          : (!family.tile<[m, k], acc>, !family.tile<[k], i64>) -> !family.tile<[m, k], i32> {
      ^bb0(%term: !acc, %at: i64):
        %offset = arith.subi %at, %start : i64
        %narrow = arith.trunci %offset : i64 to i32
        family.yield %narrow : i32
      }
      %seen, %seen_at = family.reduce %terms, %terms_at at %step
          identity ["identity", 2147483647 : i32]
          : (!family.tile<[m, k], acc>, !family.tile<[m, k], i32>) -> (!best, !family.tile<[m], i32>) {
      ^bb0(%p: !acc, %p_at: i32, %q: !acc, %q_at: i32):
        %p_wins = family.apply "precedes"(%p, %q) : (!acc, !acc) -> i1
        %q_wins = family.apply "precedes"(%q, %p) : (!acc, !acc) -> i1
        %q_first = arith.cmpi slt, %q_at, %p_at : i32
        %q_ties = arith.cmpi ugt, %q_first, %p_wins : i1
        %takes = arith.ori %q_wins, %q_ties : i1
        %r = arith.select %takes, %q, %p : !acc
        %r_at = arith.select %takes, %q_at, %p_at : i32
        family.yield %r, %r_at : !acc, i32
      }
      // Steps, like the runs below, come in order: only `nowhere` is past a later position.
      %next, %next_at = family.map %best, %best_at, %seen, %seen_at
          : (!best, !where, !best, !family.tile<[m], i32>) -> (!best, !where) {
      ^bb0(%p: !acc, %p_at: i64, %q: !acc, %narrow: i32):
        %offset = arith.extsi %narrow : i32 to i64
        %q_at = arith.addi %start, %offset : i64
        %takes = family.apply "precedes"(%q, %p) : (!acc, !acc) -> i1
        %tie_at = arith.minsi %p_at, %q_at : i64
        %r = arith.select %takes, %q, %p : !acc
        %r_at = arith.select %takes, %q_at, %tie_at : i64
        family.yield %r, %r_at : !acc, i64
      }
      family.yield %next, %next_at : !best, !where
    }
    family.combine %part, %part_at over [k] at %cube : !best, !where by {
    ^bb0(%earlier: !best, %earlier_at: !where, %later: !best, %later_at: !where):
      %both, %both_at = family.map %earlier, %earlier_at, %later, %later_at
          : (!best, !where, !best, !where) -> (!best, !where) {
      ^bb0(%p: !acc, %p_at: i64, %q: !acc, %q_at: i64):
        %takes = family.apply "precedes"(%q, %p) : (!acc, !acc) -> i1
        %r = arith.select %takes, %q, %p : !acc
        %r_at = arith.select %takes, %q_at, %p_at : i64
        family.yield %r, %r_at : !acc, i64
      }
      family.yield %both, %both_at : !best, !where
    } then {
    ^bb0(%best: !best, %best_at: !where):
      %value, %position = family.policy "epilogue"(%best, %best_at) at %cube
          : (!best, !where) -> (!family.tile<[m], out>, !family.tile<[m], position>)
      family.store %value, %values at %cube : !family.tile<[m], out>, !values
      family.store %position, %positions at %cube : !family.tile<[m], position>, !positions
      family.yield
    }
  }
}

family.instance @argmax_1x4096 of @argmax {tile_m = 1, tile_k = 512, planes_m = 1, planes_k = 8, split = 1}
family.instance @argmax_4x256 of @argmax {tile_m = 1, tile_k = 256, planes_m = 4, planes_k = 1, split = 1}
family.instance @argmax_64x32 of @argmax {tile_m = 64, tile_k = 4, planes_m = 1, planes_k = 8, split = 1}
family.instance @argmax_1x4096_split32 of @argmax {tile_m = 1, tile_k = 512, planes_m = 1, planes_k = 8, split = 32}
