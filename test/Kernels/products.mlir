// Each kind of product that linalg can spell reaches its own family.

// RUN: fam-run %s --check | FileCheck %s
// RUN: fam-run %s --check --chip=sm_80 | FileCheck %s
// RUN: fam-run %s --check --entry=exact --point=linear_f32_128x128
// RUN: fam-run %root/test/Conversion/LinalgToFamily/Inputs/torch_swiglu.mlir --check \
// RUN:   | FileCheck %s --check-prefix=GATED --implicit-check-not="launch "
// GATED: launch linear_gated_

// Constant weights are fetched before the launch waits, also where a cluster shares a stage.
// RUN: %python %S/Inputs/workload.py linear m=16 n=520 k=392 | fam-run - --check --point=linear_skinny_16_shared
// RUN: %python %S/Inputs/workload.py linear m=520 n=72 k=392 | fam-run - --check --point=linear_128x256_quad

// CHECK: launch linear_f32_
func.func @exact(%x: tensor<70x35xf32>, %w: tensor<35x67xf32>, %y: tensor<70x67xf32>) -> tensor<70x67xf32> {
  %r = linalg.matmul ins(%x, %w : tensor<70x35xf32>, tensor<35x67xf32>) outs(%y : tensor<70x67xf32>) -> tensor<70x67xf32>
  return %r : tensor<70x67xf32>
}

// CHECK: launch linear_skinny_
func.func @few_rows(%x: tensor<3x256xbf16>, %w: tensor<256x200xbf16>, %y: tensor<3x200xf32>) -> tensor<3x200xf32> {
  %r = linalg.matmul ins(%x, %w : tensor<3x256xbf16>, tensor<256x200xbf16>) outs(%y : tensor<3x200xf32>) -> tensor<3x200xf32>
  return %r : tensor<3x200xf32>
}

// CHECK: launch linear_stream_
func.func @few_tiles(%x: tensor<260x4096xf16>, %w: tensor<4096x8xf16>, %y: tensor<260x8xf32>) -> tensor<260x8xf32> {
  %r = linalg.matmul ins(%x, %w : tensor<260x4096xf16>, tensor<4096x8xf16>) outs(%y : tensor<260x8xf32>) -> tensor<260x8xf32>
  return %r : tensor<260x8xf32>
}

!x = tensor<70x144xf8E4M3FN>
!w = tensor<144x80xf8E4M3FN>
// CHECK: launch linear_fp8_
func.func @fp8(%x: !x, %w: !w, %y: tensor<70x80xf32>) -> tensor<70x80xf32> {
  %r = linalg.matmul ins(%x, %w : !x, !w) outs(%y : tensor<70x80xf32>) -> tensor<70x80xf32>
  return %r : tensor<70x80xf32>
}
