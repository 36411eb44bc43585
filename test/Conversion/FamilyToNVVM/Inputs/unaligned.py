"""Prints copies through a stage, of seeded slices whose rows start anywhere: unaligned.py SEED

Each copy moves its rows down by a few, so that zeros come in from before the edge.
"""

import random
import sys

rng = random.Random(int(sys.argv[1]))
# The bytes in a row of the tile, its rows, and the rows and columns of the operand.
SHAPES = [(128, 64, 70, 131), (256, 16, 19, 257), (64, 24, 50, 33), (96, 40, 41, 101)]
SHAPES += [(48, 7, 15, 49), (16, 8, 1, 3), (128, 8, 3, 5), (32, 136, 140, 17)]

for number, (row_bytes, tile_m, m, k) in enumerate(SHAPES):
    element, size = rng.choice([("bf16", 2), ("i8", 1)])
    fillers = rng.choice(["", "filled_by(1)", "filled_by(3)", "filled_by(4)"])
    top, left, right = rng.choice([(0, 0, 0), (0, 1, 0), (1, 3, 0), (0, rng.randint(1, 15), 2)])
    down = rng.randint(0, min(m - 1, 9))
    whole = f"tensor<{top + m}x{left + k + right}x{element}>"
    part, kept = (f"tensor<{rows}x{k}x{element}>" for rows in (m, m - down))
    view, tile = (f"!family.{kind}<[m, k], {element}>" for kind in ("view", "tile"))
    constant = rng.choice(["", "{family.constant}"])
    print(f"""
family.kernel @kernel{number}(%x: {view}, %y: {view})
    over #family.partitioning<space(m=? k=?) leaf(m={tile_m} k={row_bytes // size // 2})
        planes(k=2) walk_every(k) {fillers} cubes(m)> {{
  %down = arith.constant {down} : index
  family.for %cube {{
    %origin = family.origin %cube[m]
    %row = arith.subi %origin, %down : index
    family.for %step in %cube {{
      %t = family.stage %x at %step[m = %row] depth({2 if fillers else 1}) : {view} -> {tile}
      family.store %t, %y at %step : {tile}, {view}
    }}
  }}
}}
func.func @case{number}(%x: {whole} {constant}) -> {part}
    attributes {{family.reference = @twin{number}}} {{
  %part = tensor.extract_slice %x[{top}, {left}] [{m}, {k}] [1, 1] : {whole} to {part}
  %empty = tensor.empty() : {part}
  %y = family.launch @kernel{number} ins(%part : {part}) outs(%empty : {part})
  return %y : {part}
}}
func.func private @twin{number}(%x: {whole}) -> {part} {{
  %zeros = arith.constant dense<{"0" if size == 1 else "0.0"}> : {part}
  %kept = tensor.extract_slice %x[{top}, {left}] [{m - down}, {k}] [1, 1] : {whole} to {kept}
  %y = tensor.insert_slice %kept into %zeros[{down}, 0] [{m - down}, {k}] [1, 1]
      : {kept} into {part}
  return %y : {part}
}}""")
