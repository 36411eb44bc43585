// Programs whose right results test_edges.py states.

// Each dimension must agree, and not only the number of elements.
func.func @add(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = linalg.add ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%a : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}

// The cache must have 78 rows.
func.func @append(%cache: tensor<?x64xf32>, %new: tensor<8x64xf32>) -> tensor<?x64xf32> {
  %r = tensor.insert_slice %new into %cache[70, 0] [8, 64] [1, 1] : tensor<8x64xf32> into tensor<?x64xf32>
  return %r : tensor<?x64xf32>
}

// A dimension that is indexed by a constant keeps the size of the destination.
func.func @kept_dimension(%x: tensor<2x3xf32>, %acc: tensor<?x?xf32>, %b: tensor<2x1xf32>) -> tensor<?x1xf32> {
  %s = linalg.generic {indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (i, 0)>], iterator_types = ["parallel", "reduction"]} ins(%x : tensor<2x3xf32>) outs(%acc : tensor<?x?xf32>) {
  ^bb0(%a: f32, %t: f32):
    %r = arith.addf %a, %t : f32
    linalg.yield %r : f32
  } -> tensor<?x?xf32>
  %c = tensor.concat dim(0) %b, %s : (tensor<2x1xf32>, tensor<?x?xf32>) -> tensor<?x1xf32>
  return %c : tensor<?x1xf32>
}

// The one position of the window sums only what the window covers.
func.func @pooling_window(%x: tensor<1x?x4xf32>, %window: tensor<?xf32>) -> tensor<1x1x4xf32> {
  %z = arith.constant dense<0.0> : tensor<1x1x4xf32>
  %r = linalg.pooling_nwc_sum {strides = dense<3> : tensor<1xi64>, dilations = dense<1> : tensor<1xi64>}
      ins(%x, %window : tensor<1x?x4xf32>, tensor<?xf32>) outs(%z : tensor<1x1x4xf32>) -> tensor<1x1x4xf32>
  return %r : tensor<1x1x4xf32>
}

// The result is empty.
func.func @static_zero(%a1: tensor<0x?xf64>) -> (tensor<?xf64>) {
  %v15 = tensor.collapse_shape %a1 [[0, 1]] : tensor<0x?xf64> into tensor<?xf64>
  return %v15 : tensor<?xf64>
}

// An index outside its dimension reads zero, and no other row.
func.func @gather_outside() -> tensor<2xf32> {
  %t = arith.constant dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]]> : tensor<2x4xf32>
  %i = arith.constant dense<[5, -1]> : tensor<2xi64>
  %e = tensor.empty() : tensor<2xf32>
  %r = linalg.map ins(%i : tensor<2xi64>) outs(%e : tensor<2xf32>) (%x: i64, %o: f32) {
    %b = linalg.index 0 : index
    %j = arith.index_cast %x : i64 to index
    %y = tensor.extract %t[%b, %j] : tensor<2x4xf32>
    linalg.yield %y : f32
  }
  return %r : tensor<2xf32>
}

// Products and sums are f64.
func.func @f64_sum(%a: tensor<2x4xf32>, %b: tensor<4x2xf32>) -> tensor<2x2xf64> {
 %z = arith.constant dense<0.0> : tensor<2x2xf64>
 %r = linalg.matmul ins(%a, %b : tensor<2x4xf32>, tensor<4x2xf32>) outs(%z : tensor<2x2xf64>) -> tensor<2x2xf64>
 return %r : tensor<2x2xf64>
}

// Only the sum is rounded to bf16.
func.func @conv_bf16(%x: tensor<1x6x6x64xbf16>, %w: tensor<3x3x64x16xbf16>) -> tensor<1x4x4x16xbf16> {
  %zs = arith.constant dense<0.0> : tensor<1x4x4x16xbf16>
  %y = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<1x6x6x64xbf16>, tensor<3x3x64x16xbf16>) outs(%zs : tensor<1x4x4x16xbf16>) -> tensor<1x4x4x16xbf16>
  return %y : tensor<1x4x4x16xbf16>
}

// The body asks for a size, as torch-mlir has it do for torch.gather.
func.func @gather_dynamic_axis(%x: tensor<?xf32>, %index: tensor<4xi64>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %e = tensor.empty() : tensor<4xf32>
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%index : tensor<4xi64>) outs(%e : tensor<4xf32>) {
  ^bb0(%at: i64, %unused: f32):
    %i = arith.index_cast %at : i64 to index
    %n = tensor.dim %x, %c0 : tensor<?xf32>
    %inside = arith.cmpi slt, %i, %n : index
    cf.assert %inside, "out of range"
    %r = tensor.extract %x[%i] : tensor<?xf32>
    linalg.yield %r : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// Nothing reads the gather, so it is dropped with its assertion.
func.func @dead_gather(%t: tensor<8xf32>, %i: tensor<16xi64>) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<16xf32>
  %c8 = arith.constant 8 : index
  %f = tensor.empty() : tensor<8xf32>
  %n = linalg.exp ins(%t : tensor<8xf32>) outs(%f : tensor<8xf32>) -> tensor<8xf32>
  %g = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} ins(%i : tensor<16xi64>) outs(%e : tensor<16xf32>) {
  ^bb0(%x: i64, %o: f32):
    %k = arith.index_cast %x : i64 to index
    %ok = arith.cmpi ult, %k, %c8 : index
    cf.assert %ok, "index must be smaller than dim size"
    %v = tensor.extract %n[%k] : tensor<8xf32>
    linalg.yield %v : f32
  } -> tensor<16xf32>
  return %n : tensor<8xf32>
}

// A number is returned as a tensor of rank 0.
func.func @scalar_result(%x: tensor<4xf32>) -> (tensor<4xf32>, i64) {
  %n = arith.constant 4 : i64
  return %x, %n : tensor<4xf32>, i64
}

// Every value is exact in f32.
func.func @widen_f8e5m2(%x: tensor<8xf8E5M2>) -> tensor<8xf32> {
 %r = arith.extf %x : tensor<8xf8E5M2> to tensor<8xf32>
 return %r : tensor<8xf32>
}

func.func @scalar_arguments(%x: tensor<?xf32>, %scale: f32, %n: i32) -> (tensor<?xf32>, f32, index, i1) {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %x, %c0 : tensor<?xf32>
  %shift = arith.sitofp %n : i32 to f32
  %sum = arith.addf %scale, %shift : f32
  %all = tensor.splat %sum[%size] : tensor<?xf32>
  %y = arith.mulf %x, %all : tensor<?xf32>
  %less = arith.cmpf olt, %scale, %shift : f32
  return %y, %sum, %size, %less : tensor<?xf32>, f32, index, i1
}

func.func @signs(%x: tensor<2x3xui8>, %y: tensor<3xsi32>) -> (tensor<4x2xui8>, tensor<2x3xui8>, tensor<3xf32>) {
  %empty = tensor.empty() : tensor<3x2xui8>
  %t = linalg.transpose ins(%x : tensor<2x3xui8>) outs(%empty : tensor<3x2xui8>) permutation = [1, 0]
  %row = arith.constant dense<[[255, 7]]> : tensor<1x2xui8>
  %all = tensor.concat dim(0) %t, %row : (tensor<3x2xui8>, tensor<1x2xui8>) -> tensor<4x2xui8>
  %floats = tensor.bitcast %y : tensor<3xsi32> to tensor<3xf32>
  return %all, %x, %floats : tensor<4x2xui8>, tensor<2x3xui8>, tensor<3xf32>
}

// Only the device knows these positions, so it checks them.
func.func @move_rows(%cache: tensor<?x2xi32>, %from: index, %to: index) -> tensor<?x2xi32> {
  %rows = tensor.extract_slice %cache[%from, 0] [2, 2] [1, 1] : tensor<?x2xi32> to tensor<2x2xi32>
  %y = tensor.insert_slice %rows into %cache[%to, 0] [2, 2] [1, 1] : tensor<2x2xi32> into tensor<?x2xi32>
  return %y : tensor<?x2xi32>
}

func.func @set_element(%x: tensor<?xi32>, %value: i32) -> tensor<?xi32> {
  %c2 = arith.constant 2 : index
  %y = tensor.insert %value into %x[%c2] : tensor<?xi32>
  return %y : tensor<?xi32>
}

// What lies off the diagonal stays.
func.func @copy_diagonal(%x: tensor<3x3xi32>, %y: tensor<3x3xi32>) -> tensor<3x3xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<3x3xi32>) outs(%y : tensor<3x3xi32>) {
  ^bb0(%new: i32, %old: i32):
    linalg.yield %new : i32
  } -> tensor<3x3xi32>
  return %r : tensor<3x3xi32>
}

// The 0 becomes static only when the slice is folded.
func.func @empty_slice(%x: tensor<?x?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %none = tensor.extract_slice %x[0, 0] [%c0, %n] [2, 1] : tensor<?x?xi32> to tensor<?x?xi32>
  %y = tensor.collapse_shape %none [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  return %y : tensor<?xi32>
}

// The type hides that the second size stays 1.
func.func @pad_column(%x: tensor<2x1xi32>) -> tensor<3x?xi32> {
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32
  %y = tensor.pad %x low[1, 0] high[0, %c0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : i32
  } : tensor<2x1xi32> to tensor<3x?xi32>
  return %y : tensor<3x?xi32>
}

func.func @scan_gathered(%table: tensor<4xi32>, %keys: tensor<3xi64>, %start: tensor<3xi32>) -> tensor<3xi32> {
  %zero = arith.constant 0 : i32
  %y = linalg.generic {indexing_maps = [affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>], iterator_types = ["parallel", "reduction"]}
      ins(%keys : tensor<3xi64>) outs(%start : tensor<3xi32>) {
  ^bb0(%key: i64, %total: i32):
    %i = linalg.index 0 : index
    %k = linalg.index 1 : index
    %counts = arith.cmpi sge, %i, %k : index
    %at = arith.index_cast %key : i64 to index
    %entry = tensor.extract %table[%at] : tensor<4xi32>
    %term = arith.select %counts, %entry, %zero : i32
    %sum = arith.addi %term, %total : i32
    linalg.yield %sum : i32
  } -> tensor<3xi32>
  return %y : tensor<3xi32>
}

// No number is greater than a NaN, so a first value that is one stays.
func.func @greatest(%x: tensor<2x3xf32>, %start: tensor<2xf32>) -> tensor<2xf32> {
  %y = linalg.reduce ins(%x : tensor<2x3xf32>) outs(%start : tensor<2xf32>) dimensions = [1] (%next: f32, %best: f32) {
    %grows = arith.cmpf ogt, %next, %best : f32
    %kept = arith.select %grows, %next, %best : f32
    linalg.yield %kept : f32
  }
  return %y : tensor<2xf32>
}

// A turn for each row. The two states change places, and a number is carried.
func.func @recur(%x: tensor<?x2xi32>, %a: tensor<2xi32>, %b: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %n = tensor.dim %x, %c0 : tensor<?x2xi32>
  %r:3 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %a, %q = %b, %total = %zero) -> (tensor<2xi32>, tensor<2xi32>, i32) {
    %row = tensor.extract_slice %x[%i, 0] [1, 2] [1, 1] : tensor<?x2xi32> to tensor<2xi32>
    %next = arith.addi %p, %row : tensor<2xi32>
    %first = tensor.extract %q[%c0] : tensor<2xi32>
    %sum = arith.addi %total, %first : i32
    scf.yield %q, %next, %sum : tensor<2xi32>, tensor<2xi32>, i32
  }
  return %r#0, %r#1, %r#2 : tensor<2xi32>, tensor<2xi32>, i32
}

// Each turn has a temporary of another size.
func.func @prefixes(%x: tensor<?xi32>) -> tensor<i32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant dense<0> : tensor<i32>
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%total = %zero) -> tensor<i32> {
    %head = tensor.extract_slice %x[0] [%i] [1] : tensor<?xi32> to tensor<?xi32>
    %twice = tensor.concat dim(0) %head, %head : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    %sum = linalg.reduce { arith.addi } ins(%twice : tensor<?xi32>) outs(%total : tensor<i32>) dimensions = [0]
    scf.yield %sum : tensor<i32>
  }
  return %r : tensor<i32>
}

func.func private @double(%x: tensor<?xi32>, %turns: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %turns step %c1 iter_args(%y = %x) -> tensor<?xi32> {
    %twice = tensor.concat dim(0) %y, %y : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    scf.yield %twice : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// A loop with constant bounds may change a shape, and one with others may not.
func.func @double_thrice(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c3 = arith.constant 3 : index
  %y = call @double(%x, %c3) : (tensor<?xi32>, index) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

func.func @double_often(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %y = call @double(%x, %n) : (tensor<?xi32>, index) -> tensor<?xi32>
  return %y : tensor<?xi32>
}

// What an arm requires of sizes binds only the calls that take it.
func.func @add_if_long(%x: tensor<?xi32>, %y: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %long = arith.cmpi sgt, %n, %c2 : index
  %r = scf.if %long -> tensor<?xi32> {
    %sum = arith.addi %x, %y : tensor<?xi32>
    scf.yield %sum : tensor<?xi32>
  } else {
    scf.yield %y : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

func.func @huge(%x: tensor<?xi32>) -> tensor<?x?x?x?x?xi32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %y = tensor.splat %zero[%n, %n, %n, %n, %n] : tensor<?x?x?x?x?xi32>
  return %y : tensor<?x?x?x?x?xi32>
}
