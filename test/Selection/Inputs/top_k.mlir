// topk(50) of 16 x 128,256 logits, as torch-mlir exports it: a reduction with two million results.
#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map5 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map6 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map7 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map8 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map9 = affine_map<(d0, d1, d2) -> (d1, 0)>
#map10 = affine_map<(d0, d1, d2) -> (d2)>
#map11 = affine_map<(d0, d1, d2) -> ()>
module {
  func.func @main(%arg0: tensor<16x128256xf32>) -> (tensor<16x50xf32>, tensor<16x50xi64>) {
    %c0_i64 = arith.constant 0 : i64
    %c128256 = arith.constant 128256 : index
    %true = arith.constant true
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant dense<-1> : tensor<i64>
    %0 = tensor.empty() : tensor<128256xi64>
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<128256xi64>) {
    ^bb0(%out: i64):
      %35 = linalg.index 0 : index
      %36 = arith.index_cast %35 : index to i64
      linalg.yield %36 : i64
    } -> tensor<128256xi64>
    %expanded = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [16, 128256, 1] : tensor<16x128256xf32> into tensor<16x128256x1xf32>
    %expanded_1 = tensor.expand_shape %arg0 [[0], [1, 2]] output_shape [16, 1, 128256] : tensor<16x128256xf32> into tensor<16x1x128256xf32>
    %expanded_2 = tensor.expand_shape %1 [[0, 1]] output_shape [128256, 1] : tensor<128256xi64> into tensor<128256x1xi64>
    %2 = tensor.empty() : tensor<128256x128256xi1>
    %3 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%1, %expanded_2 : tensor<128256xi64>, tensor<128256x1xi64>) outs(%2 : tensor<128256x128256xi1>) {
    ^bb0(%in: i64, %in_5: i64, %out: i1):
      %35 = arith.cmpi slt, %in, %in_5 : i64
      linalg.yield %35 : i1
    } -> tensor<128256x128256xi1>
    %4 = tensor.empty() : tensor<16x128256x128256xi1>
    %5 = linalg.generic {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %expanded_1 : tensor<16x128256x1xf32>, tensor<16x1x128256xf32>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: f32, %in_5: f32, %out: i1):
      %35 = arith.cmpf ogt, %in, %in_5 : f32
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %6 = tensor.empty() : tensor<16x128256x1xi1>
    %7 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded, %expanded : tensor<16x128256x1xf32>, tensor<16x128256x1xf32>) outs(%6 : tensor<16x128256x1xi1>) {
    ^bb0(%in: f32, %in_5: f32, %out: i1):
      %35 = arith.cmpf une, %in, %in_5 : f32
      linalg.yield %35 : i1
    } -> tensor<16x128256x1xi1>
    %8 = tensor.empty() : tensor<16x1x128256xi1>
    %9 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_1, %expanded_1 : tensor<16x1x128256xf32>, tensor<16x1x128256xf32>) outs(%8 : tensor<16x1x128256xi1>) {
    ^bb0(%in: f32, %in_5: f32, %out: i1):
      %35 = arith.cmpf une, %in, %in_5 : f32
      linalg.yield %35 : i1
    } -> tensor<16x1x128256xi1>
    %10 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9 : tensor<16x1x128256xi1>) outs(%8 : tensor<16x1x128256xi1>) {
    ^bb0(%in: i1, %out: i1):
      %35 = arith.xori %in, %true : i1
      linalg.yield %35 : i1
    } -> tensor<16x1x128256xi1>
    %11 = linalg.generic {indexing_maps = [#map4, #map5, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7, %10 : tensor<16x128256x1xi1>, tensor<16x1x128256xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %35 = arith.andi %in, %in_5 : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %12 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%5, %11 : tensor<16x128256x128256xi1>, tensor<16x128256x128256xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %35 = arith.ori %in, %in_5 : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %13 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%12 : tensor<16x128256x128256xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %out: i1):
      %35 = arith.xori %in, %true : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %14 = linalg.generic {indexing_maps = [#map5, #map4, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_1, %expanded : tensor<16x1x128256xf32>, tensor<16x128256x1xf32>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: f32, %in_5: f32, %out: i1):
      %35 = arith.cmpf ogt, %in, %in_5 : f32
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %15 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%7 : tensor<16x128256x1xi1>) outs(%6 : tensor<16x128256x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %35 = arith.xori %in, %true : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x1xi1>
    %16 = linalg.generic {indexing_maps = [#map5, #map4, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%9, %15 : tensor<16x1x128256xi1>, tensor<16x128256x1xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %35 = arith.andi %in, %in_5 : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %17 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%14, %16 : tensor<16x128256x128256xi1>, tensor<16x128256x128256xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %in_5: i1, %out: i1):
      %35 = arith.ori %in, %in_5 : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %18 = linalg.generic {indexing_maps = [#map7, #map6, #map6, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3, %13, %17 : tensor<128256x128256xi1>, tensor<16x128256x128256xi1>, tensor<16x128256x128256xi1>) outs(%4 : tensor<16x128256x128256xi1>) {
    ^bb0(%in: i1, %in_5: i1, %in_6: i1, %out: i1):
      %35 = arith.select %in, %in_5, %in_6 : i1
      linalg.yield %35 : i1
    } -> tensor<16x128256x128256xi1>
    %19 = tensor.empty() : tensor<16x128256xi64>
    %20 = linalg.fill ins(%c0_i64 : i64) outs(%19 : tensor<16x128256xi64>) -> tensor<16x128256xi64>
    %21 = linalg.generic {indexing_maps = [#map6, #map8], iterator_types = ["parallel", "parallel", "reduction"]} ins(%18 : tensor<16x128256x128256xi1>) outs(%20 : tensor<16x128256xi64>) {
    ^bb0(%in: i1, %out: i64):
      %35 = arith.extui %in : i1 to i64
      %36 = arith.addi %35, %out : i64
      linalg.yield %36 : i64
    } -> tensor<16x128256xi64>
    %expanded_3 = tensor.expand_shape %21 [[0], [1, 2]] output_shape [16, 1, 128256] : tensor<16x128256xi64> into tensor<16x1x128256xi64>
    %22 = tensor.empty() : tensor<50xi64>
    %23 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%22 : tensor<50xi64>) {
    ^bb0(%out: i64):
      %35 = linalg.index 0 : index
      %36 = arith.index_cast %35 : index to i64
      linalg.yield %36 : i64
    } -> tensor<50xi64>
    %expanded_4 = tensor.expand_shape %23 [[0, 1]] output_shape [50, 1] : tensor<50xi64> into tensor<50x1xi64>
    %24 = tensor.empty() : tensor<16x50x128256xi1>
    %25 = linalg.generic {indexing_maps = [#map5, #map9, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_3, %expanded_4 : tensor<16x1x128256xi64>, tensor<50x1xi64>) outs(%24 : tensor<16x50x128256xi1>) {
    ^bb0(%in: i64, %in_5: i64, %out: i1):
      %35 = arith.cmpi eq, %in, %in_5 : i64
      linalg.yield %35 : i1
    } -> tensor<16x50x128256xi1>
    %26 = tensor.empty() : tensor<16x50x128256xi64>
    %27 = linalg.generic {indexing_maps = [#map6, #map10, #map11, #map6], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25, %1, %cst_0 : tensor<16x50x128256xi1>, tensor<128256xi64>, tensor<i64>) outs(%26 : tensor<16x50x128256xi64>) {
    ^bb0(%in: i1, %in_5: i64, %in_6: i64, %out: i64):
      %35 = arith.select %in, %in_5, %in_6 : i64
      linalg.yield %35 : i64
    } -> tensor<16x50x128256xi64>
    %28 = tensor.empty() : tensor<16x50xi64>
    %29 = linalg.fill ins(%c0_i64 : i64) outs(%28 : tensor<16x50xi64>) -> tensor<16x50xi64>
    %30 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%28 : tensor<16x50xi64>) -> tensor<16x50xi64>
    %31:2 = linalg.generic {indexing_maps = [#map6, #map8, #map8], iterator_types = ["parallel", "parallel", "reduction"]} ins(%27 : tensor<16x50x128256xi64>) outs(%30, %29 : tensor<16x50xi64>, tensor<16x50xi64>) {
    ^bb0(%in: i64, %out: i64, %out_5: i64):
      %35 = linalg.index 2 : index
      %36 = arith.index_cast %35 : index to i64
      %37 = arith.maxsi %in, %out : i64
      %38 = arith.cmpi sgt, %in, %out : i64
      %39 = arith.select %38, %36, %out_5 : i64
      linalg.yield %37, %39 : i64, i64
    } -> (tensor<16x50xi64>, tensor<16x50xi64>)
    %32 = tensor.empty() : tensor<16x50xf32>
    %33 = linalg.fill ins(%cst : f32) outs(%32 : tensor<16x50xf32>) -> tensor<16x50xf32>
    %34 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%31#0 : tensor<16x50xi64>) outs(%33 : tensor<16x50xf32>) {
    ^bb0(%in: i64, %out: f32):
      %35 = linalg.index 0 : index
      %36 = arith.index_cast %in : i64 to index
      %37 = arith.cmpi slt, %36, %c128256 : index
      cf.assert %37, "index must be smaller than dim size"
      %38 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %38, "index must be larger or equal to 0"
      %extracted = tensor.extract %arg0[%35, %36] : tensor<16x128256xf32>
      linalg.yield %extracted : f32
    } -> tensor<16x50xf32>
    return %34, %31#0 : tensor<16x50xf32>, tensor<16x50xi64>
  }
}
