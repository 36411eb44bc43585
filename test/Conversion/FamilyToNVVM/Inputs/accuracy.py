"""Measures each f32 function against Python's, on special and seeded operands: accuracy.py FOLDER

Prints the largest error of each in units in the last place, and fails above its bound.
"""

import itertools
import math
import random
import struct
import subprocess
import sys
from pathlib import Path

INF, NAN = math.inf, math.nan
COUNT = 4096
LARGEST = float.fromhex("0x1.fffffep127")
SPECIAL = [0.0, 1.0, 0.5, 2.0, 3.0, 2.5, 89.0, 1e-42, 1e-30, 2.0**24, LARGEST, INF]
SPECIAL = [*SPECIAL, *(-x for x in SPECIAL), NAN]


def power(x, y):
    sign = math.copysign(1, x) if y % 2 == 1 else 1
    if x == 0 and y < 0:
        return sign * INF
    try:
        return math.pow(x, y)
    except OverflowError:
        return sign * INF


def periodic(function):
    """Beyond 2^50 the neighbours of an operand are many turns apart, and any result will do."""
    return lambda x: None if 2.0**50 < abs(x) < INF else function(x)


def logarithm(function):
    return lambda x: -INF if x == 0 else function(x)


# Each op's reference, and the bound that docs/kernels.md states.
FUNCTIONS = {
    "math.powf": (power, 3),
    "arith.remf": (math.fmod, 0),
    "math.atan2": (math.atan2, 4),
    "math.sin": (periodic(math.sin), 3),
    "math.cos": (periodic(math.cos), 3),
    "math.tan": (periodic(math.tan), 6),
    "math.atan": (math.atan, 4),
    "math.asin": (math.asin, 4),
    "math.acos": (math.acos, 4),
    "math.sinh": (lambda x: math.sinh(max(min(x, 99), -99)), 4),
    "math.cosh": (lambda x: math.cosh(min(abs(x), 99)), 4),
    "math.asinh": (math.asinh, 6),
    "math.acosh": (math.acosh, 6),
    "math.atanh": (lambda x: x * INF if abs(x) == 1 else math.atanh(x), 6),
    "math.cbrt": (math.cbrt, 4),
    "math.log": (logarithm(math.log), 4),
    "math.log2": (logarithm(math.log2), 4),
    "math.log10": (logarithm(math.log10), 4),
}
BINARY = ("math.powf", "arith.remf", "math.atan2")


def to_f32(x):
    return x * INF if abs(x) > LARGEST else struct.unpack("f", struct.pack("f", x))[0]


def make_operands():
    rng = random.Random(5)

    def scaled(low, high):
        return rng.choice([-1, 1]) * 2 ** rng.uniform(low, high)

    kinds = [
        lambda: (rng.uniform(-1, 1), rng.uniform(-8, 8)),
        lambda: (rng.uniform(-8, 8), rng.randint(-40, 40)),
        lambda: (1 + scaled(-23, -1), scaled(0, 24)),
        lambda: (scaled(0, 20), scaled(-4, 3)),
        lambda: (scaled(-149, 127), scaled(-149, 127)),
    ]
    pairs = list(itertools.product(SPECIAL, SPECIAL))
    pairs += [rng.choice(kinds)() for _ in range(COUNT - len(pairs))]
    return [(to_f32(x), to_f32(y)) for x, y in pairs]


def make_module():
    kind = f"tensor<{COUNT}xf32>"
    results = ", ".join([kind] * len(FUNCTIONS))
    launches = "".join(
        f"""
  %y{i} = family.launch @apply ins(%a, %b : {kind}, {kind}) outs(%empty : {kind})
      axes [[i], [i], [i]] policy "body" {{
  ^bb0(%p: f32, %q: f32):
    %r = {name} %p{", %q" * (name in BINARY)} : f32
    family.yield %r : f32
  }}"""
        for i, name in enumerate(FUNCTIONS)
    )
    return f"""
family.kernel @apply(%y: !family.view<[i], f32>)
    over #family.partitioning<space(i=?) leaf(i=32) cubes(i)> {{
  family.for %cube {{
    %r = family.policy "body"() at %cube : () -> !family.tile<[i], f32>
    family.store %r, %y at %cube : !family.tile<[i], f32>, !family.view<[i], f32>
  }}
}}
func.func @all(%a: {kind}, %b: {kind}) -> ({results}) {{
  %empty = tensor.empty() : {kind}{launches}
  return {", ".join(f"%y{i}" for i in range(len(FUNCTIONS)))} : {results}
}}"""


def save(path, values):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': ({COUNT},)}}".ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\1\0v\0" + header.encode() + struct.pack(f"<{COUNT}f", *values))


def error_of(found, function, operands):
    try:
        wanted = function(*operands)
    except ValueError:
        wanted = NAN
    if wanted is None:
        return 0
    if math.isnan(wanted) or math.isnan(found):
        return 0 if math.isnan(wanted) and math.isnan(found) else INF
    if math.isinf(to_f32(wanted)):
        return 0 if found == to_f32(wanted) else INF
    if math.copysign(1, found) != math.copysign(1, wanted):
        return INF
    return abs(found - wanted) / max(math.ulp(wanted) * 2**29, 2.0**-149)


folder = Path(sys.argv[1])
folder.mkdir(exist_ok=True)
pairs = make_operands()
(folder / "all.mlir").write_text(make_module())
for name, values in zip("ab", zip(*pairs, strict=True), strict=True):
    save(folder / f"{name}.npy", values)
outputs = [f"--output={name}.npy" for name in FUNCTIONS]
command = ["fam-run", "all.mlir", "--input=a.npy", "--input=b.npy", *outputs]
subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

holds = True
for name, (function, bound) in FUNCTIONS.items():
    found = struct.unpack(f"<{COUNT}f", (folder / f"{name}.npy").read_bytes()[-4 * COUNT :])
    cases = [pair[: 1 + (name in BINARY)] for pair in pairs]
    errors = [error_of(y, function, case) for y, case in zip(found, cases, strict=True)]
    worst = errors.index(max(errors))
    print(f"{name}: {errors[worst]:.2f} ulp at {cases[worst]}, which gave {found[worst]}")
    holds &= errors[worst] <= bound
sys.exit(not holds)
