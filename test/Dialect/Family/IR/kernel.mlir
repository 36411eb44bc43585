// RUN: fam-opt %s | fam-opt | FileCheck %s
// RUN: fam-opt %s --mlir-print-op-generic | fam-opt | FileCheck %s

// Every stage of the lowering prints what it parses, for the richest kernels.
// RUN: fam-opt %root/lib/Kernels/attention.mlir --family-instantiate --family-assign-layouts \
// RUN:   --family-pipeline-stages -o %t.mlir
// RUN: fam-opt %t.mlir | diff - %t.mlir
// RUN: fam-opt %root/lib/Kernels/linear_packed.mlir -o %t.mlir
// RUN: fam-opt %t.mlir | diff - %t.mlir

// CHECK: #[[L:.*]] = #family.layout<registers [i:4*1], units [i:8*4, _:2, "a b":2*1], planes []>
// CHECK: family.kernel @copy(%{{.*}}: !family.view<[i], t>, %{{.*}}: !family.view<[i], t>)
// CHECK-SAME: defaults {line = 4 : i64, t = f32}
// CHECK: family.for %[[CUBE:.*]] {
// CHECK: family.for %{{.*}} in %[[CUBE]] range(%{{.*}}, %{{.*}}) unroll carry(%{{.*}} = %{{.*}}) : index
// CHECK: family.policy "body"(%{{.*}}) at %[[CUBE]]
family.kernel @copy(%x: !family.view<[i], t>, %y: !family.view<[i], t>)
    over #family.partitioning<space(i=?) leaf(i=line) walk(i=2) cubes(i)> defaults {t = f32, line = 4} {
  %line = family.parameter line
  family.for %cube {
    %last = family.for %step in %cube range(%line, %line) unroll carry(%at = %line) : index {
      %origin = family.origin %step[i]
      family.yield %origin : index
    }
    %v = family.load %x at %cube : !family.view<[i], t> -> !family.tile<[i], t>
    %w = family.policy "body"(%v) at %cube : (!family.tile<[i], t>) -> !family.tile<[i], t>
    family.store %w, %y at %cube : !family.tile<[i], t>, !family.view<[i], t>
  }
}

// CHECK: family.instance @wide of @copy {line = 8 : i64}
family.instance @wide of @copy {line = 8}

// CHECK: family.launch @copy if i <= 64 else @wide ins(%{{.*}} : tensor<?xf32>) outs(%{{.*}} : tensor<?xf32>)
// CHECK-SAME: axes {{\[}}[i], [i]] policy "body" {
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %y = family.launch @copy if i <= 64 else @wide ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>)
      axes [[i], [i]] policy "body" {
  ^bb0(%a: f32):
    family.yield %a : f32
  }
  return %y : tensor<?xf32>
}

// CHECK: (!family.view<[m=?, k=8], f16, strides [?, 1], align 16>, !family.tile<[i=32, "a b"=2], i8, #[[L]]>)
func.func private @types(!family.view<[m=?, k=8], f16, strides [?, 1], align 16>,
    !family.tile<[i=32, "a b"=2], i8, #family.layout<registers [i:4*1], units [i:8*4, _:2, "a b":2*1], planes []>>)
