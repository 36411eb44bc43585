"""Products whose padding or precision could show, against NumPy: products.py FOLDER [FLAG...]"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, flags = Path(sys.argv[1]), sys.argv[2:]
folder.mkdir(exist_ok=True)
rng = np.random.default_rng(2)


def multiply(x, w, types, axes, params="", *more):
    """The result of a node, and what fam-run said of it."""
    kinds = [
        f"tensor<{''.join(f'{extent}x' for extent in shape)}{element}>"
        for shape, element in zip(
            (x.shape, w.shape, (len(x), len(w))), (*types, "f32"), strict=True
        )
    ]
    (folder / "f.mlir").write_text(
        f"func.func @f(%x: {kinds[0]}, %w: {kinds[1]}) -> {kinds[2]} {{\n"
        f'%e = tensor.empty() : {kinds[2]}\n%y = family.node "linear"(%x, %w) into %e '
        f"axes [{axes}, [m, n]] {params} : ({kinds[0]}, {kinds[1]}) -> {kinds[2]}\n"
        f"return %y : {kinds[2]}\n}}"
    )
    np.save(folder / "x.npy", x)
    np.save(folder / "w.npy", w)
    command = ["fam-run", "f.mlir", "--input=x.npy", "--input=w.npy", "--output=y.npy"]
    report = subprocess.check_output(
        [*command, "--ptxas=none", *flags, *more], cwd=folder, text=True
    )
    return np.load(folder / "y.npy"), report


# A long sum of positive fp8 products, of which wgmma alone loses several percent.
x, w = (rng.integers(8, 16, (rows, 4096 + 48)) / 8 for rows in (5, 200))
for point in ["64x64"] + ["128x256"] * (not flags):
    y, _ = multiply(x, w, ["f8E4M3FN"] * 2, "[m, k], [n, k]", "", f"--point=linear_fp8_{point}")
    np.testing.assert_allclose(y, x @ w.T, 2e-3)
y, report = multiply(x, w, ["f8E4M3FN"] * 2, "[m, k], [n, k]", "params {fast_accumulation = 1}")
assert ("launch linear_fast" in report) == (not flags), report
np.testing.assert_allclose(y, x @ w.T, 0.25)

# An operand that lacks k repeats along it, but not past its edge.
x, w = (rng.integers(1, 9, shape).astype(float) for shape in ((20, 5), 70))
np.testing.assert_equal(multiply(x[:, 0], w, ["bf16"] * 2, "[m], [n]")[0], np.outer(x[:, 0], w))
w[3] = np.inf
np.testing.assert_equal(multiply(x, w, ["bf16"] * 2, "[m, k], [n]")[0], np.outer(x.sum(1), w))

# All weights of 4 bits are 1. Past the edge of k, their codes and scales are all ones: NaN.
x = rng.integers(-4, 5, (3, 130)).astype(float)
int4 = np.int32([0x11111111] * 32 + [-1] * 32 + [0x41003F80] * 2 + [-1] * 2)
nvfp4 = np.int32([0x22222222] * 32 + [0x38383838] * 2 + [-256 + 0x38, -1])
for form, words in enumerate((int4, nvfp4)):
    w = np.tile(words, (8, 1, 1))
    y, _ = multiply(
        x, w, ["bf16", "i32"], "[m, k], [n, block, word]", f"params {{format = {form}}}"
    )
    np.testing.assert_equal(y, np.outer(x.sum(1), np.ones(8)))
