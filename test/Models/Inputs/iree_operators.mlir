#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
#map4 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> ()>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map8 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map9 = affine_map<(d0, d1, d2, d3) -> (d1, d2, d3)>
#map10 = affine_map<(d0, d1) -> ()>
#map11 = affine_map<(d0, d1) -> (d0)>
#map12 = affine_map<(d0, d1, d2, d3) -> (d0)>
#map13 = affine_map<(d0, d1, d2, d3) -> (d0, d1, 0, 0)>
#map14 = affine_map<(d0, d1) -> (0, d1)>
#map15 = affine_map<(d0, d1, d2) -> (d0, d1, 0)>
#map16 = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map17 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map18 = affine_map<(d0, d1, d2) -> (d1, d2)>
#map19 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map20 = affine_map<(d0, d1, d2) -> (d1, 0)>
#map21 = affine_map<(d0, d1, d2) -> (d2)>
#map22 = affine_map<(d0, d1, d2) -> ()>
#map23 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d3, d4)>
#map24 = affine_map<(d0, d1, d2, d3, d4) -> (d0, d1, d2, d3, d4)>
#map25 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>
module {
  func.func @main(%arg0: tensor<3x9x2xf32>, %arg1: tensor<1x2x6x4xf32>, %arg2: tensor<2xi64>, %arg3: tensor<1x2x2x4xf32>, %arg4: tensor<3xf32>, %arg5: tensor<9xi64>, %arg6: tensor<9xf32>, %arg7: tensor<8x2xf32>, %arg8: tensor<2x4x3x8xf32>, %arg9: tensor<2x2x5x8xf32>, %arg10: tensor<2x2x5x8xf32>, %arg11: tensor<3x5xi1>) -> (tensor<3x9x2xf32>, tensor<1x2x6x4xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<2x4x3x8xf32>) {
    %c6_i64 = arith.constant 6 : i64
    %c0_i64 = arith.constant 0 : i64
    %c2_i64 = arith.constant 2 : i64
    %cst = arith.constant 0.000000e+00 : f32
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    %c6 = arith.constant 6 : index
    %c-9223372036854775808_i64 = arith.constant -9223372036854775808 : i64
    %true = arith.constant true
    %c8 = arith.constant 8 : index
    %cst_0 = arith.constant 0xFF800000 : f32
    %cst_1 = arith.constant dense<0xFF800000> : tensor<f32>
    %cst_2 = arith.constant dense<-1> : tensor<i64>
    %cst_3 = arith.constant dense<0.000000e+00> : tensor<f32>
    %cst_4 = arith.constant 0xFFF0000000000000 : f64
    %cst_5 = arith.constant 0.35355339059327373 : f64
    %0 = tensor.empty() : tensor<3x2x9xf32>
    %transposed = linalg.transpose ins(%arg0 : tensor<3x9x2xf32>) outs(%0 : tensor<3x2x9xf32>) permutation = [0, 2, 1] 
    %1 = tensor.empty() : tensor<9xi64>
    %2 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%1 : tensor<9xi64>) {
    ^bb0(%out: i64):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %111 : index to i64
      linalg.yield %112 : i64
    } -> tensor<9xi64>
    %expanded = tensor.expand_shape %2 [[0, 1]] output_shape [9, 1] : tensor<9xi64> into tensor<9x1xi64>
    %3 = tensor.empty() : tensor<9x9xi1>
    %4 = linalg.generic {indexing_maps = [#map1, #map2, #map3], iterator_types = ["parallel", "parallel"]} ins(%expanded, %2 : tensor<9x1xi64>, tensor<9xi64>) outs(%3 : tensor<9x9xi1>) {
    ^bb0(%in: i64, %in_31: i64, %out: i1):
      %111 = arith.cmpi sge, %in, %in_31 : i64
      linalg.yield %111 : i1
    } -> tensor<9x9xi1>
    %expanded_6 = tensor.expand_shape %transposed [[0], [1], [2, 3]] output_shape [3, 2, 1, 9] : tensor<3x2x9xf32> into tensor<3x2x1x9xf32>
    %5 = tensor.empty() : tensor<3x2x9x9xf32>
    %6 = linalg.generic {indexing_maps = [#map4, #map5, #map6, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%4, %expanded_6, %cst_3 : tensor<9x9xi1>, tensor<3x2x1x9xf32>, tensor<f32>) outs(%5 : tensor<3x2x9x9xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %111 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %111 : f32
    } -> tensor<3x2x9x9xf32>
    %7 = linalg.fill ins(%cst : f32) outs(%0 : tensor<3x2x9xf32>) -> tensor<3x2x9xf32>
    %8 = linalg.generic {indexing_maps = [#map7, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%6 : tensor<3x2x9x9xf32>) outs(%7 : tensor<3x2x9xf32>) {
    ^bb0(%in: f32, %out: f32):
      %111 = arith.addf %in, %out : f32
      linalg.yield %111 : f32
    } -> tensor<3x2x9xf32>
    %9 = tensor.empty() : tensor<3x9x2xf32>
    %transposed_7 = linalg.transpose ins(%8 : tensor<3x2x9xf32>) outs(%9 : tensor<3x9x2xf32>) permutation = [0, 2, 1] 
    %collapsed = tensor.collapse_shape %arg3 [[0, 1], [2], [3]] : tensor<1x2x2x4xf32> into tensor<2x2x4xf32>
    %10 = tensor.empty() : tensor<2xi1>
    %11 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg2 : tensor<2xi64>) outs(%10 : tensor<2xi1>) {
    ^bb0(%in: i64, %out: i1):
      %111 = arith.cmpi slt, %in, %c0_i64 : i64
      linalg.yield %111 : i1
    } -> tensor<2xi1>
    %12 = tensor.empty() : tensor<2xi64>
    %13 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg2 : tensor<2xi64>) outs(%12 : tensor<2xi64>) {
    ^bb0(%in: i64, %out: i64):
      %111 = arith.addi %in, %c6_i64 : i64
      linalg.yield %111 : i64
    } -> tensor<2xi64>
    %14 = linalg.generic {indexing_maps = [#map, #map, #map, #map], iterator_types = ["parallel"]} ins(%11, %13, %arg2 : tensor<2xi1>, tensor<2xi64>, tensor<2xi64>) outs(%12 : tensor<2xi64>) {
    ^bb0(%in: i1, %in_31: i64, %in_32: i64, %out: i64):
      %111 = arith.select %in, %in_31, %in_32 : i64
      linalg.yield %111 : i64
    } -> tensor<2xi64>
    %15 = tensor.empty() : tensor<6xi64>
    %16 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%15 : tensor<6xi64>) {
    ^bb0(%out: i64):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %111 : index to i64
      linalg.yield %112 : i64
    } -> tensor<6xi64>
    %17 = linalg.fill ins(%c0_i64 : i64) outs(%12 : tensor<2xi64>) -> tensor<2xi64>
    %18 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%14 : tensor<2xi64>) outs(%17 : tensor<2xi64>) {
    ^bb0(%in: i64, %out: i64):
      %111 = arith.index_cast %in : i64 to index
      %112 = arith.cmpi slt, %111, %c6 : index
      cf.assert %112, "index must be smaller than dim size"
      %113 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %113, "index must be larger or equal to 0"
      %extracted = tensor.extract %16[%111] : tensor<6xi64>
      linalg.yield %extracted : i64
    } -> tensor<2xi64>
    %19 = tensor.empty() : tensor<6x1x2x4xf32>
    %transposed_8 = linalg.transpose ins(%arg1 : tensor<1x2x6x4xf32>) outs(%19 : tensor<6x1x2x4xf32>) permutation = [2, 0, 1, 3] 
    %20 = tensor.empty() : tensor<1x2x2x4xf32>
    %21 = linalg.generic {indexing_maps = [#map9, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%collapsed : tensor<2x2x4xf32>) outs(%20 : tensor<1x2x2x4xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<1x2x2x4xf32>
    %22 = tensor.empty() : tensor<2x1x2x4xf32>
    %transposed_9 = linalg.transpose ins(%21 : tensor<1x2x2x4xf32>) outs(%22 : tensor<2x1x2x4xf32>) permutation = [2, 0, 1, 3] 
    %expanded_10 = tensor.expand_shape %16 [[0, 1]] output_shape [6, 1] : tensor<6xi64> into tensor<6x1xi64>
    %23 = tensor.empty() : tensor<6x2xi1>
    %24 = linalg.generic {indexing_maps = [#map2, #map1, #map3], iterator_types = ["parallel", "parallel"]} ins(%18, %expanded_10 : tensor<2xi64>, tensor<6x1xi64>) outs(%23 : tensor<6x2xi1>) {
    ^bb0(%in: i64, %in_31: i64, %out: i1):
      %111 = arith.cmpi eq, %in, %in_31 : i64
      linalg.yield %111 : i1
    } -> tensor<6x2xi1>
    %25 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%12 : tensor<2xi64>) {
    ^bb0(%out: i64):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %111 : index to i64
      linalg.yield %112 : i64
    } -> tensor<2xi64>
    %26 = tensor.empty() : tensor<6x2xi64>
    %27 = linalg.generic {indexing_maps = [#map3, #map2, #map10, #map3], iterator_types = ["parallel", "parallel"]} ins(%24, %25, %cst_2 : tensor<6x2xi1>, tensor<2xi64>, tensor<i64>) outs(%26 : tensor<6x2xi64>) {
    ^bb0(%in: i1, %in_31: i64, %in_32: i64, %out: i64):
      %111 = arith.select %in, %in_31, %in_32 : i64
      linalg.yield %111 : i64
    } -> tensor<6x2xi64>
    %28 = linalg.fill ins(%c0_i64 : i64) outs(%15 : tensor<6xi64>) -> tensor<6xi64>
    %29 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%15 : tensor<6xi64>) -> tensor<6xi64>
    %30:2 = linalg.generic {indexing_maps = [#map3, #map11, #map11], iterator_types = ["parallel", "reduction"]} ins(%27 : tensor<6x2xi64>) outs(%29, %28 : tensor<6xi64>, tensor<6xi64>) {
    ^bb0(%in: i64, %out: i64, %out_31: i64):
      %111 = linalg.index 1 : index
      %112 = arith.index_cast %111 : index to i64
      %113 = arith.maxsi %in, %out : i64
      %114 = arith.cmpi sgt, %in, %out : i64
      %115 = arith.select %114, %112, %out_31 : i64
      linalg.yield %113, %115 : i64, i64
    } -> (tensor<6xi64>, tensor<6xi64>)
    %31 = tensor.empty() : tensor<6xi1>
    %32 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%30#0 : tensor<6xi64>) outs(%31 : tensor<6xi1>) {
    ^bb0(%in: i64, %out: i1):
      %111 = arith.cmpi sge, %in, %c0_i64 : i64
      linalg.yield %111 : i1
    } -> tensor<6xi1>
    %expanded_11 = tensor.expand_shape %32 [[0, 1, 2, 3]] output_shape [6, 1, 1, 1] : tensor<6xi1> into tensor<6x1x1x1xi1>
    %33 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%30#0 : tensor<6xi64>) outs(%15 : tensor<6xi64>) {
    ^bb0(%in: i64, %out: i64):
      %111 = arith.maxsi %in, %c0_i64 : i64
      linalg.yield %111 : i64
    } -> tensor<6xi64>
    %34 = linalg.generic {indexing_maps = [#map12, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%33 : tensor<6xi64>) outs(%19 : tensor<6x1x2x4xf32>) {
    ^bb0(%in: i64, %out: f32):
      %111 = arith.cmpi slt, %in, %c0_i64 : i64
      %112 = arith.addi %in, %c2_i64 : i64
      %113 = arith.select %111, %112, %in : i64
      %114 = arith.index_cast %113 : i64 to index
      %115 = linalg.index 2 : index
      %116 = linalg.index 3 : index
      %extracted = tensor.extract %transposed_9[%114, %c0, %115, %116] : tensor<2x1x2x4xf32>
      linalg.yield %extracted : f32
    } -> tensor<6x1x2x4xf32>
    %35 = linalg.generic {indexing_maps = [#map13, #map7, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_11, %34, %transposed_8 : tensor<6x1x1x1xi1>, tensor<6x1x2x4xf32>, tensor<6x1x2x4xf32>) outs(%19 : tensor<6x1x2x4xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %111 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %111 : f32
    } -> tensor<6x1x2x4xf32>
    %36 = tensor.empty() : tensor<1x2x6x4xf32>
    %transposed_12 = linalg.transpose ins(%35 : tensor<6x1x2x4xf32>) outs(%36 : tensor<1x2x6x4xf32>) permutation = [1, 2, 0, 3] 
    %37 = tensor.empty() : tensor<3xi64>
    %38 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%37 : tensor<3xi64>) {
    ^bb0(%out: i64):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %111 : index to i64
      linalg.yield %112 : i64
    } -> tensor<3xi64>
    %39 = linalg.fill ins(%c0_i64 : i64) outs(%1 : tensor<9xi64>) -> tensor<9xi64>
    %40 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%arg5 : tensor<9xi64>) outs(%39 : tensor<9xi64>) {
    ^bb0(%in: i64, %out: i64):
      %111 = arith.index_cast %in : i64 to index
      %112 = arith.cmpi slt, %111, %c3 : index
      cf.assert %112, "index must be smaller than dim size"
      %113 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %113, "index must be larger or equal to 0"
      %extracted = tensor.extract %38[%111] : tensor<3xi64>
      linalg.yield %extracted : i64
    } -> tensor<9xi64>
    %expanded_13 = tensor.expand_shape %40 [[0, 1]] output_shape [1, 9] : tensor<9xi64> into tensor<1x9xi64>
    %expanded_14 = tensor.expand_shape %38 [[0, 1]] output_shape [3, 1] : tensor<3xi64> into tensor<3x1xi64>
    %41 = tensor.empty() : tensor<3x9xi1>
    %42 = linalg.generic {indexing_maps = [#map14, #map1, #map3], iterator_types = ["parallel", "parallel"]} ins(%expanded_13, %expanded_14 : tensor<1x9xi64>, tensor<3x1xi64>) outs(%41 : tensor<3x9xi1>) {
    ^bb0(%in: i64, %in_31: i64, %out: i1):
      %111 = arith.cmpi eq, %in, %in_31 : i64
      linalg.yield %111 : i1
    } -> tensor<3x9xi1>
    %expanded_15 = tensor.expand_shape %arg6 [[0, 1]] output_shape [1, 9] : tensor<9xf32> into tensor<1x9xf32>
    %43 = tensor.empty() : tensor<3x9xf32>
    %44 = linalg.generic {indexing_maps = [#map3, #map14, #map10, #map3], iterator_types = ["parallel", "parallel"]} ins(%42, %expanded_15, %cst_3 : tensor<3x9xi1>, tensor<1x9xf32>, tensor<f32>) outs(%43 : tensor<3x9xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %111 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %111 : f32
    } -> tensor<3x9xf32>
    %45 = tensor.empty() : tensor<3xf32>
    %46 = linalg.fill ins(%cst : f32) outs(%45 : tensor<3xf32>) -> tensor<3xf32>
    %47 = linalg.generic {indexing_maps = [#map3, #map11], iterator_types = ["parallel", "reduction"]} ins(%44 : tensor<3x9xf32>) outs(%46 : tensor<3xf32>) {
    ^bb0(%in: f32, %out: f32):
      %111 = arith.addf %in, %out : f32
      linalg.yield %111 : f32
    } -> tensor<3xf32>
    %48 = linalg.generic {indexing_maps = [#map, #map, #map], iterator_types = ["parallel"]} ins(%arg4, %47 : tensor<3xf32>, tensor<3xf32>) outs(%45 : tensor<3xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %111 = arith.addf %in, %in_31 : f32
      linalg.yield %111 : f32
    } -> tensor<3xf32>
    %49 = tensor.empty() : tensor<2x8xf32>
    %transposed_16 = linalg.transpose ins(%arg7 : tensor<8x2xf32>) outs(%49 : tensor<2x8xf32>) permutation = [1, 0] 
    %50 = tensor.empty() : tensor<8xi64>
    %51 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%50 : tensor<8xi64>) {
    ^bb0(%out: i64):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %111 : index to i64
      linalg.yield %112 : i64
    } -> tensor<8xi64>
    %expanded_17 = tensor.expand_shape %transposed_16 [[0], [1, 2]] output_shape [2, 8, 1] : tensor<2x8xf32> into tensor<2x8x1xf32>
    %expanded_18 = tensor.expand_shape %transposed_16 [[0], [1, 2]] output_shape [2, 1, 8] : tensor<2x8xf32> into tensor<2x1x8xf32>
    %expanded_19 = tensor.expand_shape %51 [[0, 1]] output_shape [8, 1] : tensor<8xi64> into tensor<8x1xi64>
    %52 = tensor.empty() : tensor<8x8xi1>
    %53 = linalg.generic {indexing_maps = [#map2, #map1, #map3], iterator_types = ["parallel", "parallel"]} ins(%51, %expanded_19 : tensor<8xi64>, tensor<8x1xi64>) outs(%52 : tensor<8x8xi1>) {
    ^bb0(%in: i64, %in_31: i64, %out: i1):
      %111 = arith.cmpi slt, %in, %in_31 : i64
      linalg.yield %111 : i1
    } -> tensor<8x8xi1>
    %54 = tensor.empty() : tensor<2x8x8xi1>
    %55 = linalg.generic {indexing_maps = [#map15, #map16, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_17, %expanded_18 : tensor<2x8x1xf32>, tensor<2x1x8xf32>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: f32, %in_31: f32, %out: i1):
      %111 = arith.cmpf ogt, %in, %in_31 : f32
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %56 = tensor.empty() : tensor<2x8x1xi1>
    %57 = linalg.generic {indexing_maps = [#map17, #map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_17, %expanded_17 : tensor<2x8x1xf32>, tensor<2x8x1xf32>) outs(%56 : tensor<2x8x1xi1>) {
    ^bb0(%in: f32, %in_31: f32, %out: i1):
      %111 = arith.cmpf une, %in, %in_31 : f32
      linalg.yield %111 : i1
    } -> tensor<2x8x1xi1>
    %58 = tensor.empty() : tensor<2x1x8xi1>
    %59 = linalg.generic {indexing_maps = [#map17, #map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_18, %expanded_18 : tensor<2x1x8xf32>, tensor<2x1x8xf32>) outs(%58 : tensor<2x1x8xi1>) {
    ^bb0(%in: f32, %in_31: f32, %out: i1):
      %111 = arith.cmpf une, %in, %in_31 : f32
      linalg.yield %111 : i1
    } -> tensor<2x1x8xi1>
    %60 = linalg.generic {indexing_maps = [#map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59 : tensor<2x1x8xi1>) outs(%58 : tensor<2x1x8xi1>) {
    ^bb0(%in: i1, %out: i1):
      %111 = arith.xori %in, %true : i1
      linalg.yield %111 : i1
    } -> tensor<2x1x8xi1>
    %61 = linalg.generic {indexing_maps = [#map15, #map16, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%57, %60 : tensor<2x8x1xi1>, tensor<2x1x8xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %in_31: i1, %out: i1):
      %111 = arith.andi %in, %in_31 : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %62 = linalg.generic {indexing_maps = [#map17, #map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%55, %61 : tensor<2x8x8xi1>, tensor<2x8x8xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %in_31: i1, %out: i1):
      %111 = arith.ori %in, %in_31 : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %63 = linalg.generic {indexing_maps = [#map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%62 : tensor<2x8x8xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %out: i1):
      %111 = arith.xori %in, %true : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %64 = linalg.generic {indexing_maps = [#map16, #map15, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_18, %expanded_17 : tensor<2x1x8xf32>, tensor<2x8x1xf32>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: f32, %in_31: f32, %out: i1):
      %111 = arith.cmpf ogt, %in, %in_31 : f32
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %65 = linalg.generic {indexing_maps = [#map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%57 : tensor<2x8x1xi1>) outs(%56 : tensor<2x8x1xi1>) {
    ^bb0(%in: i1, %out: i1):
      %111 = arith.xori %in, %true : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x1xi1>
    %66 = linalg.generic {indexing_maps = [#map16, #map15, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%59, %65 : tensor<2x1x8xi1>, tensor<2x8x1xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %in_31: i1, %out: i1):
      %111 = arith.andi %in, %in_31 : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %67 = linalg.generic {indexing_maps = [#map17, #map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%64, %66 : tensor<2x8x8xi1>, tensor<2x8x8xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %in_31: i1, %out: i1):
      %111 = arith.ori %in, %in_31 : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %68 = linalg.generic {indexing_maps = [#map18, #map17, #map17, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%53, %63, %67 : tensor<8x8xi1>, tensor<2x8x8xi1>, tensor<2x8x8xi1>) outs(%54 : tensor<2x8x8xi1>) {
    ^bb0(%in: i1, %in_31: i1, %in_32: i1, %out: i1):
      %111 = arith.select %in, %in_31, %in_32 : i1
      linalg.yield %111 : i1
    } -> tensor<2x8x8xi1>
    %69 = tensor.empty() : tensor<2x8xi64>
    %70 = linalg.fill ins(%c0_i64 : i64) outs(%69 : tensor<2x8xi64>) -> tensor<2x8xi64>
    %71 = linalg.generic {indexing_maps = [#map17, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%68 : tensor<2x8x8xi1>) outs(%70 : tensor<2x8xi64>) {
    ^bb0(%in: i1, %out: i64):
      %111 = arith.extui %in : i1 to i64
      %112 = arith.addi %111, %out : i64
      linalg.yield %112 : i64
    } -> tensor<2x8xi64>
    %expanded_20 = tensor.expand_shape %71 [[0], [1, 2]] output_shape [2, 1, 8] : tensor<2x8xi64> into tensor<2x1x8xi64>
    %72 = tensor.empty() : tensor<2x3x8xi1>
    %73 = linalg.generic {indexing_maps = [#map16, #map20, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded_20, %expanded_14 : tensor<2x1x8xi64>, tensor<3x1xi64>) outs(%72 : tensor<2x3x8xi1>) {
    ^bb0(%in: i64, %in_31: i64, %out: i1):
      %111 = arith.cmpi eq, %in, %in_31 : i64
      linalg.yield %111 : i1
    } -> tensor<2x3x8xi1>
    %74 = tensor.empty() : tensor<2x3x8xi64>
    %75 = linalg.generic {indexing_maps = [#map17, #map21, #map22, #map17], iterator_types = ["parallel", "parallel", "parallel"]} ins(%73, %51, %cst_2 : tensor<2x3x8xi1>, tensor<8xi64>, tensor<i64>) outs(%74 : tensor<2x3x8xi64>) {
    ^bb0(%in: i1, %in_31: i64, %in_32: i64, %out: i64):
      %111 = arith.select %in, %in_31, %in_32 : i64
      linalg.yield %111 : i64
    } -> tensor<2x3x8xi64>
    %76 = tensor.empty() : tensor<2x3xi64>
    %77 = linalg.fill ins(%c0_i64 : i64) outs(%76 : tensor<2x3xi64>) -> tensor<2x3xi64>
    %78 = linalg.fill ins(%c-9223372036854775808_i64 : i64) outs(%76 : tensor<2x3xi64>) -> tensor<2x3xi64>
    %79:2 = linalg.generic {indexing_maps = [#map17, #map19, #map19], iterator_types = ["parallel", "parallel", "reduction"]} ins(%75 : tensor<2x3x8xi64>) outs(%78, %77 : tensor<2x3xi64>, tensor<2x3xi64>) {
    ^bb0(%in: i64, %out: i64, %out_31: i64):
      %111 = linalg.index 2 : index
      %112 = arith.index_cast %111 : index to i64
      %113 = arith.maxsi %in, %out : i64
      %114 = arith.cmpi sgt, %in, %out : i64
      %115 = arith.select %114, %112, %out_31 : i64
      linalg.yield %113, %115 : i64, i64
    } -> (tensor<2x3xi64>, tensor<2x3xi64>)
    %80 = tensor.empty() : tensor<2x3xf32>
    %81 = linalg.fill ins(%cst : f32) outs(%80 : tensor<2x3xf32>) -> tensor<2x3xf32>
    %82 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel"]} ins(%79#0 : tensor<2x3xi64>) outs(%81 : tensor<2x3xf32>) {
    ^bb0(%in: i64, %out: f32):
      %111 = linalg.index 0 : index
      %112 = arith.index_cast %in : i64 to index
      %113 = arith.cmpi slt, %112, %c8 : index
      cf.assert %113, "index must be smaller than dim size"
      %114 = arith.cmpi sge, %in, %c0_i64 : i64
      cf.assert %114, "index must be larger or equal to 0"
      %extracted = tensor.extract %transposed_16[%111, %112] : tensor<2x8xf32>
      linalg.yield %extracted : f32
    } -> tensor<2x3xf32>
    %83 = tensor.empty() : tensor<3x2xf32>
    %transposed_21 = linalg.transpose ins(%82 : tensor<2x3xf32>) outs(%83 : tensor<3x2xf32>) permutation = [1, 0] 
    %84 = tensor.empty() : tensor<2x2x2x5x8xf32>
    %85 = linalg.generic {indexing_maps = [#map23, #map24], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%arg9 : tensor<2x2x5x8xf32>) outs(%84 : tensor<2x2x2x5x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x2x5x8xf32>
    %collapsed_22 = tensor.collapse_shape %85 [[0], [1, 2], [3], [4]] : tensor<2x2x2x5x8xf32> into tensor<2x4x5x8xf32>
    %86 = linalg.generic {indexing_maps = [#map23, #map24], iterator_types = ["parallel", "parallel", "parallel", "parallel", "parallel"]} ins(%arg10 : tensor<2x2x5x8xf32>) outs(%84 : tensor<2x2x2x5x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<2x2x2x5x8xf32>
    %87 = tensor.empty() : tensor<2x4x8x5xf32>
    %transposed_23 = linalg.transpose ins(%collapsed_22 : tensor<2x4x5x8xf32>) outs(%87 : tensor<2x4x8x5xf32>) permutation = [0, 1, 3, 2] 
    %collapsed_24 = tensor.collapse_shape %arg8 [[0, 1], [2], [3]] : tensor<2x4x3x8xf32> into tensor<8x3x8xf32>
    %collapsed_25 = tensor.collapse_shape %transposed_23 [[0, 1], [2], [3]] : tensor<2x4x8x5xf32> into tensor<8x8x5xf32>
    %88 = tensor.empty() : tensor<8x3x5xf32>
    %89 = linalg.fill ins(%cst : f32) outs(%88 : tensor<8x3x5xf32>) -> tensor<8x3x5xf32>
    %90 = linalg.batch_matmul ins(%collapsed_24, %collapsed_25 : tensor<8x3x8xf32>, tensor<8x8x5xf32>) outs(%89 : tensor<8x3x5xf32>) -> tensor<8x3x5xf32>
    %expanded_26 = tensor.expand_shape %90 [[0, 1], [2], [3]] output_shape [2, 4, 3, 5] : tensor<8x3x5xf32> into tensor<2x4x3x5xf32>
    %91 = tensor.empty() : tensor<2x4x3x5xf32>
    %92 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_26 : tensor<2x4x3x5xf32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %111 = arith.truncf %cst_5 : f64 to f32
      %112 = arith.mulf %in, %111 : f32
      linalg.yield %112 : f32
    } -> tensor<2x4x3x5xf32>
    %93 = linalg.generic {indexing_maps = [#map4, #map7, #map6, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%arg11, %92, %cst_1 : tensor<3x5xi1>, tensor<2x4x3x5xf32>, tensor<f32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %111 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x5xf32>
    %94 = tensor.empty() : tensor<2x4x3xi64>
    %95 = linalg.fill ins(%c0_i64 : i64) outs(%94 : tensor<2x4x3xi64>) -> tensor<2x4x3xi64>
    %96 = tensor.empty() : tensor<2x4x3xf32>
    %97 = linalg.fill ins(%cst_0 : f32) outs(%96 : tensor<2x4x3xf32>) -> tensor<2x4x3xf32>
    %98:2 = linalg.generic {indexing_maps = [#map7, #map8, #map8], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%93 : tensor<2x4x3x5xf32>) outs(%97, %95 : tensor<2x4x3xf32>, tensor<2x4x3xi64>) {
    ^bb0(%in: f32, %out: f32, %out_31: i64):
      %111 = linalg.index 3 : index
      %112 = arith.index_cast %111 : index to i64
      %113 = arith.maximumf %in, %out : f32
      %114 = arith.cmpf ogt, %in, %out : f32
      %115 = arith.select %114, %112, %out_31 : i64
      linalg.yield %113, %115 : f32, i64
    } -> (tensor<2x4x3xf32>, tensor<2x4x3xi64>)
    %expanded_27 = tensor.expand_shape %98#0 [[0], [1], [2, 3]] output_shape [2, 4, 3, 1] : tensor<2x4x3xf32> into tensor<2x4x3x1xf32>
    %99 = linalg.generic {indexing_maps = [#map7, #map25, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%93, %expanded_27 : tensor<2x4x3x5xf32>, tensor<2x4x3x1xf32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %111 = arith.subf %in, %in_31 : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x5xf32>
    %100 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%99 : tensor<2x4x3x5xf32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %out: f32):
      %111 = math.exp %in : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x5xf32>
    %101 = tensor.empty() : tensor<2x4x3x1xi1>
    %102 = linalg.generic {indexing_maps = [#map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%expanded_27 : tensor<2x4x3x1xf32>) outs(%101 : tensor<2x4x3x1xi1>) {
    ^bb0(%in: f32, %out: i1):
      %111 = arith.extf %in : f32 to f64
      %112 = arith.cmpf oeq, %111, %cst_4 : f64
      linalg.yield %112 : i1
    } -> tensor<2x4x3x1xi1>
    %103 = tensor.empty() : tensor<2x4x3x1xf32>
    %104 = linalg.fill ins(%cst : f32) outs(%103 : tensor<2x4x3x1xf32>) -> tensor<2x4x3x1xf32>
    %105 = linalg.generic {indexing_maps = [#map7, #map25], iterator_types = ["parallel", "parallel", "parallel", "reduction"]} ins(%100 : tensor<2x4x3x5xf32>) outs(%104 : tensor<2x4x3x1xf32>) {
    ^bb0(%in: f32, %out: f32):
      %111 = arith.addf %in, %out : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x1xf32>
    %106 = linalg.generic {indexing_maps = [#map7, #map25, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%100, %105 : tensor<2x4x3x5xf32>, tensor<2x4x3x1xf32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: f32, %in_31: f32, %out: f32):
      %111 = arith.divf %in, %in_31 : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x5xf32>
    %107 = linalg.generic {indexing_maps = [#map25, #map6, #map7, #map7], iterator_types = ["parallel", "parallel", "parallel", "parallel"]} ins(%102, %cst_3, %106 : tensor<2x4x3x1xi1>, tensor<f32>, tensor<2x4x3x5xf32>) outs(%91 : tensor<2x4x3x5xf32>) {
    ^bb0(%in: i1, %in_31: f32, %in_32: f32, %out: f32):
      %111 = arith.select %in, %in_31, %in_32 : f32
      linalg.yield %111 : f32
    } -> tensor<2x4x3x5xf32>
    %collapsed_28 = tensor.collapse_shape %107 [[0, 1], [2], [3]] : tensor<2x4x3x5xf32> into tensor<8x3x5xf32>
    %collapsed_29 = tensor.collapse_shape %86 [[0, 1, 2], [3], [4]] : tensor<2x2x2x5x8xf32> into tensor<8x5x8xf32>
    %108 = tensor.empty() : tensor<8x3x8xf32>
    %109 = linalg.fill ins(%cst : f32) outs(%108 : tensor<8x3x8xf32>) -> tensor<8x3x8xf32>
    %110 = linalg.batch_matmul ins(%collapsed_28, %collapsed_29 : tensor<8x3x5xf32>, tensor<8x5x8xf32>) outs(%109 : tensor<8x3x8xf32>) -> tensor<8x3x8xf32>
    %expanded_30 = tensor.expand_shape %110 [[0, 1], [2], [3]] output_shape [2, 4, 3, 8] : tensor<8x3x8xf32> into tensor<2x4x3x8xf32>
    return %transposed_7, %transposed_12, %48, %transposed_21, %expanded_30 : tensor<3x9x2xf32>, tensor<1x2x6x4xf32>, tensor<3xf32>, tensor<3x2xf32>, tensor<2x4x3x8xf32>
  }
}
