// The memory-bound work of a transformer, and a few other passes over memory. The
// tests replace each word in capitals by a size.

!wide = tensor<ROWSxWIDTHxbf16>
!long = tensor<FEWxLENGTHxbf16>
!flat = tensor<COUNTxf32>

func.func @softmax(%x: !wide) -> !wide {
  %y = linalg.softmax dimension(1) ins(%x : !wide) outs(%x : !wide) -> !wide
  return %y : !wide
}

func.func @long_softmax(%x: !long) -> !long {
  %y = linalg.softmax dimension(1) ins(%x : !long) outs(%x : !long) -> !long
  return %y : !long
}

func.func @gate(%a: !wide, %b: !wide) -> !wide {
  %y = linalg.map ins(%a, %b : !wide, !wide) outs(%a : !wide) (%p: bf16, %q: bf16, %unused: bf16) {
    %one = arith.constant 1.0 : bf16
    %minus = arith.negf %p : bf16
    %e = math.exp %minus : bf16
    %below = arith.addf %one, %e : bf16
    %silu = arith.divf %p, %below : bf16
    %r = arith.mulf %silu, %q : bf16
    linalg.yield %r : bf16
  }
  return %y : !wide
}

func.func @transpose(%x: tensor<SIDExSIDExbf16>) -> tensor<SIDExSIDExbf16> {
  %y = linalg.transpose ins(%x : tensor<SIDExSIDExbf16>) outs(%x : tensor<SIDExSIDExbf16>) permutation = [1, 0]
  return %y : tensor<SIDExSIDExbf16>
}

func.func @sum(%x: !flat) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.reduce {arith.addf} ins(%x : !flat) outs(%zero : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

func.func @column_sums(%x: !wide) -> tensor<WIDTHxbf16> {
  %zeros = arith.constant dense<0.0> : tensor<WIDTHxbf16>
  %y = linalg.reduce {arith.addf} ins(%x : !wide) outs(%zeros : tensor<WIDTHxbf16>) dimensions = [0]
  return %y : tensor<WIDTHxbf16>
}

func.func @scan(%x: !flat) -> !flat {
  %empty = tensor.empty() : !flat
  %y = family.node "scan"(%x) into %empty axes [[n], [n]] : (!flat) -> !flat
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
  return %y : !flat
}

func.func @histogram(%keys: tensor<COUNTxi32>) -> tensor<256xi32> {
  %zeros = arith.constant dense<0> : tensor<256xi32>
  %y = family.node "histogram"(%keys) into %zeros axes [[n], [bin]] : (tensor<COUNTxi32>) -> tensor<256xi32>
  policy "bin" {
  ^bb0(%key: i32):
    %bin = arith.extsi %key : i32 to i64
    %one = arith.constant 1 : i32
    family.yield %bin, %one : i64, i32
  }
  return %y : tensor<256xi32>
}
