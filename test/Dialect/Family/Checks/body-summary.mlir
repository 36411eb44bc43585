// A gpu.binary says what its kernel uses, and its PTX declares nothing else.
//
// RUN: fam-opt %s --family-to-ptx --mlir-print-local-scope | FileCheck %s
// RUN: rm -rf %t && fam-compile %s -o %t --ptxas=none
// RUN: FileCheck %s --check-prefix=BARE < %t/bare_0.ptx --implicit-check-not=shared \
// RUN:   --implicit-check-not=local --implicit-check-not=shfl --implicit-check-not=ctaid \
// RUN:   --implicit-check-not=%%tid --implicit-check-not='.param .u64'
// RUN: FileCheck %s --check-prefix=FULL < %t/full_0.ptx

!line = !family.view<[i], i32>
!slots = !family.view<[slot], i32>

// Arrays and positions that go unused leave no trace, and nor does the operand %x.
// CHECK:      gpu.binary @bare_0
// CHECK-SAME: family.body = {builtins = [], local = [], local_bytes = 0 : i64, shape = [], shared = [],
// CHECK-SAME: shared_bytes = 0 : i64, stride = [], version = 1 : i64}
// CHECK-SAME: shared_bytes 0
// BARE: .param .u64 {{.*}}bare_0_param_0
// BARE: st.global
family.kernel @bare(%x: !line, %y: !family.view<[], i32>)
    over #family.partitioning<space(i=?) launch_units(i, 1x1)> {
  %shared = family.array shared [1024] : !slots
  %local = family.array local [64] : !slots
  %cube = family.builtin cube_in_launch
  %n = family.extent %x[i] : !line
  %unused = arith.addi %cube, %n : index
  %seven = arith.constant 7 : i32
  family.write %seven, %y[] : i32, !family.view<[], i32>
}

// CHECK:      gpu.binary @full_0
// CHECK-SAME: builtins = ["unit_in_cube", "cube_count"],
// CHECK-SAME: local = [!family.view<[slot=50], i32, {{[^>]*}}>], local_bytes = 200 : i64,
// CHECK-SAME: plane_size = 8 : i64, shape = [0],
// CHECK-SAME: shared = [!family.view<[slot=8], i32, {{[^>]*}}>, !family.view<[slot=3], i32, {{[^>]*}}>],
// CHECK-SAME: shared_bytes = 44 : i64, stride = [1],
// CHECK-SAME: shared_bytes 44
// FULL:     .extern .shared
// FULL:     .local .align {{[0-9]+}} .b8 {{.*}}[200]
// FULL-DAG: %tid.x
// FULL-DAG: %nctaid.x
// FULL-DAG: shfl.sync
family.kernel @full(%x: !line, %y: !line) over #family.partitioning<space(i=?) launch_units(i, 8x1)> {
  %first = family.array shared [8] : !slots
  %second = family.array shared [3] : !slots
  %own = family.array local [50] : !slots
  %self = family.builtin unit_in_cube
  %cubes = family.builtin cube_count
  %n = family.extent %x[i] : !line
  %step = family.stride %y[i] : !line
  %v = family.read %x[%self] : !line -> i32
  %sum = family.plane_reduce add %v : i32
  family.write %sum, %first[%self] : i32, !slots
  family.write %sum, %second[%step] : i32, !slots
  family.write %v, %own[%cubes] : i32, !slots
  %back = family.read %own[%n] : !slots -> i32
  family.write %back, %y[%self] : i32, !line
}

func.func @main(%x: tensor<?xi32>) -> (tensor<i32>, tensor<?xi32>) {
  %empty = tensor.empty() : tensor<i32>
  %a = family.launch @bare ins(%x : tensor<?xi32>) outs(%empty : tensor<i32>)
  %b = family.launch @full ins(%x : tensor<?xi32>) outs(%x : tensor<?xi32>)
  return %a, %b : tensor<i32>, tensor<?xi32>
}
