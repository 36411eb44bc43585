#map = affine_map<()[s0, s1] -> (s0 * s1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map3 = affine_map<(d0) -> (d0)>
#map4 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map5 = affine_map<(d0, d1) -> (d1)>
#map6 = affine_map<(d0, d1) -> (d0, d1)>
#map7 = affine_map<()[s0] -> (s0 + 1)>
#map8 = affine_map<(d0, d1) -> (d0, 0)>
#map9 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map10 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map11 = affine_map<(d0, d1, d2) -> ()>
#map12 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map13 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, 0)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map15 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map16 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map17 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map18 = affine_map<(d0, d1, d2, d3) -> ()>
#map19 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map20 = affine_map<(d0, d1, d2) -> (d2)>
#map21 = affine_map<()[s0, s1] -> ((s0 * s1) * 8)>
#map22 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map23 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x?xi64>) -> tensor<?x?x16xf32> {
    %c16_i64 = arith.constant 16 : i64
    %c24_i64 = arith.constant 24 : i64
    %c8_i64 = arith.constant 8 : i64
    %c3_i64 = arith.constant 3 : i64
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c16 = arith.constant 16 : index
    %c2 = arith.constant 2 : index
    %c-1 = arith.constant -1 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant 0.000000e+00 : f64
    %cst_0 = arith.constant 0.000000e+00 : f32
    %c4_i64 = arith.constant 4 : i64
    %cst_1 = arith.constant 0xFF800000 : f32
    %c32_i64 = arith.constant 32 : i64
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_4 = arith.constant dense<true> : tensor<i1>
    %cst_5 = arith.constant dense_resource<torch_tensor_8_torch.float32_7> : tensor<8xf32>
    %cst_6 = arith.constant dense_resource<torch_tensor_8_torch.float32_6> : tensor<8xf32>
    %cst_7 = arith.constant dense_resource<torch_tensor_8_torch.float32_5> : tensor<8xf32>
    %cst_8 = arith.constant dense_resource<torch_tensor_32_8_torch.float32> : tensor<32x8xf32>
    %cst_9 = arith.constant 0.79788456080286541 : f64
    %cst_10 = arith.constant 4.471500e-02 : f64
    %cst_11 = arith.constant dense_resource<torch_tensor_32_torch.float32> : tensor<32xf32>
    %cst_12 = arith.constant dense_resource<torch_tensor_8_32_torch.float32> : tensor<8x32xf32>
    %cst_13 = arith.constant dense_resource<torch_tensor_8_torch.float32_4> : tensor<8xf32>
    %cst_14 = arith.constant dense_resource<torch_tensor_8_torch.float32_3> : tensor<8xf32>
    %cst_15 = arith.constant dense_resource<torch_tensor_8_torch.float32_2> : tensor<8xf32>
    %cst_16 = arith.constant dense_resource<torch_tensor_8_8_torch.float32_1> : tensor<8x8xf32>
    %cst_17 = arith.constant 0xFFF0000000000000 : f64
    %cst_18 = arith.constant dense_resource<torch_tensor_24_torch.float32> : tensor<24xf32>
    %cst_19 = arith.constant dense_resource<torch_tensor_8_24_torch.float32> : tensor<8x24xf32>
    %cst_20 = arith.constant dense_resource<torch_tensor_8_torch.float32_1> : tensor<8xf32>
    %cst_21 = arith.constant dense_resource<torch_tensor_8_torch.float32> : tensor<8xf32>
    %cst_22 = arith.constant 1.000000e-05 : f64
    %cst_23 = arith.constant dense_resource<torch_tensor_8_8_torch.float32> : tensor<8x8xf32>
    %cst_24 = arith.constant dense_resource<torch_tensor_16_8_torch.float32> : tensor<16x8xf32>
    %cst_25 = arith.constant 8.000000e+00 : f64
    %cst_26 = arith.constant 8.000000e+00 : f32
    %cst_27 = arith.constant 5.000000e-01 : f32
    %cst_28 = arith.constant 1.000000e+00 : f32
    %cst_29 = arith.constant dense<0> : tensor<i64>
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xi64>
    %0 = arith.index_cast %dim : index to i64
    %dim_30 = tensor.dim %arg0, %c1 : tensor<?x?xi64>
    %1 = arith.index_cast %dim_30 : index to i64
    %collapsed = tensor.collapse_shape %arg0 [[0, 1]] : tensor<?x?xi64> into tensor<?xi64>
    %2 = arith.cmpi slt, %1, %c0_i64 : i64
    %3 = arith.select %2, %c1_i64, %1 : i64
    %4 = affine.apply #map()[%dim, %dim_30]
    %5 = arith.index_cast %4 : index to i64
    %6 = arith.divsi %5, %3 : i64
    %7 = arith.select %2, %6, %1 : i64
    %from_elements = tensor.from_elements %6, %7 : tensor<2xi64>
    %reshape = tensor.reshape %collapsed(%from_elements) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x?xi64>
    %8 = arith.index_cast %6 : i64 to index
    %9 = arith.index_cast %7 : i64 to index
    %10 = tensor.empty(%8, %9) : tensor<?x?x8xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape : tensor<?x?xi64>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %223 = arith.index_cast %in : i64 to index
      %224 = linalg.index 2 : index
      %225 = arith.cmpi slt, %223, %c16 : index
      cf.assert %225, "index must be smaller than dim size"
      %226 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %226, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_24[%223, %224] : tensor<16x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<?x?x8xf32>
    %12 = tensor.empty(%dim_30) : tensor<?xi64>
    %13 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%12 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %223 = linalg.index 0 : index
      %224 = arith.index_cast %223 : index to i64
      linalg.yield %224 : i64
    } -> tensor<?xi64>
    %expanded = tensor.expand_shape %13 [[0, 1]] output_shape [1, %dim_30] : tensor<?xi64> into tensor<1x?xi64>
    %14 = tensor.empty(%dim_30) : tensor<1x?x8xf32>
    %15 = linalg.generic {indexing_maps = [#map1, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<1x?xi64>) outs(%14 : tensor<1x?x8xf32>) {
    ^bb0(%in: i64, %out: f32):
      %223 = arith.index_cast %in : i64 to index
      %224 = linalg.index 2 : index
      %225 = arith.cmpi slt, %223, %c8 : index
      cf.assert %225, "index must be smaller than dim size"
      %226 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %226, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_23[%223, %224] : tensor<8x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<1x?x8xf32>
    %16 = linalg.generic {indexing_maps = [#map2, #map4, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%11, %15 : tensor<?x?x8xf32>, tensor<1x?x8xf32>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %17 = arith.cmpi slt, %0, %c0_i64 : i64
    %18 = arith.select %17, %c1, %dim : index
    %19 = tensor.empty(%18, %dim_30) : tensor<?x?xi64>
    %20 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%13 : tensor<?xi64>) outs(%19 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<?x?xi64>
    %21 = arith.minsi %1, %c0_i64 : i64
    %22 = arith.index_cast %21 : i64 to index
    %extracted_slice = tensor.extract_slice %20[0, %22] [%18, 1] [1, 1] : tensor<?x?xi64> to tensor<?x1xi64>
    %23 = tensor.empty(%18) : tensor<?x1xi64>
    %24 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<?x1xi64>) outs(%23 : tensor<?x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %223 = arith.subi %in, %c1_i64 : i64
      linalg.yield %223 : i64
    } -> tensor<?x1xi64>
    %concat = tensor.concat dim(1) %24, %20 : (tensor<?x1xi64>, tensor<?x?xi64>) -> tensor<?x?xi64>
    %25 = arith.addi %1, %c1_i64 : i64
    %dim_31 = tensor.dim %20, %c1 : tensor<?x?xi64>
    %26 = affine.apply #map7()[%dim_31]
    %27 = arith.index_cast %26 : index to i64
    %28 = arith.minsi %27, %c0_i64 : i64
    %29 = arith.index_cast %28 : i64 to index
    %30 = arith.cmpi slt, %dim_30, %c0 : index
    %31 = arith.addi %dim_30, %26 : index
    %32 = arith.select %30, %31, %dim_30 : index
    %33 = arith.cmpi slt, %32, %c0 : index
    %34 = arith.select %33, %c-1, %32 : index
    %35 = arith.minsi %34, %26 : index
    %dim_32 = tensor.dim %24, %c0 : tensor<?x1xi64>
    %36 = arith.subi %35, %29 : index
    %37 = arith.maxsi %36, %c0 : index
    %extracted_slice_33 = tensor.extract_slice %concat[0, %29] [%dim_32, %37] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
    %38 = arith.minsi %27, %c1_i64 : i64
    %39 = arith.index_cast %38 : i64 to index
    %40 = arith.index_cast %25 : i64 to index
    %41 = arith.cmpi slt, %40, %c0 : index
    %42 = arith.addi %40, %26 : index
    %43 = arith.select %41, %42, %40 : index
    %44 = arith.cmpi slt, %43, %c0 : index
    %45 = arith.select %44, %c-1, %43 : index
    %46 = arith.minsi %45, %26 : index
    %47 = arith.subi %46, %39 : index
    %48 = arith.maxsi %47, %c0 : index
    %extracted_slice_34 = tensor.extract_slice %concat[0, %39] [%dim_32, %48] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
    %49 = tensor.empty(%dim_32, %48) : tensor<?x?xi64>
    %50 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_34, %extracted_slice_33 : tensor<?x?xi64>, tensor<?x?xi64>) outs(%49 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %in_97: i64, %out: i64):
      %223 = arith.subi %in, %in_97 : i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %51 = tensor.empty(%dim_32, %48) : tensor<?x?xi1>
    %52 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%50 : tensor<?x?xi64>) outs(%51 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %out: i1):
      %223 = arith.cmpi ne, %in, %c1_i64 : i64
      linalg.yield %223 : i1
    } -> tensor<?x?xi1>
    %53 = linalg.generic {indexing_maps = [#map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%52 : tensor<?x?xi1>) outs(%49 : tensor<?x?xi64>) {
    ^bb0(%in: i1, %out: i64):
      %223 = arith.extui %in : i1 to i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %expanded_35 = tensor.expand_shape %13 [[0, 1]] output_shape [%dim_30, 1] : tensor<?xi64> into tensor<?x1xi64>
    %54 = tensor.empty(%dim_30, %dim_30) : tensor<?x?xi1>
    %55 = linalg.generic {indexing_maps = [#map8, #map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%expanded_35, %13 : tensor<?x1xi64>, tensor<?xi64>) outs(%54 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %in_97: i64, %out: i1):
      %223 = arith.cmpi sge, %in, %in_97 : i64
      linalg.yield %223 : i1
    } -> tensor<?x?xi1>
    %expanded_36 = tensor.expand_shape %53 [[0], [1, 2]] output_shape [%dim_32, 1, %48] : tensor<?x?xi64> into tensor<?x1x?xi64>
    %56 = tensor.empty(%dim_32, %dim_30, %dim_30) : tensor<?x?x?xi64>
    %57 = linalg.generic {indexing_maps = [#map9, #map10, #map11, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %expanded_36, %cst_29 : tensor<?x?xi1>, tensor<?x1x?xi64>, tensor<i64>) outs(%56 : tensor<?x?x?xi64>) {
    ^bb0(%in: i1, %in_97: i64, %in_98: i64, %out: i64):
      %223 = arith.select %in, %in_97, %in_98 : i64
      linalg.yield %223 : i64
    } -> tensor<?x?x?xi64>
    %58 = tensor.empty(%dim_32, %dim_30) : tensor<?x?xi64>
    %59 = linalg.fill ins(%c0_i64 : i64) outs(%58 : tensor<?x?xi64>) -> tensor<?x?xi64>
    %60 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel", "reduction"]} ins(%57 : tensor<?x?x?xi64>) outs(%59 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      %223 = arith.addi %in, %out : i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %61 = tensor.empty(%dim) : tensor<?xi64>
    %62 = linalg.generic {indexing_maps = [#map3], iterator_types = ["parallel"]} outs(%61 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %223 = linalg.index 0 : index
      %224 = arith.index_cast %223 : index to i64
      linalg.yield %224 : i64
    } -> tensor<?xi64>
    %expanded_37 = tensor.expand_shape %62 [[0, 1, 2, 3]] output_shape [%dim, 1, 1, 1] : tensor<?xi64> into tensor<?x1x1x1xi64>
    %expanded_38 = tensor.expand_shape %13 [[0, 1, 2, 3]] output_shape [1, 1, %dim_30, 1] : tensor<?xi64> into tensor<1x1x?x1xi64>
    %expanded_39 = tensor.expand_shape %13 [[0, 1, 2, 3]] output_shape [1, 1, 1, %dim_30] : tensor<?xi64> into tensor<1x1x1x?xi64>
    %dim_40 = tensor.dim %expanded_37, %c0 : tensor<?x1x1x1xi64>
    %dim_41 = tensor.dim %expanded_38, %c2 : tensor<1x1x?x1xi64>
    %63 = tensor.empty(%dim_40, %dim_41) : tensor<?x1x?x1xi64>
    %64 = linalg.generic {indexing_maps = [#map12, #map13, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_37, %expanded_38 : tensor<?x1x1x1xi64>, tensor<1x1x?x1xi64>) outs(%63 : tensor<?x1x?x1xi64>) {
    ^bb0(%in: i64, %in_97: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %18 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_97, %c0_i64 : i64
      %229 = arith.addi %in_97, %1 : i64
      %230 = arith.select %228, %229, %in_97 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %20[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x?x1xi64>
    %dim_42 = tensor.dim %expanded_39, %c3 : tensor<1x1x1x?xi64>
    %65 = tensor.empty(%dim_40, %dim_42) : tensor<?x1x1x?xi64>
    %66 = linalg.generic {indexing_maps = [#map12, #map15, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_37, %expanded_39 : tensor<?x1x1x1xi64>, tensor<1x1x1x?xi64>) outs(%65 : tensor<?x1x1x?xi64>) {
    ^bb0(%in: i64, %in_97: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %18 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_97, %c0_i64 : i64
      %229 = arith.addi %in_97, %1 : i64
      %230 = arith.select %228, %229, %in_97 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %20[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x1x?xi64>
    %67 = tensor.empty(%dim_40, %dim_41, %dim_42) : tensor<?x1x?x?xi1>
    %68 = linalg.generic {indexing_maps = [#map16, #map17, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%66, %64 : tensor<?x1x1x?xi64>, tensor<?x1x?x1xi64>) outs(%67 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i64, %in_97: i64, %out: i1):
      %223 = arith.cmpi sle, %in, %in_97 : i64
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %69 = linalg.generic {indexing_maps = [#map18, #map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4, %68 : tensor<i1>, tensor<?x1x?x?xi1>) outs(%67 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i1, %in_97: i1, %out: i1):
      %223 = arith.andi %in, %in_97 : i1
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %70 = linalg.generic {indexing_maps = [#map12, #map13, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_37, %expanded_38 : tensor<?x1x1x1xi64>, tensor<1x1x?x1xi64>) outs(%63 : tensor<?x1x?x1xi64>) {
    ^bb0(%in: i64, %in_97: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %dim_32 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_97, %c0_i64 : i64
      %229 = arith.addi %in_97, %1 : i64
      %230 = arith.select %228, %229, %in_97 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %60[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x?x1xi64>
    %71 = linalg.generic {indexing_maps = [#map12, #map15, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_37, %expanded_39 : tensor<?x1x1x1xi64>, tensor<1x1x1x?xi64>) outs(%65 : tensor<?x1x1x?xi64>) {
    ^bb0(%in: i64, %in_97: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %dim_32 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_97, %c0_i64 : i64
      %229 = arith.addi %in_97, %1 : i64
      %230 = arith.select %228, %229, %in_97 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %60[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x1x?xi64>
    %72 = linalg.generic {indexing_maps = [#map17, #map16, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%70, %71 : tensor<?x1x?x1xi64>, tensor<?x1x1x?xi64>) outs(%67 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i64, %in_97: i64, %out: i1):
      %223 = arith.cmpi eq, %in, %in_97 : i64
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %73 = linalg.generic {indexing_maps = [#map14, #map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%69, %72 : tensor<?x1x?x?xi1>, tensor<?x1x?x?xi1>) outs(%67 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i1, %in_97: i1, %out: i1):
      %223 = arith.andi %in, %in_97 : i1
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %74 = tensor.empty(%8, %9) : tensor<?x?x8xf64>
    %75 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16 : tensor<?x?x8xf32>) outs(%74 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %223 = arith.extf %in : f32 to f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %76 = tensor.empty(%8, %9) : tensor<?x?x1xf64>
    %77 = linalg.fill ins(%cst : f64) outs(%76 : tensor<?x?x1xf64>) -> tensor<?x?x1xf64>
    %78 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%75 : tensor<?x?x8xf64>) outs(%77 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %79 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%78 : tensor<?x?x1xf64>) outs(%76 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %80 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%75, %79 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%74 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.subf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %81 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80, %80 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%74 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.mulf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %82 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%81 : tensor<?x?x8xf64>) outs(%77 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %83 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82 : tensor<?x?x1xf64>) outs(%76 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %84 = tensor.empty(%8, %9) : tensor<?x?x1xf32>
    %85 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%83 : tensor<?x?x1xf64>) outs(%84 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %223 = arith.truncf %in : f64 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %86 = linalg.fill ins(%cst_0 : f32) outs(%84 : tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %87 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%16 : tensor<?x?x8xf32>) outs(%86 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %88 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%87 : tensor<?x?x1xf32>) outs(%84 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_26 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %89 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%85 : tensor<?x?x1xf32>) outs(%84 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_22 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %90 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%89 : tensor<?x?x1xf32>) outs(%84 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %91 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%16, %88 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.subf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %92 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%91, %90 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %93 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%92, %cst_21 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %94 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%93, %cst_20 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%10 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %collapsed_43 = tensor.collapse_shape %94 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %95 = arith.index_cast %6 : i64 to index
    %96 = arith.index_cast %7 : i64 to index
    %97 = affine.apply #map()[%95, %96]
    %98 = tensor.empty(%97) : tensor<?x24xf32>
    %99 = linalg.fill ins(%cst_0 : f32) outs(%98 : tensor<?x24xf32>) -> tensor<?x24xf32>
    %100 = linalg.matmul ins(%collapsed_43, %cst_19 : tensor<?x8xf32>, tensor<8x24xf32>) outs(%99 : tensor<?x24xf32>) -> tensor<?x24xf32>
    %101 = arith.muli %0, %1 : i64
    %102 = arith.index_cast %101 : i64 to index
    %103 = tensor.empty(%102) : tensor<?x24xf32>
    %104 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%cst_18 : tensor<24xf32>) outs(%103 : tensor<?x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x24xf32>
    %105 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%100, %104 : tensor<?x24xf32>, tensor<?x24xf32>) outs(%98 : tensor<?x24xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x24xf32>
    %from_elements_44 = tensor.from_elements %0, %1, %c24_i64 : tensor<3xi64>
    %reshape_45 = tensor.reshape %105(%from_elements_44) : (tensor<?x24xf32>, tensor<3xi64>) -> tensor<?x?x24xf32>
    %extracted_slice_46 = tensor.extract_slice %reshape_45[0, 0, 0] [%dim, %dim_30, 8] [1, 1, 1] : tensor<?x?x24xf32> to tensor<?x?x8xf32>
    %extracted_slice_47 = tensor.extract_slice %reshape_45[0, 0, 8] [%dim, %dim_30, 8] [1, 1, 1] : tensor<?x?x24xf32> to tensor<?x?x8xf32>
    %extracted_slice_48 = tensor.extract_slice %reshape_45[0, 0, 16] [%dim, %dim_30, 8] [1, 1, 1] : tensor<?x?x24xf32> to tensor<?x?x8xf32>
    %collapsed_49 = tensor.collapse_shape %extracted_slice_47 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %106 = arith.muli %101, %c4_i64 : i64
    %107 = affine.apply #map21()[%dim, %dim_30]
    %108 = arith.index_cast %107 : index to i64
    %109 = arith.divui %108, %106 : i64
    %from_elements_50 = tensor.from_elements %0, %1, %109, %c4_i64 : tensor<4xi64>
    %reshape_51 = tensor.reshape %collapsed_49(%from_elements_50) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %collapsed_52 = tensor.collapse_shape %extracted_slice_48 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %reshape_53 = tensor.reshape %collapsed_52(%from_elements_50) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %110 = tensor.empty(%dim, %dim_30) : tensor<?x2x?x4xf32>
    %transposed = linalg.transpose ins(%reshape_53 : tensor<?x?x2x4xf32>) outs(%110 : tensor<?x2x?x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_54 = tensor.collapse_shape %extracted_slice_46 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %reshape_55 = tensor.reshape %collapsed_54(%from_elements_50) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x?x2x4xf32>
    %transposed_56 = linalg.transpose ins(%reshape_55 : tensor<?x?x2x4xf32>) outs(%110 : tensor<?x2x?x4xf32>) permutation = [0, 2, 1, 3] 
    %111 = tensor.empty(%dim, %dim_30) : tensor<?x2x4x?xf32>
    %transposed_57 = linalg.transpose ins(%reshape_51 : tensor<?x?x2x4xf32>) outs(%111 : tensor<?x2x4x?xf32>) permutation = [0, 2, 3, 1] 
    %112 = arith.muli %0, %c2_i64 : i64
    %collapsed_58 = tensor.collapse_shape %transposed_56 [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %from_elements_59 = tensor.from_elements %112, %1, %c4_i64 : tensor<3xi64>
    %reshape_60 = tensor.reshape %collapsed_58(%from_elements_59) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x4xf32>
    %collapsed_61 = tensor.collapse_shape %transposed_57 [[0, 1, 2, 3]] : tensor<?x2x4x?xf32> into tensor<?xf32>
    %from_elements_62 = tensor.from_elements %112, %c4_i64, %1 : tensor<3xi64>
    %reshape_63 = tensor.reshape %collapsed_61(%from_elements_62) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x4x?xf32>
    %113 = arith.index_cast %112 : i64 to index
    %114 = tensor.empty(%113, %dim_30, %dim_30) : tensor<?x?x?xf32>
    %115 = linalg.fill ins(%cst_0 : f32) outs(%114 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %116 = linalg.batch_matmul ins(%reshape_60, %reshape_63 : tensor<?x?x4xf32>, tensor<?x4x?xf32>) outs(%115 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %collapsed_64 = tensor.collapse_shape %116 [[0, 1, 2]] : tensor<?x?x?xf32> into tensor<?xf32>
    %from_elements_65 = tensor.from_elements %0, %c2_i64, %1, %1 : tensor<4xi64>
    %reshape_66 = tensor.reshape %collapsed_64(%from_elements_65) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x?xf32>
    %117 = tensor.empty(%dim, %dim_30, %dim_30) : tensor<?x2x?x?xf32>
    %118 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_66 : tensor<?x2x?x?xf32>) outs(%117 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.mulf %in, %cst_27 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %119 = tensor.empty(%dim_40, %dim_41, %dim_42) : tensor<?x2x?x?xf32>
    %120 = linalg.generic {indexing_maps = [#map22, #map14, #map18, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%73, %118, %cst_3 : tensor<?x1x?x?xi1>, tensor<?x2x?x?xf32>, tensor<f32>) outs(%119 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_97: f32, %in_98: f32, %out: f32):
      %223 = arith.select %in, %in_97, %in_98 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %121 = tensor.empty(%dim_40, %dim_41) : tensor<?x2x?xi64>
    %122 = linalg.fill ins(%c0_i64 : i64) outs(%121 : tensor<?x2x?xi64>) -> tensor<?x2x?xi64>
    %123 = tensor.empty(%dim_40, %dim_41) : tensor<?x2x?xf32>
    %124 = linalg.fill ins(%cst_1 : f32) outs(%123 : tensor<?x2x?xf32>) -> tensor<?x2x?xf32>
    %125:2 = linalg.generic {indexing_maps = [#map14, #map23, #map23], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%120 : tensor<?x2x?x?xf32>) outs(%124, %122 : tensor<?x2x?xf32>, tensor<?x2x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_97: i64):
      %223 = linalg.index 3 : index
      %224 = arith.index_cast %223 : index to i64
      %225 = arith.maximumf %in, %out : f32
      %226 = arith.cmpf ogt, %in, %out : f32
      %227 = arith.select %226, %224, %out_97 : i64
      linalg.yield %225, %227 : f32, i64
    } -> (tensor<?x2x?xf32>, tensor<?x2x?xi64>)
    %expanded_67 = tensor.expand_shape %125#0 [[0], [1], [2, 3]] output_shape [%dim_40, 2, %dim_41, 1] : tensor<?x2x?xf32> into tensor<?x2x?x1xf32>
    %126 = linalg.generic {indexing_maps = [#map14, #map17, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%120, %expanded_67 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%119 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.subf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %127 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%126 : tensor<?x2x?x?xf32>) outs(%119 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.exp %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %128 = tensor.empty(%dim_40, %dim_41) : tensor<?x2x?x1xi1>
    %129 = linalg.generic {indexing_maps = [#map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_67 : tensor<?x2x?x1xf32>) outs(%128 : tensor<?x2x?x1xi1>) {
    ^bb0(%in: f32, %out: i1):
      %223 = arith.extf %in : f32 to f64
      %224 = arith.cmpf oeq, %223, %cst_17 : f64
      linalg.yield %224 : i1
    } -> tensor<?x2x?x1xi1>
    %130 = tensor.empty(%dim_40, %dim_41) : tensor<?x2x?x1xf32>
    %131 = linalg.fill ins(%cst_0 : f32) outs(%130 : tensor<?x2x?x1xf32>) -> tensor<?x2x?x1xf32>
    %132 = linalg.generic {indexing_maps = [#map14, #map17], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%127 : tensor<?x2x?x?xf32>) outs(%131 : tensor<?x2x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x1xf32>
    %133 = linalg.generic {indexing_maps = [#map14, #map17, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%127, %132 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%119 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.divf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %134 = linalg.generic {indexing_maps = [#map17, #map18, #map14, #map14], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%129, %cst_2, %133 : tensor<?x2x?x1xi1>, tensor<f32>, tensor<?x2x?x?xf32>) outs(%119 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_97: f32, %in_98: f32, %out: f32):
      %223 = arith.select %in, %in_97, %in_98 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %collapsed_68 = tensor.collapse_shape %134 [[0, 1, 2, 3]] : tensor<?x2x?x?xf32> into tensor<?xf32>
    %from_elements_69 = tensor.from_elements %112, %1, %1 : tensor<3xi64>
    %reshape_70 = tensor.reshape %collapsed_68(%from_elements_69) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x?xf32>
    %collapsed_71 = tensor.collapse_shape %transposed [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %reshape_72 = tensor.reshape %collapsed_71(%from_elements_59) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x4xf32>
    %135 = tensor.empty(%113, %dim_30) : tensor<?x?x4xf32>
    %136 = linalg.fill ins(%cst_0 : f32) outs(%135 : tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %137 = linalg.batch_matmul ins(%reshape_70, %reshape_72 : tensor<?x?x?xf32>, tensor<?x?x4xf32>) outs(%136 : tensor<?x?x4xf32>) -> tensor<?x?x4xf32>
    %collapsed_73 = tensor.collapse_shape %137 [[0, 1, 2]] : tensor<?x?x4xf32> into tensor<?xf32>
    %from_elements_74 = tensor.from_elements %0, %c2_i64, %1, %c4_i64 : tensor<4xi64>
    %reshape_75 = tensor.reshape %collapsed_73(%from_elements_74) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x4xf32>
    %collapsed_76 = tensor.collapse_shape %reshape_75 [[0, 1, 2, 3]] : tensor<?x2x?x4xf32> into tensor<?xf32>
    %138 = affine.apply #map21()[%dim, %dim_30]
    %139 = arith.index_cast %138 : index to i64
    %140 = arith.divui %139, %106 : i64
    %from_elements_77 = tensor.from_elements %0, %140, %1, %c4_i64 : tensor<4xi64>
    %reshape_78 = tensor.reshape %collapsed_76(%from_elements_77) : (tensor<?xf32>, tensor<4xi64>) -> tensor<?x2x?x4xf32>
    %141 = tensor.empty(%dim, %dim_30) : tensor<?x?x2x4xf32>
    %transposed_79 = linalg.transpose ins(%reshape_78 : tensor<?x2x?x4xf32>) outs(%141 : tensor<?x?x2x4xf32>) permutation = [0, 2, 1, 3] 
    %collapsed_80 = tensor.collapse_shape %transposed_79 [[0, 1, 2, 3]] : tensor<?x?x2x4xf32> into tensor<?xf32>
    %from_elements_81 = tensor.from_elements %0, %1, %c8_i64 : tensor<3xi64>
    %reshape_82 = tensor.reshape %collapsed_80(%from_elements_81) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %collapsed_83 = tensor.collapse_shape %reshape_82 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %142 = affine.apply #map()[%dim, %dim_30]
    %143 = tensor.empty(%142) : tensor<?x8xf32>
    %144 = linalg.fill ins(%cst_0 : f32) outs(%143 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %145 = linalg.matmul ins(%collapsed_83, %cst_16 : tensor<?x8xf32>, tensor<8x8xf32>) outs(%144 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %146 = tensor.empty(%102) : tensor<?x8xf32>
    %147 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%cst_15 : tensor<8xf32>) outs(%146 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %148 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%145, %147 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%143 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x8xf32>
    %reshape_84 = tensor.reshape %148(%from_elements_81) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %149 = tensor.empty(%dim, %dim_30) : tensor<?x?x8xf32>
    %150 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_84, %16 : tensor<?x?x8xf32>, tensor<?x?x8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %151 = tensor.empty(%dim, %dim_30) : tensor<?x?x8xf64>
    %152 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%150 : tensor<?x?x8xf32>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %223 = arith.extf %in : f32 to f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %153 = tensor.empty(%dim, %dim_30) : tensor<?x?x1xf64>
    %154 = linalg.fill ins(%cst : f64) outs(%153 : tensor<?x?x1xf64>) -> tensor<?x?x1xf64>
    %155 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%152 : tensor<?x?x8xf64>) outs(%154 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %156 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%155 : tensor<?x?x1xf64>) outs(%153 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %157 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%152, %156 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.subf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %158 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%157, %157 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.mulf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %159 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%158 : tensor<?x?x8xf64>) outs(%154 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %160 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%159 : tensor<?x?x1xf64>) outs(%153 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %161 = tensor.empty(%dim, %dim_30) : tensor<?x?x1xf32>
    %162 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%160 : tensor<?x?x1xf64>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %223 = arith.truncf %in : f64 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %163 = linalg.fill ins(%cst_0 : f32) outs(%161 : tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %164 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%150 : tensor<?x?x8xf32>) outs(%163 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %165 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%164 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_26 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %166 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%162 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_22 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %167 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%166 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %168 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%150, %165 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.subf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %169 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%168, %167 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %170 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%169, %cst_14 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %171 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%170, %cst_13 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %collapsed_85 = tensor.collapse_shape %171 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %172 = affine.apply #map()[%dim, %dim_30]
    %173 = tensor.empty(%172) : tensor<?x32xf32>
    %174 = linalg.fill ins(%cst_0 : f32) outs(%173 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %175 = linalg.matmul ins(%collapsed_85, %cst_12 : tensor<?x8xf32>, tensor<8x32xf32>) outs(%174 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %176 = tensor.empty(%102) : tensor<?x32xf32>
    %177 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%cst_11 : tensor<32xf32>) outs(%176 : tensor<?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x32xf32>
    %178 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%175, %177 : tensor<?x32xf32>, tensor<?x32xf32>) outs(%173 : tensor<?x32xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x32xf32>
    %from_elements_86 = tensor.from_elements %0, %1, %c32_i64 : tensor<3xi64>
    %reshape_87 = tensor.reshape %178(%from_elements_86) : (tensor<?x32xf32>, tensor<3xi64>) -> tensor<?x?x32xf32>
    %179 = tensor.empty(%dim, %dim_30) : tensor<?x?x32xf32>
    %180 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_87 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.mulf %in, %cst_27 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %181 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_87 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.fpowi %in, %c3_i64 : f32, i64
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %182 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%181 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_10 : f64 to f32
      %224 = arith.mulf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x32xf32>
    %183 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_87, %182 : tensor<?x?x32xf32>, tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %184 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%183 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_9 : f64 to f32
      %224 = arith.mulf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x32xf32>
    %185 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%184 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.tanh %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %186 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%185 : tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %cst_28 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %187 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%180, %186 : tensor<?x?x32xf32>, tensor<?x?x32xf32>) outs(%179 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %collapsed_88 = tensor.collapse_shape %187 [[0, 1], [2]] : tensor<?x?x32xf32> into tensor<?x32xf32>
    %188 = affine.apply #map()[%dim, %dim_30]
    %189 = tensor.empty(%188) : tensor<?x8xf32>
    %190 = linalg.fill ins(%cst_0 : f32) outs(%189 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %191 = linalg.matmul ins(%collapsed_88, %cst_8 : tensor<?x32xf32>, tensor<32x8xf32>) outs(%190 : tensor<?x8xf32>) -> tensor<?x8xf32>
    %192 = linalg.generic {indexing_maps = [#map5, #map6], iterator_types = ["parallel", "parallel"]} ins(%cst_7 : tensor<8xf32>) outs(%146 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<?x8xf32>
    %193 = linalg.generic {indexing_maps = [#map6, #map6, #map6], iterator_types = ["parallel", "parallel"]} ins(%191, %192 : tensor<?x8xf32>, tensor<?x8xf32>) outs(%189 : tensor<?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x8xf32>
    %reshape_89 = tensor.reshape %193(%from_elements_81) : (tensor<?x8xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %194 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%150, %reshape_89 : tensor<?x?x8xf32>, tensor<?x?x8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %195 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194 : tensor<?x?x8xf32>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f32, %out: f64):
      %223 = arith.extf %in : f32 to f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %196 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%195 : tensor<?x?x8xf64>) outs(%154 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %197 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%196 : tensor<?x?x1xf64>) outs(%153 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %198 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%195, %197 : tensor<?x?x8xf64>, tensor<?x?x1xf64>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.subf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %199 = linalg.generic {indexing_maps = [#map2, #map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%198, %198 : tensor<?x?x8xf64>, tensor<?x?x8xf64>) outs(%151 : tensor<?x?x8xf64>) {
    ^bb0(%in: f64, %in_97: f64, %out: f64):
      %223 = arith.mulf %in, %in_97 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x8xf64>
    %200 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%199 : tensor<?x?x8xf64>) outs(%154 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.addf %in, %out : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %201 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%200 : tensor<?x?x1xf64>) outs(%153 : tensor<?x?x1xf64>) {
    ^bb0(%in: f64, %out: f64):
      %223 = arith.divf %in, %cst_25 : f64
      linalg.yield %223 : f64
    } -> tensor<?x?x1xf64>
    %202 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%201 : tensor<?x?x1xf64>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f64, %out: f32):
      %223 = arith.truncf %in : f64 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %203 = linalg.generic {indexing_maps = [#map2, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%194 : tensor<?x?x8xf32>) outs(%163 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %204 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%203 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_26 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %205 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%202 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_22 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %206 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%205 : tensor<?x?x1xf32>) outs(%161 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %207 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194, %204 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.subf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %208 = linalg.generic {indexing_maps = [#map2, #map19, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%207, %206 : tensor<?x?x8xf32>, tensor<?x?x1xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %209 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%208, %cst_6 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.mulf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %210 = linalg.generic {indexing_maps = [#map2, #map20, #map2], iterator_types = ["parallel", "parallel", "parallel"]} ins(%209, %cst_5 : tensor<?x?x8xf32>, tensor<8xf32>) outs(%149 : tensor<?x?x8xf32>) {
    ^bb0(%in: f32, %in_97: f32, %out: f32):
      %223 = arith.addf %in, %in_97 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x8xf32>
    %collapsed_90 = tensor.collapse_shape %210 [[0, 1, 2]] : tensor<?x?x8xf32> into tensor<?xf32>
    %211 = arith.muli %3, %c8_i64 : i64
    %212 = affine.apply #map21()[%dim, %dim_30]
    %213 = arith.index_cast %212 : index to i64
    %214 = arith.divsi %213, %211 : i64
    %215 = arith.select %2, %214, %1 : i64
    %from_elements_91 = tensor.from_elements %214, %215, %c8_i64 : tensor<3xi64>
    %reshape_92 = tensor.reshape %collapsed_90(%from_elements_91) : (tensor<?xf32>, tensor<3xi64>) -> tensor<?x?x8xf32>
    %216 = tensor.empty() : tensor<8x16xf32>
    %transposed_93 = linalg.transpose ins(%cst_24 : tensor<16x8xf32>) outs(%216 : tensor<8x16xf32>) permutation = [1, 0] 
    %collapsed_94 = tensor.collapse_shape %reshape_92 [[0, 1], [2]] : tensor<?x?x8xf32> into tensor<?x8xf32>
    %217 = arith.index_cast %214 : i64 to index
    %218 = arith.index_cast %215 : i64 to index
    %219 = affine.apply #map()[%217, %218]
    %220 = tensor.empty(%219) : tensor<?x16xf32>
    %221 = linalg.fill ins(%cst_0 : f32) outs(%220 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %222 = linalg.matmul ins(%collapsed_94, %transposed_93 : tensor<?x8xf32>, tensor<8x16xf32>) outs(%221 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %from_elements_95 = tensor.from_elements %0, %1, %c16_i64 : tensor<3xi64>
    %reshape_96 = tensor.reshape %222(%from_elements_95) : (tensor<?x16xf32>, tensor<3xi64>) -> tensor<?x?x16xf32>
    return %reshape_96 : tensor<?x?x16xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.float32_7: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_6: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_5: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_32_8_torch.float32: "0x04000000F86ED33DDB7C06BE57E8C93C3581833C43E648BE61EDD0BE502A08BCE984993D865960BEAAE08F3D1540723E8C8436BD3FC72BBD0BB54EBD731D403C973C96BDEC7E42BC28423D3E4564D03DB2FAEBBC128D273E760C81BDC890B73DEB8B56BE77B67A3E74A61CBDB59F1E3EFE5972BE17BC4C3EB4DCCCBDC23FFFBD63BFAABDB134F2BD98E684BE56028A3D20F28EBCB72314BDDBCA373DCA73F3BD4459E53D35F7CBBD8446E2BC139B20BDECD7A83D2FE02B3D2D70A5BDB3DBF73D9C0F77BC21E3ABBD97D228BEA9F3A33D08036B3ED5AB15BC8D34B4BD0553FB3D148725BDFE05AF3DB3672B3C04D0E7BDFE6861BC91EC5DBE2CD55CBD28A971BEAE671D3E79CEC03D361E003E414A873D12E0BABD30647FBD08E13ABD99E10FBECBA0EDBDAD4539BDA3AA33BD39C76E3D379051BE27D42ABE6A3AF1BDB461833D7FC2EDBD0F5B123EA0A7413E945FCE3CC6FD31BB61BE93BDD43A963B29ED18BEBCDBEEBC08C00C3E9C6DBDBE54E86ABCD692F93D807C34BD5848DF3DFFC0F3BD6B0F823E58DEDE3CDFE5CDBC02283A3D0414883E50A6113E9837FC3D9BE3C7BD69D02CBECAD0F03DDF51A63DBC65193DEEA3143E735256BD3349DB3DC026393D15035E3EDCFEEC3DA72F353E396084BDD73D1DBE25A5C73BCC6C8F3D237B07BE3437BABD96D538BEF8DCC0BD3EA8E5BC7E369E3E2909D0BB813828BE797DABBD1EFAD73DCAE42BBED318EEBD2643AF3DF76E0FBE72C712BDFD72F53B5FEB6F3E3B00823D78FB113D7B4CA4BE92E3213EF33DF73C1ADB323DCAE9D1BD9CDE1EBE33F518BEA8E2723E420A2C3DAB29DF3D8D4E9BBCBAC7DC3CF0EB4B3E2391A23D4A57ED3DC6C925BE2CF6A73CD72379BDA65738BE80EA483D8ACDDCBCA077113D371B443EA9DA51392E8513BEC55A09BECB57CB3D12B71CBC517A1C3EE2D7A0BD813A4CBEAE57DCBD8FC190BD5F0B08BEAA3DB23D8388FEBCB1E6153BF9628F3EEA585D3E75A489BE0A82643D0423A83D94D03E3B7B18733D53D7E0BD876C34BE4FC5123C458ABC3D52DB1CBED5429E3DD2A8403EB258C4BB9944A2BD5235C93D522B22BE72F6F4BB47A4DC3DD76ADCBD2523F3BD0A59E0BDD479E4BD84819EBD8C2C1EBD1A03823E442ACCBD72B940BD6341B2BDA92E3CBEA299D13DD3AC733EB2D847BD3725373CC80B6C3D4976163E90737DBD198B0F3E61496D3D581D183EB206C7BD50220ABE2F97D23D6481DEBD2F803FBE1F2C8B3D915D79BD3042A93B630D933C29CBAC3DC59005BDE12F7E3D5EBA5C3D2389783E6C5E11BA5CE694BE5A8966BEEE0D0EBD54642F3DEA7E2B3E8163C23D485511BEE7BF893D399CF23DCD86F23D8408E6BD8ACA51BDF2769C3E2255363D1846E03EF0AEE03A33A3E83D53A2C9BD64261ABE6A130A3D0795F53A056E75BDAD8456BCCDBAF6BDEA7CFBBBDF6FE8BD",
      torch_tensor_32_torch.float32: "0x040000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_32_torch.float32: "0x04000000A3B93E3F976DB13E7D0418BEBFFDEC3C7BF7813D09FC003EACB1C0BD6D2B303D7729A9BDD07EBBBE85B6DDBBAFF3953DECCB99BB0FC0B8BDA747E1BE2172963E7513ACBE9B096C3E6034B93E8F74A0BEBF368F3E6A62613DA4A388BD3FCE0ABE6C0A843E2052CC3D9DBED8BDB0AFAE3CA00C47BEB388383D0F5800BECB11AA3E5684233D1463463E27D2D8BD54DAAB3E9E542EBED038D2BE2B6C8ABE168BBDBB9759243EB049573D9A550D3EB3ADA23DC073E53D81DCACBC684F633D339C563E7D0EBEBEC10216BEBF81323E72701BBE19DBA63EBB66EFBEDDAC62BD0B6C533D6A24E43D541CA23EB8B2B0BD63989B3DAEE22CBE97FAEDBBCEC2A03C8756453EEEB41DBEC34F703E2070A3BE1F8C253E159AAA3D571539BD8EC583BD63A5B6BEF9C3BF3DE3B835BE928B87BCD7C0263E77890A3F7200DABDD398993E9B11ACBE2BC2FEBEA09179BE8D3852BD1A148F3ECFBA933C70848C3CD38DB6BD449E923D8E8DBFBE67252FBEB7CF5A3EDB629D3C8E220CBE2E65A33DA839533DBB08233D30C401BDB35A173EB3494DBD22B821BD2F5ECBBE35FE00BE972BFA3D08E6E7BC89E10BBEEAE18D3E5FC885BC229908BEB8CDBC3DBDA7A4BDBFBFE63DC12B3FBEC3F1C0BDDF6A56BEB448AE3D2FE19EBE509C993E33B94DBE1F6B28BBF38821BE6967943E9D123E3D47DA9FBACFD296BBF8FD643E4BE73F3DF309A7BE2722853E8CF6433D338ABCBE8F8EADBE2FBB4FBE8589B6BDB28B1ABEAAB3693E421012BE81E40E3E122978BEEDAFE4BC1C222BBD08D7683E9CB520BEED47203E989D47BEFFEA763EB8A3163D92DA623D2F13AABD0F393D3D56F4153D1B1BABBD98BAF1BE53537ABE8A045BBE89D4A3BD43F760BE1FB36CBEBA0E86BDE4549A3D8C0A4C3EDD22633E4224693E770EA23D6485C63D81EE913EEBD2E2BEEF7D54BD5BBE03BE3FCBA6BEE847753D4A50C33D06563D3CAD2F4CBE3F634E3CD2C0D43E35C46CBE53A22BBE929D6C3AEF5F87BC9BF169BECB84D13D58C7603DC2DB80BE10CC193EDA8233BD1FC1003E261C9DBEB6C20EBE0AD52C3D73F7DF3DB7AC53BE0F6EC4BE8D53503D8570A8BEEB1BB2BD5D52D7BE4905C83E2647C1BD7EC99A3E8837B8BCDE0F333EDEB1133C6BCDC5BD41BDB83E38894FBDB2A6803E822FD83D8BE6983E03281D3D85FB20BDC5E5D83D9A00E8BDF6B61BBDD6ADB73C5A0AE93DE107AB3E655F1C3DEBE0E0BE2336F7BD0343513A22225BBEE711F03D8E03C1BD352DF6BC577EEFBDF7A2CB3EC03699BBF7BE113E48B059BEAD1552BC4553713E1F9B05BEC500813EA57C9A3E640982BC6FD2273E20492B3EB25994BDCF4D6CBEF3DBE5BDE4FA103EF399A9BC48DA6DBE513C89BE20C7BFBEEF3E7EBE9047D03E3342DF3CE53FCDBD8788253EFAEE843E782CA5BB672B803E530E36BED55914BE4983B03D",
      torch_tensor_8_torch.float32_4: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32_3: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_torch.float32_2: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_8_torch.float32_1: "0x04000000A851723D1498CE3DFDBD533D9815F2BD7C0F8DBE85FE843EE35B72BD158991BC084551BE3F2A8F39AFC23D3ED54598BDFA309EBB35FF543E5F35A63E92222F3E2638F83B3B9D56BD2F87193DE35FBD3C16AED9BDAB3F253DF883733D46962C3EDA3839BC9F592E3E527D893E3E63603E0BD2F23C59DAD23B0784BC3CBF8507BCFF82E1BD7EB4143ECAC6B43D5ACE283DED52A13D1159D8BD2AC3093C2B0F223E30E8D83AAE68063B8C5DD1BD21E9E8BC010CFBBD4FD4343EDA86F2BD622A023D7066F4BD0988013E882C043DC5F9C43C7554E23DF0549ABDDC0906BEC949EBBCE78B8B3DCE98863D305AF7BDA18662BE552CB6BC2215083EFBC7ACBC4E59A6BC",
      torch_tensor_24_torch.float32: "0x04000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_24_torch.float32: "0x04000000F3C4A53D532106BEF7CC2A3C66498B3DEB022EBDEB0AA03E43C939BE9B60A0BEB9141F3C3F784B3E5FE1D83E2BAD15BD14191FBEF6E7B53E9024CEBD5363393C227FE0BDB7AA0DBE825606BE1C520E3EA74EBFBD8D9609BDDD551B3ECD50733E571E01BE4B5256BC5B75FD3D3700CD3EE2DB713DCAA6D93D8B19D6BD2AFCA23C1F80BFBC62B5983DED1E51BE17135D3EE8E26A3E00F60DBD85C5503C190A82BE786EFEBD270843BDF227923CA465B83E6337D3BEFAF5833D5D4669BEE3517E3EA4829BBE30DD753ECD53B6BD3FC9223C83350EBD0B141D3E4824FD3DEFD70E3F9329B13D5A28DA3E798F023FB725753D9318EFBD6051853D9352DA3CE39BCC3CAE2F99BEE5F56E3BBF8E8D3D2483CC3BFBFFA33D7B64AE3DE0EE2B3E63BC7D3E8A97D63D38D1A9BE1599E03D26308FBE8462CABE006A7C3EB377DFBD987463BCB7F6153E3B4EF6BC19D210BEA57CBF3DE84A643D04C6883EA79B6C3E2B7A38BC4461B03D76013FBE09259ABE5346A93C45CF9B3E2DB5953D7E52923E193B953D326BAC3E33FA4E3E60BAFE3D10F4E93E2F45A13E6A5F7EBD7F29993E7F7D4D3EB83293BEAC380D3C0381A8BEBBFA95BEB36A8F3DF783ADBC3FA717BE53186D3E42CD933E4687223D405762BEC099D0BE5DFCD93EBF7D27BD06E2BF3DCD80763EEC6C803D9756A23ED707343EF4CC0C3FBA1ED5BDA593EABE10B445BE6BEEC1BEDBAF8DBD9B08FE3DAFC50D3EDF91183E93753EBE03420CBEF606013EF325C73EC2139F3D0329353EC87762BE6A3A75BE818F8F3EF1B2CB3D3A3F0B3E6507633E9B2B253EA264FBBC17E560BDDBE4693D0AA44D3EEAEE71BEBB77AB3E97A5B7BEEFB184BEC14825BE5702D93E03C7923D525F8D3DC10A18BD333002BDF783793E2A6165BE3BF1BBBDED6684BE55DB5C3E40AABE3CDF625C3D8EB4C0BE1085DFBD680B363DEB7D6CBD3612093E2009993E4B5D9F3B9BE7CBBD821B173ECFB0823EF771FDBC431E69BD7AF300BEC09E4BBD7BFF243E2BAA61BE9EB817BE5FC5283EE7A042BE0A08073E648D0CBE5FED6EBDCE7ABF3E826062BED738ECBC8DD38DBD",
      torch_tensor_8_torch.float32_1: "0x040000000000000000000000000000000000000000000000000000000000000000000000",
      torch_tensor_8_torch.float32: "0x040000000000803F0000803F0000803F0000803F0000803F0000803F0000803F0000803F",
      torch_tensor_8_8_torch.float32: "0x0400000092FC65BE4B59FE3D4F7C33BE6BA8B5BE0AF725BE762397BE4F9B083E96F8083EDF6576BC8198063DE439B43B551BEE3DBF7F403D687A5B3E6F2AD6BD61B813BE409828BDB3A225BE5F53BE3DB259A03D1F4789BE53931B3EB541153EB3AD5ABC2FB2E33DF42390BE7740B53CE39BE63B403EE7BDB4923B3E12ED743DC712113D13DF8CBD0FAE3B3D73D5B23DF2545D3D790524BD8292503E8EC6AABD76B4C9BB9EA549BE9FC9253D9F3DAA3D538576BE8365DABCC05B70BDB16BBE3D0F08EC3DCB533DBCD7ED6F3E787E9BBEEBBD1B3CC73007BBC3FA923EFA3B4E3D73B8173EB2E660BE5F9BFD3CB33E8FBEBDB4053CFFD864BE77F60F3EFFB208BE256DCD3C",
      torch_tensor_16_8_torch.float32: "0x04000000070CAFBD16C6263EBC9890BE2078A3BC0A8D753CC8CBF13DAB3FA33DFB3A02BE45F090BD221361BE875DD2BE472884BC8389E0B808966ABE376CCD3EBB0911BD281A9BBE9D265C3EB758263C568CA9BE8B06BDBDA88AF93B219587BEC841E33DAC0314BEFB4DD93E59B9233C0331B93DEDD2263E7F6CE4BC0A9996BD1B55BBBDD98F84BE639A0F3E5E8FC3BE2DD2573E0A7D56BE1F6A383DD23A0B3EC89FD83D1F17913DF2C7ED3D57D7F13BFD30FF3D81FB2B3E66A134BE29A4453EDAEF313EFADB353E5A653DBEFBBF843D1BB927BE3D72943DDEF4353D3395643D541881BDA743A4BD4EB7303D6F9F833E4AB454BE5551A7BE4721DC3D1AB85D3EE726AFBE25055EBEA8ECD2BC117C0BBE232286BE2039073E629890BE71DCBB3E7FDBBA3D4D45613D0A40233D81C5B23C65A52CBEA3E0F73D8FED863E7F575B3E0F357ABEA3CA003E478C4F3E4EB923BE1AE5CDBCFC6D0A3EEBA3303EF3FDB73E4B649ABE12636E3C45C0EABEB001DC3DCD9B0B3E7F3999BE003649BE8720133E924FB43DDA27E6BD1DFA073E6861D7BEA9C1333E0A4E42BD8C54A03EC0586ABEAB5C08BF278DD93EB7148E3EC733263E5B77053D499909BE0059ADBE1F255CBE18F82E3E3042F2BDDBDBAD3D15FA7DBEE59367BC45184FBCE078F23D7080B6BDAFA579BE7ED69EBE0F7DC13D38410CBF179EA93BDFC120BD522A20BE4035DBBE1AB3883D"
    }
  }
#-}
