#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map2 = affine_map<(d0) -> (d0)>
#map3 = affine_map<(d0, d1) -> (d1)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<()[s0] -> (s0 + 1)>
#map6 = affine_map<(d0, d1) -> (d0, 0)>
#map7 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map8 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map9 = affine_map<(d0, d1, d2) -> ()>
#map10 = affine_map<(d0, d1, d2, d3) -> (d0, 0, 0, 0)>
#map11 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, 0)>
#map12 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map13 = affine_map<(d0, d1, d2, d3) -> (0, 0, 0, d3)>
#map14 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map15 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
#map16 = affine_map<(d0, d1, d2, d3) -> ()>
#map17 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map18 = affine_map<(d0, d1, d2) -> (d2)>
#map19 = affine_map<()[s0, s1] -> (s0 * s1)>
#map20 = affine_map<()[s0, s1] -> ((s0 * s1) * 128)>
#map21 = affine_map<()[s0, s1] -> ((s0 * s1) * 64)>
#map22 = affine_map<(d0, d1, d2, d3) -> (0, 0, d2, d3)>
#map23 = affine_map<(d0, d1, d2, d3) -> (0, d1, d2, d3)>
#map24 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map25 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map26 = affine_map<(d0, d1, d2, d3) -> (d0, 0, d2, d3)>
#map27 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<?x?xi64>) -> tensor<?x?x16xbf16> {
    %c32_i64 = arith.constant 32 : i64
    %c16_i64 = arith.constant 16 : i64
    %c2_i64 = arith.constant 2 : i64
    %c1_i64 = arith.constant 1 : i64
    %c0_i64 = arith.constant 0 : i64
    %c1 = arith.constant 1 : index
    %c16 = arith.constant 16 : index
    %c0 = arith.constant 0 : index
    %c-1 = arith.constant -1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %cst = arith.constant 0.000000e+00 : f32
    %c128_i64 = arith.constant 128 : i64
    %c64_i64 = arith.constant 64 : i64
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant 1.000000e+00 : f32
    %cst_2 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_3 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_4 = arith.constant dense<true> : tensor<i1>
    %cst_5 = arith.constant dense_resource<torch_tensor_16_16_torch.bfloat16_1> : tensor<16x16xbf16>
    %cst_6 = arith.constant dense_resource<torch_tensor_16_torch.bfloat16_2> : tensor<16xbf16>
    %cst_7 = arith.constant dense_resource<torch_tensor_16_32_torch.bfloat16> : tensor<16x32xbf16>
    %cst_8 = arith.constant dense_resource<torch_tensor_32_16_torch.bfloat16_1> : tensor<32x16xbf16>
    %cst_9 = arith.constant dense_resource<torch_tensor_32_16_torch.bfloat16> : tensor<32x16xbf16>
    %cst_10 = arith.constant dense_resource<torch_tensor_16_torch.bfloat16_1> : tensor<16xbf16>
    %cst_11 = arith.constant dense_resource<torch_tensor_16_128_torch.bfloat16> : tensor<16x128xbf16>
    %cst_12 = arith.constant 0xFFF0000000000000 : f64
    %cst_13 = arith.constant dense_resource<torch_tensor_64_16_torch.bfloat16_1> : tensor<64x16xbf16>
    %cst_14 = arith.constant dense_resource<torch_tensor_64_16_torch.bfloat16> : tensor<64x16xbf16>
    %cst_15 = arith.constant dense_resource<torch_tensor_128_16_torch.bfloat16> : tensor<128x16xbf16>
    %cst_16 = arith.constant dense_resource<torch_tensor_16_torch.bfloat16> : tensor<16xbf16>
    %cst_17 = arith.constant 9.9999999999999995E-7 : f64
    %cst_18 = arith.constant dense_resource<torch_tensor_32_torch.bfloat16> : tensor<32xbf16>
    %cst_19 = arith.constant dense_resource<torch_tensor_16_16_torch.bfloat16> : tensor<16x16xbf16>
    %cst_20 = arith.constant 1.600000e+01 : f32
    %cst_21 = arith.constant 1.250000e-01 : f32
    %cst_22 = arith.constant dense<0> : tensor<i64>
    %dim = tensor.dim %arg0, %c0 : tensor<?x?xi64>
    %0 = arith.index_cast %dim : index to i64
    %dim_23 = tensor.dim %arg0, %c1 : tensor<?x?xi64>
    %1 = arith.index_cast %dim_23 : index to i64
    %2 = tensor.empty(%dim, %dim_23) : tensor<?x?x16xbf16>
    %3 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%arg0 : tensor<?x?xi64>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: i64, %out: bf16):
      %223 = arith.index_cast %in : i64 to index
      %224 = linalg.index 2 : index
      %225 = arith.cmpi slt, %223, %c16 : index
      cf.assert %225, "index must be smaller than dim size"
      %226 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %226, "index must be larger or equal to 0"
      %extracted = tensor.extract %cst_19[%223, %224] : tensor<16x16xbf16>
      linalg.yield %extracted : bf16
    } -> tensor<?x?x16xbf16>
    %4 = tensor.empty(%dim_23) : tensor<?xi64>
    %5 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%4 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %223 = linalg.index 0 : index
      %224 = arith.index_cast %223 : index to i64
      linalg.yield %224 : i64
    } -> tensor<?xi64>
    %6 = arith.cmpi slt, %0, %c0_i64 : i64
    %7 = arith.select %6, %c1, %dim : index
    %8 = tensor.empty(%7, %dim_23) : tensor<?x?xi64>
    %9 = linalg.generic {indexing_maps = [#map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%5 : tensor<?xi64>) outs(%8 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      linalg.yield %in : i64
    } -> tensor<?x?xi64>
    %10 = arith.minsi %1, %c0_i64 : i64
    %11 = arith.index_cast %10 : i64 to index
    %extracted_slice = tensor.extract_slice %9[0, %11] [%7, 1] [1, 1] : tensor<?x?xi64> to tensor<?x1xi64>
    %12 = tensor.empty(%7) : tensor<?x1xi64>
    %13 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice : tensor<?x1xi64>) outs(%12 : tensor<?x1xi64>) {
    ^bb0(%in: i64, %out: i64):
      %223 = arith.subi %in, %c1_i64 : i64
      linalg.yield %223 : i64
    } -> tensor<?x1xi64>
    %concat = tensor.concat dim(1) %13, %9 : (tensor<?x1xi64>, tensor<?x?xi64>) -> tensor<?x?xi64>
    %14 = arith.addi %1, %c1_i64 : i64
    %dim_24 = tensor.dim %9, %c1 : tensor<?x?xi64>
    %15 = affine.apply #map5()[%dim_24]
    %16 = arith.index_cast %15 : index to i64
    %17 = arith.minsi %16, %c0_i64 : i64
    %18 = arith.index_cast %17 : i64 to index
    %19 = arith.cmpi slt, %dim_23, %c0 : index
    %20 = arith.addi %dim_23, %15 : index
    %21 = arith.select %19, %20, %dim_23 : index
    %22 = arith.cmpi slt, %21, %c0 : index
    %23 = arith.select %22, %c-1, %21 : index
    %24 = arith.minsi %23, %15 : index
    %dim_25 = tensor.dim %13, %c0 : tensor<?x1xi64>
    %25 = arith.subi %24, %18 : index
    %26 = arith.maxsi %25, %c0 : index
    %extracted_slice_26 = tensor.extract_slice %concat[0, %18] [%dim_25, %26] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
    %27 = arith.minsi %16, %c1_i64 : i64
    %28 = arith.index_cast %27 : i64 to index
    %29 = arith.index_cast %14 : i64 to index
    %30 = arith.cmpi slt, %29, %c0 : index
    %31 = arith.addi %29, %15 : index
    %32 = arith.select %30, %31, %29 : index
    %33 = arith.cmpi slt, %32, %c0 : index
    %34 = arith.select %33, %c-1, %32 : index
    %35 = arith.minsi %34, %15 : index
    %36 = arith.subi %35, %28 : index
    %37 = arith.maxsi %36, %c0 : index
    %extracted_slice_27 = tensor.extract_slice %concat[0, %28] [%dim_25, %37] [1, 1] : tensor<?x?xi64> to tensor<?x?xi64>
    %38 = tensor.empty(%dim_25, %37) : tensor<?x?xi64>
    %39 = linalg.generic {indexing_maps = [#map4, #map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%extracted_slice_27, %extracted_slice_26 : tensor<?x?xi64>, tensor<?x?xi64>) outs(%38 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %in_116: i64, %out: i64):
      %223 = arith.subi %in, %in_116 : i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %40 = tensor.empty(%dim_25, %37) : tensor<?x?xi1>
    %41 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%39 : tensor<?x?xi64>) outs(%40 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %out: i1):
      %223 = arith.cmpi ne, %in, %c1_i64 : i64
      linalg.yield %223 : i1
    } -> tensor<?x?xi1>
    %42 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%41 : tensor<?x?xi1>) outs(%38 : tensor<?x?xi64>) {
    ^bb0(%in: i1, %out: i64):
      %223 = arith.extui %in : i1 to i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %expanded = tensor.expand_shape %5 [[0, 1]] output_shape [%dim_23, 1] : tensor<?xi64> into tensor<?x1xi64>
    %43 = tensor.empty(%dim_23, %dim_23) : tensor<?x?xi1>
    %44 = linalg.generic {indexing_maps = [#map6, #map3, #map4], iterator_types = ["parallel", "parallel"]} ins(%expanded, %5 : tensor<?x1xi64>, tensor<?xi64>) outs(%43 : tensor<?x?xi1>) {
    ^bb0(%in: i64, %in_116: i64, %out: i1):
      %223 = arith.cmpi sge, %in, %in_116 : i64
      linalg.yield %223 : i1
    } -> tensor<?x?xi1>
    %expanded_28 = tensor.expand_shape %42 [[0], [1, 2]] output_shape [%dim_25, 1, %37] : tensor<?x?xi64> into tensor<?x1x?xi64>
    %45 = tensor.empty(%dim_25, %dim_23, %dim_23) : tensor<?x?x?xi64>
    %46 = linalg.generic {indexing_maps = [#map7, #map8, #map9, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%44, %expanded_28, %cst_22 : tensor<?x?xi1>, tensor<?x1x?xi64>, tensor<i64>) outs(%45 : tensor<?x?x?xi64>) {
    ^bb0(%in: i1, %in_116: i64, %in_117: i64, %out: i64):
      %223 = arith.select %in, %in_116, %in_117 : i64
      linalg.yield %223 : i64
    } -> tensor<?x?x?xi64>
    %47 = tensor.empty(%dim_25, %dim_23) : tensor<?x?xi64>
    %48 = linalg.fill ins(%c0_i64 : i64) outs(%47 : tensor<?x?xi64>) -> tensor<?x?xi64>
    %49 = linalg.generic {indexing_maps = [#map1, #map], iterator_types = ["parallel", "parallel", "reduction"]} ins(%46 : tensor<?x?x?xi64>) outs(%48 : tensor<?x?xi64>) {
    ^bb0(%in: i64, %out: i64):
      %223 = arith.addi %in, %out : i64
      linalg.yield %223 : i64
    } -> tensor<?x?xi64>
    %50 = tensor.empty(%dim) : tensor<?xi64>
    %51 = linalg.generic {indexing_maps = [#map2], iterator_types = ["parallel"]} outs(%50 : tensor<?xi64>) {
    ^bb0(%out: i64):
      %223 = linalg.index 0 : index
      %224 = arith.index_cast %223 : index to i64
      linalg.yield %224 : i64
    } -> tensor<?xi64>
    %expanded_29 = tensor.expand_shape %51 [[0, 1, 2, 3]] output_shape [%dim, 1, 1, 1] : tensor<?xi64> into tensor<?x1x1x1xi64>
    %expanded_30 = tensor.expand_shape %5 [[0, 1, 2, 3]] output_shape [1, 1, %dim_23, 1] : tensor<?xi64> into tensor<1x1x?x1xi64>
    %expanded_31 = tensor.expand_shape %5 [[0, 1, 2, 3]] output_shape [1, 1, 1, %dim_23] : tensor<?xi64> into tensor<1x1x1x?xi64>
    %dim_32 = tensor.dim %expanded_29, %c0 : tensor<?x1x1x1xi64>
    %dim_33 = tensor.dim %expanded_30, %c2 : tensor<1x1x?x1xi64>
    %52 = tensor.empty(%dim_32, %dim_33) : tensor<?x1x?x1xi64>
    %53 = linalg.generic {indexing_maps = [#map10, #map11, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_29, %expanded_30 : tensor<?x1x1x1xi64>, tensor<1x1x?x1xi64>) outs(%52 : tensor<?x1x?x1xi64>) {
    ^bb0(%in: i64, %in_116: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %7 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_116, %c0_i64 : i64
      %229 = arith.addi %in_116, %1 : i64
      %230 = arith.select %228, %229, %in_116 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %9[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x?x1xi64>
    %dim_34 = tensor.dim %expanded_31, %c3 : tensor<1x1x1x?xi64>
    %54 = tensor.empty(%dim_32, %dim_34) : tensor<?x1x1x?xi64>
    %55 = linalg.generic {indexing_maps = [#map10, #map13, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_29, %expanded_31 : tensor<?x1x1x1xi64>, tensor<1x1x1x?xi64>) outs(%54 : tensor<?x1x1x?xi64>) {
    ^bb0(%in: i64, %in_116: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %7 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_116, %c0_i64 : i64
      %229 = arith.addi %in_116, %1 : i64
      %230 = arith.select %228, %229, %in_116 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %9[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x1x?xi64>
    %56 = tensor.empty(%dim_32, %dim_33, %dim_34) : tensor<?x1x?x?xi1>
    %57 = linalg.generic {indexing_maps = [#map14, #map15, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%55, %53 : tensor<?x1x1x?xi64>, tensor<?x1x?x1xi64>) outs(%56 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i64, %in_116: i64, %out: i1):
      %223 = arith.cmpi sle, %in, %in_116 : i64
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %58 = linalg.generic {indexing_maps = [#map16, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%cst_4, %57 : tensor<i1>, tensor<?x1x?x?xi1>) outs(%56 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i1, %in_116: i1, %out: i1):
      %223 = arith.andi %in, %in_116 : i1
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %59 = linalg.generic {indexing_maps = [#map10, #map11, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_29, %expanded_30 : tensor<?x1x1x1xi64>, tensor<1x1x?x1xi64>) outs(%52 : tensor<?x1x?x1xi64>) {
    ^bb0(%in: i64, %in_116: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %dim_25 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_116, %c0_i64 : i64
      %229 = arith.addi %in_116, %1 : i64
      %230 = arith.select %228, %229, %in_116 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %49[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x?x1xi64>
    %60 = linalg.generic {indexing_maps = [#map10, #map13, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_29, %expanded_31 : tensor<?x1x1x1xi64>, tensor<1x1x1x?xi64>) outs(%54 : tensor<?x1x1x?xi64>) {
    ^bb0(%in: i64, %in_116: i64, %out: i64):
      %223 = arith.cmpi slt, %in, %c0_i64 : i64
      %224 = arith.index_cast %dim_25 : index to i64
      %225 = arith.addi %in, %224 : i64
      %226 = arith.select %223, %225, %in : i64
      %227 = arith.index_cast %226 : i64 to index
      %228 = arith.cmpi slt, %in_116, %c0_i64 : i64
      %229 = arith.addi %in_116, %1 : i64
      %230 = arith.select %228, %229, %in_116 : i64
      %231 = arith.index_cast %230 : i64 to index
      %extracted = tensor.extract %49[%227, %231] : tensor<?x?xi64>
      linalg.yield %extracted : i64
    } -> tensor<?x1x1x?xi64>
    %61 = linalg.generic {indexing_maps = [#map15, #map14, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%59, %60 : tensor<?x1x?x1xi64>, tensor<?x1x1x?xi64>) outs(%56 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i64, %in_116: i64, %out: i1):
      %223 = arith.cmpi eq, %in, %in_116 : i64
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %62 = linalg.generic {indexing_maps = [#map12, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%58, %61 : tensor<?x1x?x?xi1>, tensor<?x1x?x?xi1>) outs(%56 : tensor<?x1x?x?xi1>) {
    ^bb0(%in: i1, %in_116: i1, %out: i1):
      %223 = arith.andi %in, %in_116 : i1
      linalg.yield %223 : i1
    } -> tensor<?x1x?x?xi1>
    %expanded_35 = tensor.expand_shape %5 [[0, 1, 2]] output_shape [1, %dim_23, 1] : tensor<?xi64> into tensor<1x?x1xi64>
    %63 = tensor.empty(%dim_23) : tensor<1x?x1xf32>
    %64 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_35 : tensor<1x?x1xi64>) outs(%63 : tensor<1x?x1xf32>) {
    ^bb0(%in: i64, %out: f32):
      %223 = arith.sitofp %in : i64 to f32
      linalg.yield %223 : f32
    } -> tensor<1x?x1xf32>
    %65 = tensor.empty() : tensor<32xf32>
    %66 = linalg.generic {indexing_maps = [#map2, #map2], iterator_types = ["parallel"]} ins(%cst_18 : tensor<32xbf16>) outs(%65 : tensor<32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<32xf32>
    %67 = tensor.empty(%dim_23) : tensor<1x?x32xf32>
    %68 = linalg.generic {indexing_maps = [#map17, #map18, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%64, %66 : tensor<1x?x1xf32>, tensor<32xf32>) outs(%67 : tensor<1x?x32xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.mulf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<1x?x32xf32>
    %concat_36 = tensor.concat dim(2) %68, %68 : (tensor<1x?x32xf32>, tensor<1x?x32xf32>) -> tensor<1x?x64xf32>
    %dim_37 = tensor.dim %68, %c1 : tensor<1x?x32xf32>
    %69 = tensor.empty(%dim_37) : tensor<1x?x64xf32>
    %70 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat_36 : tensor<1x?x64xf32>) outs(%69 : tensor<1x?x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.cos %in : f32
      linalg.yield %223 : f32
    } -> tensor<1x?x64xf32>
    %71 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat_36 : tensor<1x?x64xf32>) outs(%69 : tensor<1x?x64xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.sin %in : f32
      linalg.yield %223 : f32
    } -> tensor<1x?x64xf32>
    %72 = tensor.empty(%dim_37) : tensor<1x?x64xbf16>
    %73 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%70 : tensor<1x?x64xf32>) outs(%72 : tensor<1x?x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<1x?x64xbf16>
    %74 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%71 : tensor<1x?x64xf32>) outs(%72 : tensor<1x?x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<1x?x64xbf16>
    %75 = tensor.empty(%dim, %dim_23) : tensor<?x?x16xf32>
    %76 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3 : tensor<?x?x16xbf16>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %77 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%76 : tensor<?x?x16xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %78 = tensor.empty(%dim, %dim_23) : tensor<?x?x1xf32>
    %79 = linalg.fill ins(%cst : f32) outs(%78 : tensor<?x?x1xf32>) -> tensor<?x?x1xf32>
    %80 = linalg.generic {indexing_maps = [#map1, #map17], iterator_types = ["parallel", "parallel", "reduction"]} ins(%77 : tensor<?x?x16xf32>) outs(%79 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %81 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%80 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_20 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %82 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%81 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_17 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %83 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%82 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %84 = linalg.generic {indexing_maps = [#map1, #map17, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%76, %83 : tensor<?x?x16xf32>, tensor<?x?x1xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.mulf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %85 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%84 : tensor<?x?x16xf32>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %86 = linalg.generic {indexing_maps = [#map18, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_16, %85 : tensor<16xbf16>, tensor<?x?x16xbf16>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %87 = tensor.empty() : tensor<16x128xbf16>
    %transposed = linalg.transpose ins(%cst_15 : tensor<128x16xbf16>) outs(%87 : tensor<16x128xbf16>) permutation = [1, 0] 
    %collapsed = tensor.collapse_shape %86 [[0, 1], [2]] : tensor<?x?x16xbf16> into tensor<?x16xbf16>
    %88 = affine.apply #map19()[%dim, %dim_23]
    %89 = tensor.empty(%88) : tensor<?x128xf32>
    %90 = linalg.fill ins(%cst : f32) outs(%89 : tensor<?x128xf32>) -> tensor<?x128xf32>
    %91 = linalg.matmul ins(%collapsed, %transposed : tensor<?x16xbf16>, tensor<16x128xbf16>) outs(%90 : tensor<?x128xf32>) -> tensor<?x128xf32>
    %92 = tensor.empty(%88) : tensor<?x128xbf16>
    %93 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%91 : tensor<?x128xf32>) outs(%92 : tensor<?x128xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x128xbf16>
    %from_elements = tensor.from_elements %0, %1, %c128_i64 : tensor<3xi64>
    %reshape = tensor.reshape %93(%from_elements) : (tensor<?x128xbf16>, tensor<3xi64>) -> tensor<?x?x128xbf16>
    %collapsed_38 = tensor.collapse_shape %reshape [[0, 1, 2]] : tensor<?x?x128xbf16> into tensor<?xbf16>
    %94 = arith.muli %0, %1 : i64
    %95 = arith.muli %94, %c64_i64 : i64
    %96 = affine.apply #map20()[%dim, %dim_23]
    %97 = arith.index_cast %96 : index to i64
    %98 = arith.divui %97, %95 : i64
    %from_elements_39 = tensor.from_elements %0, %1, %98, %c64_i64 : tensor<4xi64>
    %reshape_40 = tensor.reshape %collapsed_38(%from_elements_39) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x?x2x64xbf16>
    %99 = tensor.empty(%dim, %dim_23) : tensor<?x2x?x64xbf16>
    %transposed_41 = linalg.transpose ins(%reshape_40 : tensor<?x?x2x64xbf16>) outs(%99 : tensor<?x2x?x64xbf16>) permutation = [0, 2, 1, 3] 
    %100 = tensor.empty() : tensor<16x64xbf16>
    %transposed_42 = linalg.transpose ins(%cst_14 : tensor<64x16xbf16>) outs(%100 : tensor<16x64xbf16>) permutation = [1, 0] 
    %101 = tensor.empty(%88) : tensor<?x64xf32>
    %102 = linalg.fill ins(%cst : f32) outs(%101 : tensor<?x64xf32>) -> tensor<?x64xf32>
    %103 = linalg.matmul ins(%collapsed, %transposed_42 : tensor<?x16xbf16>, tensor<16x64xbf16>) outs(%102 : tensor<?x64xf32>) -> tensor<?x64xf32>
    %104 = tensor.empty(%88) : tensor<?x64xbf16>
    %105 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%103 : tensor<?x64xf32>) outs(%104 : tensor<?x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x64xbf16>
    %from_elements_43 = tensor.from_elements %0, %1, %c64_i64 : tensor<3xi64>
    %reshape_44 = tensor.reshape %105(%from_elements_43) : (tensor<?x64xbf16>, tensor<3xi64>) -> tensor<?x?x64xbf16>
    %collapsed_45 = tensor.collapse_shape %reshape_44 [[0, 1, 2]] : tensor<?x?x64xbf16> into tensor<?xbf16>
    %106 = affine.apply #map21()[%dim, %dim_23]
    %107 = arith.index_cast %106 : index to i64
    %108 = arith.divui %107, %95 : i64
    %from_elements_46 = tensor.from_elements %0, %1, %108, %c64_i64 : tensor<4xi64>
    %reshape_47 = tensor.reshape %collapsed_45(%from_elements_46) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x?x1x64xbf16>
    %109 = tensor.empty(%dim, %dim_23) : tensor<?x1x?x64xbf16>
    %transposed_48 = linalg.transpose ins(%reshape_47 : tensor<?x?x1x64xbf16>) outs(%109 : tensor<?x1x?x64xbf16>) permutation = [0, 2, 1, 3] 
    %transposed_49 = linalg.transpose ins(%cst_13 : tensor<64x16xbf16>) outs(%100 : tensor<16x64xbf16>) permutation = [1, 0] 
    %110 = linalg.matmul ins(%collapsed, %transposed_49 : tensor<?x16xbf16>, tensor<16x64xbf16>) outs(%102 : tensor<?x64xf32>) -> tensor<?x64xf32>
    %111 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%110 : tensor<?x64xf32>) outs(%104 : tensor<?x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x64xbf16>
    %reshape_50 = tensor.reshape %111(%from_elements_43) : (tensor<?x64xbf16>, tensor<3xi64>) -> tensor<?x?x64xbf16>
    %collapsed_51 = tensor.collapse_shape %reshape_50 [[0, 1, 2]] : tensor<?x?x64xbf16> into tensor<?xbf16>
    %112 = affine.apply #map21()[%dim, %dim_23]
    %113 = arith.index_cast %112 : index to i64
    %114 = arith.divui %113, %95 : i64
    %from_elements_52 = tensor.from_elements %0, %1, %114, %c64_i64 : tensor<4xi64>
    %reshape_53 = tensor.reshape %collapsed_51(%from_elements_52) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x?x1x64xbf16>
    %transposed_54 = linalg.transpose ins(%reshape_53 : tensor<?x?x1x64xbf16>) outs(%109 : tensor<?x1x?x64xbf16>) permutation = [0, 2, 1, 3] 
    %expanded_55 = tensor.expand_shape %73 [[0], [1, 2], [3]] output_shape [1, 1, %dim_37, 64] : tensor<1x?x64xbf16> into tensor<1x1x?x64xbf16>
    %expanded_56 = tensor.expand_shape %74 [[0], [1, 2], [3]] output_shape [1, 1, %dim_37, 64] : tensor<1x?x64xbf16> into tensor<1x1x?x64xbf16>
    %115 = linalg.generic {indexing_maps = [#map12, #map22, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_41, %expanded_55 : tensor<?x2x?x64xbf16>, tensor<1x1x?x64xbf16>) outs(%99 : tensor<?x2x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x2x?x64xbf16>
    %extracted_slice_57 = tensor.extract_slice %transposed_41[0, 0, 0, 0] [%dim, 2, %dim_23, 32] [1, 1, 1, 1] : tensor<?x2x?x64xbf16> to tensor<?x2x?x32xbf16>
    %extracted_slice_58 = tensor.extract_slice %transposed_41[0, 0, 0, 32] [%dim, 2, %dim_23, 32] [1, 1, 1, 1] : tensor<?x2x?x64xbf16> to tensor<?x2x?x32xbf16>
    %116 = tensor.empty(%dim, %dim_23) : tensor<?x2x?x32xbf16>
    %117 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_58 : tensor<?x2x?x32xbf16>) outs(%116 : tensor<?x2x?x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %223 = arith.negf %in : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x2x?x32xbf16>
    %concat_59 = tensor.concat dim(3) %117, %extracted_slice_57 : (tensor<?x2x?x32xbf16>, tensor<?x2x?x32xbf16>) -> tensor<?x2x?x64xbf16>
    %dim_60 = tensor.dim %117, %c0 : tensor<?x2x?x32xbf16>
    %dim_61 = tensor.dim %117, %c2 : tensor<?x2x?x32xbf16>
    %118 = tensor.empty(%dim_60, %dim_61) : tensor<?x2x?x64xbf16>
    %119 = linalg.generic {indexing_maps = [#map12, #map22, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_59, %expanded_56 : tensor<?x2x?x64xbf16>, tensor<1x1x?x64xbf16>) outs(%118 : tensor<?x2x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x2x?x64xbf16>
    %120 = linalg.generic {indexing_maps = [#map12, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%115, %119 : tensor<?x2x?x64xbf16>, tensor<?x2x?x64xbf16>) outs(%99 : tensor<?x2x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.addf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x2x?x64xbf16>
    %121 = linalg.generic {indexing_maps = [#map12, #map23, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%transposed_48, %expanded_55 : tensor<?x1x?x64xbf16>, tensor<1x1x?x64xbf16>) outs(%109 : tensor<?x1x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x1x?x64xbf16>
    %extracted_slice_62 = tensor.extract_slice %transposed_48[0, 0, 0, 0] [%dim, 1, %dim_23, 32] [1, 1, 1, 1] : tensor<?x1x?x64xbf16> to tensor<?x1x?x32xbf16>
    %extracted_slice_63 = tensor.extract_slice %transposed_48[0, 0, 0, 32] [%dim, 1, %dim_23, 32] [1, 1, 1, 1] : tensor<?x1x?x64xbf16> to tensor<?x1x?x32xbf16>
    %122 = tensor.empty(%dim, %dim_23) : tensor<?x1x?x32xbf16>
    %123 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%extracted_slice_63 : tensor<?x1x?x32xbf16>) outs(%122 : tensor<?x1x?x32xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      %223 = arith.negf %in : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x1x?x32xbf16>
    %concat_64 = tensor.concat dim(3) %123, %extracted_slice_62 : (tensor<?x1x?x32xbf16>, tensor<?x1x?x32xbf16>) -> tensor<?x1x?x64xbf16>
    %dim_65 = tensor.dim %123, %c0 : tensor<?x1x?x32xbf16>
    %dim_66 = tensor.dim %123, %c2 : tensor<?x1x?x32xbf16>
    %124 = tensor.empty(%dim_65, %dim_66) : tensor<?x1x?x64xbf16>
    %125 = linalg.generic {indexing_maps = [#map12, #map23, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%concat_64, %expanded_56 : tensor<?x1x?x64xbf16>, tensor<1x1x?x64xbf16>) outs(%124 : tensor<?x1x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x1x?x64xbf16>
    %126 = linalg.generic {indexing_maps = [#map12, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%121, %125 : tensor<?x1x?x64xbf16>, tensor<?x1x?x64xbf16>) outs(%109 : tensor<?x1x?x64xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.addf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x1x?x64xbf16>
    %expanded_67 = tensor.expand_shape %126 [[0], [1], [2, 3], [4]] output_shape [%dim, 1, 1, %dim_23, 64] : tensor<?x1x?x64xbf16> into tensor<?x1x1x?x64xbf16>
    %127 = tensor.empty(%dim, %dim_23) : tensor<?x1x2x?x64xbf16>
    %collapsed_68 = tensor.collapse_shape %expanded_67 [[0], [1, 2], [3], [4]] : tensor<?x1x1x?x64xbf16> into tensor<?x1x?x64xbf16>
    %128 = linalg.generic {indexing_maps = [#map24, #map25], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_68 : tensor<?x1x?x64xbf16>) outs(%127 : tensor<?x1x2x?x64xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<?x1x2x?x64xbf16>
    %collapsed_69 = tensor.collapse_shape %128 [[0, 1, 2, 3, 4]] : tensor<?x1x2x?x64xbf16> into tensor<?xbf16>
    %from_elements_70 = tensor.from_elements %0, %c2_i64, %1, %c64_i64 : tensor<4xi64>
    %reshape_71 = tensor.reshape %collapsed_69(%from_elements_70) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x2x?x64xbf16>
    %expanded_72 = tensor.expand_shape %transposed_54 [[0], [1], [2, 3], [4]] output_shape [%dim, 1, 1, %dim_23, 64] : tensor<?x1x?x64xbf16> into tensor<?x1x1x?x64xbf16>
    %collapsed_73 = tensor.collapse_shape %expanded_72 [[0], [1, 2], [3], [4]] : tensor<?x1x1x?x64xbf16> into tensor<?x1x?x64xbf16>
    %129 = linalg.generic {indexing_maps = [#map24, #map25], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%collapsed_73 : tensor<?x1x?x64xbf16>) outs(%127 : tensor<?x1x2x?x64xbf16>) {
    ^bb0(%in: bf16, %out: bf16):
      linalg.yield %in : bf16
    } -> tensor<?x1x2x?x64xbf16>
    %collapsed_74 = tensor.collapse_shape %129 [[0, 1, 2, 3, 4]] : tensor<?x1x2x?x64xbf16> into tensor<?xbf16>
    %reshape_75 = tensor.reshape %collapsed_74(%from_elements_70) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x2x?x64xbf16>
    %130 = tensor.empty(%dim, %dim_23) : tensor<?x2x64x?xbf16>
    %transposed_76 = linalg.transpose ins(%reshape_71 : tensor<?x2x?x64xbf16>) outs(%130 : tensor<?x2x64x?xbf16>) permutation = [0, 1, 3, 2] 
    %131 = arith.muli %0, %c2_i64 : i64
    %collapsed_77 = tensor.collapse_shape %120 [[0, 1, 2, 3]] : tensor<?x2x?x64xbf16> into tensor<?xbf16>
    %from_elements_78 = tensor.from_elements %131, %1, %c64_i64 : tensor<3xi64>
    %reshape_79 = tensor.reshape %collapsed_77(%from_elements_78) : (tensor<?xbf16>, tensor<3xi64>) -> tensor<?x?x64xbf16>
    %collapsed_80 = tensor.collapse_shape %transposed_76 [[0, 1, 2, 3]] : tensor<?x2x64x?xbf16> into tensor<?xbf16>
    %from_elements_81 = tensor.from_elements %131, %c64_i64, %1 : tensor<3xi64>
    %reshape_82 = tensor.reshape %collapsed_80(%from_elements_81) : (tensor<?xbf16>, tensor<3xi64>) -> tensor<?x64x?xbf16>
    %132 = arith.index_cast %131 : i64 to index
    %133 = tensor.empty(%132, %dim_23, %dim_23) : tensor<?x?x?xf32>
    %134 = linalg.fill ins(%cst : f32) outs(%133 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %135 = linalg.batch_matmul ins(%reshape_79, %reshape_82 : tensor<?x?x64xbf16>, tensor<?x64x?xbf16>) outs(%134 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
    %136 = tensor.empty(%132, %dim_23, %dim_23) : tensor<?x?x?xbf16>
    %137 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%135 : tensor<?x?x?xf32>) outs(%136 : tensor<?x?x?xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x?xbf16>
    %collapsed_83 = tensor.collapse_shape %137 [[0, 1, 2]] : tensor<?x?x?xbf16> into tensor<?xbf16>
    %from_elements_84 = tensor.from_elements %0, %c2_i64, %1, %1 : tensor<4xi64>
    %reshape_85 = tensor.reshape %collapsed_83(%from_elements_84) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x2x?x?xbf16>
    %138 = tensor.empty(%dim, %dim_23, %dim_23) : tensor<?x2x?x?xf32>
    %139 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%reshape_85 : tensor<?x2x?x?xbf16>) outs(%138 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %140 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%139 : tensor<?x2x?x?xf32>) outs(%138 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.mulf %in, %cst_21 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %141 = tensor.empty(%dim_32, %dim_33, %dim_34) : tensor<?x2x?x?xf32>
    %142 = linalg.generic {indexing_maps = [#map26, #map12, #map16, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%62, %140, %cst_3 : tensor<?x1x?x?xi1>, tensor<?x2x?x?xf32>, tensor<f32>) outs(%141 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_116: f32, %in_117: f32, %out: f32):
      %223 = arith.select %in, %in_116, %in_117 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %143 = tensor.empty(%dim_32, %dim_33) : tensor<?x2x?xi64>
    %144 = linalg.fill ins(%c0_i64 : i64) outs(%143 : tensor<?x2x?xi64>) -> tensor<?x2x?xi64>
    %145 = tensor.empty(%dim_32, %dim_33) : tensor<?x2x?xf32>
    %146 = linalg.fill ins(%cst_0 : f32) outs(%145 : tensor<?x2x?xf32>) -> tensor<?x2x?xf32>
    %147:2 = linalg.generic {indexing_maps = [#map12, #map27, #map27], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%142 : tensor<?x2x?x?xf32>) outs(%146, %144 : tensor<?x2x?xf32>, tensor<?x2x?xi64>) {
    ^bb0(%in: f32, %out: f32, %out_116: i64):
      %223 = linalg.index 3 : index
      %224 = arith.index_cast %223 : index to i64
      %225 = arith.maximumf %in, %out : f32
      %226 = arith.cmpf ogt, %in, %out : f32
      %227 = arith.select %226, %224, %out_116 : i64
      linalg.yield %225, %227 : f32, i64
    } -> (tensor<?x2x?xf32>, tensor<?x2x?xi64>)
    %expanded_86 = tensor.expand_shape %147#0 [[0], [1], [2, 3]] output_shape [%dim_32, 2, %dim_33, 1] : tensor<?x2x?xf32> into tensor<?x2x?x1xf32>
    %148 = linalg.generic {indexing_maps = [#map12, #map15, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%142, %expanded_86 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%141 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.subf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %149 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%148 : tensor<?x2x?x?xf32>) outs(%141 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.exp %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %150 = tensor.empty(%dim_32, %dim_33) : tensor<?x2x?x1xi1>
    %151 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_86 : tensor<?x2x?x1xf32>) outs(%150 : tensor<?x2x?x1xi1>) {
    ^bb0(%in: f32, %out: i1):
      %223 = arith.extf %in : f32 to f64
      %224 = arith.cmpf oeq, %223, %cst_12 : f64
      linalg.yield %224 : i1
    } -> tensor<?x2x?x1xi1>
    %152 = tensor.empty(%dim_32, %dim_33) : tensor<?x2x?x1xf32>
    %153 = linalg.fill ins(%cst : f32) outs(%152 : tensor<?x2x?x1xf32>) -> tensor<?x2x?x1xf32>
    %154 = linalg.generic {indexing_maps = [#map12, #map15], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%149 : tensor<?x2x?x?xf32>) outs(%153 : tensor<?x2x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x1xf32>
    %155 = linalg.generic {indexing_maps = [#map12, #map15, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%149, %154 : tensor<?x2x?x?xf32>, tensor<?x2x?x1xf32>) outs(%141 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.divf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %156 = linalg.generic {indexing_maps = [#map15, #map16, #map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%151, %cst_2, %155 : tensor<?x2x?x1xi1>, tensor<f32>, tensor<?x2x?x?xf32>) outs(%141 : tensor<?x2x?x?xf32>) {
    ^bb0(%in: i1, %in_116: f32, %in_117: f32, %out: f32):
      %223 = arith.select %in, %in_116, %in_117 : f32
      linalg.yield %223 : f32
    } -> tensor<?x2x?x?xf32>
    %157 = tensor.empty(%dim_32, %dim_33, %dim_34) : tensor<?x2x?x?xbf16>
    %158 = linalg.generic {indexing_maps = [#map12, #map12], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%156 : tensor<?x2x?x?xf32>) outs(%157 : tensor<?x2x?x?xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x2x?x?xbf16>
    %collapsed_87 = tensor.collapse_shape %158 [[0, 1, 2, 3]] : tensor<?x2x?x?xbf16> into tensor<?xbf16>
    %from_elements_88 = tensor.from_elements %131, %1, %1 : tensor<3xi64>
    %reshape_89 = tensor.reshape %collapsed_87(%from_elements_88) : (tensor<?xbf16>, tensor<3xi64>) -> tensor<?x?x?xbf16>
    %collapsed_90 = tensor.collapse_shape %reshape_75 [[0, 1, 2, 3]] : tensor<?x2x?x64xbf16> into tensor<?xbf16>
    %reshape_91 = tensor.reshape %collapsed_90(%from_elements_78) : (tensor<?xbf16>, tensor<3xi64>) -> tensor<?x?x64xbf16>
    %159 = tensor.empty(%132, %dim_23) : tensor<?x?x64xf32>
    %160 = linalg.fill ins(%cst : f32) outs(%159 : tensor<?x?x64xf32>) -> tensor<?x?x64xf32>
    %161 = linalg.batch_matmul ins(%reshape_89, %reshape_91 : tensor<?x?x?xbf16>, tensor<?x?x64xbf16>) outs(%160 : tensor<?x?x64xf32>) -> tensor<?x?x64xf32>
    %162 = tensor.empty(%132, %dim_23) : tensor<?x?x64xbf16>
    %163 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%161 : tensor<?x?x64xf32>) outs(%162 : tensor<?x?x64xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x64xbf16>
    %collapsed_92 = tensor.collapse_shape %163 [[0, 1, 2]] : tensor<?x?x64xbf16> into tensor<?xbf16>
    %reshape_93 = tensor.reshape %collapsed_92(%from_elements_70) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x2x?x64xbf16>
    %collapsed_94 = tensor.collapse_shape %reshape_93 [[0, 1, 2, 3]] : tensor<?x2x?x64xbf16> into tensor<?xbf16>
    %164 = affine.apply #map20()[%dim, %dim_23]
    %165 = arith.index_cast %164 : index to i64
    %166 = arith.divui %165, %95 : i64
    %from_elements_95 = tensor.from_elements %0, %166, %1, %c64_i64 : tensor<4xi64>
    %reshape_96 = tensor.reshape %collapsed_94(%from_elements_95) : (tensor<?xbf16>, tensor<4xi64>) -> tensor<?x2x?x64xbf16>
    %167 = tensor.empty(%dim, %dim_23) : tensor<?x?x2x64xbf16>
    %transposed_97 = linalg.transpose ins(%reshape_96 : tensor<?x2x?x64xbf16>) outs(%167 : tensor<?x?x2x64xbf16>) permutation = [0, 2, 1, 3] 
    %collapsed_98 = tensor.collapse_shape %transposed_97 [[0, 1, 2, 3]] : tensor<?x?x2x64xbf16> into tensor<?xbf16>
    %reshape_99 = tensor.reshape %collapsed_98(%from_elements) : (tensor<?xbf16>, tensor<3xi64>) -> tensor<?x?x128xbf16>
    %168 = tensor.empty() : tensor<128x16xbf16>
    %transposed_100 = linalg.transpose ins(%cst_11 : tensor<16x128xbf16>) outs(%168 : tensor<128x16xbf16>) permutation = [1, 0] 
    %collapsed_101 = tensor.collapse_shape %reshape_99 [[0, 1], [2]] : tensor<?x?x128xbf16> into tensor<?x128xbf16>
    %169 = affine.apply #map19()[%dim, %dim_23]
    %170 = tensor.empty(%169) : tensor<?x16xf32>
    %171 = linalg.fill ins(%cst : f32) outs(%170 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %172 = linalg.matmul ins(%collapsed_101, %transposed_100 : tensor<?x128xbf16>, tensor<128x16xbf16>) outs(%171 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %173 = tensor.empty(%169) : tensor<?x16xbf16>
    %174 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%172 : tensor<?x16xf32>) outs(%173 : tensor<?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x16xbf16>
    %from_elements_102 = tensor.from_elements %0, %1, %c16_i64 : tensor<3xi64>
    %reshape_103 = tensor.reshape %174(%from_elements_102) : (tensor<?x16xbf16>, tensor<3xi64>) -> tensor<?x?x16xbf16>
    %175 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%3, %reshape_103 : tensor<?x?x16xbf16>, tensor<?x?x16xbf16>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.addf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %176 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%175 : tensor<?x?x16xbf16>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %177 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%176 : tensor<?x?x16xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %178 = linalg.generic {indexing_maps = [#map1, #map17], iterator_types = ["parallel", "parallel", "reduction"]} ins(%177 : tensor<?x?x16xf32>) outs(%79 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %179 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%178 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_20 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %180 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%179 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_17 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %181 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%180 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %182 = linalg.generic {indexing_maps = [#map1, #map17, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%176, %181 : tensor<?x?x16xf32>, tensor<?x?x1xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.mulf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %183 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%182 : tensor<?x?x16xf32>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %184 = linalg.generic {indexing_maps = [#map18, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_10, %183 : tensor<16xbf16>, tensor<?x?x16xbf16>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %185 = tensor.empty() : tensor<16x32xbf16>
    %transposed_104 = linalg.transpose ins(%cst_9 : tensor<32x16xbf16>) outs(%185 : tensor<16x32xbf16>) permutation = [1, 0] 
    %collapsed_105 = tensor.collapse_shape %184 [[0, 1], [2]] : tensor<?x?x16xbf16> into tensor<?x16xbf16>
    %186 = tensor.empty(%88) : tensor<?x32xf32>
    %187 = linalg.fill ins(%cst : f32) outs(%186 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %188 = linalg.matmul ins(%collapsed_105, %transposed_104 : tensor<?x16xbf16>, tensor<16x32xbf16>) outs(%187 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %189 = tensor.empty(%88) : tensor<?x32xbf16>
    %190 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%188 : tensor<?x32xf32>) outs(%189 : tensor<?x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x32xbf16>
    %from_elements_106 = tensor.from_elements %0, %1, %c32_i64 : tensor<3xi64>
    %reshape_107 = tensor.reshape %190(%from_elements_106) : (tensor<?x32xbf16>, tensor<3xi64>) -> tensor<?x?x32xbf16>
    %191 = tensor.empty(%dim, %dim_23) : tensor<?x?x32xf32>
    %192 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%reshape_107 : tensor<?x?x32xbf16>) outs(%191 : tensor<?x?x32xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %193 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%192 : tensor<?x?x32xf32>) outs(%191 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.negf %in : f32
      %224 = math.exp %223 : f32
      %225 = arith.addf %224, %cst_1 : f32
      %226 = arith.divf %cst_1, %225 : f32
      linalg.yield %226 : f32
    } -> tensor<?x?x32xf32>
    %194 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%192, %193 : tensor<?x?x32xf32>, tensor<?x?x32xf32>) outs(%191 : tensor<?x?x32xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.mulf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x32xf32>
    %195 = tensor.empty(%dim, %dim_23) : tensor<?x?x32xbf16>
    %196 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%194 : tensor<?x?x32xf32>) outs(%195 : tensor<?x?x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x32xbf16>
    %transposed_108 = linalg.transpose ins(%cst_8 : tensor<32x16xbf16>) outs(%185 : tensor<16x32xbf16>) permutation = [1, 0] 
    %197 = linalg.matmul ins(%collapsed_105, %transposed_108 : tensor<?x16xbf16>, tensor<16x32xbf16>) outs(%187 : tensor<?x32xf32>) -> tensor<?x32xf32>
    %198 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%197 : tensor<?x32xf32>) outs(%189 : tensor<?x32xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x32xbf16>
    %reshape_109 = tensor.reshape %198(%from_elements_106) : (tensor<?x32xbf16>, tensor<3xi64>) -> tensor<?x?x32xbf16>
    %199 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%196, %reshape_109 : tensor<?x?x32xbf16>, tensor<?x?x32xbf16>) outs(%195 : tensor<?x?x32xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x32xbf16>
    %200 = tensor.empty() : tensor<32x16xbf16>
    %transposed_110 = linalg.transpose ins(%cst_7 : tensor<16x32xbf16>) outs(%200 : tensor<32x16xbf16>) permutation = [1, 0] 
    %collapsed_111 = tensor.collapse_shape %199 [[0, 1], [2]] : tensor<?x?x32xbf16> into tensor<?x32xbf16>
    %201 = affine.apply #map19()[%dim, %dim_23]
    %202 = tensor.empty(%201) : tensor<?x16xf32>
    %203 = linalg.fill ins(%cst : f32) outs(%202 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %204 = linalg.matmul ins(%collapsed_111, %transposed_110 : tensor<?x32xbf16>, tensor<32x16xbf16>) outs(%203 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %205 = tensor.empty(%201) : tensor<?x16xbf16>
    %206 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%204 : tensor<?x16xf32>) outs(%205 : tensor<?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x16xbf16>
    %reshape_112 = tensor.reshape %206(%from_elements_102) : (tensor<?x16xbf16>, tensor<3xi64>) -> tensor<?x?x16xbf16>
    %207 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%175, %reshape_112 : tensor<?x?x16xbf16>, tensor<?x?x16xbf16>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.addf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %208 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%207 : tensor<?x?x16xbf16>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %223 = arith.extf %in : bf16 to f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %209 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%208 : tensor<?x?x16xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.fpowi %in, %c2_i64 : f32, i64
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %210 = linalg.generic {indexing_maps = [#map1, #map17], iterator_types = ["parallel", "parallel", "reduction"]} ins(%209 : tensor<?x?x16xf32>) outs(%79 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.addf %in, %out : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %211 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%210 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.divf %in, %cst_20 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %212 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%211 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = arith.truncf %cst_17 : f64 to f32
      %224 = arith.addf %in, %223 : f32
      linalg.yield %224 : f32
    } -> tensor<?x?x1xf32>
    %213 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%212 : tensor<?x?x1xf32>) outs(%78 : tensor<?x?x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %223 = math.rsqrt %in : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x1xf32>
    %214 = linalg.generic {indexing_maps = [#map1, #map17, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%208, %213 : tensor<?x?x16xf32>, tensor<?x?x1xf32>) outs(%75 : tensor<?x?x16xf32>) {
    ^bb0(%in: f32, %in_116: f32, %out: f32):
      %223 = arith.mulf %in, %in_116 : f32
      linalg.yield %223 : f32
    } -> tensor<?x?x16xf32>
    %215 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%214 : tensor<?x?x16xf32>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %216 = linalg.generic {indexing_maps = [#map18, #map1, #map1], iterator_types = ["parallel", "parallel", "parallel"]} ins(%cst_6, %215 : tensor<16xbf16>, tensor<?x?x16xbf16>) outs(%2 : tensor<?x?x16xbf16>) {
    ^bb0(%in: bf16, %in_116: bf16, %out: bf16):
      %223 = arith.mulf %in, %in_116 : bf16
      linalg.yield %223 : bf16
    } -> tensor<?x?x16xbf16>
    %217 = tensor.empty() : tensor<16x16xbf16>
    %transposed_113 = linalg.transpose ins(%cst_5 : tensor<16x16xbf16>) outs(%217 : tensor<16x16xbf16>) permutation = [1, 0] 
    %collapsed_114 = tensor.collapse_shape %216 [[0, 1], [2]] : tensor<?x?x16xbf16> into tensor<?x16xbf16>
    %218 = tensor.empty(%88) : tensor<?x16xf32>
    %219 = linalg.fill ins(%cst : f32) outs(%218 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %220 = linalg.matmul ins(%collapsed_114, %transposed_113 : tensor<?x16xbf16>, tensor<16x16xbf16>) outs(%219 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %221 = tensor.empty(%88) : tensor<?x16xbf16>
    %222 = linalg.generic {indexing_maps = [#map4, #map4], iterator_types = ["parallel", "parallel"]} ins(%220 : tensor<?x16xf32>) outs(%221 : tensor<?x16xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %223 = arith.truncf %in : f32 to bf16
      linalg.yield %223 : bf16
    } -> tensor<?x16xbf16>
    %reshape_115 = tensor.reshape %222(%from_elements_102) : (tensor<?x16xbf16>, tensor<3xi64>) -> tensor<?x?x16xbf16>
    return %reshape_115 : tensor<?x?x16xbf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_16_16_torch.bfloat16_1: "0x0200000021BE0D3EC53C033EEB3B8B3DDABEAD3D343D91BD89BE1E3EDCBEF2BDD3BA70BE423E9E3E8D3C053D15BEB9BC22BD8E3D6CBE853EEDBD33BD3C3E763E6E3D74BD7E3E83BD873D443EC93D143E88BB19BE823E083D5CBD83BE073C033E4EBEDA3EC43E473E7E3EF03D833E7F3D763D00BEB4BD59BE9EBEE4BD3F3DB4BD43BD033EA1BD293DD9BE0C3EEC3D0CBE74BD123EE0BC3EBE01BD833DE7BDF0BB0F3E013EC0BD5FBE99BD87BD55BE41BE01BE83BD7C3E4EBE1DBD92BD8CBE6ABE24BE533E1C3F2FBE3B3E35BE0F3CC03C34BEA2BE49BA873EB5BD26BE373D323E383D21BD3C3ED63DEABC7A3EA4BD7D3EAC3DD03E12BDA23E123F1DBEC8BE81BD1DBE83BD3F3E713ED7BD803E7BBE133C66BE633A00BE8E3D2E3DAFBD8A3E533E053E063E033AA83E3D3EC6BC8B3D213E123E8FBD123E83BE6E3EA63EE73C80BEAABDEEBD863DCEBD843B03BF33BE683EA4BDDB3EDFBE6B3E603ECBBDD83EC33ED6BE4ABD403DB4BDB43E493D6FBD913EEBBC37BE533D40BD833D50BB903CC9BD983B81BE0C3C0B3ECABD573EE53E62BE243F993EA3BEEB3C153ED73DA03DE83C8FBDCBBE793EE6BD87BD233E9C3E503EC7BD693EF53D5DBDAA3D22BC913DDFBD843D743E61BB253E12BE923ED23E5ABEB9BECA3C423E0A3E35BE76BD493E263EED3DC33D94BD33BEC43D06BE32BDA53DE43E2D3E8D3DA4BE20BE433D55BE953C8CBE5DBE",
      torch_tensor_16_torch.bfloat16_2: "0x02000000803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F",
      torch_tensor_16_32_torch.bfloat16: "0x0200000054BE353DD93DB9BD233D07BDA33E8FBC7ABE77BE843E6ABCBBBCA1BD63BE5BBE03BD693D433E24BC9BBE4D3E3F3E0E3FD63D41BDB53DAA3D53BDAFBEA63EBA3D833D41BE583EA4BEB63E05BFAEBE8ABC643945BE8C3EC6BE3EBE92BE8B3E213DA0BDB4BE383E4E3E8B3E5EBEE3BC003EFEBD81BE183DBE3EBDBDA53DCC3E133ED23B70BDE13D95BE01BFDD3E18BE94BC70BEAB3D113E95BEA13EB2BDFDBD83BD89BE11BE75BC913D12BD9FBCD13D6DBECEBD85BE173D58BE95BE01BEE03ED53D4E3E51BE9FBD31BEF0BD04BEDD3E983E5CBEDCBD1BBEED3D8E3EA03D2C3F8F3D503E883E16BE12BF35BED13D873E413EA3BD853E8C3E433EF73D77BE603C953EA63D86BE2DBC1E3E26BE933B0D3E8C3DC0BD36BED1BD513E0F3E8C3E403E6E3E1FBE30BE383E94BD8A3D3BBD643E503DEABD74BE75BD883DC4BD8A3ED1BD063D993D85BDFB3DEFBC75BEBB3EA3BE2BBE393E38BDC93D983E5C3E783DA43E99BDF93B823D253E173E0DBEDEBD01BED1BD3D3E0E3E3A3ED93CA2BD963DF1BD673E8A3EA6BE9FBDFA3D08BD24BEC4BC65BEA23D673E7CBED2BEE8BE38BECA3E0FBD213E56BEB33D2D3E88BE92BC23BD383E42BE403EB63EF3BD2F3E01BDD4BD1ABD3FBE533EAC3E14BE62BEE23C263E633D483E95BDF03D25BEACBE17BFFC3D05BE103EE7BD60BDE73CE63EA33E51BEE7BE77BED2BD4A3D81BE5DBCB33E643E343EF03D483E693E5C3EBDBC193F063E7D3DBE3CB13E713ED5BD1ABE1D3E88BDC83A29BE06BE563EF43DB0BDB33D423D403E56BEB2BD9D3EAF3D4B3E97BE2EBE08BB043D4FBD1EBD32BE073EA03D2F3DFF3D41BE1ABEF8BD8D3D413E3BBDA83E80BD053EC2BD94BD073D0D3D5ABECA3D0ABD2DBEC2BE49BEF93B093FF73B983ED93D3EBEDC3CB8BE113E693D323E503E39BE073E753EA33D57BD033D03BF893E5ABE723E783EBF3B963E273E4C3EDC3E753E953EAC3B6FBE193DC2BD343E733D03BEE83DDE3CACBECD3B3EBE343E613E69BE0CBEC93D8ABE09BE66BE3C3DA7BD96BEA9BDB8BE5FBE80BD8ABD0C3D18BD0E3EA63D91BC713D4EBD84BEA1BD023E30BB28BE2FBDD8BD5C3EFCBCFF3E9EBEBBBEB5BD1DBD953D9A3D71BE6A3E06BEA9BCEBBE78BD383DCD3EA5BC943CDB3C18BE713E88BB2E3E8EBE8EBD8B3E743DC53D0BBD36BD143EB2BD4D3DB8BE69BDB23EADBECCBDD73D0D3DC0BC21BE333E15BE87BE67BCAA3D213E983CB13B31BE67BE9EBCF1BD6D3EB4BC8CBE973EE33E02BEE6BD2E3E1F3E383E6F3E14BE063D443E723EE53D06BDA6BE863ED03E97BD00BDEDBDA53D37BE47BECEBDF83D6DBE383EA5BE3BBE02BE21BDF43CB9BEE93D953D0FBE6E3E50BE863E9BBEADBD203D02BFDCBEAFBDE8BD28BE8DBE8D3E17BECFBCA1BD01BFD7BDE93D12BF62BE513D1F3D813EF43DE23DD3BDC6BEFF3DDE3E9FBE",
      torch_tensor_32_16_torch.bfloat16_1: "0x02000000B03DAD3D923E973B61BD92BD3CBE1DBC95BD5D3E2D3C9B3AC5BE133EBDBD4ABEBBBD313FA0BD0DBDB1BDB9BCA0BD41BE623EF53D9ABEC0BC1D3D77BDB63D4CBD09BE8CBECDBE643E393EF1BD863D453EC6BD51BE0EBE19BEC93E8B3E353EB63E8E3E203E863E20BEAEBD10BEC93E303E42BE24BDBA3CD7BEA7BE54BE42BE31BD383EFC3DBB3DAABDC73D1A3D113E9F3E903D703E213E313B52BE93BEDABDABBD133D573E2DBDA23DB7BEA0BC463DB5BDAABD503E09BE8D3DC1BEA7BD533D0A3DD1BDD13ECB3D6EBD9F3C93BEC33B073D68BD803E30BEB8BD4FBED13DD63DCF3E293DA6BE17BE513D673E853EB1BD10BD9ABE6A3E833E123E1BBF6ABCC23DB0BE323E983E48BD993EF93DE13CE53DC7BDA0BED73C54BD683E26BE253DFA3D373E1CBD1DBE523C8ABD4A3EA53E013EACBE323EEC3DA9BD043E1E3DA73D783E6CBEB7BB4D3E243C34BE28BE273DE3BE89BE853DC8BCBDBB42BD793D14BD09BEBABD963DD23DAF3E65BEFABD75BE823E5F3E52BE8CBE113DD4BE7DBBAFBCE43D5DBE93BE9C3D253ED2BE843D6E3D073D64BEA23DFF3BD53EC63DBCBA35BEB9BB3FBD31BD92BE2EBE5B3E1E3FEE3D6ABE393D9A3D353ED3BD1CBE85BD92BD90BD1DBDBBBD563D333E03BE43BE2CBED73C413D18BE293EEB3C2A3DFD3BFABD14BE8C3E45BEF7BC873D99BDF9BEA33C9B3E5DBE43BC093E39BE23BDA53E74BB5D3DFC3D3B3D64BEBC3DBA3B7BBDA9BE2E3E683E84B99DBED3BD82BE313CC53DD73D293E83BE28BE5A3E84BDEEBA8FBDA5BE13BD51BE68BE093EE0BE543BC83E903DB3BD633D5D3C64BE4A3D313E2ABE52BE723DACBE103DC43D9D3C5FBEF3BD7EBD77BD81BEC73E12BD923D423D31BD28BD073E55BDC8BBC73D523E0D3E963E9D3C0ABE6A3DDCBD1EBE05BD5F3EE83DAE3EE43E633ED8BD353E6B3DACBD35BDA1BE7B3D83BEEABB70BD8ABD3BBE6CBDB6BD46BCC5BDAE3EA4BEC53D863E2EBE70BE46BE063E1E3E25BE4E3D053CEEBD043E8CBE87BEFCBCFC3DA93E8B3CA6BEB63E99BD40BEE0BD5BBE923D863E9E3E3F3EE83CC93DBC3C3CBE03BE483DF5BD4EBA413E923E333DE63D583E39BE2CBE0EBE4EBD41BE8D3EF53CF8BD95BDCFBEB7BD493E8E3E8FBE27BDA8BE353D90BE813E943D75BD153E733E3ABDC2BDF9BCC03E58BE93BEC5BD47BD7BBE8B3E5FBED4BEA7BD743D7DBD833E693DFA3C80B962BD4A3DFBBC44BDCFBD0ABFAA3EDCBED9BEBDBE63BAA1BE093EE93CD93E343EBFBD4F3E56BDDFBD5FBEA43D2C3ED53D7CBD823EA43C7B3EC2BB173E95BA053EB5BEE43D023D8B3C053E793DF53DA5BD433E80BDDABDB23C913D3A3D963D3BBE66BE1ABE88BD223E55BE433E12BD823EDA3D1EBE773ED6BE563D963E1B3E953D41BED6BECE3D90BD89BD69BD87BEE539A1BD693DA23CF93DB0BEC9BE833EBC3E2CBE00BF",
      torch_tensor_32_16_torch.bfloat16: "0x02000000AA3D9D3EA7BC5F3C083E3EBCFA3DD9BC52BD4CBC7E3D9F3DC93E053E913C433E553EB83DBFBC4DBEE4BD06BE003E8FBD3A3E263EF93C9C3DFA3E77BE8ABE903D07BDD73D6B3DAE3D333EFC3D893D5A3E3E3D06BEECBECB3CA8BC953E3EBEFA3E74BD9A3E52BEDB3DCB3D6D3ECEBDE2BE27BEAFBD41B95B3DBFBE303E5EBEA83CFF3D01BEB9BD8CBD403E543E363D943E41BECFBDCFBDF33C50BEBA3C013EC1BEBDBE943D22BE92BE81BEE93DFCBD9C3E0ABE5E3EC9BD1E3E98BE073E9EBEFABD023E193D9BBEBE3B053E60BED4BDB73DB23DCC3ECBBD58BE013D83BEC33BAE3ED2BD1CBED33D1CBE843E3ABC74BEEE3D26BECABE2ABD3CBD98BDB23DB6BD843E93BB733E363EF93D223E57BD143DE93BF83CD3BD0D3EA73DDBBBB1BD893ECA3E7D3C033DD1BC873DEC3E54BEA9BDF7B86CBEB03DB53E2FBE3E3EAF3ED0BE793D3ABE8E3ED5BD3A3E0F3DABBD3FBE3FBEE43E85BE3FBD4A3E433BB03E5D3D573E52BEA7BDAB3D87BE35BD8EBC67BD43BC103DFF3D5DBE3DBE1CBE4C3E563ECDBEA5BE963E8ABEAF3DAA3D6FBEFA3DB2BE13BE00BCCF3D62BE013DF43D7F3EADBAE4BC1E3E913E9D3EF33D33BE0C3E10BE7ABDDB3CA33E813DCABE85BEAB3E0BBDD4BEBDBDCBBCC63D96BD5ABE03BE503E653ED83DE93D9CBC4D3EDE3E743EACBD183D17BEE73D253EA53E4D3EFA3DADBE023E193F56BE27BD303ECC3E0C3EC13D563EBD3EE43CCF3D1FBD013E7DBE6B3E6D3D97BA8EBE283B613E4ABD55BD3B3E02BE003D773EA2BC0DBE5EBEADBD3CBEB63D5F3D253E193E05BF40BEF83DB53E1E3EC9BCB73D863DFEBD283E0D3E193EF03DEE3D013F99BC353E4E3E453E313EB03DF7BDDABCA6BDA73EC33C6B3DB23E3FBEE8BDD8BD223E8F3E813D5C3EC9BE72BECB3C5EBDE5BDB33E1C3E01BE6BBC1C3CAEBDB6BD463E55BA53BE71BE4ABE433EB93D77BEAE3D4BBB72BEB73CE33EA83E433EE63D27BE3C3E513DF1BD3D3EBF3DACBE3D3E68BEDA3D22BE49BEBB3E023F93BD6FBE85BDAE3ED3BD1F3E343E9B3D253E703E353E0ABDE83EC33DCA3D68BE39BE95BE13BED63DE7BD83BE253EFB3C10BE0EBD4BBD04BDCB3C89BEF7BDA7BECD3BA3BE043EA9BE29BE7EBD263E793E533963BE82BEA5BE2BBECD3DB0BCC8BD62BD5ABCB9BEACBD233EE33D8B3E8BBDA53D92BE9EBD33BC3C3E14BEB1BC1ABEE13DFBBE5A3C7A3E263E3A3D5B3E13BE8C3C283DF13D95BDAD3D12BD4EBE86BE25BCD13E10BF743EA83D1BBC853EF9BD0B3E013D88BCC23CBB3E063E103D99BE603DBE3EDC3D8F3EC4BD083E04BD67BB5DBEB33D513EDDBDF03D99BD573DFDBDBFBE223E1DBD0D3D68BE1C3EC53A883DA3BDF4BDDCBE513EA8BC1DBD973E10BE6BBDF6BEB13D0FBC5D3CBABED83C58BE1ABEBABE5EBDFABD79BEE33D79BE743C52BE7ABEAD3E12BFAFBD133EB5BC",
      torch_tensor_16_torch.bfloat16_1: "0x02000000803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F",
      torch_tensor_16_128_torch.bfloat16: "0x020000005FBE43BE0A3D3F3B3C3E843E1B3E07BF053E313E6B3ECBBDA3BCC9BD3A3D183E443E46BE913B43BF84BEE23D853E3C3E5EBD933C82BD1B3EB33ED83C853E05BD89BEA0BEAFBE7EBD37BD83BE34BD4C3EE1BEEF3E53BE63BCF23DCFBD0CBDE63D9CBECABE8C3C26BEE3BD5BBEF6BDF7BCD1BE0BBFAEBDE1BD4FBEC43D053E7BBEC5BE6E3EEDBC953E0BBC8DBE9A3E823C373E40BDBFBD28BDC23DD13DEB3EF13D893EA43EA43E0DBED93E043C4FBD31BD6FBD96BEBA3ED93D25BEE3BD5EBB823EAEBE31BE0FBE513EBC3C01BDF93E6CBE12BED6BEB13E753E22BE4D3C873D1E3E0D3E41BDC03D01BE293DF23D043D203E233EC63D193B1B3E963DA0BE963CFCBC87BE99BD2DBE073E9FBD8C3D2B3EA1BEEC3E8C3E11BEDD3C113EC73D4F3EE13E6EBC76BEB6BDE03EA5BEBE3CDCBD1ABED6BE51BE8BBEB83D163E6EBE84BE19BE1DBE96BE3A3E13BED4BDE43DA7BDBBBE8BBD6C3EA9BD023C25BD56BE44BDBBBB873E203AA23E5E3E4BBE903BA63DE93DDB3ECB3DCCBD37BE8D3D97BE72BE7CBD12BE483E1EBE8A3EFDBCA03D33BEB13D7ABEBABEE7BD163D03BEE1BCC3BDD93C3B3E543E0C3E67BDA63E35BC2A3EE5BEAC3D0BBFC93CA53D77BED53E2D3E8CBE05BF063E64BD96BED5BEB03D9C3C9FBEE3BEED3D203D43BE0CBEBCBD19BED9BDC4BE423D0D3E5DBEC3BD1A3DEBBC203DBCBD04BA693EA73DAA3D4F3E3BBEAC3B8EBEABBD953BCC3DFD3DD2BE3B3E4B3E0A3FBDBB5F3E58BDEB3B823DB8BD813E553E3E3EF13E5E3EB5BD953C773ECEBED03C453EA43ECC3DBBBCE6BDE03D5B3E23BE8ABE873E483EF6BD23BCF6BA55BD6DBEC7BD35BED4BC14BE063E62BD69BE4DBEA73D75BD453E993DC2BE253D243E663DB0BC11BDCA3EAEBDA7BE943D47BBC3BE4E3D8ABDA83E73BE56BE0BBE093F673E62BE5E3E013EA0BDDDBC87BE2C3EFF3C653E8C3E183CA13CF83DD13DC73EC5BDC3BDB8BD6EBDCC3DBA3CF03D1D3E92BE133EBB3E453EA4BD59BE163D63BEA6BE433C4F3D42BDDCBD1A3E3DBE903D723E823DA33CA7BD49BEC7BD3FBE9CBE2ABEBCBD0B3E933E233E3F3ECA3DAB3D8F3EFC3DD2BED53EEABEBDBE093EB03D86BE333B85BE96BC74BECCBD933E323D543DDB3DC23D5C3E903DA63D203EACBD82BE923ED6BD0ABE74BEE33D62BE83BB0F3D843ED83C24BE57BD2C3E55BE443E8B3CAD3E02BF8EBE983DC03D933DE7BEDFBE473E1E3C933ED1BEB13D89BE833E553E003E0B3EBB3C073DCFBD883D71BEAFBD0CBF8BBCF03D95BD4BBE0DBEA3BE083DAC3D41BE95BCD83EBEBC2E3E74BD723E5B3E58BDDDBD463CB1BD7FBCE73D8C3EAB3E48BEBFBDA7BE95BD4ABCF9BD57BED73D26BE8D3EBEBED6BED63D5F3E8DBE233DF83EEE3D9FBE19BE14BE5B3D9FBE57BE4FBE1B3CCCBD11BDBE3D2EBE843E883E923C3E3C50BE343EE93D653CA1BD9F3DFE3EC6B9DD3EA63D7DBDC03D513E31BC21BEC1BDC2BD77BEA2BD04BD5F3E823E42BE0ABEABBD0C3D4F3EDF3D90BE9EBD71BE553E10BEA5BE843EB03ECBBD873D063F9EBE2A3ECA3C7BBE193E83BB033E00BD0DBE193EDABD193E633EE03D353E103EEE3C85BE663EED3D3B3E023C0ABE253DEE3D443E0E3D583D253EBBBC48BE2CBEE1BDB6BC8B3D9EBE80BC00BE5ABE9C3E1DBDA6BE15BE83BE47BE933E423EDF3D91BD63BEA93E163C84BE22BDC4BE2BBD173E9EBD1BBECF3C423E1E3ECBBE81BE40BDBABC5CBE633EC73D463DD3BDD8BD3ABDCEBEC5BE38BDFF3E1EBC54BE91BC9B3DC0BDBE3D97BD283E893E73BEBD3D1EBE863B173E013EC23E973E3F3E963E7ABE52BD013CF23DFD3D9F3CDD3E153D10BEA4BD81BE99BE573E923EA23E25BE343A24BE0BBE95BDBA3E78BDFBBE01BD0B3CCCBDBB3DCD3E473EE13EF6BC33BE363EE63D2D3E0DBDFCBDFEBD4BBD993D64BE9DBDBDBD9A3D7DBEF03D85BEC43E0B3ED2BC27BD333D1BBE82BEB83DFEBDC73DE53D9FBE8B3E4F3C0A3EE13C003D4D3DA0BD853EFABD19BE163EC5BE5B3DD03D1D3DFD3B453E74BD353E68BED539D3BD813E67BB573ECCBE98BE963D0A3F353E333E01BE34BD293E093E683E90BD4F3EC0BDBABCBABD2E3AD0BC23BF21BEE7BB97BDDE3E7F3E72BCB33D8FBE05BE143EADBC13BEF73D5F3DE5BD80BE653DD43E4E3EC5BE96BD913ED33AF33D66BEF13D28BE0D3EF53DEEBE1E3E5D3DD5BDE93D803ED63D193E0ABE84BE373EE8BB9DBD833CA3BE2C3E02BE46BE96BD1DBD2EBD653EC53DC8BD94BEF8BD053EAFBE40BC2F3E433EAFBD4F3E403CD1BE71BC113E38BE6BBE9A3E7F3D0DBE7BBD083E86BDD2BD923E5C3EE83D92BDBABD24BEE83C953C7F3DCC3C393E94BE033E253E813E4DBCDD3D2E3E00BE373E9E3E81BE6EBE573E4FBDB7BE1CBE203EBE3D213E9CBEDBBD353E1FBD543EB9399C3D54BEC2BD793DBD3EB93EF1BD163E5DBEA73EC53D9ABD87BEB33DBDBE96BEFFBD813EC7BD273E133E4EBD9B3E003FEDBDE83C373E53BCDFBD06BD7CBE533E3DBE06BEAEBD513DB0BEA7BED43D833DBC3E2DBE123E9C3E893D9DBB453E79BE57BC3D3EF7BD09BD73BE38BED33D503D8C3CD13E96BD9D3D51BD813D35BD1A3E2A3ED9BE813EA1BC373D313DCB3D24BEB63DE0BC673EC23D3ABE12BE053E9D3C9B3D373DAFBDBBBC41BD03BE42BDF43ED6BD023E45BD21BC55BE233B673E96BEEFBD6CBE49BEEFBDDDBEDABEB9BD85BE763C9ABEFE3EDC3E8EBEF63DD4BE2BBE013E123D13BFE73D783EFDBDF93E89BB40BE663E453D153E6CBE5E3E62BE2CBE103D44BEB0BD5A3E263E3ABE933D0F3ED23DF93D23BE27BED6BED2BC473EF8BD4D3E1F3EA23D62BE2C3E853E943E68BED03E763E85BE1CBEACBEC5BD1CBCA6BDDFBB17BDF63E123DC53EA6BDDA3E183EBA3D9D3E2ABD403E76BC523D77BD053EC63D443ED8BE313E6BBEB8BD493AE5BDA5BE5C3DBCBE83BEBDBE5EBC9C3E823E30BEF9BC91BE12BFD13E2E3E4BBEAFBC833E9FBD3F3E883C053E02BE72BE74BD9A3D523EE13CD1BC0B3D683DE83DDCBDC4BE9BBEAD3EBDBE11BE5D3E933EC23DCE3DBEBD9D3C033E643D7F3EA6BE0CBDB33D093E0DBE963E3D3E30BD423D7C3D143EA93E653ED6BD21BE01BDCC3D01BE65BC353EE63D0F3E143E98BE4DBE303D1B3F3F3E6A3EDF3B20BD17BEC1BD963E80BE1CBE923E743E003D5E3E113D913E633E16BE68BEF73BD13BC13E063E95BE293E40BE823E8CBEC73D903E79BE0CBF283EB43E06BE663EE63D173E383E0EBE043E8ABEA2BC96BD5A3EFE3E9DBC963E0A3E93BEA2BE633DD83D5ABDBBBEF1BB93BD4ABEF53EA03D7C3E3CBE93BC34BC6EBE5ABC44BEA9BE0F3E043DD63D543CD8BD693EA33E923E983D02BDEF3D69BE69BEF3BD303E863E6F3E2EBEC8BD1C3B403D2DBD9BBDB0BE613D843E4DBE63BE8B3D85BED9BB0EBEB33D38BD033E03BE23BE37BEFD3E74BE6BBE3CBE203D4ABDD0BD583DF33EA5BE6A3D09BF6DBECDBC903D6A3E9BBDE83E2C3D073E5FBECBBE8DBEB23D15BE873E5FBD8A3D0BBE173E433E983EC6BE19BEA6BD53BEEEBE603E7DBDFDBD82BB85BE853E123F88BE46BDC6BC6EBE2EBEE2BDD9BD14BE613E1D3E903E5A3E9FBE6BBCDB3D17BE613E1FBDB13EF3BE14BEADBEC63E76BE533E403C363DD33D373E013D59BDC93E0F3E023E74BEAE3C793ECD3DB1BC00BFFA3DF63E4A3DFBBD47BB573E973ED93D993D60BECC3EF5BE8E3E473D1CBED93E40BEC6BCC9BDFA3D92BE4F3EE7BB1BBC3EBA933DA03D1A3E953EA63EA1BD8F3ECB3ECFBD86BE033D3D3E70BE43BE673E42BE71BE583DC93DA03D07BE0E3C3CBE90BD9C3D0FBD0CBEAA3CF3BD613EFD3D4D3EC0BD34BDAA3C3CBC0F3E183D8EBE77BDF23D0DBE20BB30BE173E33BDBC3D09BEEEBDF8BE01BEA4BED73E523DD43E17BE743D50BE08BC373E213E7DBE6D3DA7BE193E793E1BBE09BEFA3C5ABD01BE96BEBBBD1E3D073E1EBD2E3E0FBD3A3D2BBE25BD4B3D45BE8E3E76BECD3ECABDD13E0B3E6ABDD1BD873ECD3E14BE653E743C0D3F593E2DBE1ABD9B3E793E893B5CBE17BE4D3E5EBE213EC7BEBCBEB7BD713E99BED03CB93EA2BE81BDBB3D04BEA0BDA13E47BEE5BDA43D713DB73D39BE1ABD5B3E193D023E88BD9D3DA7BEFD3CBABD6FBE913D55BE173EF13D893DA73DC9BD3A3ECC3CB43D9A3D753EB1BEC53E123EB3BECABDA33D45BEDFBCA03E34BEBDBC033E53BE763D7D3E0B3FD53D933EA03E7F3EF9BDE13E983EF7BC903DA13D3ABEAF3EF1BDBFBEF03D87BC3E3E823E2DBDD23D7F3E0EBE57BE3A3ECD3DAD3D123B483D49BE09BD24BE093DBD3D7DBE52BEF4BD0ABDF7BD8FBE353E8ABD22BED23D5DBEB43E3C3D6DBD00BED1BC6F3D303E153EB1BECD3EE63E79BD463E8A3E003EB4BEB1BDC63DBF3EACBC6EBE6A3C8FBD15BE00BE44BE13BB0FBD5A3C223EAE3D45BD8F3A30BDA03E813ED23E1A3E89BE16BD70BDB9BD6F3E443E97BEB6BE903EC4BDA43D9BBD37BEBEBBE5BD88BD2EBECEBDA5BD84BD183D80BE5ABE98BE453E313CA9BDB13E0CBE813D053EDF3DAFBAD83A203E87BEECBD0DBECE3DB1BE033FA43C27BED7BD6A3E1FBE3ABD09BEB8BC03BE393DBABC353EB2BEECBD8A3ED23D15BDC4BE833D9C3DCABD193D4ABE67BDD73EBC3D0B3E95BE073EFB3CECBD62BD44BEA3BDFA3D373E23BEC8BEE73D5B3ECFBB833D983E95BC4FBD40BEAB3D8EBE443B25BE923D833E4CBC19BE9ABE433B6FBE8E3EC0BEDDBDB63E523DBF3DA0BE083E213E0E3E6FBEE93C93BDD6BE61BD2E3E683ED03D353EB6BE863ECF3EF53E8DBD14BEAFBDF83D94BB943E3B3D38BD8EBE6CBEC73CBA3D573ED7BE23BCF5BC43BFD83E093B8BBDF33D15BE203DEDBE94BD653D653EE23DA53DEF3DA13DF63ED2BD6CBE1ABD8F3E69BE5DBEB8BE60BE963C65BCE3BD093E23BE66BDE13C7C3E91BC43BE55BC4DBE84BD6E3E80BE143E1B3E643EEE3D6F3E693D27BEE8BC6CBD10BEB83D723DA8BE9A3DCB3E443E9DBE153E103D413EC9BDBB3D27BEDEBD933E8FBE81BE9F3D7BBB353D9EBD62BEF4BD96BE113E54BEB3BC873D85BD42BDCABE513E31BE4A3D87BE5E3E09BDD23EA03E1A3E8CBD1BBEA73E4ABEBD3EB23D74BB75BED33EB1BE02BD95BEE13E893B693E92BE1C3EE8BD94BDB73C853E0FBE0B3E8CBE773E86BDD03DE4BD353E213E243ED7BDF7BC703E3A3D05BE75BD073C84BD713E47BE2B3EF13D64BD073EE5BD5FBDA43E5EBEA1BE47BDBFBCF5BEA0BEE1BDDA3DCE3D113F0CBC3FBCD93D3BBD46BEDD3D2DBD103E8BBE823D0E3E7EBE393E723D4CBE34BE5B3ECCBCC83D053E283E223EB4BD37BCF2BE2BBD19BE303EC1BD213DE93DA3BDDBBDB53CA33E593EFDBD25BE51BE96BE2EBE43BE5ABDACBE4BBCCB3DD13DF3BDA43E82BD2BBEDCBD733E813D553E91BDB43E33BE3CBE983E3B3E853EE8BD0D3EB83E9CBE583E9CBED83C21BDAD3D0BBFC2BD57BE7E3E3C3DCC3DAF3CC13E1A3EB0BEAABCBA3D793C5DBEB0BDED3DAFBD843E0BBE9A3E653E813C2EBE18BE68BC3D3E863D39BEF33E733DC83DA23DB0BEE9BD1E3EF43DD73D823D97BE28BE3BBEA6BDAA3D8A3D81BEA63E9FBD12BEB93E51BE0B3E2CBE0C3D37BEF3BD0DBE393E58BD373EFB3D983EA33EBC3D183FA5BE953D5CBDE8BE89BB9FBE3DBE8E3EC3BD1A3FD43D23BE623DD6BBE0BCB6BEB13C063D58BE94BB91BEAF3E95BE903E0DBD8D3B69BE893E343D813B703EF43D083E5B3D0BBDD8BB01BE44BEA6BE6CBEA73D0BBEA93E94BE9E3DDABDABBEC1BD85BE2A3DE2BD333E8ABE9DBD",
      torch_tensor_64_16_torch.bfloat16_1: "0x0200000077BE8F3E513D723E983D5EBD35BE3F3E9B3C8C3DB1BC093E7DBEE4BB4B3E763EEFBED83EF93D2DBEE0BD90BC5EBEFABE963DC8BC813B023E56BD173EAEBC1E3CB8BE1ABE263EA6BE14BE2D3ECCBE883D17BE1C3E07BE0C3EC93DAABE59BEF3BD2D3E92BD223CB1BEB03E883DC03CBCBD0DBD5C3C873E91BE64BE19BEF53EBBBD6BBE80BD393EEEBE68BCFEBD9EBBD73D52BE3E3E393E883E433ECCBEA1BD0E3E843E9B3EBD3EFABDA8BD49BE533EA33E6B3E42BE18BDFC3C37BDF5BD5E3E483DBA3EBC3E32BE963D4CBEFBBD293E06BEA6BA68BE1CBE87BB0E3E523C7E3EF8BE9DBE963EBFBD253E41BDA13C843C1D3EF83CDA3DC5BEDF3E343B40BEB9BDC4BE29BE593E3B3EBCBCAA3CD3BE89BD5F3D28BE63BD0C3EF53B333E993CA93EB8BCA0BE273E69BD0E3E40BE7E3E66BD06BE023EF93D44BD3C3DE33D0E3E223E93BBC6BDEFBD1CBEFD3D103E4ABE51BE91BDF73D1E3D51BEB03D4DBE42BE9DBD58BCC5BD94BE1F3EF8BD93BE9EBE9E3E29BE3DBEBABDB6BE253E09BE32BE433D2DBE8FBDA43D443E3BBEC23DA4BEBEBE13BEBDBDA53E84BD5EBE8E3CA53C08BD88BEC8BD743DE63DB5BD68BEACBEF23CCD3E803ED6BE3F3E413ED7BC043E853D023EF33C8B3EAA3E3A3EACBE26BE063DC0BCA13DEBBE24BAAC3B0EBE0DBE653E053E6CBD853E0DBF3ABE4CBE8E3E243D513DB2BDEEBD533D763E7DBD063BF0BD0F3E1F3EAB3D883E74BC163EC1BD803E7EBDBA3D793CEABD26BE4D3EBD3D67BEB6BD07BE2DBE603E8C3E36BE7EBD423E693DF5BE013E683C9ABE143E453D66BDCDBEBE3B96BE70BE833DEBBD553DA3BE43BD953E5CBD423D763EBFBD98BEB9BDAE3EDCBEF63DF73D68BE3EBE9CBEFF3CDDBD763AAE3D91BE8CBD713E2F3D29BD843EDF3D32BE233E33BE4F3E9B3D993D64BEC0BD763DE8BD86BEE33CA13E64BD043EB63EABBBBBBACDBE49BE6C3D8F3EE0BBD53E06BD153EC63DF03E983CBA3DC6BCB8BE3F3BD33EC63D05BD79BDFFBE2EBE13BD533E0D3E1BBD42BE213DB8BD55BEF83DB9BEADBD713EADBE883D7D3E373ACB3DF13E7E3E85BD10BECB3D823E293E563B51BE4FBE53BD42BE87BB40BE5ABDA2BCCE3D00BE3DBC44BE4DBEBA3D773D18BE793D65BE06BC813EEFBE16BDDE3D303E70BD233E2DBEA83E973E8EBE13BE443EF7BD99BDD63D88BC0BBE45BDB33EF7BD673E323EF33D0CBFC13D2F3E463E24BE943DA0BD5FBBB3BD1ABE473CF13EC13D92BE9B3CA83E533D0ABFEDBD29BE4DBD8BBE74BE243E79BDA53E433E7FBE71BE113E963E3CBD2FBEF23C153D113EF93D5BBE6B3C37BBBABDB73EE2BE303D60BDBDBECEBEBF3EDCBE4A3ECEBC733EFE3D9E3D373E923E3E3D863CDB3DEBBD603E773EFFBD203FED3CA5BC633E2D3D453D563EDABE043E94BD8B3D98BD203DFEBD4CBE3ABE09BDA53D9DBEE03D9C3E73BE013E8CBEA93ED8BC9EBD9D3E23BD2A3EA4BE353E34BE6FBE993E7DBEE23DFABDBFBEC93D8BBD7D3E14BCD53E31BCB53E493EB43ED4BEF23CA1BD883D813E0BBE04BEA63E483D9F3D3D3ECBBD3CBEB8BE2A3E59BED9BE2ABE1ABEACBCB83C1F3ECCBE583EBD3D8F3EE33DC8BE02BE053EAABEA53E22BD7FBD1E3E6B3E5C3D59BD3CBD803DBB3E1ABE9D3E0D3D64BE383CBABD043F2CBEBB3D64BC493E0F3ECA3E863C0D3E66BE683ECBBCE5BDD7BD083D613D75BE6F3EA63CC63D41BD9F3E5BBD0E3EC13E1F3DDC3D0B3E0D3F243E15BE273B81BEE23E443DB33E343D6DBD1EBCA33A903EA43E17BE823E223ECEBD7BBDA2BD953D123E663D543E183E5CBD323ECDBD093D0F3E14BDDFBD97BD5E3E36BE92BE06BE9CBD84BAA73E16BB213EAD3D8DBE883D693D2F3D9EBCC13D1A3EC53D47BEC0BEA0BE81BDED3DDBBE473EACBEAC3D2F3DF83E55BECD3C2C3E75BC3EBC5EBD6EBEA5BCAF3EA5BE39BEB1BEA8BD2D3E86BD5EBDCD3C393D7EBE313EE93D813E0D3E3EBDED3E88BCCFBECABD8C3C023EF23D303EC93DFFBD8FBCE8BDB4BD913D4D3E84BD7BBDDEBD893DF0BE65BD1CBCD1BDA23E4D3E3FBD8A3E103E92BE323E843E92BEC5BE8CBD0DBE353EEF3E143D05BE48BEBD3EB53E723ED73E063E62BC9B3E8EBE1C3E713D9CBEB43D833EC73EAABC08BD803EC8BE89BC5BBE123EEF3DC63E0C3EA3BA88BC243D3BBC1ABE01BE043EE2BD6D3E1C3CB43BC9BC923E013F5D3ECDBEC2BDBEBE86BDD83E09BD6FBE04BEAB3E093DBD3CB3BDDDBDC23D43BD073ED3BD91BE613E81BD9E3E3E3EE1BB613D6B3EC3BE8C3E93BEBD3DA1BDBABE5F3EB23D6A3EB43D1FBEE6BDA13D763DA1BDFF3D213EED3CA13E503EB3BD193BB73EA3BC4DBE3E3E073EC2BE81BD4B3E7C3D9D3EA9BE96BD3F3E133F40BEA83E11BEC63E753C383ECF3CBDBEABBE25BE37BECBBD1DBEA43EB83E9F3D8B3EA2BEC53D11BEC1BD3A3E90BEDD3EC33D07BE133EC1BE2EBEB1BE803DA0BD4B3EFA3CDBBD2FBEBABE9ABE1E3DDE3E3B3E57BE6C3EC8BDB93E55BE38BDA0BDCF3CC8BD2F3DA3BDD6BD0EBE9DBE8DBEB63D3B3E64BD4E3E90BECE3ECABD0DBE3E3E21BE793EB2BE293E6F3ED33D8D3A843EC8BCA13DAA3EE23D303DF93CBBBD2DBE023D8CBCA93D3A3E4EBECF3DAEBEF4BDA5BD9EBCA4BEDFBC4F3EE3BD003FB3BD80BC873EF03D0BBEA6BD813EC3BED3BDF8BDB93C103FC4BE4DBD963DB9BD6E3D8DBE25BDA0BE9EBDB8BE2E3E95BEF33CA93DD63D66BE1ABD8C3DFEBEFABE6EBE5D3E76BC923EC33C04BE273E0D3ECFBD263EB1BED9BD1E3E25BE853E69BE83BE043F4F3E3BBD453E0EBEC03DFE3D45BE833DB53D2D3E683EBEBDCC3D1EBC2DBDAB3ECBBD1DBD98BEA8BE033F553E473E303D543E543E5A3E3ABE8C3DFEBC85BDB13EA2BD803D3C3E7B3E45BE0ABE",
      torch_tensor_64_16_torch.bfloat16: "0x0200000083BECABC473DCC3D26BD74BD95BD343D933E6DBE90BDB3BDB8BE53BDA23DF33DC1BD133EEABE03BE25BE5ABE463CBABDEFBD393EB43DF83D0ABEB93D243E023E313EA13E0DBE873D2A3E14BE5EBEB53DB73D103D753E30BEC7BE52BE89BE173E8F3D053ED83C3BBD143D83BE473E003E31BE633E8A3D243DC2BD10BEB83D28BE0C3EE3BD4F3E6F3EA8BE9BBEB1BC943E54BCD03E67BE23BE993EAFBA183CE1BDA83C88BE7BBDE93DC4BD75BED93DAFBDA1BE943EC3BCFD3D143D09BE09BE8DBE473EAB3E9FBC693EABBE8FBD17BE2DBC53BE463DD7BEDB3DEA3EE53D843E713EB2BD793D4E3E5D3D063E9C3D5E3DA4BD753C1CBD743CDEBE0EBEBBBD383EFCBCD0BD96BD48BE06BD903D41BE2FBE0D3EAB3EC83CBCBE62BEA23B1E3D2DBEC4BDA53E183E1F3EC03D8D3D053E923D473DA8BDB53E7ABE4BBEFFBDD6BD923E47BE9FBCD7BD08BE67BE44BE7EBD263B1D3E98BBCEBD253EC8BE86BD893D88BD3C3ED1BDEA3DAFBD05BD14BEE4BA223EE83EDDBD833E2B3E6B3ECD3DB43E02BF973D0D3ECC3EB53D51BE9ABEAB3BEEBD7B3E4D3E2FBBF3BCEDBC2CBE363ED6BD733E3C3E223E753ECC3E4E3E083FFBBD96BD673DCCBE24BE9EBCA33E17BE813EA0BDC6BE8CBD17BDB0BE573D79BEC33D8D3EF0BC913D83BC233E1E3C64BEAE3E96BE1E3E3EBEC23DECBE133E1ABEF0BD06BEDBBCAA3DC7BC5EBEA5BEE53EABBE223BA6BDD33EF43DF6BDC1BE083D773E223E353D913DA53D9A3C533E43BD34BED03E443E98BD8A3EBC3EDEBD27BEE9BD54BD79BC75BD5ABD243E113E363E44BE593D9CBDD8BED1BE00BFD03DA8BE70BC30BEEC3DF93DDBBDF1BEB03E3C3EF83D383EA43DB23DE5BDD0BD2E3E7A3D3BBB493EC63DF5BDCABC4E3D16BE4D3D31BDADBE533D16BCBDBD4ABEC43CB4BD2B3E843EDA3E513D67BEABBDD2BDBFBEF8BD903E49BE96BE183E373DC6BE24BDDE3D9E3D46BE8FBE753DF8BDF9BE93BDEC3BAE3CA3BD043D27BD973E973D2E3E5C3E203D0CBD283E5E3D213E4C3E64BBD43E83BE023D91BEC6BEB3BE1B3E67BEF83DF63CC5BE7A3E54BE993E9DBEB9BC1ABEFABC55BE533E75BE323B9CBED63E84BE573E52BEA7BD60BE0B3E793EB93CB23C753D98BD80BDF9BE87BD3CBE423E25BEDCBD883E803E3CBE32BE08BE0EBE8A3D0FBE7A3D25BDA33E0A3EE1BDDABCD4BB503D71BDBBBE9DBE8DBE763D69BEAA3D0A3DC8BC5BBD0FBE7EBDF6BEA93D87BE813E553EFF3D00BF823D4FBE43BE25BDCABEFE3C343D72BECC3C1F3E6EBEECBD90BE233E9EBEB4BDC43D1BBE4F3E7B3DB73E843CB4BE2FBD843EE9BDAFBE943E923E0E3C803D1E3E7FBE9DBEDCBCB43D973D9EBD0F3E053D8BBDA2BC60BE3CBE423DF03CBABEBBBE0B3C963DC73E803EF33DF7BD48BD873E8ABD8CBD88BE9BBEAFBE893CC73EFBBC933EAD3D24BDC03E2E3D063E803D03BEC8BDBABC11BD6FBEDFBC16BEF5BD4DBE983EACBC98BEF03DFB3DD13D5BBD99BC12BE9F3C1E3E103EBF3D5D3E78BDC8BE553E25BE4CBE3A3D403E503E8CBD6E3ED83E073E8D3D7C3E0B3E173E04BE983E573E46BD7DBE193CDBBE15BB843E84BEF23D083D45BE67BEE53DE2BDBF3E68BD0E3E7F3E94BD86BD093D91BE373EF93D66BE0C3E1CBD333E2E3E05BD6F3ED0BDF93D5B3D84BDE53DACBE2D3E8E3E02BD53BD073D0DBEBFBD82BD593EA33D813D8EBE5FBE13BE8B3E01BC94BD1A3E633B2E3EFCBD673E97BE0BBD9ABE6B3D353DE03DEE3D993E243D843E2E3EA2BD02BEBBBE91BEF53C8C3D8FBD73BE9FBB9A3D023E8C3E81BE133E663C1BBD313EBF3D8D3E9E3D40BEF6BD0EBCBE3EC9BDA8BE59BD74BC32BE3F3EFFBD0E3ED53E183DE1BE79BEF1BD163E33BE403D9ABDF83E773C943EFFBDAA3D95BC933E3B3D0FBE743ED8BE1DBD1DBEDA3DAF3E303E6BBE53BEB5BD2BBC583D3C3C0F3F7BBE51BD02BEB03E3ABE273EF03EBDBE413E6EBD7CBE333EA0BEEB3E35BD043D833E16BEFD3E1CBA89BD893DB53EC43ED4BEDCBED1BCE03C33BD293D743E6A3CB33E3C3E47BEA23E76BE69BE113E48BD81BD393D203E953E773E3CBED73CD8BD9BBD0A3EB4BD87BEC3BD8BBD92BE393D98BED23E14BE613ED53B1FBE96BECABCA1BCED3D97BC38BDA4BD1BBC8DBEC5BE663E13BED0BE6ABE5ABCF6BD743E96BD43BE2DBE0E3E603ED0BDC1BDB93EBB3CD23C593E72BD623EFCBE97BEBCBDB23C23BE15BFE23D6B3E0CBDCABEAB3E5B3E143D913CC13C72BD02BE223935BE5B3E9DBE603E1CBE5D3D39BE643E49BE833EC0BD65BEBCBD953D7BBEEBBB8B3EB53D833E873DC7BD04BE973EF8BE833D40BE7CBEBCBE93BE74BE8FBE4FBEA5BC183EE1BDF23D6D3ED2BEBDBE74BE3F3D193EA6BED1BE9F3DB93C93B9423E2BBEE63E2A3E883E3A3E5D3E90BEE33E643EC63D823D27BEBA3E5FBD47BEC13E91BCA4BE85BD13BEE3BD823D1BBD15BE6C3D853E34BE15BEB4BD083E8F3E31BED7BDCE3D1BBD29BE033E68BBA4BE91BEB5BC7DBEBF3D82BE1D3C563D693E5EBE53BE873ED13DE6BDDF3C03BE5BBEC8BEC0BC0E3CE7BDD0BEB5BE6CBDEA3DAB3E36BEBF3DF8BD1B3DA6BDE3BC8ABC8D3EB13D2CBED1BD67BE8EBEBFBA79BE2E3ED3BD2DBE733EA53CEBBD3C3CB43CB6BCD2BD013EF03B283E983C083EA93E43BEEDBE6ABE123D3F3C543EEBBC94BD523E75BE793DBEBDB23DC13D213D8ABEEC3DEDBD8BBE8EBE29BE03BE7CBEFB3D65BEA1BEA2BE75BE8DBE00BE013E483EAABE04BEB43E423E8CBD6A3BB3BDE1BE77BDE6BD1ABE98BE663D5BBE833BD13D7DBEFE3C0BBB94BE37BE7EBED43E0CBE923E80BE2CBEBFBCA9BC81BE7F3E8DBD433CC53DA2BEFE3DB5BDE03E553D49BE65BE56BC1FBEB7BD46BEB8BC98BE083EEA3D21BE",
      torch_tensor_128_16_torch.bfloat16: "0x02000000593D22BE493E0FBD393E26BD8EBEB4BE653E8EBE2F3EFCBD133DEE3D243C543EB2BE77BD353E82BE203E113D0A3E47BE963C22BE73BE45BE743E363A3BBD09BB823D39BE833EF53DBD3EC0BB57BE61BEBF3C6FBD2D3E493E993D54BE183EF5BEDCBD253EAD3B313EB23D90BD8DBEB5BC6D3E7D3EA73D193D2D3EA93D20BEB33E3FBC3D3EF33D2A3EF43D403D923E7FBEB13D8FBED3BE37BE33BE1F3E9EBD7E3CFC3C15BEA7BDD2BD7E3E393E753E1DBD453DADBEC33DF3BDD8BDB33EE03D8A3D173EC6BD88BE08BE403E4D3C013EE9BC2BBE1B3E083F66BC99BE9DBEFC3EDABC6ABE7ABE743D313EE93CC3BDAA3E2ABE21BC2ABE693EB7BDA5BEE5BEA1BD953DACBD2DBEFFBD033EC93CABBEE7BB363DCDBE093ED4BE1BBD8BBC1BBD99BE2A3C83BC24BD20BE8DBDE7BD603E19BE84BC7E3E95BE98BE97BEBABEED3D82BEB53C1E3E5DBEE33E17BE883E20BE093EA5BD0FBE5FBDA63DEDBE4B3E8BBD83BE93BE2B3E0D3F693D093D8BBED93D16BEE23E033F083E823C733EBFBD31BEED3CB53E463E593EB03D69BE0F3E0EBE78BEA4BDB63E8EBD1DBE0D3D92BE283E453E9CBE9ABD473E8D3D5CBEB1BD8B3D453E5E3E96BDAB3CCC3D5B3D16BE2BBE59BDB63EACBE173EB9BD8E3D3B3DBEBDE2BDCDBBD63EB4BEA93C513DAE3D61BE2ABEF43C943D983EF2BD02BD013F8D3E513EA1BD47BDDE3DAF3D833D3A3D12BE113D7F3EABBED23E32BDC9BE023E23BD33BC1CBED23B8DBE3F3E543E47BE1F3D53BD2A3D10BEFBBC92BEB5BDCABD683CF2BDA7BCC73DF73D0BBFEC3D6FBE99BE76BE623ED13CBEBD4F3E2F3EC5BEA63E91BC7F3EE93D2A3E5ABE403EEB3E4F3E20BE9EBEE7BE26BED5BD9DBEC5BC383EA93DC5BE173E94BD9EBC17BEFB3D3BBCCC3C2C3EABBDE7BC51BE213E283E94BEC23E5D3EDE3DEB3D8DBEBDBE91BE79BBCDB9883ECE3C353B993D46BEA73DC03DBF3E033DA0BEEBBE70BE9BBEEFBEE73C903BA5BE183FA33CD4BD1B3E9CBE82BDA83E253EBF3E3DBECE3E1FBE0DBE5A3E20BDBBBC093E003B6A3EDCBD74BD213B3DBD393C86BDA4BE33BE99BD803E92BD7ABE96BD403EB83E013E95BC483DCE3DFB3D223BC03D1ABFD73B833D8FBEF73E6E3E403E9FBE48BC023E13BEFF3D85BE79BE513ED43D28BE1BBE08BEA4BECA3E1B3DF33DA1BE163E57BE9A3C803E863E56BDAC3D45BDE4BC08BCBABC83BC07BEB6BE39BEFDBE59BEDABE1CBECABDA43E87BDDD3CACBD66BD8CBD8C3D1EBE0CBDED3D2EBE4CBEC63D83BE9FBC283D27BE40BE6CBD483EB6BEB5BE603E49BE41BDC0BC1EBEF7BD0D3D0E3C92BD05BDDD3D703EBF3E96BD5CBED3BEBBBEB2BE3B3EC03D2F3CD53E113EB13D59BD16BEF8BD2DBE2C3E8C3DD43B24BD813E11BE89BEBABDC43E503D533DA63E52BE9A3EC4BE14BD523E7FBEE53DA1BE283E85BEA83DA1BE61BE4DBE4F3E873E213B5F3E35BD793D9E3D38BE923C2CBE3EBC16BC493EA23D5BBEF43DC93DB93D203E34BE4EBEEEBCE03C043FC4BDD03D23BED7BE6E3DF03C28BE0FBE123CC83EC43D7EBED2BE133D09BE47BC2F3E8BBE11BE543D143EB5BD693E1A3D133D513D4EBD9ABEB43D2C3E123EB2BEECBD8FBDC03E74BE2BBDD93D90BE883E283E193EB2B9343E5A3D4E3E88BDBBBD383E23BF2A3E90BDB93DCE3EAD3DBC3C7DBC39BEBC3D7F3D0F3E853E08BEB4BD0B3F7BBEE3BDA53DEB3D123DB7BDD3BEEF3D59BE01BED1BE8C3E963E13BEC6BD49BDC3BCB0BEC33D57BE073C653EBA3C693E2E3EAF3DCABD923E873EDB3E0CBD223ECCBD4FBC78BC133DA03E253E26BE38BE24BE0EBE223E713E033EEA3D55BECE3EABBE893D25BD173E8CBD40BE2F3D783EA53D9F3E9D3CA43D013ECC3D4CBD0B3E4B3ECCBDCBBEF8BD71BD2D3D363EAABD8DBE3F3E0DBDAF3D45BEB1BD9F3D523EDDBEEABC63BEAEBE8EBEB53D1ABD193EAEB8673E923E123D823E1ABE513ED93E8C3E19BE59BECA3E0BBE223E313E8A3EB53DAABC583E1F3E093E403EB13DED3D1DBC09BE483BC93D9D3E6BBD31BE003E92BEAABC84BE833DD8BE6E3C98BE89BE4E3E873E983E833D14BCA5BEACBC153E45BE58BDD53D793D2F3F60BD89BE36BE733EEA3C86BD213DB53BDE3C56BEAABD07BE16BE913E5A3E01BD203E37BD15BE58BE9E3E43BE473EC83EA53CD8BDA9BDBF3DF0BD4D3EE53EB63E973E6FBE53BDC4BED53C4D3E30BEB33ED1BC6F3E863E6CBE783EC13EF0BCD6BD323E9B3D413E89BD50BE843D1BBDABBE333D32BE15BE833E5BBCDDBE6CBDCE3B1E3D59BE42BD663D303E6CBDB6BBAD3E2DBE003E04BE953E36BD493E8F3E5A3D41BEBDBD8FBD03BE5ABE5EBE6FBE25BE5DBE36BE84BE7CBE83BE09BE6BBE7ABE483E913E82BECE3C8FBDDC3DEA3B6C3EDABD29BC8DBDDFBDB03D87BE363E5DBE073DF23D96BD303E6F3E89BE65BEB4BD08BDD03E4DBE5EBF82BE6D3E8FBE87BCE9BD65BE08BE2ABE1B3E3D3EF0BD57BD95BEC7BEE6BDF23ED5BD043CD7BBF03D0A3E9E3E96BD233D2D3E3FBE1A3EE9BC743E52BC98BE0ABE3A3EA2BE9CBD893E383E0D3E70BEE2BE873E033EA8BDDDBC013EE73E43BE1E3E873D583C0B3E623EAA3D1FBEDF3D69BE163D8EBD7D3D113D83BED83D023EC1BD3BBE91BA8CBD95BD3C3E833D853DC73D4F3DA9BEA7BE95BD2DBE2E3E823D113F57BEB5BE193E3DBE8EBD0ABE583EA93D06BE193ED1BCA53EB43ECBBD5ABD31BD85BE1A3E873E7BBC9F3E793E9ABD99BD88BE6D3E7E3D563E1E3EBB3B323ED5BC283E18BE373DDFBDA63E98BD1DBD5DBE50BEF8BBF03D21BE10BE35BE033D893DD63D9FBD233E5BBE9D3D18BB693ED5BBCF3E31BDB73CD1BD0BBEDF3D6F3D163E30BE6DBEDD3EABBD91BE8C3D473E343E1CBE0DBEFCBC2BBEAC3D11BE81BE213E01BE4B3E003E613E903EBD3D6EBC883B6D3E3E3B2FBBDFBD003EC23D17BDB43E863E5CBDF5BDC6BE233EF23C90BDD3BB99BD77BC0F3E07BE30BE963E60BDDF3D9ABE083C75BD74BEB43DFB3D84BDA5BE63BEA1BDC5BD9ABEA8BEBCBD723E46BEB1BD923E8A3DC2BCCF3E1DBE73BCE83C3F3EE9BD213E67BE5ABEBF3C3DBED2BE5CBE8DBDF7BDD9BC40BE0DBEA83D8B3E67BD923C9A3D273D9DBD68BD5ABD46BEEB3D2CBE353E56BEC83E5FBE52BE743B843E13BD103E6CBCBCBC9FBC0C3FD83D88BD09BEEDBDA83CA2BD58BE73BD993DD63E8CBEEB3D283C0F3EA3BC03BD83BDA63EA43E98BDCABD13BE96BE113C253E14BE873D16BE023F623E933E413D5ABE5FBDCD3EBC3D4FBE273E98BE1ABD62BC2FBE9BBA323D44BC3DBD383EE3BC9CBE0A3FABBE3C3E5EBEB1BD8C3DD0BDBD3E1ABDFABDBBBE36BD9C3D30BE5DBDC43CEDBD023D98BBA73EF4BD1FBA663DC03C293E883D41BB81BDE23D71BE283E8F3D5A3E1DBE4FBE06BEA33EE5BD9FBE9FBE07BEBDBD35BC2C3E2FBFC43EA13D1D3D4ABECFBC073D403D663C08BED3BE663D1A3E04BEF1BD62BD303E1CBE03BE743E34BDBCBDFCBCB43E1DBE923DA3BE0B3E123E34BD653E93BE953D43BEE7BDD6BC4ABEBA3DEABD873C6BBE813E2FBE5C3EECBE9F3C5FBC31BE0FBEA13DE93C913DC43D263D6CBE9C3D47BE113E2FBE88BE87BDB53D0CBD8FBC473E883E9C3E273ED83D1C3E913EA73D65BC133E243E36BE12BE733EF43C603D32BE03BE36BE0CBC9C3D39BE073E8D3E2BBEDB3EE6BD36BE48BD11BEA4BE39BE413CB9BD9BBE2ABDB7BE67BE8BBE2C3DB9BD353E443E7FBED9BE853E473D1E3DB43EF73D71BE353EA23E683EF8BD553E39BE1BBEAD3CA2BD10BE21BC2EBD47BEDF3B833EEE3D94BD823D233DCCBD97BDAA3E153EDABD70BD9D3DA2BC2FBE9C3C82BED1BCAABC4B3ED93D82BE1E3ED1BD7EBE9FBDCBBEC8BD5D3E293E86BD573E9EBE2CBEFD3C4A3ED43D083E7F3C343DFFBD853E5C3D07BE003F233ECABC2ABD6CBE3BBF59BE96BE07BEAD3D7FBD7DBC593E743EE4BD923EF63CCE3C7D3EF6BDBDBD92BE833E47BED33E5DBE6EBEDBBD4A3DC13EA73D713D383DE5BDA43A5EBEF63D6F3E3F3E81BD3E3E9CBC853E2F3EF43DAF3CF93CF33DC1BE60BC963EBCBD9BBD89BEF53E4F3EADBD61BE0A3ED6BD15BE293EBC3EA4BE7C3EA3BE13BD3FBEC8BCEA3CD03BEE3EC43CE03E7E3EFA3D35BD2D3FA0BC61BE90BDFCBEE6BC433D31BE213EB8BE743EE5BDC1BE473DBF3DE33C46BEC3BC233E5ABE1E3D253E1CBDDBBD8F3E3FBEC0BD96BD50BE233B61BE69BDB73EBCBDB9BD043D1F3EE93D913EC9BC2BBD03BE573D153EF9BDA8BD89BE9C3E4BBD263E4FBE433EC63EE33B083E2B3C513E8E3C7FBD6A3E30BD463E7DBEB6BE8DBEB6BEE0BC683D8D3D8CBD86BD9C3EC63D0CBE75BE623E71BE74BE94BE57BE19BE99BE8FBE353C2B3EA63E7CBE883EF6BC21BE233E393D0DBECCBDAABDDFBB54BDD7BE10BDD83ABF3D823E223EF2B986BE4FBECC3EDE3DCDBD853DA9BE023DE63EA73D673E723EE03D56BE85BDB6BE46BDB9BDB33DE23CDFBE5CBEA03DC83C8A3D833EA43C3DBEE1BCE63D8BBD853BABBDC63E96BC8EBEEA3B20BD64BEDABB903EF0BD8C3E4C3E353EEEBCF23E82BC02BF073DB03E1BBE3D3C4A3D32BDA23E9E3EC83D183EF8BDAD3AA1BEE6BD273EA7BEB8BDC73D2FBEC0BEF93A0ABEF33DB93DF3BC6F3E9FBD5CBDA43DFFBD06BE2ABD973EB83DDB3D0A3EB43D06BD83BEAB3ED83B0A3EB13CAABE7DBE7D3E5E3E27BE2BBE7DBD0F3E283E20BC893E2BBEEFBDA33CCBBD84BE863DFD3D87BCC0BC3DBE84BEEA3E6B3EB4BD813DE7BC373CC3BDAD3ED03D46BE10BD0C3F64BD53BC543ECA3E193E88BEB4BCB43D4CBE11BD893DA43DAA3E83BC143E453DF63D403E2FBE20BE913EF33CF53E72BE0FBEFBBDC1BDA63E57BEBFBE0F3F95BD2FBD39BEEA3D8EBE26BE31BEC03C6FBE4EBDC1BD213D0EBF98BD81BE1A3E3DBE2F3EE6BD9F3E883C2F3E9A3D2D3D1F3ED7BDF8BAD7BEA5BD833ECC3D93BEFF3D96BED53DF9BC38BE11BEB43D633E523E57BD5BBE6DBD6C3EAE3DAEBD3F3E80BEDCBE10BF95BE9B3D6D3E603EB23DF9BCB5BE543EF4BB193D54BE5D3D63BE1FBE3BBEAA3CD4BC3D3CD4BDF83D3A3E2DBBA1BEFF3E203E65BEA9BC0BBE9E3D3C3E6A3E7FBDCCBE073E43BDEF3C69BE8BBEF93C923E1B3E0CBEF93D193EF4BD36BD17BEAFBCEB3D85BE713EBFBE48BE4EBE4FBE0E3EFD3DE53E66BE87BE5DBE81BD27BE493EEEBD33BE133EDA3DBF3C783C2D3E45BE2C3EC43DD93D8FBD5E3E6CBE883DE53CBA3908BD763ED53D98BE95BE3E3E683E613E93BD2F3DA8BA593D63BEC6BD0B3E11BE393E183C8A3EC5BD1A3DAEBD8B3C35BD49BEBABA653D4CBE083D33BED9BD2C3DD93D383C61BE6F3EA43D5E3EC0BD4EBCE83C833DD43B463E91BD683D1A3E2A3ED6BD1D3EB4BED6BCECBC343D243D8B3B56BEE8BC3B3E923D13BE1DBE5B3C1F3EDD3D363E543D6FBEC73D99BD92BD6FBBE13E88BE7E3C523DF7BC823D0A3E25BE95BD5C3ED23DF73D7DBCCDBEB7BD30BCA73D4DBE0C3D233DEFBE78BDF03DCC3DA03EEB3DA7BEA83EB1B96C3D87BEA4BED63BE13C053E093E593E43BD2FBEAFBE893E373E2B3E423EC73D0EBEE83ED8BD95BD133F883E5FBECC3EC6BD9BBD30BEF13C02BE843DDDBDF5BD51BE62BE53BEDDBD14BD02BE473DA4BE26BEC4BBAC3DC8BE2BBE973D11BDB9BD1BBD80BEC83ED53ECC3E37BE363EDD3E1FBE343D4A3E1C3C083D7B3E40BC0D3DE43D103E213ED43D223E673EA63E40BDEB3C81BEC0BC403E283E7DBE153CEFBD473C353E90BD04BD96BD8C3EB63DC8BDB0BC76BD",
      torch_tensor_16_torch.bfloat16: "0x02000000803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F803F",
      torch_tensor_32_torch.bfloat16: "0x02000000803F403F103FD83EA23E733E363E093ECD3D9A3D663D2D3D023DC23C923C5A3C243CF63BB83B8A3B4F3B1B3BE93AAF3A833A453A133ADD39A63979393A390C39",
      torch_tensor_16_16_torch.bfloat16: "0x0200000076BE943EC03C8C3C6CBDD5BE82BE9F3D3B3DE7BE2DBEA2BE0B3E16BD713E943E3DBEDC3ED7BCF53D863EEBBD05BF65BC56BE2A3EB6BE16BE71BE443E17BE77BCCABD01BF1D3EB9BD92BD67BEEA3DB33D183E1A3EB4BEA4BE1BBEA23EC7BD4EBC11BD583E89BE6B3DBD3D643E603E383E893DE23E053D973E97BE8D3EC3BD8E3DA3BE4F3E3F3D943EAF3C9CBDE13D45BDA0BE20BE4C3CA0BBFD3D5F3D60BE3A3E16BE48BE36BEEFBDFFBDA23D46BD42BD18BDC13C813E49BEF7BE9D3E103DCBBD403E2A3CA93E80BE053D233D4E3E663E733E613E3E3D2DBE1CBD74BC083E48BEA3BC523ABDBE95BE51BE19BE47BE60BE2CBE903D1FBDAFBECCBDEABD2DBE77BEAABE193EA43E19BE8A3DDABD893D9BBCB93D8FBC9C3EF9BD693DBABEDCBD2D3C7EBDCF3DA83D2DBE1C3E7C3E813D8E3DD6BCC13CD1BD193D01BD4FBE893E75BD92BD4A3D78BE733DA53D883D0D3E7CBDFABCC23C963E0CBE913DD7BD90BB023D593E373DFABE383D5B3E9FBE66BCC6BD26BD823A2C3EDB3E1C3D35BE8D3D8DBD6BBC283E7EBCD03B1B3E343DECBC42BE313E7DBE843E76BCAD3EB93EC4BD60BE1E3E283E893E82BDEB3D72BE8EBEA2BE1DBDBCBE6CBCA53E913D17BE803C233E983D623E75BE72BD113E2DBE523E40BE56BD833DB53CB73E98BE513EAA3EE13D58BEBB3EA6BE2C3CF6BD1D3D9ABDA3BED53DD9BDF0BD7DBDE83D19BE5BBE18BD"
    }
  }
#-}
