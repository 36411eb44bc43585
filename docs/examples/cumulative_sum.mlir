// The running sums along each row, as a node.
//
//   fam-run docs/examples/cumulative_sum.mlir --check --sizes=m=1,n=100000

!x = tensor<?x?xf32>

func.func @main(%x: !x) -> !x attributes {family.reference = @reference} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%m, %n) : !x
  %y = family.node "scan"(%x) into %empty axes [[m, n], [m, n]] : (!x) -> !x
  policy "term" {
  ^bb0(%element: f32):
    family.yield %element : f32
  } policy "identity" {
    %zero = arith.constant 0.0 : f32
    family.yield %zero : f32
  } policy "combine" {
  ^bb0(%a: f32, %b: f32):
    %sum = arith.addf %a, %b : f32
    family.yield %sum : f32
  }
  return %y : !x
}

// What --check compares the result with.
func.func private @reference(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %y = scf.for %i = %c0 to %m step %c1 iter_args(%rows = %x) -> !x {
    %done, %total = scf.for %j = %c0 to %n step %c1 iter_args(%row = %rows, %sum = %zero) -> (!x, f32) {
      %element = tensor.extract %x[%i, %j] : !x
      %next = arith.addf %sum, %element : f32
      %written = tensor.insert %next into %row[%i, %j] : !x
      scf.yield %written, %next : !x, f32
    }
    scf.yield %done : !x
  }
  return %y : !x
}
