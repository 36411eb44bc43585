// The sum of the rows, by a loop, and every other column, by a strided copy.
func.func @rows(%x: tensor<?x4xi32>) -> (tensor<4xi32>, tensor<?x2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %start = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %n = tensor.dim %x, %c0 : tensor<?x4xi32>
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%sofar = %start) -> tensor<4xi32> {
    %row = tensor.extract_slice %x[%i, 0] [1, 4] [1, 1] : tensor<?x4xi32> to tensor<4xi32>
    %next = arith.addi %sofar, %row : tensor<4xi32>
    scf.yield %next : tensor<4xi32>
  }
  %even = tensor.extract_slice %x[0, 0] [%n, 2] [1, 2] : tensor<?x4xi32> to tensor<?x2xi32>
  return %sum, %even : tensor<4xi32>, tensor<?x2xi32>
}
