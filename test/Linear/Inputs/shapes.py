"""Prints one matmul body under seeded partitionings, tile shapes, depths and operand orders."""

import random
import sys

generator = random.Random(int(sys.argv[1]))
# The first few are fixed: columns that are no multiple of 16 or 64, and walks above the workers.
LEVELS = [f"leaf(m=64 n={n} k=32) plane_groups(4, m=1)" for n in (24, 40, 56)] + [
    "leaf(m=64 n=32 k=16) plane_groups(4, m=1 n=2) walk(m=2 n=2)",
    "leaf(m=16 n=8 k=48) planes(n=13)",
]
for _ in range(5):
    m, n, k = (generator.choice(sizes) for sizes in ((16, 32), (8, 24, 48), (16, 32, 96)))
    LEVELS.append(
        f"leaf(m={m} n={n} k={k}) planes(m={generator.randint(1, 2)} n={generator.randint(1, 3)})"
    )

for number, levels in enumerate(LEVELS):
    fillers = generator.choice(["", "filled_by(1)", "filled_by(4)"])
    depth = generator.randint(1, 5) if fillers else 1
    extents = dict(
        zip("mnk", generator.choice([(136, 104, 200), (70, 102, 66), (16, 105, 33)]), strict=True)
    )
    x, w, y = (
        generator.choice(orders) for orders in (("mk", "km"), ("nk", "kn"), ("mn", "mn", "nm"))
    )
    kinds = [
        "tensor<" + "".join(f"{extents[axis]}x" for axis in axes) + "bf16>" for axes in (x, w, y)
    ]
    signature = f"(%x: {kinds[0]}, %w: {kinds[1]}) -> {kinds[2]}"
    names = [", ".join(axes) for axes in (x, w, y)]
    operands = f"ins(%x, %w : {kinds[0]}, {kinds[1]})"
    print(f"""
family.kernel @kernel{number}(%x: !family.view<[m, k], bf16>, %w: !family.view<[n, k], bf16>,
    %y: !family.view<[m, n], bf16>)
    over #family.partitioning<space(m=? n=? k=?) {levels} walk_every(k) {fillers} cubes(m n)> {{
  family.for %cube {{
    %zero = family.fill 0.0 : f32 at %cube : !family.tile<[m, n], f32>
    %sum = family.for %step in %cube carry(%acc = %zero) : !family.tile<[m, n], f32> {{
      %a = family.stage %x at %step depth({depth})
          : !family.view<[m, k], bf16> -> !family.tile<[m, k], bf16>
      %b = family.stage %w at %step depth({depth})
          : !family.view<[n, k], bf16> -> !family.tile<[n, k], bf16>
      %next = family.contract %a, %b, %acc rows(m)
          : !family.tile<[m, k], bf16>, !family.tile<[n, k], bf16>, !family.tile<[m, n], f32>
      family.yield %next : !family.tile<[m, n], f32>
    }}
    %r = family.cast %sum : !family.tile<[m, n], f32> to !family.tile<[m, n], bf16>
    family.store %r, %y at %cube : !family.tile<[m, n], bf16>, !family.view<[m, n], bf16>
  }}
}}
func.func @case{number}{signature} attributes {{family.reference = @twin{number}}} {{
  %empty = tensor.empty() : {kinds[2]}
  %y = family.launch @kernel{number} {operands} outs(%empty : {kinds[2]})
      axes [{", ".join(f"[{axes}]" for axes in names)}]
  return %y : {kinds[2]}
}}
func.func private @twin{number}{signature} {{
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : {kinds[2]}
  %start = linalg.fill ins(%zero : bf16) outs(%empty : {kinds[2]}) -> {kinds[2]}
  %y = linalg.contract
      indexing_maps = [{", ".join(f"affine_map<(m, n, k) -> ({axes})>" for axes in names)}]
      {operands} outs(%start : {kinds[2]}) -> {kinds[2]}
  return %y : {kinds[2]}
}}""")
