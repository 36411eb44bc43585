// Operands that are slices: with an odd inner extent in rows of 67, 68 and 80 elements,
// and with a base that is one element off. Each is read where it lies.
//
// DEFINE: %{run} = fam-run - --check --ptxas=none
// RUN: sed 's/x80x/x67x/' %s | %{run} --entry=padded | FileCheck %s
// RUN: sed 's/x80x/x68x/' %s | %{run} --entry=padded | FileCheck %s
// RUN: sed 's/x80x/x68x/' %s | %{run} --entry=padded --chip=sm_80 | FileCheck %s
// RUN: %{run} < %s --entry=padded | FileCheck %s
// RUN: %{run} < %s --entry=padded --chip=sm_80 | FileCheck %s
// RUN: %{run} < %s --entry=moved | FileCheck %s
// CHECK: launch linear_
// CHECK-NEXT: result 0: ok

#transposed = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]

func.func @padded(%a: tensor<64x72xf16>, %rows: tensor<64x80xf16>) -> tensor<72x67xf32> {
  %b = tensor.extract_slice %rows[0, 0] [64, 67] [1, 1] : tensor<64x80xf16> to tensor<64x67xf16>
  %zeros = arith.constant dense<0.0> : tensor<72x67xf32>
  %y = linalg.matmul indexing_maps = #transposed ins(%a, %b : tensor<64x72xf16>, tensor<64x67xf16>)
      outs(%zeros : tensor<72x67xf32>) -> tensor<72x67xf32>
  return %y : tensor<72x67xf32>
}

func.func @moved(%line: tensor<4097xbf16>, %b: tensor<64x64xbf16>) -> tensor<64x64xf32> {
  %rest = tensor.extract_slice %line[1] [4096] [1] : tensor<4097xbf16> to tensor<4096xbf16>
  %a = tensor.expand_shape %rest [[0, 1]] output_shape [64, 64] : tensor<4096xbf16> into tensor<64x64xbf16>
  %zeros = arith.constant dense<0.0> : tensor<64x64xf32>
  %y = linalg.matmul ins(%a, %b : tensor<64x64xbf16>, tensor<64x64xbf16>) outs(%zeros : tensor<64x64xf32>) -> tensor<64x64xf32>
  return %y : tensor<64x64xf32>
}
