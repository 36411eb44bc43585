"""Runs a linear layer of dynamic size over seeded sizes: sweep.py FORM ELEMENT SEED FLAG...

FORM gives the axes of x and w, as in `mk,nk`; a leading b on both makes it a batch.
"""

import random
import subprocess
import sys

form, element, seed, *flags = sys.argv[1:]
x, w = form.split(",")
batched = x[0] == "b"
y = "bmn" if batched else "mn"


def tensor(axes):
    return f"tensor<{'?x' * len(axes)}{element}>"


loops = ", ".join(y + "k")
maps = ", ".join(f"affine_map<({loops}) -> ({', '.join(axes)})>" for axes in (x, w, y))
sizes = "".join(
    f"%i{axis} = arith.constant {operand.index(axis)} : index\n"
    f"%{axis} = tensor.dim %{name}, %i{axis} : {tensor(operand)}\n"
    for axis in y
    for name, operand in [("w", w) if axis == "n" else ("x", x)]
)
program = f"""func.func @main(%x: {tensor(x)}, %w: {tensor(w)}) -> {tensor(y)} {{
{sizes}%zero = arith.constant 0.0 : {element}
%empty = tensor.empty({", ".join("%" + axis for axis in y)}) : {tensor(y)}
%start = linalg.fill ins(%zero : {element}) outs(%empty : {tensor(y)}) -> {tensor(y)}
%y = linalg.{"batch_" * batched}matmul indexing_maps = [{maps}]
    ins(%x, %w : {tensor(x)}, {tensor(w)}) outs(%start : {tensor(y)}) -> {tensor(y)}
return %y : {tensor(y)}
}}"""

# Empty and single axes, one to three steps, one past a step, rows that defeat TMA, and
# more tiles than the simulator's two multiprocessors hold cubes.
shapes = [(0, 8, 8), (8, 0, 8), (8, 8, 0), (1, 1, 1), (1, 256, 256), (64, 64, 33), (64, 64, 65)]
shapes += [(72, 72, 64), (8, 8, 128), (8, 8, 192), (9, 67, 511), (520, 520, 72)]
generator = random.Random(seed)
for step in (1, 2, 8, 8):
    shapes.append(tuple(step * generator.randint(1, 300 // step) for _ in range(3)))
runs = [f"--sizes={'b=2,' * batched}m={m},n={n},k={k}" for m, n, k in shapes]

result = subprocess.run(
    ["fam-run", "-", "--max-l2=4e-3", "--multiprocessors=2", *runs, *flags],
    input=program,
    text=True,
    stdout=subprocess.PIPE,
    check=False,
)
print(result.stdout)
assert result.returncode == 0
assert result.stdout.count("result 0: ok") == len(shapes)
