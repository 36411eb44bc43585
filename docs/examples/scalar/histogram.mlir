// Counts the values 0 to 99; others are left out. Each cube counts 2,048 values
// in shared memory, and then adds its bins to the result.
//
//   fam-run docs/examples/scalar/histogram.mlir --check --sizes=5000

!values = !family.view<[i], i32>
!bins = !family.view<[bin], i32>

family.kernel @count(%x: !values, %counts: !bins)
    over #family.partitioning<space(i=?) units(i=32) planes(i=2) walk(i=32) cubes(i)>
    defaults {bins = 100} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %bins = family.parameter bins
  %n = family.extent %x[i] : !values
  %self = family.builtin unit_in_cube
  %units = family.builtin cube_size
  %own = family.array shared [bins] : !bins

  scf.for %bin = %self to %bins step %units {
    family.write %zero, %own[%bin] : i32, !bins
  }
  family.barrier cube

  family.for %cube {
    family.for %step in %cube {
      family.for %plane in %step {
        family.for %unit in %plane {
          %i = family.origin %unit[i]
          %value = family.read %x[%i] : !values -> i32
          %bin = arith.index_cast %value : i32 to index
          // Past the edge a read gives zero, which must not be counted.
          %inside = arith.cmpi ult, %i, %n : index
          %has_bin = arith.cmpi ult, %bin, %bins : index
          %counted = arith.andi %inside, %has_bin : i1
          scf.if %counted {
            %old = family.atomic add %one, %own[%bin] : i32, !bins
          }
        }
      }
    }
  }
  family.barrier cube

  scf.for %bin = %self to %bins step %units {
    %count = family.read %own[%bin] : !bins -> i32
    %old = family.atomic add %count, %counts[%bin] : i32, !bins
  }
}

func.func @histogram(%x: tensor<?xi32>) -> tensor<100xi32> attributes {family.reference = @twin} {
  %zeros = arith.constant dense<0> : tensor<100xi32>
  %counts = family.launch @count ins(%x : tensor<?xi32>) outs(%zeros : tensor<100xi32>)
  return %counts : tensor<100xi32>
}

func.func private @twin(%x: tensor<?xi32>) -> tensor<100xi32> {
  %zeros = arith.constant dense<0> : tensor<100xi32>
  %counts = linalg.generic {iterator_types = ["parallel", "reduction"],
      indexing_maps = [affine_map<(bin, i) -> (i)>, affine_map<(bin, i) -> (bin)>]}
      ins(%x : tensor<?xi32>) outs(%zeros : tensor<100xi32>) {
  ^bb0(%value: i32, %count: i32):
    %bin = linalg.index 0 : index
    %wide = arith.index_cast %value : i32 to index
    %hit = arith.cmpi eq, %wide, %bin : index
    %one = arith.extui %hit : i1 to i32
    %next = arith.addi %count, %one : i32
    linalg.yield %next : i32
  } -> tensor<100xi32>
  return %counts : tensor<100xi32>
}
