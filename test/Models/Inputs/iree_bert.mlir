#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map4 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map5 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map6 = affine_map<(d0, d1, d2) -> (d2)>
#map7 = affine_map<(d0) -> (d0)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map9 = affine_map<(d0, d1, d2, d3) -> ()>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map11 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map12 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, 0)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map14 = affine_map<()[s0, s1] -> (s0 * s1)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map16 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map17 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<?x?xi64>, %arg1: tensor<?x?xi64>) -> (tensor<?x?x8xf32>, tensor<?x8xf32>) {
    %c32_i64 = arith.constant 32 : i64
    %c8_i64 = arith.constant 8 : i64
    %c4_i64 = arith.constant 4 : i64
    %c2_i64 = arith.constant 2 : i64
    %c-1_i64 = arith.constant -1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c-1 = arith.constant -1 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c2 = arith.constant 2 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c3 = arith.constant 3 : index
    %cst_1 = arith.constant 0xFF800000 : f32
    %cst_2 = arith.constant 1.41421354 : f32
    %cst_3 = arith.constant 1.000000e+00 : f32
    %cst_4 = arith.constant 5.000000e-01 : f32
    %cst_5 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_6 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_7 = arith.constant dense<true> : tensor<i1>
    %cst_8 = arith.constant dense_resource<torch_tensor_8_torch.float32_11> : tensor<8xf32>
    %cst_9 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_5> : tensor<8x8xf32>
    %cst_10 = arith.constant dense_resource<torch_tensor_8_torch.float32_10> : tensor<8xf32>
    %cst_11 = arith.constant dense_resource<torch_tensor_8_torch.float32_9> : tensor<8xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_torch.float32_8> : tensor<8xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_8_32_torch.float32> : tensor<8x32xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_32_torch.float32> : tensor<32xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_32_8_torch.float32> : tensor<32x8xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_8_torch.float32_7> : tensor<8xf32>
    %cst_17 = arith.constant dense_resource<torch_tensor_8_torch.float32_6> : tensor<8xf32>
    %cst_18 = arith.constant dense_resource<torch_tensor_8_torch.float32_5> : tensor<8xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_4> : tensor<8x8xf32>
    %cst_20 = arith.constant 0xFFF0000000000000 : f64
    %cst_21 = arith.constant dense_resource<torch_tensor_8_torch.float32_4> : tensor<8xf32>
    %cst_22 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_3> : tensor<8x8xf32>
    %cst_23 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_2> : tensor<8x8xf32>
    %cst_25 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_26 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_1> : tensor<8x8xf32>
    %cst_27 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_28 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_29 = arith.constant 9.9999999999999998E-13 : f64
    %cst_30 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_31 = arith.constant dense_resource<torch_tensor_2_8_torch.float32> : tensor<2x8xf32>
    %cst_32 = arith.constant dense_resource<torch_tensor_16_8_torch.float32> : tensor<16x8xf32>
    %cst_33 = arith.constant dense_resource<torch_tensor_1_8_torch.int64_1> : tensor<1x8xi64>
    %cst_34 = arith.constant dense_resource<torch_tensor_1_8_torch.int64> : tensor<1x8xi64>
    %cst_35 = arith.constant 8.000000e+00 : f64
    %cst_36 = arith.constant 8.000000e+00 : f32
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xi64>
    %0 = arith.index_cast %dim : index to i64
    %dim_37 = tensor.dim %arg0, %c1 : tensor<?x?xi64>
    %1 = arith.index_cast %dim_37 : index to i64
    %2 = arith.cmpi slt, %dim_37, %c0 : index
    %3 = arith.addi %dim_37, %c8 : index
    %4 = arith.select %2, %3, %dim_37 : index
    %5 = arith.cmpi slt, %4, %c0 : index
    %6 = arith.select %5, %c-1, %4 : index
    %7 = arith.minsi %6, %c8 : index
    %8 = arith.maxsi %7, %c0 : index
    %extracted_slice = tensor.extract_slice %cst_34[0, 0] [1, %8] [1, 1] : tensor<1x8xi64> to tensor<1x?xi64>
    %9 = tensor.empty(%8) : tensor<1x?xi64>
    %10 = linalg.fill ins(%c0_i64 : i64) outs(%9 : tensor<1x?xi64>) -> tensor<1x?xi64>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<1x?xi64>) outs(%10 : tensor<1x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      %174 = arith.index_cast %in : i64 to index
      %175 = arith.cmpi slt, %174, %c8 : index
      cf.assert %175, "index must be smaller than dim size"
      %176 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %176, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_33[%c0, %174] : tensor<1x8xi64>
      linalg.yield %extracted : i64
    } -> tensor<1x?xi64>
    %12 = arith.cmpi slt, %0, %c0_i64 : i64
    %13 = arith.select %12, %c1, %dim : index
    %14 = tensor.empty(%13, %dim_37) : tensor<?x?xi64>
    %collapsed = tensor.collapse_shape %11 [[0, 1]] : tensor<1x?xi64> into tensor<?xi64>
    %15 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<?xi64>) outs(%14 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<?x?xi64>
    %16 = tensor.empty(%dim, %dim_37) : tensor<?x?x8xf32>
    %17 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x?xi64>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %174 = arith.index_cast %in : i64 to index
      %175 = linalg.index 2 : index
      %176 = arith.cmpi slt, %174, %c16 : index
      cf.assert %176, "index must be smaller than dim size"
      %177 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %177, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_32[%174, %175] : tensor<16x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x8xf32>
    %18 = tensor.empty(%13, %dim_37) : tensor<?x?x8xf32>
    %19 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<?x?xi64>) outs(%18 : tensor<?x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %174 = arith.index_cast %in : i64 to index
      %175 = linalg.index 2 : index
      %176 = arith.cmpi slt, %174, %c2 : index
      cf.assert %176, "index must be smaller than dim size"
      %177 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %177, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_31[%174, %175] : tensor<2x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x8xf32>
    %20 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17, %19 : tensor<?x?x8xf32>, tensor<?x?x8xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %21 = tensor.empty(%8) : tensor<1x?x8xf32>
    %22 = linalg.generic {indexing_maps = [#map2, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%extracted_slice : tensor<1x?xi64>) outs(%21 : tensor<1x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %174 = arith.index_cast %in : i64 to index
      %175 = linalg.index 2 : index
      %176 = arith.cmpi slt, %174, %c8 : index
      cf.assert %176, "index must be smaller than dim size"
      %177 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %177, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_30[%174, %175] : tensor<8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x?x8xf32>
    %23 = linalg.generic {indexing_maps = [#map3, #map4, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%20, %22 : tensor<?x?x8xf32>, tensor<1x?x8xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %24 = tensor.empty(%dim, %dim_37) : tensor<?x?x8xf64>
    %25 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%23 : tensor<?x?x8xf32>) outs(%24 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %174 = arith.extf %in : f32 to f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %26 = tensor.empty(%dim, %dim_37) : tensor<?x?x1xf64>
    %27 = linalg.fill ins(%cst : f64) outs(%26 : tensor<?x?x1xf64>) -> tensor<?x?x1xf64>
    %28 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%25 : tensor<?x?x8xf64>) outs(%27 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %29 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%28 : tensor<?x?x1xf64>) outs(%26 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %30 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%25, %29 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%24 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.subf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %31 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%30, %30 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%24 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.mulf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %32 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%31 : tensor<?x?x8xf64>) outs(%27 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %33 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%32 : tensor<?x?x1xf64>) outs(%26 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %34 = tensor.empty(%dim, %dim_37) : tensor<?x?x1xf32>
    %35 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%33 : tensor<?x?x1xf64>) outs(%34 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %174 = arith.truncf %in : f64 to f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %36 = linalg.fill ins(%cst_0 : f32) outs(%34 : tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %37 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%23 : tensor<?x?x8xf32>) outs(%36 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.addf %in, %out : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %38 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%37 : tensor<?x?x1xf32>) outs(%34 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.divf %in, %cst_36 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %39 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%35 : tensor<?x?x1xf32>) outs(%34 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.truncf %cst_29 : f64 to f32
      %175 = arith.addf %in, %174 : f32
      linalg.yield %175 : f32
    } -> tensor<?x?x1xf32>
    %40 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%39 : tensor<?x?x1xf32>) outs(%34 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = math.rsqrt %in : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %41 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%23, %38 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.subf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %42 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%41, %40 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %43 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%42, %cst_28 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %44 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%43, %cst_27 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%16 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %dim_38 = tensor.dim %arg1, %c0 : tensor<?x?xi64>
    %dim_39 = tensor.dim %arg1, %c1 : tensor<?x?xi64>
    %45 = tensor.empty(%dim_38, %dim_39) : tensor<?x?xi1>
    %46 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%arg1 : tensor<?x?xi64>) outs(%45 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %out: i1):
      %174 = arith.cmpi ne, %in, %c0_i64 : i64
      linalg.yield %174 : i1
    } -> tensor<?x?xi1>
    %47 = tensor.empty(%dim) : tensor<?xi64>
    %48 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel"]} outs(%47 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %174 = linalg.index 0 : index
      %175 = arith.index_cast %174 : index to i64
      linalg.yield %175 : i64
    } -> tensor<?xi64>
    %49 = tensor.empty(%dim_37) : tensor<?xi64>
    %50 = linalg.generic {indexing_maps = [#map7], iterator_types = ["parallel"]} outs(%49 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %174 = linalg.index 0 : index
      %175 = arith.index_cast %174 : index to i64
      linalg.yield %175 : i64
    } -> tensor<?xi64>
    %expanded = tensor.expand_shape %48 [[0, 1, 2, 3]] output_shape [%dim, 1, 1, 1] : tensor<?xi64> into tensor<?x1x1x1xi64>
    %expanded_40 = tensor.expand_shape %50 [[0, 1, 2, 3]] output_shape [1, 1, %dim_37, 1] : tensor<?xi64> into tensor<1x1x?x1xi64>
    %expanded_41 = tensor.expand_shape %50 [[0, 1, 2, 3]] output_shape [1, 1, 1, %dim_37] : tensor<?xi64> into tensor<1x1x1x?xi64>
    %51 = tensor.empty(%dim_37) : tensor<1x1x?x1xi1>
    %52 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_40 : tensor<1x1x?x1xi64>) outs(%51 : tensor<1x1x?x1xi1>) {
    ^bb0(%in: i64, %out: i1):
      %174 = arith.cmpi sge, %in, %c0_i64 : i64
      linalg.yield %174 : i1
    } -> tensor<1x1x?x1xi1>
    %53 = linalg.generic {indexing_maps = [#map9, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_7, %52 : tensor<i1>, tensor<1x1x?x1xi1>) outs(%51 : tensor<1x1x?x1xi1>) {
    ^bb0(%in: i1, %in_96: i1, %out: i1):
      %174 = arith.andi %in, %in_96 : i1
      linalg.yield %174 : i1
    } -> tensor<1x1x?x1xi1>
    %dim_42 = tensor.dim %expanded, %c0 : tensor<?x1x1x1xi64>
    %dim_43 = tensor.dim %expanded_41, %c3 : tensor<1x1x1x?xi64>
    %54 = tensor.empty(%dim_42, %dim_43) : tensor<?x1x1x?xi1>
    %55 = linalg.generic {indexing_maps = [#map10, #map11, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded, %expanded_41 : tensor<?x1x1x1xi64>, tensor<1x1x1x?xi64>) outs(%54 : tensor<?x1x1x?xi1>) {
    ^bb0(%in: i64, %in_96: i64, %out: i1):
      %174 = arith.cmpi slt, %in, %c0_i64 : i64
      %175 = arith.index_cast %dim_38 : index to i64
      %176 = arith.addi %in, %175 : i64
      %177 = arith.select %174, %176, %in : i64
      %178 = arith.index_cast %177 : i64 to index
      %179 = arith.cmpi slt, %in_96, %c0_i64 : i64
      %180 = arith.index_cast %dim_39 : index to i64
      %181 = arith.addi %in_96, %180 : i64
      %182 = arith.select %179, %181, %in_96 : i64
      %183 = arith.index_cast %182 : i64 to index
      %extracted = tensor.extract %46[%178, %183] : tensor<?x?xi1>
      linalg.yield %extracted : i1
    } -> tensor<?x1x1x?xi1>
    %56 = tensor.empty(%dim_42, %dim_37, %dim_43) : tensor<?x1x?x?xi1>
    %57 = linalg.generic {indexing_maps = [#map12, #map13, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%53, %55 : tensor<1x1x?x1xi1>, tensor<?x1x1x?xi1>) outs(%56 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i1, %in_96: i1, %out: i1):
      %174 = arith.andi %in, %in_96 : i1
      linalg.yield %174 : i1
    } -> tensor<?x1x?x?xi1>
    %58 = arith.muli %0, %1 : i64
    %collapsed_44 = tensor.collapse_shape %44 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %59 = tensor.empty() : tensor<8x8xf32>
    %transposed = linalg.transpose ins(%cst_26 : tensor<8x8xf32>) outs(%59 : tensor<8x8xf32>) permutation = [1, 0] 
    %60 = affine.apply #map14()[%dim, %dim_37]
    %61 = tensor.empty(%60) : tensor<?x8xf32>
    %62 = linalg.fill ins(%cst_0 : f32) outs(%61 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %63 = linalg.matmul ins(%collapsed_44, %transposed : tensor<?x8xf32>, tensor<8x8xf32>) outs(%62 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %64 = arith.index_cast %58 : i64 to index
    %65 = tensor.empty(%64) : tensor<?x8xf32>
    %66 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_25 : tensor<8xf32>) outs(%65 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %67 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%63, %66 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%61 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %from_elements = tensor.from_elements %0, %1, %c8_i64 : tensor<3xi64>
    %reshape = tensor.reshape %67(%from_elements) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %collapsed_45 = tensor.collapse_shape %reshape [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %from_elements_46 = tensor.from_elements %0, %1, %c-1_i64, %c4_i64 : tensor<4xi64>
    %reshape_47 = tensor.reshape %collapsed_45(%from_elements_46) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %68 = tensor.empty(%dim, %dim_37) : tensor<?x2x?x4xf32>
    %transposed_48 = linalg.transpose ins(%reshape_47 : tensor<?x?x2x4xf32>) outs(%68 : tensor<?x2x?x4xf32>) permutation = [0, 2, 1, 3] 
    %transposed_49 = linalg.transpose ins(%cst_24 : tensor<8x8xf32>) outs(%59 : tensor<8x8xf32>) permutation = [1, 0] 
    %69 = linalg.matmul ins(%collapsed_44, %transposed_49 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%62 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %70 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_23 : tensor<8xf32>) outs(%65 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %71 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%69, %70 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%61 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %reshape_50 = tensor.reshape %71(%from_elements) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %collapsed_51 = tensor.collapse_shape %reshape_50 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %reshape_52 = tensor.reshape %collapsed_51(%from_elements_46) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %transposed_53 = linalg.transpose ins(%cst_22 : tensor<8x8xf32>) outs(%59 : tensor<8x8xf32>) permutation = [1, 0] 
    %72 = linalg.matmul ins(%collapsed_44, %transposed_53 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%62 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %73 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_21 : tensor<8xf32>) outs(%65 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %74 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%72, %73 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%61 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %reshape_54 = tensor.reshape %74(%from_elements) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %collapsed_55 = tensor.collapse_shape %reshape_54 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %reshape_56 = tensor.reshape %collapsed_55(%from_elements_46) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %transposed_57 = linalg.transpose ins(%reshape_56 : tensor<?x?x2x4xf32>) outs(%68 : tensor<?x2x?x4xf32>) permutation = [0, 2, 1, 3] 
    %75 = tensor.empty(%dim, %dim_37) : tensor<?x2x4x?xf32>
    %transposed_58 = linalg.transpose ins(%reshape_52 : tensor<?x?x2x4xf32>) outs(%75 : tensor<?x2x4x?xf32>) permutation = [0, 2, 3, 1] 
    %76 = arith.muli %0, %c2_i64 : i64
    %collapsed_59 = tensor.collapse_shape %transposed_48 [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %from_elements_60 = tensor.from_elements %76, %1, %c4_i64 : tensor<3xi64>
    %reshape_61 = tensor.reshape %collapsed_59(%from_elements_60) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x4xf32>
    %collapsed_62 = tensor.collapse_shape %transposed_58 [[0, 1, 2, 3]] : tensor<?x2x4x?xf32> into tensor<?xf32>
    %from_elements_63 = tensor.from_elements %76, %c4_i64, %1 : tensor<3xi64>
    %reshape_64 = tensor.reshape %collapsed_62(%from_elements_63) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x4x?xf32>
    %77 = arith.index_cast %76 : i64 to index
    %78 = tensor.empty(%77, %dim_37, %dim_37) : tensor<?x?x?xf32>
    %79 = linalg.fill ins(%cst_0 : f32) outs(%78 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %80 = linalg.batch_matmul ins(%reshape_61, %reshape_64 : tensor<?x?x4xf32>, tensor<?x4x?xf32>) outs(%79 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %collapsed_65 = tensor.collapse_shape %80 [[0, 1, 2]] : tensor<?x?x?xf32> into tensor<?xf32>
    %from_elements_66 = tensor.from_elements %0, %c2_i64, %1, %1 : tensor<4xi64>
    %reshape_67 = tensor.reshape %collapsed_65(%from_elements_66) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x?xf32>
    %81 = tensor.empty(%dim, %dim_37, %dim_37) : tensor<?x2x?x?xf32>
    %82 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_67 : tensor<?x2x?x?xf32>) outs(%81 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.mulf %in, %cst_4 : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %83 = tensor.empty(%dim_42, %dim_37, %dim_43) : tensor<?x2x?x?xf32>
    %84 = linalg.generic {indexing_maps = [#map15, #map8, #map9, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%57, %82, %cst_6 : tensor<?x1x?x?xi1>, tensor<?x2x?x?xf32>, tensor<f32>) outs(%83 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_96: f32, %in_97: f32, %out: f32):
      %174 = arith.select %in, %in_96, %in_97 : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %85 = tensor.empty(%dim_42, %dim_37) : tensor<?x2x?xi64>
    %86 = linalg.fill ins(%c0_i64 : i64) outs(%85 : tensor<?x2x?xi64>) -> tensor<?x2x?xi64>
    %87 = tensor.empty(%dim_42, %dim_37) : tensor<?x2x?xf32>
    %88 = linalg.fill ins(%cst_1 : f32) outs(%87 : tensor<?x2x?xf32>) -> tensor<?x2x?xf32>
    %89:2 = linalg.generic {indexing_maps = [#map8, #map16, #map16], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%84 : tensor<?x2x?x?xf32>) outs(%88, %86 : tensor<?x2x?xf32>, tensor<?x2x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_96: i64):
      %174 = linalg.index 3 : index
      %175 = arith.index_cast %174 : index to i64
      %176 = arith.maximumf %in, %out : f32
      %177 = arith.cmpf ogt, %in, %out : f32
      %178 = arith.select %177, %175, %out_96 : i64
      linalg.yield %176, %178 : f32, i64
    } -> (tensor<?x2x?xf32>, tensor<?x2x?xi64>)
    %expanded_68 = tensor.expand_shape %89#0 [[0], [1], [2, 3]] output_shape [%dim_42, 2, %dim_37, 1] : tensor<?x2x?xf32> into tensor<?x2x?x1xf32>
    %90 = linalg.generic {indexing_maps = [#map8, #map17, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%84, %expanded_68 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%83 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.subf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %91 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%90 : tensor<?x2x?x?xf32>) outs(%83 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = math.exp %in : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %92 = tensor.empty(%dim_42, %dim_37) : tensor<?x2x?x1xi1>
    %93 = linalg.generic {indexing_maps = [#map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_68 : tensor<?x2x?x1xf32>) outs(%92 : tensor<?x2x?x1xi1>) {
    ^bb0(%in: f32, %out: i1):
      %174 = arith.extf %in : f32 to f64
      %175 = arith.cmpf oeq, %174, %cst_20 : f64
      linalg.yield %175 : i1
    } -> tensor<?x2x?x1xi1>
    %94 = tensor.empty(%dim_42, %dim_37) : tensor<?x2x?x1xf32>
    %95 = linalg.fill ins(%cst_0 : f32) outs(%94 : tensor<?x2x?x1xf32>) -> tensor<?x2x?x1xf32>
    %96 = linalg.generic {indexing_maps = [#map8, #map17], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%91 : tensor<?x2x?x?xf32>) outs(%95 : tensor<?x2x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.addf %in, %out : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x1xf32>
    %97 = linalg.generic {indexing_maps = [#map8, #map17, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%91, %96 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%83 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.divf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %98 = linalg.generic {indexing_maps = [#map17, #map9, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%93, %cst_5, %97 : tensor<?x2x?x1xi1>, tensor<f32>, tensor<?x2x?x?xf32>) outs(%83 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_96: f32, %in_97: f32, %out: f32):
      %174 = arith.select %in, %in_96, %in_97 : f32
      linalg.yield %174 : f32
    } -> tensor<?x2x?x?xf32>
    %collapsed_69 = tensor.collapse_shape %98 [[0, 1, 2, 3]] : tensor<?x2x?x?xf32> into tensor<?xf32>
    %from_elements_70 = tensor.from_elements %76, %1, %1 : tensor<3xi64>
    %reshape_71 = tensor.reshape %collapsed_69(%from_elements_70) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %collapsed_72 = tensor.collapse_shape %transposed_57 [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %reshape_73 = tensor.reshape %collapsed_72(%from_elements_60) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x4xf32>
    %99 = tensor.empty(%77, %dim_37) : tensor<?x?x4xf32>
    %100 = linalg.fill ins(%cst_0 : f32) outs(%99 : tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %101 = linalg.batch_matmul ins(%reshape_71, %reshape_73 : tensor<?x?x?xf32>, tensor<?x?x4xf32>) outs(%100 : tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %collapsed_74 = tensor.collapse_shape %101 [[0, 1, 2]] : tensor<?x?x4xf32> into tensor<?xf32>
    %from_elements_75 = tensor.from_elements %0, %c2_i64, %1, %c4_i64 : tensor<4xi64>
    %reshape_76 = tensor.reshape %collapsed_74(%from_elements_75) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x4xf32>
    %collapsed_77 = tensor.collapse_shape %reshape_76 [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %from_elements_78 = tensor.from_elements %0, %c-1_i64, %1, %c4_i64 : tensor<4xi64>
    %reshape_79 = tensor.reshape %collapsed_77(%from_elements_78) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x4xf32>
    %102 = tensor.empty(%dim, %dim_37) : tensor<?x?x2x4xf32>
    %transposed_80 = linalg.transpose ins(%reshape_79 : tensor<?x2x?x4xf32>) outs(%102 : tensor<?x?x2x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_81 = tensor.collapse_shape %transposed_80 [[0, 1, 2, 3]] : tensor<?x?x2x4xf32> into tensor<?xf32>
    %reshape_82 = tensor.reshape %collapsed_81(%from_elements) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %collapsed_83 = tensor.collapse_shape %reshape_82 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %transposed_84 = linalg.transpose ins(%cst_19 : tensor<8x8xf32>) outs(%59 : tensor<8x8xf32>) permutation = [1, 0] 
    %103 = affine.apply #map14()[%dim, %dim_37]
    %104 = tensor.empty(%103) : tensor<?x8xf32>
    %105 = linalg.fill ins(%cst_0 : f32) outs(%104 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %106 = linalg.matmul ins(%collapsed_83, %transposed_84 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%105 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %107 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_18 : tensor<8xf32>) outs(%65 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %108 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%106, %107 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%104 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %reshape_85 = tensor.reshape %108(%from_elements) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %109 = tensor.empty(%dim, %dim_37) : tensor<?x?x8xf32>
    %110 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_85, %44 : tensor<?x?x8xf32>, tensor<?x?x8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %111 = tensor.empty(%dim, %dim_37) : tensor<?x?x8xf64>
    %112 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%110 : tensor<?x?x8xf32>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %174 = arith.extf %in : f32 to f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %113 = tensor.empty(%dim, %dim_37) : tensor<?x?x1xf64>
    %114 = linalg.fill ins(%cst : f64) outs(%113 : tensor<?x?x1xf64>) -> tensor<?x?x1xf64>
    %115 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%112 : tensor<?x?x8xf64>) outs(%114 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %116 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%115 : tensor<?x?x1xf64>) outs(%113 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %117 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%112, %116 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.subf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %118 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%117, %117 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.mulf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %119 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%118 : tensor<?x?x8xf64>) outs(%114 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %120 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%119 : tensor<?x?x1xf64>) outs(%113 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %121 = tensor.empty(%dim, %dim_37) : tensor<?x?x1xf32>
    %122 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%120 : tensor<?x?x1xf64>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %174 = arith.truncf %in : f64 to f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %123 = linalg.fill ins(%cst_0 : f32) outs(%121 : tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %124 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%110 : tensor<?x?x8xf32>) outs(%123 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.addf %in, %out : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %125 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%124 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.divf %in, %cst_36 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %126 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%122 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.truncf %cst_29 : f64 to f32
      %175 = arith.addf %in, %174 : f32
      linalg.yield %175 : f32
    } -> tensor<?x?x1xf32>
    %127 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%126 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = math.rsqrt %in : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %128 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%110, %125 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.subf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %129 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%128, %127 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %130 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%129, %cst_17 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %131 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%130, %cst_16 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %collapsed_86 = tensor.collapse_shape %131 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %132 = tensor.empty() : tensor<8x32xf32>
    %transposed_87 = linalg.transpose ins(%cst_15 : tensor<32x8xf32>) outs(%132 : tensor<8x32xf32>) permutation = [1, 0] 
    %133 = affine.apply #map14()[%dim, %dim_37]
    %134 = tensor.empty(%133) : tensor<?x32xf32>
    %135 = linalg.fill ins(%cst_0 : f32) outs(%134 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %136 = linalg.matmul ins(%collapsed_86, %transposed_87 : tensor<?x8xf32>, tensor<8x32xf32>) outs(%135 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %137 = tensor.empty(%64) : tensor<?x32xf32>
    %138 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_14 : tensor<32xf32>) outs(%137 : tensor<?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x32xf32>
    %139 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%136, %138 : tensor<?x32xf32>, tensor<?x32xf32>) outs(%134 : tensor<?x32xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x32xf32>
    %from_elements_88 = tensor.from_elements %0, %1, %c32_i64 : tensor<3xi64>
    %reshape_89 = tensor.reshape %139(%from_elements_88) : (tensor<?x32xf32>, tensor<3xi64>) -> tensor<?x?x32xf32>
    %140 = tensor.empty(%dim, %dim_37) : tensor<?x?x32xf32>
    %141 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_89 : tensor<?x?x32xf32>) outs(%140 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.divf %in, %cst_2 : f32
      %175 = math.erf %174 : f32
      %176 = arith.addf %175, %cst_3 : f32
      %177 = arith.mulf %176, %cst_4 : f32
      %178 = arith.mulf %in, %177 : f32
      linalg.yield %178 : f32
    } -> tensor<?x?x32xf32>
    %collapsed_90 = tensor.collapse_shape %141 [[0, 1], [2]] : tensor<?x?x32xf32> into tensor<?x32xf32>
    %142 = tensor.empty() : tensor<32x8xf32>
    %transposed_91 = linalg.transpose ins(%cst_13 : tensor<8x32xf32>) outs(%142 : tensor<32x8xf32>) permutation = [1, 0] 
    %143 = affine.apply #map14()[%dim, %dim_37]
    %144 = tensor.empty(%143) : tensor<?x8xf32>
    %145 = linalg.fill ins(%cst_0 : f32) outs(%144 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %146 = linalg.matmul ins(%collapsed_90, %transposed_91 : tensor<?x32xf32>, tensor<32x8xf32>) outs(%145 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %147 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_12 : tensor<8xf32>) outs(%65 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %148 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%146, %147 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%144 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %reshape_92 = tensor.reshape %148(%from_elements) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %149 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_92, %131 : tensor<?x?x8xf32>, tensor<?x?x8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %150 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%149 : tensor<?x?x8xf32>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %174 = arith.extf %in : f32 to f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %151 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%150 : tensor<?x?x8xf64>) outs(%114 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %152 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%151 : tensor<?x?x1xf64>) outs(%113 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %153 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%150, %152 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.subf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %154 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%153, %153 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%111 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_96: f64, %out: f64):
      %174 = arith.mulf %in, %in_96 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x8xf64>
    %155 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%154 : tensor<?x?x8xf64>) outs(%114 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.addf %in, %out : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %156 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%155 : tensor<?x?x1xf64>) outs(%113 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %174 = arith.divf %in, %cst_35 : f64
      linalg.yield %174 : f64
    } -> tensor<?x?x1xf64>
    %157 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%156 : tensor<?x?x1xf64>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %174 = arith.truncf %in : f64 to f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %158 = linalg.generic {indexing_maps = [#map3, #map5], iterator_types = ["parallel", "parallel", "reduction"]} ins(%149 : tensor<?x?x8xf32>) outs(%123 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.addf %in, %out : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %159 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%158 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.divf %in, %cst_36 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %160 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%157 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = arith.truncf %cst_29 : f64 to f32
      %175 = arith.addf %in, %174 : f32
      linalg.yield %175 : f32
    } -> tensor<?x?x1xf32>
    %161 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%160 : tensor<?x?x1xf32>) outs(%121 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = math.rsqrt %in : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x1xf32>
    %162 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%149, %159 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.subf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %163 = linalg.generic {indexing_maps = [#map3, #map5, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%162, %161 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %164 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%163, %cst_11 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.mulf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %165 = linalg.generic {indexing_maps = [#map3, #map6, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%164, %cst_10 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%109 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x?x8xf32>
    %166 = arith.minsi %1, %c0_i64 : i64
    %167 = arith.index_cast %166 : i64 to index
    %extracted_slice_93 = tensor.extract_slice %165[0, %167, 0] [%dim, 1, 8] [1, 1, 1] : tensor<?x?x8xf32> to tensor<?x1x8xf32>
    %collapsed_94 = tensor.collapse_shape %extracted_slice_93 [[0, 1], [2]] : tensor<?x1x8xf32> into tensor<?x8xf32>
    %transposed_95 = linalg.transpose ins(%cst_9 : tensor<8x8xf32>) outs(%59 : tensor<8x8xf32>) permutation = [1, 0] 
    %168 = tensor.empty(%dim) : tensor<?x8xf32>
    %169 = linalg.fill ins(%cst_0 : f32) outs(%168 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %170 = linalg.matmul ins(%collapsed_94, %transposed_95 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%169 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %171 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel"]} ins(%cst_8 : tensor<8xf32>) outs(%168 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %172 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel", "parallel"]} ins(%170, %171 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%168 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_96: f32, %out: f32):
      %174 = arith.addf %in, %in_96 : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    %173 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%172 : tensor<?x8xf32>) outs(%168 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      %174 = math.tanh %in : f32
      linalg.yield %174 : f32
    } -> tensor<?x8xf32>
    return %165, %173 : tensor<?x?x8xf32>, tensor<?x8xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32_11: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_5: "0x04000000C794273E321E803E2F35BBBD875F5EBE9F2B0D3C63D5CA3D5C993FBEA1AC03BE96B282BEF65F08BE646422BD2BBFDF3E7F1A13BC67E66DBE0F86F2BD04B8183E2B1873BE275C28BEBADBF73D74D84ABEB3934FBD0B8F2D3C0EA6A93E5BD9B73D3D734E3D805AE8BE0FF2643E94D32E3DBDF07C3D5B6E14BEEDAC60BEA35058BEF3BEAB3E284D733DC7CC1D3E15A3DBBC7B1D1C3DC231903E85E7E53D4ED3273EBB756ABE9888ED3C282BB0BD895982BEAF118E3D97211CBDC8B84D3D08AB8A3EA863943907A050BEAB3F42BE01C90F3EEFA05DBC034B5D3E7D77E3BD506990BE40CE1BBE4DB7CCBD576540BE1712FC3D70FB33BD02FE533B7FC7CA3E25849C3E",
      torch_tensor_8_torch.float32_10: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_9: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_8: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_32_torch.float32: "0x040000008B62233E83AC46BD71FEC2BD5B789BBD2BB915BBE7D2B8BDE3BF593E4E8B4C3D1CBF32BC567C263E9F1B44BE3B9D783E507EEABD34F9813C87FA65BEE3F790BE66143CBD7B0E013DF7D372BEDF3184BE572F363AEEE91DBEAEC7083FE347C7BE7ACBE23E7E79AB3EF3A443BD405EC4BE6A380BBE15D002BFFAC689BE50F5C73EFF902B3E9091903E79F3A33DD4AC0B3E535235BE937A9B3D9951C9BD3712C83D77228CBD458BBB3D83618C3EF242163C07DA37BEDF57893D579522BEE2B40E3ED9243CBDE7CAF0BDFAFCC1BD62A1A83B417BBEBD93400EBE24900ABCDCD338BE0D0BF03DD410BE3D37C179BEFB9E01BF376E04BF6E5332BE50C5E03CA72EC53BAAFF503E3670923CF7D6C7BDCBA55B3E85BF3FBD1F1C72BED4DA8DBD8DEC5C3D9BE220BE8B4D183EB66B4ABEDB09B7BB60ADE0BB77C299BE333754BE380755BDD3CF3BBEE8560FBEC506613EEAFEC63EB39A77BE463FCABBBF72F63DC9AF93BE03CAA4BC351044BC3EDF093DF4F9253E215A84BDCC88C6BE38C44DBE530E22BD19CD8FBE73BCD9BD581366BD6A078D3D548CBE3D530DCD3D1C8902BE5B2122BE0B1A123E117097BE453D4DBD2F6D82BC4F64F2BC388F5D3E505EA53AFF22B9BD28EBE83E4BC33ABE1016D13D7BBED93DE16E44BE0279BDBCB23AD33D2B2DBBBCEBB3EEBD2DF8C63CED520B3ED63D8FBDFD59B53EB7773F3EDB7F0E3E0916C33E0AB9A0BBFCD7003ED71A62BDD628093B9AA46D3E855CE13CED6714BE57FF05BEF8F8C3BD9F8466BDD706C83C60BB4E3EDBB0533E2DB7C73D49BF3DBE0070EBBD8B81153EC1313EBE2DC50E3DCAF9B93CAF0E8EBEDFBB13BF199140BCE01BD93DA2A39EBE4179CB3DFE4BAB3E3F0F81BD63EE72BDFF2992BD89D8873C7D77D4BD7F8789BC6FD3853EEC5A133ECFDC26BDF5F36C3E9B80B6BDEACC013E13B597BEDB47B13E6F895DBDF853603E505EABBEF2C4903E01DC10BE037D34BE3B79F1BDEF432BBE36F3BBBEA32CC33DE727CABC3B8051BDFBF5813D93252CBE8C2C223EBA3910BE3B0020BD7F2163BDDBC7EE3DA811733D05F7E9BD20432F3ED0B2AEBCD215F3BD50C06EBEE3DCE73DAF2DA63EC5AA53BC47D9FEBD8FB6313E68176ABD3D85F73D4367723C8EEA23BE97639FBC8DEC9CBEFD269CBD45E1AABEB29A5E3EB655083EAD2F353E3B54BF3D0A2404BEC696B4BDB72484BD927A4BBE470728BED80183BD3D167EBD79D7A83D042F94BE9A9671BEF7922ABE3CCDB93D1C1F28BE6BFA4E3E43EF883E91ED113DBBB77BBBEBF0D0BDFF74D43B454558BEFAE528BDFC0C473E29F205BFCE1AA6BCA479303E073F7FBD77E21D3E2B5C2CBED5EEB73E83971D3D829711BDE3A1833D9071C03ECFFA4D3E2F58323ECA570DBE636574BE47482A3E3336EB3DCAEF583D8D35523E708C97BDFF0E1B3EFAEB823D78FC9C3E",
      torch_tensor_32_torch.float32: "0x040000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_32_8_torch.float32: "0x04000000C3F1C0BDDF6A56BEB448AE3D2FE19EBE509C993E33B94DBE1F6B28BBF38821BE6967943E9D123E3D47DA9FBACFD296BBF8FD643E4BE73F3DF309A7BE2722853E8CF6433D338ABCBE8F8EADBE2FBB4FBE8589B6BDB28B1ABEAAB3693E421012BE81E40E3E122978BEEDAFE4BC1C222BBD08D7683E9CB520BEED47203E989D47BEFFEA763EB8A3163D92DA623D2F13AABD0F393D3D56F4153D1B1BABBD98BAF1BE53537ABE8A045BBE89D4A3BD43F760BE1FB36CBEBA0E86BDE4549A3D8C0A4C3EDD22633E4224693E770EA23D6485C63D81EE913EEBD2E2BEEF7D54BD5BBE03BE3FCBA6BEE847753D4A50C33D06563D3CAD2F4CBE3F634E3CD2C0D43E35C46CBE53A22BBE929D6C3AEF5F87BC9BF169BECB84D13D58C7603DC2DB80BE10CC193EDA8233BD1FC1003E261C9DBEB6C20EBE0AD52C3D73F7DF3DB7AC53BE0F6EC4BE8D53503D8570A8BEEB1BB2BD5D52D7BE4905C83E2647C1BD7EC99A3E8837B8BCDE0F333EDEB1133C6BCDC5BD41BDB83E38894FBDB2A6803E822FD83D8BE6983E03281D3D85FB20BDC5E5D83D9A00E8BDF6B61BBDD6ADB73C5A0AE93DE107AB3E655F1C3DEBE0E0BE2336F7BD0343513A22225BBEE711F03D8E03C1BD352DF6BC577EEFBDF7A2CB3EC03699BBF7BE113E48B059BEAD1552BC4553713E1F9B05BEC500813EA57C9A3E640982BC6FD2273E20492B3EB25994BDCF4D6CBEF3DBE5BDE4FA103EF399A9BC48DA6DBE513C89BE20C7BFBEEF3E7EBE9047D03E3342DF3CE53FCDBD8788253EFAEE843E782CA5BB672B803E530E36BED55914BE4983B03DEFA34BBEFF0FBEBCEB696F3EFBE97F3A8BE5813E2816D63E8F8AAFBE62AD60BE8D5B5ABEF703B43D9835F6BDD0B6E1BE358F913E52E241BEE107833CA8A7FC3C1B3C033E128E703DDA1678BEAF1AC2BDB481BF3B28EA01BE1B9CBFBD3A959A3D47A10FBE6BC73A3EE594F03C0D01F83D1F07593D372DA03D20B1373EC847CEBED56D94BDD5FBF23B9C25323DEF06AABDDF2070BE1A2AFDBC32B830BE30A9F83EA54D09BE4E42863E507B083EC4B9273E0B7CB43E5FC019BEE461143EB24585BE60AFED3C9F263A3DAB3352BE5FDFBE3E8EAA0C3FC3B5463D6FDF72BEF54A043EA86C0FBEEB15363E23E4633E9F7A583E2757893D529484BE9B8D52BD1BD8C3BD9517C3BEAF95ADBEF0F84E3EB3DB12BEE3E16A3EFA1D7ABCD796B53D6AAAF4BD2DD645BE8CDC9ABBD337713EAD3C03BEA7F2803E1700A8BEE63D923EEEF8493E2B15FD3D72F6B0BE3F415FBDC80D853EC72F63BE18A0C0BECF3485BEBFBF1CBECCACC3BD3F0A7CBE8813CBBD026F593E62D27E3EC09DE1BDE834D5BD26D89D3E0DE0EB3B9B2734BE1FB948BE2BA8AC3EBFF8413DE83EA03E6BF536BD279E0F3DBBCD8C3C43BA9E3D2D8A71BE599DA13E79882ABD23BAC6BDC03E0FBC64FEBDBC",
      torch_tensor_8_torch.float32_7: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_5: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_4: "0x040000007D0EBEBEC10216BEBF81323E72701BBE19DBA63EBB66EFBEDDAC62BD0B6C533D6A24E43D541CA23EB8B2B0BD63989B3DAEE22CBE97FAEDBBCEC2A03C8756453EEEB41DBEC34F703E2070A3BE1F8C253E159AAA3D571539BD8EC583BD63A5B6BEF9C3BF3DE3B835BE928B87BCD7C0263E77890A3F7200DABDD398993E9B11ACBE2BC2FEBEA09179BE8D3852BD1A148F3ECFBA933C70848C3CD38DB6BD449E923D8E8DBFBE67252FBEB7CF5A3EDB629D3C8E220CBE2E65A33DA839533DBB08233D30C401BDB35A173EB3494DBD22B821BD2F5ECBBE35FE00BE972BFA3D08E6E7BC89E10BBEEAE18D3E5FC885BC229908BEB8CDBC3DBDA7A4BDBFBFE63DC12B3FBE",
      torch_tensor_8_torch.float32_4: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_3: "0x0400000027D12CBE5F2F373E15EC3A3D67480B3D170A203E1342DABD208F3DBEB75F26BD3A59C53D4759BE3D8CE72EBE912DA0BEDED000BD2573403E7759F4BCB740EBBCA3B93E3F976DB13E7D0418BEBFFDEC3C7BF7813D09FC003EACB1C0BD6D2B303D7729A9BDD07EBBBE85B6DDBBAFF3953DECCB99BB0FC0B8BDA747E1BE2172963E7513ACBE9B096C3E6034B93E8F74A0BEBF368F3E6A62613DA4A388BD3FCE0ABE6C0A843E2052CC3D9DBED8BDB0AFAE3CA00C47BEB388383D0F5800BECB11AA3E5684233D1463463E27D2D8BD54DAAB3E9E542EBED038D2BE2B6C8ABE168BBDBB9759243EB049573D9A550D3EB3ADA23DC073E53D81DCACBC684F633D339C563E",
      torch_tensor_8_torch.float32_3: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_2: "0x0400000060FAACBE7D9A883E239ACD3EC62D40BD9B075CBE8D1F24BED739363E8A2267BD6FF5C0BD35D6C63EE2A00E3E1243EBBDB1EE44BE77BB37BD956090BE62235A3E6B58AB3D8415123E6BB9953DF32D2BBE5A7DC7BE0D15BC3EA75FABBD78D1CDBCDBF993BE4777CA39512E863EA258D7BD5FB7DFBB8F9C963EE50DEB3EA8AD773E7F842F3C51C197BD181F593D75E8053D4BEC19BE6BB2693D0331AC3D2B13743EC7F882BC7891763E8770C23E81AA9E3E33B32B3D7418153CFE4C053D5DA83FBCFB751FBEFA4C523E17A8FF3D52BA6E3D8025E43D27FB18BE4CD3423CB72F653E5B60193B38153E3B300B14BE55B124BD578431BE35BB7F3E087E2BBEF714383D",
      torch_tensor_8_torch.float32_2: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_1: "0x04000000F771FDBC431E69BD7AF300BEC09E4BBD7BFF243E2BAA61BE9EB817BE5FC5283EE7A042BE0A08073E648D0CBE5FED6EBDCE7ABF3E826062BED738ECBC8DD38DBDB46C283EDDA8403EF21BE2BE87A4AB3D23A84BBD81C089BED5AA75BD42B2E0BE63EC78BD0F652BBD5FC70B3E3315D4BC2FAF783EF8ECFE3EBBA318BEEFB4AFBEDD018C3E8869E13E5FBEE63C56D0133EC73C963E8FE494BED449A7BE93DF17BE4BB3583E0D5BA3BEBF96003EFEEC9DBEB424343D26EC333ED25032BC418DB7BD82AC6C3E3BD7863EBD325DBEC47504BE5754703E3FED9F3D324D62BE64322D3EE3D8BFBD560603BE57F8973C804E7D3E2DC61A3FD7EDC6BD76F2463D301400BD",
      torch_tensor_8_torch.float32_1: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_8_torch.float32: "0x04000000326BAC3E33FA4E3E60BAFE3D10F4E93E2F45A13E6A5F7EBD7F29993E7F7D4D3EB83293BEAC380D3C0381A8BEBBFA95BEB36A8F3DF783ADBC3FA717BE53186D3E42CD933E4687223D405762BEC099D0BE5DFCD93EBF7D27BD06E2BF3DCD80763EEC6C803D9756A23ED707343EF4CC0C3FBA1ED5BDA593EABE10B445BE6BEEC1BEDBAF8DBD9B08FE3DAFC50D3EDF91183E93753EBE03420CBEF606013EF325C73EC2139F3D0329353EC87762BE6A3A75BE818F8F3EF1B2CB3D3A3F0B3E6507633E9B2B253EA264FBBC17E560BDDBE4693D0AA44D3EEAEE71BEBB77AB3E97A5B7BEEFB184BEC14825BE5702D93E03C7923D525F8D3DC10A18BD333002BDF783793E",
      torch_tensor_2_8_torch.float32: "0x040000002A6165BE3BF1BBBDED6684BE55DB5C3E40AABE3CDF625C3D8EB4C0BE1085DFBD680B363DEB7D6CBD3612093E2009993E4B5D9F3B9BE7CBBD821B173ECFB0823E",
      torch_tensor_16_8_torch.float32: "0x0400000000000000000000000000000000000000000000000000000000000000000000009EA549BE9FC9253D9F3DAA3D538576BE8365DABCC05B70BDB16BBE3D0F08EC3DCB533DBCD7ED6F3E787E9BBEEBBD1B3CC73007BBC3FA923EFA3B4E3D73B8173EB2E660BE5F9BFD3CB33E8FBEBDB4053CFFD864BE77F60F3EFFB208BE256DCD3CF3C4A53D532106BEF7CC2A3C66498B3DEB022EBDEB0AA03E43C939BE9B60A0BEB9141F3C3F784B3E5FE1D83E2BAD15BD14191FBEF6E7B53E9024CEBD5363393C227FE0BDB7AA0DBE825606BE1C520E3EA74EBFBD8D9609BDDD551B3ECD50733E571E01BE4B5256BC5B75FD3D3700CD3EE2DB713DCAA6D93D8B19D6BD2AFCA23C1F80BFBC62B5983DED1E51BE17135D3EE8E26A3E00F60DBD85C5503C190A82BE786EFEBD270843BDF227923CA465B83E6337D3BEFAF5833D5D4669BEE3517E3EA4829BBE30DD753ECD53B6BD3FC9223C83350EBD0B141D3E4824FD3DEFD70E3F9329B13D5A28DA3E798F023FB725753D9318EFBD6051853D9352DA3CE39BCC3CAE2F99BEE5F56E3BBF8E8D3D2483CC3BFBFFA33D7B64AE3DE0EE2B3E63BC7D3E8A97D63D38D1A9BE1599E03D26308FBE8462CABE006A7C3EB377DFBD987463BCB7F6153E3B4EF6BC19D210BEA57CBF3DE84A643D04C6883EA79B6C3E2B7A38BC4461B03D76013FBE09259ABE5346A93C45CF9B3E2DB5953D7E52923E193B953D",
      torch_tensor_1_8_torch.int64_1: "0x0800000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_1_8_torch.int64: "0x0800000000000000000000000100000000000000020000000000000003000000000000000400000000000000050000000000000006000000000000000700000000000000"
    }
  }
#-}
