#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
module {
  func.func @main(%arg0: tensor<2x5x16xbf16>) -> tensor<2x5x8xbf16> {
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant dense_resource<torch_tensor_8_torch.bfloat16> : tensor<8xbf16>
    %cst_2 = arith.constant dense_resource<torch_tensor_8_24_torch.bfloat16> : tensor<8x24xbf16>
    %cst_3 = arith.constant dense_resource<torch_tensor_24_torch.bfloat16> : tensor<24xbf16>
    %cst_4 = arith.constant dense_resource<torch_tensor_24_16_torch.bfloat16> : tensor<24x16xbf16>
    %collapsed = tensor.collapse_shape %arg0 [[0, 1], [2]] : tensor<2x5x16xbf16> into tensor<10x16xbf16>
    %0 = tensor.empty() : tensor<16x24xbf16>
    %transposed = linalg.transpose ins(%cst_4 : tensor<24x16xbf16>) outs(%0 : tensor<16x24xbf16>) permutation = [1, 0] 
    %1 = tensor.empty() : tensor<24xf32>
    %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_3 : tensor<24xbf16>) outs(%1 : tensor<24xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<24xf32>
    %3 = tensor.empty() : tensor<10x16xf32>
    %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed : tensor<10x16xbf16>) outs(%3 : tensor<10x16xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<10x16xf32>
    %5 = tensor.empty() : tensor<16x24xf32>
    %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed : tensor<16x24xbf16>) outs(%5 : tensor<16x24xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<16x24xf32>
    %7 = tensor.empty() : tensor<10x24xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<10x24xf32>) -> tensor<10x24xf32>
    %9 = linalg.matmul ins(%4, %6 : tensor<10x16xf32>, tensor<16x24xf32>) outs(%8 : tensor<10x24xf32>) -> tensor<10x24xf32>
    %10 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%2 : tensor<24xf32>) outs(%7 : tensor<10x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x24xf32>
    %11 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%9, %10 : tensor<10x24xf32>, tensor<10x24xf32>) outs(%7 : tensor<10x24xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %33 = arith.addf %in, %in_8 : f32
      linalg.yield %33 : f32
    } -> tensor<10x24xf32>
    %12 = tensor.empty() : tensor<10x24xbf16>
    %13 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%11 : tensor<10x24xf32>) outs(%12 : tensor<10x24xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %33 = arith.truncf %in : f32 to bf16
      linalg.yield %33 : bf16
    } -> tensor<10x24xbf16>
    %expanded = tensor.expand_shape %13 [[0, 1], [2]] output_shape [2, 5, 24] : tensor<10x24xbf16> into tensor<2x5x24xbf16>
    %14 = tensor.empty() : tensor<2x5x24xf32>
    %15 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%expanded : tensor<2x5x24xbf16>) outs(%14 : tensor<2x5x24xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<2x5x24xf32>
    %16 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15 : tensor<2x5x24xf32>) outs(%14 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %out: f32):
      %33 = arith.negf %in : f32
      %34 = math.exp %33 : f32
      %35 = arith.addf %34, %cst_0 : f32
      %36 = arith.divf %cst_0, %35 : f32
      linalg.yield %36 : f32
    } -> tensor<2x5x24xf32>
    %17 = linalg.generic {indexing_maps = [#map3, #map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%15, %16 : tensor<2x5x24xf32>, tensor<2x5x24xf32>) outs(%14 : tensor<2x5x24xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %33 = arith.mulf %in, %in_8 : f32
      linalg.yield %33 : f32
    } -> tensor<2x5x24xf32>
    %18 = tensor.empty() : tensor<2x5x24xbf16>
    %19 = linalg.generic {indexing_maps = [#map3, #map3], iterator_types = ["parallel", "parallel", "parallel"]} ins(%17 : tensor<2x5x24xf32>) outs(%18 : tensor<2x5x24xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %33 = arith.truncf %in : f32 to bf16
      linalg.yield %33 : bf16
    } -> tensor<2x5x24xbf16>
    %collapsed_5 = tensor.collapse_shape %19 [[0, 1], [2]] : tensor<2x5x24xbf16> into tensor<10x24xbf16>
    %20 = tensor.empty() : tensor<24x8xbf16>
    %transposed_6 = linalg.transpose ins(%cst_2 : tensor<8x24xbf16>) outs(%20 : tensor<24x8xbf16>) permutation = [1, 0] 
    %21 = tensor.empty() : tensor<8xf32>
    %22 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]} ins(%cst_1 : tensor<8xbf16>) outs(%21 : tensor<8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<8xf32>
    %23 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%collapsed_5 : tensor<10x24xbf16>) outs(%7 : tensor<10x24xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<10x24xf32>
    %24 = tensor.empty() : tensor<24x8xf32>
    %25 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%transposed_6 : tensor<24x8xbf16>) outs(%24 : tensor<24x8xf32>) {
    ^bb0(%in: bf16, %out: f32):
      %33 = arith.extf %in : bf16 to f32
      linalg.yield %33 : f32
    } -> tensor<24x8xf32>
    %26 = tensor.empty() : tensor<10x8xf32>
    %27 = linalg.fill ins(%cst : f32) outs(%26 : tensor<10x8xf32>) -> tensor<10x8xf32>
    %28 = linalg.matmul ins(%23, %25 : tensor<10x24xf32>, tensor<24x8xf32>) outs(%27 : tensor<10x8xf32>) -> tensor<10x8xf32>
    %29 = linalg.generic {indexing_maps = [#map2, #map1], iterator_types = ["parallel", "parallel"]} ins(%22 : tensor<8xf32>) outs(%26 : tensor<10x8xf32>) {
    ^bb0(%in: f32, %out: f32):
      linalg.yield %in : f32
    } -> tensor<10x8xf32>
    %30 = linalg.generic {indexing_maps = [#map1, #map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%28, %29 : tensor<10x8xf32>, tensor<10x8xf32>) outs(%26 : tensor<10x8xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %33 = arith.addf %in, %in_8 : f32
      linalg.yield %33 : f32
    } -> tensor<10x8xf32>
    %31 = tensor.empty() : tensor<10x8xbf16>
    %32 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]} ins(%30 : tensor<10x8xf32>) outs(%31 : tensor<10x8xbf16>) {
    ^bb0(%in: f32, %out: bf16):
      %33 = arith.truncf %in : f32 to bf16
      linalg.yield %33 : bf16
    } -> tensor<10x8xbf16>
    %expanded_7 = tensor.expand_shape %32 [[0, 1], [2]] output_shape [2, 5, 8] : tensor<10x8xbf16> into tensor<2x5x8xbf16>
    return %expanded_7 : tensor<2x5x8xbf16>
  }
}

{-#
  dialect_resources: {
    builtin: {
      torch_tensor_8_torch.bfloat16: "0x02000000333E04BEB23DED3DD03D9DB86F3D24BE",
      torch_tensor_8_24_torch.bfloat16: "0x02000000B6BD01BE263D313E0ABEDF3DC0BC853D233E633D2EBE7CBD263D30BE0B3DE0BD26BD963D28BE06BEBF3D4FBE103E21BE57BB2C3DA53D02BEE13CB43D333E1DBED0BD743DD7BB0DBE30BE3ABE12BEB2BD11BE37BE833CF53DC5BDA73C25BBC33D11BE1F3C433E153E4FBEFCBCF93A8ABD09BE11BE0B3E87BD57BC753D00BE953CF93DF4BD733DE4BBE63D0B3E5E3DCA3B34BEA63DFF3D98BD50BE293E44BD273D6BBD053E4C3E033E85BD123ECC3DA33C28BEB4BD4FBE0C3E4F3EF43D863D463D493ED4BD8CBD3CBEA6BC653C653D11BEC2BC2CBE2ABEDA3C4CBE5F3D41BE11BE2DBD47BE293E2B3EDABD2F3DD63D853DE0BC45BE183E37BE1BBD4F3C8ABD99BD35BE383CBEBC363E8ABD223E1E3CBCBD47BDBEBC0B3B0ABD783D2C3E033D973D013E343DC13DDB3D443E3FBE8F3D18BC16BDA1BDFB3D3F3E2BBEE23D103E123D1E3B213EC63B51BD77BC863D513D34BC843D613D29BE503D003EC03C99BC203E37BEBFBDBDBD353E4ABEA63C4ABEDCBB9C3D44BD4B3E2A3AD5BD583DD93DD5B9",
      torch_tensor_24_torch.bfloat16: "0x020000001BBE21BDA0BDA3BC5FBE6BBEDC3DE8BC1ABED1BB6ABE883DF33D783E51BEF8BC0B3E6B3E36BEDA3DD33D1A3E30BE373E",
      torch_tensor_24_16_torch.bfloat16: "0x02000000BC3D893D44BE663E7FBECB3CABBC6DBD2E3E583E053DB5BD3E3E213E383D8CBD2D3C643EDE3C4ABD59BE09BE393E10BC88BCC73D28BE8ABC90BD063E503E213E3F3E65BEB6BDF33C59BE8B3D28BEDB3D4F3E5BBE573EEF3D29BE753E5EBE2CBEFFBD4FBC383D96BD73BEECBC423E453E003E153D7E3D45BECF3D7FBED3BD87BD3C3EEFBBE9BD333D54BE88BD8E3D88BCD7BC1C3E42BE01BE783E4C3D26BD053E1A3E2BBDD5BD27BDBA3D03BD153E51BEFBBD433E063D4E3DA83D72BDCDBD933D88BDD4BD073D783DB9BC2DBE1BBD11BE073E2ABE4C3ECC3D5BBE3E3E7DBE6EBC20BE5CBECB3CF8BD393E49BE543E1A3E603E96BD1DBE2ABE553EFFBDFCBC1EBD303D52BE4E3E3DBE7C3EC8BDE5BD0DBD983D3EBD80BE343E7E3E013E7B3E8C3DA0BC4CBE60BE30BE82BD153ED3BD1FBC67BB27BEDEBB773E4D3E433ECABC913B0C3EAABDCFBD5B3E6A3C2DBE583E2A3D093E5EBE3E3D1D3E14BD12BE4D3EEE3D923D723DB53B133E60BD17BEC43D893DC33DE3BC08BDA3BC873D44BE6FBEC03D0CBEACBC8E3D103D253E063D7E3DB7BC173DBC3D2F3E73BED5BD66BECCBD1C3E73BE65BE143E17BE3B3EA03D813D4B3E6DBE3B3EA63D2CBE793D8FBDCEBDDEBCF1BD603E5C3EDABC63BE7BBC873C2B3E043C953D883D11BE1FBE65BE01BB9F3D92BC783E43BD27BE2B3D90BD0CBD783EEBBB603E093DBEBD3C3E12BE083C663DE63D6CBE493C85BD263EAC3DCD3D1A3E65BD83BC4D3E4EBE31BE963CCBBD6B3C623EEDBC5ABEE9BD6B3E61BDE1BDE63DFE3C62BE553E103E5F3EE03DADBDA7BDF83D47BD493D78BEFDBDBE3D4ABCF6BD5FBE233E4EBD7CBE773EF93D19BE3BBE773E893A1ABE133E55BD8C3C05BE59BE2ABEE1BC39BE7C3E313BC4BDCA3D63BE03BEC03D5ABEFF3DAC3C55BE7EBEA23DF23D4DBD62BE14BEDA3C153C833D353D57BC073E783E553E693EADBDAFBDE3BC973DCF3DB7BC25BE41BE763E8ABD0ABD1DBEFEBD613DD83DCABDBCBD4B3E04BE3FBE20BD743E5F3D0D3DFFBC203EFEBD2E3E723DE43C0D3D1EBE3E3E063E48BE6EBE84BD2A3EFCBD6D3E01BE67BEE13D"
    }
  }
#-}
