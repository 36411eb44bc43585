// A 3 x 3 stencil with zeros beyond the border. Each cube brings its 8 x 32
// cells, and a halo of one, into shared memory.
//
//   fam-run docs/examples/scalar/stencil.mlir --check --sizes=20x70

!grid = !family.view<[i, j], f32>
!weights = !family.view<[di, dj], f32>

family.kernel @nine_points(%x: !grid, %w: !weights, %y: !grid)
    over #family.partitioning<space(i=? j=?) units(j=32) planes(i=8) cubes(j i)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %c10 = arith.constant 10 : index
  %c32 = arith.constant 32 : index
  %c34 = arith.constant 34 : index
  %zero = arith.constant 0.0 : f32
  %row = family.builtin plane_in_cube
  %column = family.builtin unit_in_plane
  %halo = family.array shared [10, 34] : !grid

  family.for %cube {
    %i0 = family.origin %cube[i]
    %j0 = family.origin %cube[j]
    %top = arith.subi %i0, %c1 : index
    %left = arith.subi %j0, %c1 : index
    scf.for %r = %row to %c10 step %c8 {
      scf.for %c = %column to %c34 step %c32 {
        // A read outside the operand gives zero, at index -1 too.
        %i = arith.addi %top, %r : index
        %j = arith.addi %left, %c : index
        %cell = family.read %x[%i, %j] : !grid -> f32
        family.write %cell, %halo[%r, %c] : f32, !grid
      }
    }
    family.barrier cube

    family.for %plane in %cube {
      family.for %unit in %plane {
        %sum = scf.for %di = %c0 to %c3 step %c1 iter_args(%above = %zero) -> f32 {
          %line = scf.for %dj = %c0 to %c3 step %c1 iter_args(%acc = %above) -> f32 {
            %r = arith.addi %row, %di : index
            %c = arith.addi %column, %dj : index
            %cell = family.read %halo[%r, %c] : !grid -> f32
            %weight = family.read %w[%di, %dj] : !weights -> f32
            %next = math.fma %cell, %weight, %acc : f32
            scf.yield %next : f32
          }
          scf.yield %line : f32
        }
        %i = family.origin %unit[i]
        %j = family.origin %unit[j]
        family.write %sum, %y[%i, %j] : f32, !grid
      }
    }
  }
}

!matrix = tensor<?x?xf32>

func.func @stencil(%x: !matrix, %w: tensor<3x3xf32>) -> !matrix attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : !matrix
  %columns = tensor.dim %x, %c1 : !matrix
  %empty = tensor.empty(%rows, %columns) : !matrix
  %y = family.launch @nine_points ins(%x, %w : !matrix, tensor<3x3xf32>) outs(%empty : !matrix)
  return %y : !matrix
}

func.func private @twin(%x: !matrix, %w: tensor<3x3xf32>) -> !matrix {
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %x low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : !matrix to !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%x : !matrix) -> !matrix
  %y = linalg.conv_2d ins(%padded, %w : !matrix, tensor<3x3xf32>) outs(%zeros : !matrix) -> !matrix
  return %y : !matrix
}
