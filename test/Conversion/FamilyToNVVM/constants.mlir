// Constant operands reach their slots before the wait for the launch before.

// RUN: fam-opt %s --family-instantiate | FileCheck %s --check-prefix=VIEWS
// VIEWS: family.kernel concrete @pair_0(%{{.*}}: !family.view<[m=?, k=?], bf16, strides [?, 1], align 16>,
// VIEWS-SAME: !family.view<[n=64, k=?], bf16, strides [?, 1], align 16, constant>,
// VIEWS-SAME: !family.view<[n=64], f32, strides [1], align 16, constant>,

// RUN: rm -rf %t && fam-compile %s --chip=sm_90a --ptxas=none -o %t
// RUN: FileCheck %s --check-prefix=PTX < %t/pair_1.ptx
// PTX: ld.global.nc
// RUN: fam-opt %s --family-to-nvvm | FileCheck %s --check-prefix=ORDER
// ORDER-LABEL: llvm.func @pair_0
// ORDER: nvvm.setmaxregister decrease
// ORDER-NOT: nvvm.griddepcontrol wait
// ORDER: nvvm.cp.async.bulk.tensor.shared.cluster.global {{.*}} multicast_mask
// ORDER: nvvm.cp.async.bulk.tensor.prefetch
// ORDER-NOT: nvvm.cp.async.bulk.tensor.shared.cluster.global
// ORDER: nvvm.griddepcontrol wait

// With no step, fewer steps than slots, as many and more; and through each delivery.
// RUN: fam-run %s --check --seed=1 --sizes=m=700,k=0 --sizes=m=700,k=32 --sizes=m=5,k=96 --sizes=m=700,k=160 \
// RUN:   --sizes=m=130,k=161 | FileCheck %s
// CHECK-COUNT-5: result 0: ok
// RUN: fam-run %s --check --device=sim --chip=sm_120 --sizes=m=700,k=64 --sizes=m=70,k=160 \
// RUN:   | FileCheck %s --check-prefix=ASYNC
// ASYNC-COUNT-2: result 0: ok

// RUN: sed 's/ {family.constant}//' %s | not fam-opt --family-instantiate 2>&1 | FileCheck %s --check-prefix=UNMARKED
// UNMARKED: error: operand 1 must be a constant, or an argument marked 'family.constant'

!sum = !family.tile<[m, n], f32>

family.kernel @pair(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16, constant>,
                    %bias: !family.view<[n], f32>, %y: !family.view<[m, n], f32>)
    over #family.partitioning<space(m=? n=? k=?) leaf(m=64 n=64 k=32) plane_groups(4, m=2)
        walk_every(k) filled_by(4) cubes(m n) cluster(m=2) persistent> {
  family.for %cube {
    %start = family.load %bias at %cube : !family.view<[n], f32> -> !sum
    %sum = family.for %step in %cube carry(%acc = %start) : !sum {
      %a = family.stage %x at %step depth(3) : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
      %b = family.stage %w at %step depth(3) : !family.view<[n, k], bf16, constant> -> !family.tile<[n, k], bf16>
      %next = family.contract %a, %b, %acc rows(m) : !family.tile<[m, k], bf16>, !family.tile<[n, k], bf16>, !sum
      family.yield %next : !sum
    }
    family.store %sum, %y at %cube : !sum, !family.view<[m, n], f32>
  }
}

func.func @linear(%x: tensor<?x?xbf16>, %w: tensor<64x?xbf16> {family.constant}, %bias: tensor<2x32xf32> {family.constant})
    -> tensor<?x64xf32> attributes {family.reference = @twin} {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xbf16>
  %empty = tensor.empty(%m) : tensor<?x64xf32>
  %flat = tensor.collapse_shape %bias [[0, 1]] : tensor<2x32xf32> into tensor<64xf32>
  %y = family.launch @pair ins(%x, %w, %flat : tensor<?x?xbf16>, tensor<64x?xbf16>, tensor<64xf32>)
      outs(%empty : tensor<?x64xf32>)
  return %y : tensor<?x64xf32>
}

func.func private @twin(%x: tensor<?x?xbf16>, %w: tensor<64x?xbf16>, %bias: tensor<2x32xf32>) -> tensor<?x64xf32> {
  %c0 = arith.constant 0 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xbf16>
  %empty = tensor.empty(%m) : tensor<?x64xf32>
  %flat = tensor.collapse_shape %bias [[0, 1]] : tensor<2x32xf32> into tensor<64xf32>
  %start = linalg.broadcast ins(%flat : tensor<64xf32>) outs(%empty : tensor<?x64xf32>) dimensions = [0]
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>,
                                      affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : tensor<?x?xbf16>, tensor<64x?xbf16>) outs(%start : tensor<?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}
