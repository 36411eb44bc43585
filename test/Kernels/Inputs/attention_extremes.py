"""Extreme masks and scales, against NumPy: attention_extremes.py FOLDER TYPE [FLAG...]

Queries and keys are small multiples of a quarter, so that each product is exact, and so adding a
mask to it rounds here just as in the kernel.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, T, flags = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
rng = np.random.default_rng(3)
np.seterr(all="ignore")
LOWEST = np.finfo(np.float32).min
SCALES = np.float32([0.125, 0, -0.125, 1e-38, 3, 1e7, -1e9, 3e38, np.nan])
QUERIES, KEYS, PAGE, HEAD = 20, 150, 50, 64
ADD_MASK = """policy "score" {
^bb0(%product: f32, %bias: f32):
  %sum = arith.addf %product, %bias : f32
  family.yield %sum : f32
}"""


def small(*shape):
    return rng.integers(-6, 7, shape).astype(np.float32) / 4


def make_mask(rows):
    """Each row mixes up to three levels, in runs and at random."""
    levels = np.float32(
        [0, -1e4, -65504, -1e7, -1e8, -1e9, -1e10, -1e30, LOWEST, -np.inf, 1e9, 1e37]
    )
    mask = np.empty((rows, KEYS), np.float32)
    for number, row in enumerate(mask):
        own = [levels[number % len(levels)], *rng.choice(levels, 2)]
        row[:] = own[0]
        if number >= len(levels):
            row[rng.choice([8, 64, 130]) :] = own[1]
            row[rng.random(KEYS) < 0.2] = own[2]
    return mask


def attend(scores, seen, values, scale):
    """Minus infinity hides a key even at a scale of zero. A row that sees no key is zero."""
    scores = scores.astype(float)
    scores = np.where(seen & ~(np.isneginf(scores) & (scale == 0)), scores * scale, -np.inf)
    peak = scores.max(-1, keepdims=True)
    weights = np.exp(scores - np.where(np.isneginf(peak), 0, peak))
    total = weights.sum(-1, keepdims=True)
    return weights @ values / np.where(total == 0, 1, total)


def check(name, op, inputs, extras, axes, rest, expect):
    """Runs a node for each scale. `inputs` come before the scale and `extras` after it."""
    arrays = inputs | extras

    def type_of(key):
        element = T if key in "qkv" else "f32" if key == "mask" else "i32"
        return f"tensor<{''.join(f'{extent}x' for extent in arrays[key].shape)}{element}>"

    result = type_of("q")
    text = f"%empty = tensor.empty() : {result}\n"
    for i, scale in enumerate(SCALES.view(np.uint32)):
        names = [*inputs, f"scale{i}", *extras]
        types = ", ".join(type_of(key) if key in arrays else "tensor<f32>" for key in names)
        text += (
            f"%scale{i} = arith.constant dense<0x{scale:08X}> : tensor<f32>\n"
            f'%y{i} = family.node "{op}"({", ".join("%" + key for key in names)}) into %empty '
            f"axes {axes} : ({types}) -> {result} {rest}\n"
        )
    results = ", ".join([result] * len(SCALES))
    arguments = ", ".join(f"%{key}: {type_of(key)}" for key in arrays)
    (folder / f"{name}.mlir").write_text(
        f"func.func @f({arguments}) -> ({results}) {{\n"
        f"{text}return {', '.join(f'%y{i}' for i in range(len(SCALES)))} : {results}\n}}"
    )
    for key, array in arrays.items():
        np.save(folder / f"{key}.npy", array)
    command = ["fam-run", f"{name}.mlir", "--ptxas=none", *flags]
    command += [f"--input={key}.npy" for key in arrays]
    command += [f"--output=y{i}.npy" for i in range(len(SCALES))]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    for i, scale in enumerate(SCALES):
        found, bound = np.load(folder / f"y{i}.npy"), 2e-3 if T == "f16" else 1.6e-2
        wanted = expect(float(scale))
        np.testing.assert_allclose(found, wanted, 0, bound, err_msg=f"{name}, scale {scale}")


folder.mkdir(exist_ok=True)
q, k, v = small(3, QUERIES, HEAD), small(KEYS, HEAD), small(KEYS, HEAD)
products, mask = q @ k.T, make_mask(3 * QUERIES).reshape(3, QUERIES, KEYS)
before = np.tri(QUERIES, KEYS, KEYS - QUERIES, bool)
prefill = {"q": q, "k": k, "v": v}
PLAIN, MASKED = (f"[[g, q, d], [s, d], [s, v], [], {own}[g, q, v]]" for own in ("", "[g, q, s], "))
CAUSAL = " params {causal = 1}"
check("plain", "attention", prefill, {}, PLAIN, "", lambda s: attend(products, True, v, s))
check(
    "both",
    "attention",
    prefill,
    {"mask": mask},
    MASKED + CAUSAL,
    ADD_MASK,
    lambda s: attend(products + mask, before, v, s),
)

# Each sequence has pages of its own, full of NaNs and infinities past its length. So is its mask.
lengths = np.int32([150, 149, 101, 65, 50, 1, 0])
live = np.arange(KEYS) < lengths[:, None]
table = rng.permutation(3 * len(lengths)).astype(np.int32).reshape(-1, 3)
q = small(len(lengths), 5, HEAD)
mask = np.where(live[:, None], make_mask(5 * len(lengths)).reshape(-1, 5, KEYS), np.float32("nan"))
cache = {}
for key, rows in (("k", k), ("v", v)):
    junk = rng.choice(np.float32([np.nan, np.inf]), (*live.shape, HEAD))
    cache[key] = np.empty((table.size, PAGE, HEAD), np.float32)
    cache[key][table] = np.where(live[..., None], rows, junk).reshape(*table.shape, PAGE, HEAD)
check(
    "decode",
    "attention_decode",
    {"q": q, **cache, "table": table, "lengths": lengths},
    {"mask": mask.reshape(-1, 5, 3, PAGE)},
    "[[b, g, d], [page, s, d], [page, s, v], [b, p], [b], [], [b, g, p, s], [b, g, v]]",
    ADD_MASK,
    lambda s: attend(q @ k.T + mask, live[:, None], v, s),
)
