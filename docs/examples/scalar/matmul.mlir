// c = a * b in full f32, without tensor cores. A cube computes 32 x 32 elements
// from panels in shared memory, and each unit keeps 4 x 4 sums in a local array.
//
//   fam-run docs/examples/scalar/matmul.mlir --check --sizes=m=40,n=70,k=50

!a = !family.view<[m, k], f32>
!b = !family.view<[k, n], f32>
!c = !family.view<[m, n], f32>

family.kernel @tiled(%a: !a, %b: !b, %c: !c)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=4 n=4 k=16)
        walk_every(k) units(m=4 n=8) planes(m=2) cubes(m n)> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c16 = arith.constant 16 : index
  %c32 = arith.constant 32 : index
  %c512 = arith.constant 512 : index
  %zero = arith.constant 0.0 : f32
  %self = family.builtin unit_in_cube
  %units = family.builtin cube_size
  // A 17th column spreads a column of this panel over the banks.
  %a_panel = family.array shared [32, 17] : !a
  %b_panel = family.array shared [16, 32] : !b
  %sums = family.array local [4, 4] : !c

  family.for %cube {
    %cube_m = family.origin %cube[m]
    %cube_n = family.origin %cube[n]
    family.for %plane in %cube {
      family.for %unit in %plane {
        %unit_m = family.origin %unit[m]
        %unit_n = family.origin %unit[n]
        %first_row = arith.subi %unit_m, %cube_m : index
        %first_column = arith.subi %unit_n, %cube_n : index
        scf.for %i = %c0 to %c4 step %c1 {
          scf.for %j = %c0 to %c4 step %c1 {
            family.write %zero, %sums[%i, %j] : f32, !c
          }
        }

        // Every unit makes the same steps, so the barriers converge.
        family.for %step in %unit {
          %step_k = family.origin %step[k]
          scf.for %cell = %self to %c512 step %units {
            %a_row = arith.divui %cell, %c16 : index
            %a_column = arith.remui %cell, %c16 : index
            %m = arith.addi %cube_m, %a_row : index
            %a_k = arith.addi %step_k, %a_column : index
            %from_a = family.read %a[%m, %a_k] : !a -> f32
            family.write %from_a, %a_panel[%a_row, %a_column] : f32, !a

            %b_row = arith.divui %cell, %c32 : index
            %b_column = arith.remui %cell, %c32 : index
            %b_k = arith.addi %step_k, %b_row : index
            %n = arith.addi %cube_n, %b_column : index
            %from_b = family.read %b[%b_k, %n] : !b -> f32
            family.write %from_b, %b_panel[%b_row, %b_column] : f32, !b
          }
          family.barrier cube
          scf.for %k = %c0 to %c16 step %c1 {
            scf.for %i = %c0 to %c4 step %c1 {
              %row = arith.addi %first_row, %i : index
              %left = family.read %a_panel[%row, %k] : !a -> f32
              scf.for %j = %c0 to %c4 step %c1 {
                %column = arith.addi %first_column, %j : index
                %right = family.read %b_panel[%k, %column] : !b -> f32
                %sum = family.read %sums[%i, %j] : !c -> f32
                %next = math.fma %left, %right, %sum : f32
                family.write %next, %sums[%i, %j] : f32, !c
              }
            }
          }
          family.barrier cube
        }

        scf.for %i = %c0 to %c4 step %c1 {
          scf.for %j = %c0 to %c4 step %c1 {
            %m = arith.addi %unit_m, %i : index
            %n = arith.addi %unit_n, %j : index
            %sum = family.read %sums[%i, %j] : !c -> f32
            family.write %sum, %c[%m, %n] : f32, !c
          }
        }
      }
    }
  }
}

!matrix = tensor<?x?xf32>

func.func @matmul(%a: !matrix, %b: !matrix) -> !matrix attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %a, %c0 : !matrix
  %n = tensor.dim %b, %c1 : !matrix
  %empty = tensor.empty(%m, %n) : !matrix
  %c = family.launch @tiled ins(%a, %b : !matrix, !matrix) outs(%empty : !matrix)
  return %c : !matrix
}

func.func private @twin(%a: !matrix, %b: !matrix) -> !matrix {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : !matrix
  %n = tensor.dim %b, %c1 : !matrix
  %empty = tensor.empty(%m, %n) : !matrix
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !matrix) -> !matrix
  %c = linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%zeros : !matrix) -> !matrix
  return %c : !matrix
}
