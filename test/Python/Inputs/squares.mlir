// The sum of the squares of the columns' sums, times 3 and times 5. That takes a
// temporary that grows with the columns, a constant, and a kernel with counters.
func.func @squares(%x: tensor<?x?xi32>) -> tensor<2xi32> {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %factors = arith.constant dense<[3, 5]> : tensor<2xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %row = tensor.empty(%n) : tensor<?xi32>
  %zeros = linalg.fill ins(%zero : i32) outs(%row : tensor<?xi32>) -> tensor<?xi32>
  %sums = linalg.reduce { arith.addi } ins(%x : tensor<?x?xi32>) outs(%zeros : tensor<?xi32>) dimensions = [0]
  %squares = linalg.mul ins(%sums, %sums : tensor<?xi32>, tensor<?xi32>) outs(%row : tensor<?xi32>) -> tensor<?xi32>
  %start = arith.constant dense<0> : tensor<i32>
  %total = linalg.reduce { arith.addi } ins(%squares : tensor<?xi32>) outs(%start : tensor<i32>) dimensions = [0]
  %pair = tensor.empty() : tensor<2xi32>
  %both = linalg.broadcast ins(%total : tensor<i32>) outs(%pair : tensor<2xi32>) dimensions = [0]
  %y = linalg.mul ins(%both, %factors : tensor<2xi32>, tensor<2xi32>) outs(%pair : tensor<2xi32>) -> tensor<2xi32>
  return %y : tensor<2xi32>
}
