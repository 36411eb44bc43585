// Masks and scales that a kernel's shortcuts could get wrong, each against NumPy.

// REQUIRES: pytest
// RUN: %{python-with-family} %S/Inputs/attention_masks.py %t %s

// Sums in f64 are not left to a kernel that has only f32.
// RUN: sed -n '/^#id/,/^}/p' %s | sed s/f32/f64/g | fam-opt --convert-linalg-to-family=whole-model \
// RUN:   | FileCheck %s --implicit-check-not=attention
// CHECK: func.func @left_padding

#id = affine_map<(b, i, j) -> (b, i, j)>

// In f16, a whole block of keys is masked by -1e9. The weights must not overflow.
func.func @left_padding(%q: tensor<1x64x64xf16>, %k: tensor<1x128x64xf16>, %v: tensor<1x128x64xf16>) -> tensor<1x64x64xf16> {
  %padding = arith.constant dense<-1.0e9> : tensor<64xf32>
  %clear = arith.constant dense<0.0> : tensor<128xf32>
  %mask = tensor.insert_slice %padding into %clear[0] [64] [1] : tensor<64xf32> into tensor<128xf32>
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.125 : f32
  %e = tensor.empty() : tensor<1x64x128xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<1x64x128xf32>) -> tensor<1x64x128xf32>
  %qk = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%q, %k : tensor<1x64x64xf16>, tensor<1x128x64xf16>) outs(%z : tensor<1x64x128xf32>) -> tensor<1x64x128xf32>
  %s = linalg.generic {indexing_maps = [#id, affine_map<(b, i, j) -> (j)>, #id], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%qk, %mask : tensor<1x64x128xf32>, tensor<128xf32>) outs(%e : tensor<1x64x128xf32>) {
  ^bb0(%x: f32, %m: f32, %_: f32):
    %y = arith.mulf %x, %scale : f32
    %r = arith.addf %y, %m : f32
    linalg.yield %r : f32
  } -> tensor<1x64x128xf32>
  %p = linalg.softmax dimension(2) ins(%s : tensor<1x64x128xf32>) outs(%e : tensor<1x64x128xf32>) -> tensor<1x64x128xf32>
  %ep = tensor.empty() : tensor<1x64x128xf16>
  %ph = linalg.copy ins(%p : tensor<1x64x128xf32>) outs(%ep : tensor<1x64x128xf16>) -> tensor<1x64x128xf16>
  %eo = tensor.empty() : tensor<1x64x64xf32>
  %zo = linalg.fill ins(%zero : f32) outs(%eo : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %o = linalg.batch_matmul ins(%ph, %v : tensor<1x64x128xf16>, tensor<1x128x64xf16>) outs(%zo : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %eh = tensor.empty() : tensor<1x64x64xf16>
  %oh = linalg.copy ins(%o : tensor<1x64x64xf32>) outs(%eh : tensor<1x64x64xf16>) -> tensor<1x64x64xf16>
  return %oh : tensor<1x64x64xf16>
}

// Padding at -1e10 outweighs a causal mask at -3.4e38: row i < 8 is the mean of v[0..i].
func.func @two_masks(%q: tensor<1x64x64xbf16>, %k: tensor<1x64x64xbf16>, %v: tensor<1x64x64xbf16>) -> tensor<1x64x64xbf16> {
  %padding = arith.constant dense<-1.0e10> : tensor<8xf32>
  %clear = arith.constant dense<0.0> : tensor<64xf32>
  %mask = tensor.insert_slice %padding into %clear[0] [8] [1] : tensor<8xf32> into tensor<64xf32>
  %zero = arith.constant 0.0 : f32
  %scale = arith.constant 0.125 : f32
  %e = tensor.empty() : tensor<1x64x64xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %qk = linalg.batch_matmul indexing_maps = [affine_map<(b, m, n, k) -> (b, m, k)>, affine_map<(b, m, n, k) -> (b, n, k)>, affine_map<(b, m, n, k) -> (b, m, n)>]
      ins(%q, %k : tensor<1x64x64xbf16>, tensor<1x64x64xbf16>) outs(%z : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %s = linalg.generic {indexing_maps = [#id, affine_map<(b, i, j) -> (j)>, #id], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%qk, %mask : tensor<1x64x64xf32>, tensor<64xf32>) outs(%e : tensor<1x64x64xf32>) {
  ^bb0(%x: f32, %m: f32, %_: f32):
    %y = arith.mulf %x, %scale : f32
    %r = arith.addf %y, %m : f32
    %i = linalg.index 1 : index
    %j = linalg.index 2 : index
    %sees = arith.cmpi sle, %j, %i : index
    %low = arith.constant -3.4e38 : f32
    %r2 = arith.select %sees, %r, %low : f32
    linalg.yield %r2 : f32
  } -> tensor<1x64x64xf32>
  %p = linalg.softmax dimension(2) ins(%s : tensor<1x64x64xf32>) outs(%e : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %ep = tensor.empty() : tensor<1x64x64xbf16>
  %ph = linalg.copy ins(%p : tensor<1x64x64xf32>) outs(%ep : tensor<1x64x64xbf16>) -> tensor<1x64x64xbf16>
  %eo = tensor.empty() : tensor<1x64x64xf32>
  %zo = linalg.fill ins(%zero : f32) outs(%eo : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %o = linalg.batch_matmul ins(%ph, %v : tensor<1x64x64xbf16>, tensor<1x64x64xbf16>) outs(%zo : tensor<1x64x64xf32>) -> tensor<1x64x64xf32>
  %eh = tensor.empty() : tensor<1x64x64xbf16>
  %oh = linalg.copy ins(%o : tensor<1x64x64xf32>) outs(%eh : tensor<1x64x64xbf16>) -> tensor<1x64x64xbf16>
  return %oh : tensor<1x64x64xbf16>
}

// The scale may be zero or negative.
func.func @any_scale(%q: tensor<64x64xbf16>, %k: tensor<64x64xbf16>, %v: tensor<64x64xbf16>, %s: tensor<f32>) -> tensor<64x64xbf16> {
  %e = tensor.empty() : tensor<64x64xbf16>
  %o = family.node "attention"(%q, %k, %v, %s) into %e axes [[q, d], [s, d], [s, v], [], [q, v]]
      params {causal = 1} : (tensor<64x64xbf16>, tensor<64x64xbf16>, tensor<64x64xbf16>, tensor<f32>) -> tensor<64x64xbf16>
  return %o : tensor<64x64xbf16>
}

// The sequence has one key, and the rest of its page of values is NaN. The result is all ones.
!q = tensor<1x64xbf16>
!cache = tensor<16x64xbf16>
func.func @nan_past_length() -> !q {
  %q = arith.constant dense<1.0> : !q
  %k = arith.constant dense<1.0> : !cache
  %junk = arith.constant dense<0x7FC0> : !cache
  %v = tensor.insert_slice %q into %junk[0, 0] [1, 64] [1, 1] : !q into !cache
  %page = arith.constant dense<0> : tensor<i32>
  %length = arith.constant dense<1> : tensor<i32>
  %scale = arith.constant dense<0.125> : tensor<f32>
  %e = tensor.empty() : !q
  %y = family.node "attention_decode"(%q, %k, %v, %page, %length, %scale) into %e
      axes [[g, d], [s, d], [s, v], [], [], [], [g, v]] : (!q, !cache, !cache, tensor<i32>, tensor<i32>, tensor<f32>) -> !q
  return %y : !q
}
