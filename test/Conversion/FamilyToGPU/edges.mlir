// Partitionings on which other compilers have lost work.

// A batch beyond the 65,535 blocks that grid y and z allow.
// RUN: fam-run %s --entry=batched --check --sanitize=false --sizes=70000x2 \
// RUN:   | FileCheck %s --check-prefix=BATCH
// BATCH: 70000 cubes
// BATCH: result 0: ok, 140000 of 140000

// The same for a matmul, on a GPU; the simulator gets a smaller batch, for time.
// RUN: fam-run %s --entry=matmuls --check --sizes=%if gpu %{65535%} %else %{1%} \
// RUN:   --sizes=%if gpu %{65536%} %else %{8%} --sizes=%if gpu %{70000%} %else %{17%} \
// RUN:   | FileCheck %s --check-prefix=MATMULS
// MATMULS-COUNT-3: result 0: ok

// Twelve planes do not divide 104 columns. The check poisons the output first.
// RUN: fam-run %s --entry=twelve_planes --check | FileCheck %s --check-prefix=PLANES
// PLANES-COUNT-2: : ok, 1664 of 1664

!x = tensor<?x?xf32>
!view = !family.view<[m, n], f32>
!tile = !family.tile<[m, n], f32>

family.kernel @batches(%x: !view, %y: !view)
    over #family.partitioning<space(m=? n=?) leaf(n=2) cubes(n) batches(m)> {
  family.for %cube {
    %t = family.load %x at %cube : !view -> !tile
    family.store %t, %y at %cube : !tile, !view
  }
}

family.kernel @stated(%x: !view, %y: !view)
    over #family.partitioning<space(m=16 n=104) leaf(n=5) units(m=16 n=2) planes(n=12)> {
  family.for %plane {
    %t = family.load %x at %plane : !view -> !tile
    family.store %t, %y at %plane : !tile, !view
  }
}

family.kernel @runs(%x: !view, %y: !view)
    over #family.partitioning<space(m=16 n=?) leaf(n=4) units(m=16 n=2) planes_across(n=12)> {
  family.for %plane {
    %t = family.load %x at %plane : !view -> !tile
    family.store %t, %y at %plane : !tile, !view
  }
}

func.func @batched(%x: !x) -> !x attributes {family.reference = @copy} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %empty = tensor.empty(%m, %n) : !x
  %y = family.launch @batches ins(%x : !x) outs(%empty : !x)
  return %y : !x
}

func.func private @copy(%x: !x) -> !x {
  %y = linalg.copy ins(%x : !x) outs(%x : !x) -> !x
  return %y : !x
}

!small = tensor<16x104xf32>

func.func @twelve_planes(%x: !small) -> (!small, !small) attributes {family.reference = @copies} {
  %first = tensor.empty() : !small
  %second = tensor.empty() : !small
  %a = family.launch @stated ins(%x : !small) outs(%first : !small)
  %b = family.launch @runs ins(%x : !small) outs(%second : !small)
  return %a, %b : !small, !small
}

func.func private @copies(%x: !small) -> (!small, !small) {
  %a = linalg.copy ins(%x : !small) outs(%x : !small) -> !small
  %b = linalg.copy ins(%x : !small) outs(%x : !small) -> !small
  return %a, %b : !small, !small
}

!operand = tensor<?x16x16xbf16>
!result = tensor<?x16x16xf32>

func.func @matmuls(%a: !operand, %b: !operand, %c: !result) -> !result {
  %r = linalg.batch_matmul ins(%a, %b : !operand, !operand) outs(%c : !result) -> !result
  return %r : !result
}
