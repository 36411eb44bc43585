// The running sum along each row. A cube takes a row, and scans it in blocks of
// 128: within each plane by shuffles, and from plane to plane in shared memory.
//
//   fam-run docs/examples/scalar/scan.mlir --check --sizes=3x300

!rows = !family.view<[row, i], i32>
!totals = !family.view<[plane], i32>

family.kernel @block_scan(%x: !rows, %y: !rows)
    over #family.partitioning<space(row=? i=?) units(i=32) planes(i=4) walk_every(i) cubes(row)> {
  %zero = arith.constant 0 : i32
  %c31 = arith.constant 31 : index
  %lane = family.builtin unit_in_plane
  %rank = family.builtin plane_in_cube
  %totals = family.array shared [4] : !totals
  %c4 = arith.constant 4 : index

  family.for %cube {
    %row = family.origin %cube[row]
    %total = family.for %block in %cube carry(%before = %zero) : i32 {
      %start = family.origin %block[i]
      %self = family.builtin unit_in_cube
      %i = arith.addi %start, %self : index
      %value = family.read %x[%row, %i] : !rows -> i32
      %in_plane = family.plane_scan add %value : i32
      %is_last = arith.cmpi eq, %lane, %c31 : index
      scf.if %is_last {
        family.write %in_plane, %totals[%rank] : i32, !totals
      }
      family.barrier cube

      // Unit p of every plane fetches the total of plane p.
      %fetches = arith.cmpi ult, %lane, %c4 : index
      %theirs = scf.if %fetches -> i32 {
        %read = family.read %totals[%lane] : !totals -> i32
        scf.yield %read : i32
      } else {
        scf.yield %zero : i32
      }
      %precedes = arith.cmpi ult, %lane, %rank : index
      %earlier = arith.select %precedes, %theirs, %zero : i32
      %offset = family.plane_reduce add %earlier : i32
      %in_block = arith.addi %in_plane, %offset : i32
      %in_row = arith.addi %in_block, %before : i32
      family.write %in_row, %y[%row, %i] : i32, !rows

      %whole = family.plane_reduce add %theirs : i32
      %next = arith.addi %before, %whole : i32
      // Nobody may overwrite the totals before all have read them.
      family.barrier cube
      family.yield %next : i32
    }
  }
}

!matrix = tensor<?x?xi32>

func.func @scan(%x: !matrix) -> !matrix attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !matrix
  %n = tensor.dim %x, %c1 : !matrix
  %empty = tensor.empty(%rows, %n) : !matrix
  %y = family.launch @block_scan ins(%x : !matrix) outs(%empty : !matrix)
  return %y : !matrix
}

func.func private @twin(%x: !matrix) -> !matrix {
  %zero = arith.constant 0 : i32
  %zeros = linalg.fill ins(%zero : i32) outs(%x : !matrix) -> !matrix
  %y = linalg.generic {iterator_types = ["parallel", "parallel", "reduction"],
      indexing_maps = [affine_map<(row, i, j) -> (row, j)>, affine_map<(row, i, j) -> (row, i)>]}
      ins(%x : !matrix) outs(%zeros : !matrix) {
  ^bb0(%value: i32, %sum: i32):
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %counts = arith.cmpi ule, %j, %i : index
    %term = arith.select %counts, %value, %zero : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> !matrix
  return %y : !matrix
}
