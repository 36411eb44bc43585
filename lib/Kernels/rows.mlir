// Two reductions along each row n, and the elementwise work around them:
//
//   first  = fold of "first"()        by "first_combine",  from "first_identity"
//   second = fold of "second"(first)  by "second_combine", from "second_identity"
//   y      = "result"(first, second)
//
// The policies bring all the inputs, and share their loads.

!y = !family.view<[a, b, c, d, m, n], out>
!first = !family.element<"first">
!second = !family.element<"second">

// The planes of a cube hold whole rows in registers. A row has at most
// tile_n * planes_n elements.
family.kernel @rows(%y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? m=? n=?) leaf(m=tile_m n=tile_n)
        planes(m=planes_m n=planes_n) cubes(n m) batches(a b c d)>
    defaults {out = f32} {
  family.for %cube {
    %terms = family.policy "first"() at %cube : () -> !family.tile<[m, n], first>
    %first = family.reduce %terms at %cube identity ["first_identity"]
        : (!family.tile<[m, n], first>) -> !family.tile<[m], first> {
    ^bb0(%p: !first, %q: !first):
      %r = family.apply "first_combine"(%p, %q) : (!first, !first) -> !first
      family.yield %r : !first
    }
    %others = family.policy "second"(%first) at %cube
        : (!family.tile<[m], first>) -> !family.tile<[m, n], second>
    %second = family.reduce %others at %cube identity ["second_identity"]
        : (!family.tile<[m, n], second>) -> !family.tile<[m], second> {
    ^bb0(%p: !second, %q: !second):
      %r = family.apply "second_combine"(%p, %q) : (!second, !second) -> !second
      family.yield %r : !second
    }
    %values = family.policy "result"(%first, %second) at %cube
        : (!family.tile<[m], first>, !family.tile<[m], second>) -> !family.tile<[m, n], out>
    family.store %values, %y at %cube : !family.tile<[m, n], out>, !y
  }
}

family.instance @rows_64 of @rows {tile_m = 8, tile_n = 64, planes_m = 4, planes_n = 1}
family.instance @rows_256 of @rows {tile_m = 2, tile_n = 256, planes_m = 4, planes_n = 1}
family.instance @rows_1024 of @rows {tile_m = 1, tile_n = 1024, planes_m = 4, planes_n = 1}
family.instance @rows_2048 of @rows {tile_m = 1, tile_n = 512, planes_m = 1, planes_n = 4}
family.instance @rows_4096 of @rows {tile_m = 1, tile_n = 512, planes_m = 1, planes_n = 8}
family.instance @rows_8192 of @rows {tile_m = 1, tile_n = 1024, planes_m = 1, planes_n = 8}
family.instance @rows_16384 of @rows {tile_m = 1, tile_n = 1024, planes_m = 1, planes_n = 16}

// The cubes of a cluster hold one row, of at most 16384 * cubes elements. Each
// leaves its part in shared memory, and all fold the parts in the same order.
family.kernel @rows_cluster(%y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? m=? n=?) leaf(n=1024) planes(n=16)
        cubes(n m) batches(a b c d) cluster(n=cubes)>
    defaults {out = f32} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cubes = family.parameter cubes
  %unit = family.builtin unit_in_cube
  %leads = arith.cmpi eq, %unit, %c0 : index
  family.for %cube {
    %terms = family.policy "first"() at %cube : () -> !family.tile<[n], first>
    %first_part = family.reduce %terms at %cube identity ["first_identity"]
        : (!family.tile<[n], first>) -> !family.tile<[], first> {
    ^bb0(%p: !first, %q: !first):
      %r = family.apply "first_combine"(%p, %q) : (!first, !first) -> !first
      family.yield %r : !first
    }
    %firsts = family.array shared [1] : !family.view<[slot], first>
    %own_first = family.extract %first_part : !family.tile<[], first> -> !first
    scf.if %leads {
      family.write %own_first, %firsts[%c0] : !first, !family.view<[slot], first>
    }
    family.barrier cluster
    %first_start = family.apply "first_identity"() : () -> !first
    %first_total = scf.for %rank = %c0 to %cubes step %c1 iter_args(%p = %first_start) -> !first {
      %q = family.read %firsts[%c0] of %rank : !family.view<[slot], first> -> !first
      %r = family.apply "first_combine"(%p, %q) : (!first, !first) -> !first
      scf.yield %r : !first
    }
    %first_agreed = family.broadcast cube %first_total : !first
    %first = family.splat %first_agreed at %cube : !first -> !family.tile<[], first>

    %others = family.policy "second"(%first) at %cube
        : (!family.tile<[], first>) -> !family.tile<[n], second>
    %second_part = family.reduce %others at %cube identity ["second_identity"]
        : (!family.tile<[n], second>) -> !family.tile<[], second> {
    ^bb0(%p: !second, %q: !second):
      %r = family.apply "second_combine"(%p, %q) : (!second, !second) -> !second
      family.yield %r : !second
    }
    %seconds = family.array shared [1] : !family.view<[slot], second>
    %own_second = family.extract %second_part : !family.tile<[], second> -> !second
    scf.if %leads {
      family.write %own_second, %seconds[%c0] : !second, !family.view<[slot], second>
    }
    family.barrier cluster
    %second_start = family.apply "second_identity"() : () -> !second
    %second_total = scf.for %rank = %c0 to %cubes step %c1 iter_args(%p = %second_start) -> !second {
      %q = family.read %seconds[%c0] of %rank : !family.view<[slot], second> -> !second
      %r = family.apply "second_combine"(%p, %q) : (!second, !second) -> !second
      scf.yield %r : !second
    }
    %second_agreed = family.broadcast cube %second_total : !second
    %second = family.splat %second_agreed at %cube : !second -> !family.tile<[], second>

    %values = family.policy "result"(%first, %second) at %cube
        : (!family.tile<[], first>, !family.tile<[], second>) -> !family.tile<[n], out>
    family.store %values, %y at %cube : !family.tile<[n], out>, !y
    // No cube may leave while another can still read its shared memory.
    family.barrier cluster
  }
}

family.instance @rows_32768 of @rows_cluster {cubes = 2}
family.instance @rows_65536 of @rows_cluster {cubes = 4}
family.instance @rows_131072 of @rows_cluster {cubes = 8}

// A cube walks a row of any length, once for each reduction and once more for the
// result.
family.kernel @rows_streamed(%y: !y)
    over #family.partitioning<space(a=? b=? c=? d=? m=? n=?) leaf(n=512) planes(n=planes)
        walk_every(n) cubes(m) batches(a b c d)>
    defaults {out = f32} {
  family.for %cube {
    %first_start = family.fill "first_identity" at %cube : !family.tile<[], first>
    %first = family.for %step in %cube carry(%total = %first_start) : !family.tile<[], first> {
      %terms = family.policy "first"() at %step : () -> !family.tile<[n], first>
      %part = family.reduce %terms at %step identity ["first_identity"]
          : (!family.tile<[n], first>) -> !family.tile<[], first> {
      ^bb0(%p: !first, %q: !first):
        %r = family.apply "first_combine"(%p, %q) : (!first, !first) -> !first
        family.yield %r : !first
      }
      %next = family.policy "first_combine"(%total, %part) at %step
          : (!family.tile<[], first>, !family.tile<[], first>) -> !family.tile<[], first>
      family.yield %next : !family.tile<[], first>
    }
    %second_start = family.fill "second_identity" at %cube : !family.tile<[], second>
    %second = family.for %step in %cube carry(%total = %second_start) : !family.tile<[], second> {
      %others = family.policy "second"(%first) at %step
          : (!family.tile<[], first>) -> !family.tile<[n], second>
      %part = family.reduce %others at %step identity ["second_identity"]
          : (!family.tile<[n], second>) -> !family.tile<[], second> {
      ^bb0(%p: !second, %q: !second):
        %r = family.apply "second_combine"(%p, %q) : (!second, !second) -> !second
        family.yield %r : !second
      }
      %next = family.policy "second_combine"(%total, %part) at %step
          : (!family.tile<[], second>, !family.tile<[], second>) -> !family.tile<[], second>
      family.yield %next : !family.tile<[], second>
    }
    family.for %step in %cube {
      %values = family.policy "result"(%first, %second) at %step
          : (!family.tile<[], first>, !family.tile<[], second>) -> !family.tile<[n], out>
      family.store %values, %y at %step : !family.tile<[n], out>, !y
    }
  }
}

family.instance @rows_any of @rows_streamed {planes = 16}
