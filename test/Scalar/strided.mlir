// A kernel sees the rank, shape and strides of a slice, and reads it in place.
//
// RUN: fam-run %s --check | FileCheck %s
// CHECK-COUNT-6: result {{[0-9]}}: ok

!x = !family.view<[m, n], i16>
!facts = !family.view<[fact], i64>

// Copies its operand, and reports its rank, extents and strides.
family.kernel @inspect(%x: !x, %y: !x, %facts: !facts)
    over #family.partitioning<space(m=? n=?) launch_units(n m, 8x1)> {
  family.for %unit {
    %m = family.origin %unit[m]
    %n = family.origin %unit[n]
    %v = family.read %x[%m, %n] : !x -> i16
    family.write %v, %y[%m, %n] : i16, !x
  }
  %rank = family.rank %x : !x
  %rows = family.extent %x[m] : !x
  %columns = family.extent %x[n] : !x
  %down = family.stride %x[m] : !x
  %across = family.stride %x[n] : !x

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %all = family.array local [5] : !family.view<[fact], index>
  family.write %rank, %all[%c0] : index, !family.view<[fact], index>
  family.write %rows, %all[%c1] : index, !family.view<[fact], index>
  family.write %columns, %all[%c2] : index, !family.view<[fact], index>
  family.write %down, %all[%c3] : index, !family.view<[fact], index>
  family.write %across, %all[%c4] : index, !family.view<[fact], index>
  %self = family.builtin unit_in_launch
  %reports = arith.cmpi ule, %self, %c4 : index
  scf.if %reports {
    %fact = family.read %all[%self] : !family.view<[fact], index> -> index
    %wide = arith.index_cast %fact : index to i64
    family.write %wide, %facts[%self] : i64, !facts
  }
}

!whole = tensor<9x20xi16>
!five = tensor<5xi64>

func.func @slices(%x: !whole) -> (tensor<4x6xi16>, !five, tensor<6x4xi16>, !five, tensor<4x3xi16>, !five)
    attributes {family.reference = @twin} {
  %facts = tensor.empty() : !five
  %part = tensor.extract_slice %x[1, 2] [4, 6] [2, 3] : !whole to tensor<4x6xi16>
  %e0 = tensor.empty() : tensor<4x6xi16>
  %plain:2 = family.launch @inspect ins(%part : tensor<4x6xi16>) outs(%e0, %facts : tensor<4x6xi16>, !five)

  %e1 = tensor.empty() : tensor<6x4xi16>
  %turned:2 = family.launch @inspect ins(%part : tensor<4x6xi16>) outs(%e1, %facts : tensor<6x4xi16>, !five)
      axes [[n, m], [m, n], [fact]]

  // A column, broadcast along the axis that it lacks.
  %column = tensor.extract_slice %x[0, 7] [4, 1] [1, 1] : !whole to tensor<4xi16>
  %e2 = tensor.empty() : tensor<4x3xi16>
  %spread:2 = family.launch @inspect ins(%column : tensor<4xi16>) outs(%e2, %facts : tensor<4x3xi16>, !five)
      axes [[m], [m, n], [fact]]
  return %plain#0, %plain#1, %turned#0, %turned#1, %spread#0, %spread#1
      : tensor<4x6xi16>, !five, tensor<6x4xi16>, !five, tensor<4x3xi16>, !five
}

func.func private @twin(%x: !whole) -> (tensor<4x6xi16>, !five, tensor<6x4xi16>, !five, tensor<4x3xi16>, !five) {
  %part = tensor.extract_slice %x[1, 2] [4, 6] [2, 3] : !whole to tensor<4x6xi16>
  %plain = arith.constant dense<[2, 4, 6, 40, 3]> : !five

  %e1 = tensor.empty() : tensor<6x4xi16>
  %transposed = linalg.transpose ins(%part : tensor<4x6xi16>) outs(%e1 : tensor<6x4xi16>) permutation = [1, 0]
  %turned = arith.constant dense<[2, 6, 4, 3, 40]> : !five

  %column = tensor.extract_slice %x[0, 7] [4, 1] [1, 1] : !whole to tensor<4xi16>
  %e2 = tensor.empty() : tensor<4x3xi16>
  %broadcast = linalg.broadcast ins(%column : tensor<4xi16>) outs(%e2 : tensor<4x3xi16>) dimensions = [1]
  %spread = arith.constant dense<[1, 4, 1, 20, 0]> : !five
  return %part, %plain, %transposed, %turned, %broadcast, %spread
      : tensor<4x6xi16>, !five, tensor<6x4xi16>, !five, tensor<4x3xi16>, !five
}
