"""Prints kernels that move one part of a tile onto another, in seeded layouts: slices.py SEED"""

import random
import sys

rng = random.Random(int(sys.argv[1]))

for number in range(10):
    axis, parts = rng.choice("mn"), rng.choice([2, 3, 4])
    planes = {name: rng.randint(1, 3) for name in "mn"}
    leaf = {"m": rng.choice([1, 4, 6]), "n": rng.choice([2, 8, 12])}
    leaf[axis] *= parts
    extents = [leaf[name] * planes[name] for name in "mn"]
    element = rng.choice(["f32", "bf16", "i8"])
    source, target = rng.sample(range(parts), 2)
    length = extents[axis == "n"] // parts
    sizes = [length if name == axis else extent for name, extent in zip("mn", extents, strict=True)]
    whole, part = (f"tensor<{m}x{n}x{element}>" for m, n in (extents, sizes))
    view, tile = (f"!family.{kind}<[m, n], {element}>" for kind in ("view", "tile"))
    starts = [[index * length * (name == axis) for name in "mn"] for index in (source, target)]
    # A part that is no constant.
    hidden = rng.choice(["%source", "%hidden"])
    print(f"""
family.kernel @kernel{number}(%x: {view}, %y: {view})
    over #family.partitioning<space(m=? n=?) leaf(m={leaf["m"]} n={leaf["n"]})
        planes(m={planes["m"]} n={planes["n"]}) cubes(m n)> {{
  %source = arith.constant {source} : index
  %target = arith.constant {target} : index
  %cubes = family.builtin cube_count
  %hidden = arith.muli %source, %cubes : index
  family.for %cube {{
    %t = family.load %x at %cube : {view} -> {tile}
    %part = family.slice %t along {axis} part {hidden} of {parts} : {tile} -> {tile}
    %r = family.insert %part into %t along {axis} part %target : {tile}, {tile} -> {tile}
    family.store %r, %y at %cube : {tile}, {view}
  }}
}}
func.func @case{number}(%x: {whole}) -> {whole} attributes {{family.reference = @twin{number}}} {{
  %empty = tensor.empty() : {whole}
  %y = family.launch @kernel{number} ins(%x : {whole}) outs(%empty : {whole})
  return %y : {whole}
}}
func.func private @twin{number}(%x: {whole}) -> {whole} {{
  %part = tensor.extract_slice %x{starts[0]} {sizes} [1, 1] : {whole} to {part}
  %y = tensor.insert_slice %part into %x{starts[1]} {sizes} [1, 1] : {part} into {whole}
  return %y : {whole}
}}""")
