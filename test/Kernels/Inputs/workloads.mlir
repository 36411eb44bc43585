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

func.func @bias(%x: !wide, %bias: tensor<WIDTHxbf16>) -> !wide {
  %rows = linalg.broadcast ins(%bias : tensor<WIDTHxbf16>) outs(%x : !wide) dimensions = [0]
  %y = linalg.add ins(%x, %rows : !wide, !wide) outs(%x : !wide) -> !wide
  return %y : !wide
}

// With as many tokens as rows, the least traffic is the size of the table.
func.func @embedding(%tokens: tensor<ROWSxi64>, %table: !wide) -> !wide {
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%tokens : tensor<ROWSxi64>) outs(%table : !wide) {
  ^bb0(%token: i64, %unused: bf16):
    %row = arith.index_cast %token : i64 to index
    %j = linalg.index 1 : index
    %r = tensor.extract %table[%row, %j] : !wide
    linalg.yield %r : bf16
  } -> !wide
  return %y : !wide
}

func.func @argmax(%x: !wide) -> (tensor<ROWSxbf16>, tensor<ROWSxi64>) {
  %values = tensor.empty() : tensor<ROWSxbf16>
  %positions = tensor.empty() : tensor<ROWSxi64>
  %y:2 = family.node "argmax"(%x) into %values, %positions axes [[m, k], [m], [m]]
      : (!wide) -> (tensor<ROWSxbf16>, tensor<ROWSxi64>)
  policy "term" {
  ^bb0(%element: bf16):
    family.yield %element : bf16
  } policy "identity" {
    %lowest = arith.constant 0xFF80 : bf16
    family.yield %lowest : bf16
  } policy "precedes" {
  ^bb0(%a: bf16, %b: bf16):
    %greater = arith.cmpf ogt, %a, %b : bf16
    family.yield %greater : i1
  }
  return %y#0, %y#1 : tensor<ROWSxbf16>, tensor<ROWSxi64>
}

!queries = tensor<2x4x128xbf16>
!cache = tensor<2x2048x128xbf16>
func.func @decode(%q: !queries, %k: !cache, %v: !cache) -> !queries {
  %page = arith.constant dense<0> : tensor<i32>
  %length = arith.constant dense<2048> : tensor<i32>
  %scale = arith.constant dense<0.125> : tensor<f32>
  %empty = tensor.empty() : !queries
  %o = family.node "attention_decode"(%q, %k, %v, %page, %length, %scale) into %empty
      axes [[h, g, d], [h, s, d], [h, s, v], [], [], [], [h, g, v]]
      : (!queries, !cache, !cache, tensor<i32>, tensor<i32>, tensor<f32>) -> !queries
  return %o : !queries
}
