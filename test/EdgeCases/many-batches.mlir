// A batch beyond the 65,535 blocks that a grid allows on y and z.
// RUN: fam-run %s --check --sizes=b=65535 --sizes=b=65536 --sizes=b=70000 --sanitize=false | FileCheck %s
// CHECK-COUNT-3: result 0: ok

!batch = tensor<?x16x16xbf16>
func.func @main(%x: !batch, %w: !batch) -> !batch {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : bf16
  %b = tensor.dim %x, %c0 : !batch
  %empty = tensor.empty(%b) : !batch
  %start = linalg.fill ins(%zero : bf16) outs(%empty : !batch) -> !batch
  %y = linalg.batch_matmul ins(%x, %w : !batch, !batch) outs(%start : !batch) -> !batch
  return %y : !batch
}
