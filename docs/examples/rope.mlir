// Rotary position embedding of [token, head, 2, 64]: element i of a head's first
// half turns together with element i of its second. It compiles to one `map`.
//
//   fam-run docs/examples/rope.mlir --check --stats

!x = tensor<?x32x2x64xbf16>
!half = tensor<?x32x64xbf16>
!table = tensor<?x64xf32>
#half = affine_map<(token, head, side, i) -> (token, head, i)>
#table = affine_map<(token, head, side, i) -> (token, i)>
#whole = affine_map<(token, head, side, i) -> (token, head, side, i)>

func.func @main(%x: !x, %cos: !table, %sin: !table) -> !x {
  %c0 = arith.constant 0 : index
  %tokens = tensor.dim %x, %c0 : !x
  %low = tensor.extract_slice %x[0, 0, 0, 0] [%tokens, 32, 1, 64] [1, 1, 1, 1] : !x to !half
  %high = tensor.extract_slice %x[0, 0, 1, 0] [%tokens, 32, 1, 64] [1, 1, 1, 1] : !x to !half
  %empty = tensor.empty(%tokens) : !x
  %y = linalg.generic {indexing_maps = [#half, #half, #table, #table, #whole],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%low, %high, %cos, %sin : !half, !half, !table, !table) outs(%empty : !x) {
  ^bb0(%narrow_a: bf16, %narrow_b: bf16, %c: f32, %s: f32, %unused: bf16):
    %a = arith.extf %narrow_a : bf16 to f32
    %b = arith.extf %narrow_b : bf16 to f32
    %side = linalg.index 2 : index
    %is_low = arith.cmpi eq, %side, %c0 : index
    %minus_b = arith.negf %b : f32
    %own = arith.select %is_low, %a, %b : f32
    %other = arith.select %is_low, %minus_b, %a : f32
    %along = arith.mulf %own, %c : f32
    %turned = math.fma %other, %s, %along : f32
    %r = arith.truncf %turned : f32 to bf16
    linalg.yield %r : bf16
  } -> !x
  return %y : !x
}
