"""Holds the functions of attention-masks.mlir to NumPy: attention_masks.py FOLDER FILE"""

import subprocess
import sys
from pathlib import Path

import numpy as np

folder, source = Path(sys.argv[1]), sys.argv[2]
folder.mkdir(exist_ok=True)
rng = np.random.default_rng(1)


def check(entry, inputs, wanted):
    command = ["fam-run", source, f"--entry={entry}", "--ptxas=none", "--output=y.npy"]
    for i, array in enumerate(inputs):
        np.save(folder / f"{i}.npy", array)
        command.append(f"--input={i}.npy")
    report = subprocess.check_output(command, cwd=folder, text=True)
    assert "launch attention" in report, report
    np.testing.assert_allclose(np.load(folder / "y.npy"), wanted, 0, 1e-2, err_msg=entry)


def attend(scores, values):
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights @ values / weights.sum(-1, keepdims=True)


q, k, v = (rng.integers(-6, 7, (1, 128, 64)).astype(np.float32) / 4 for _ in "qkv")
q, key, before = q[:, :64], np.arange(128), np.tri(64, dtype=bool)
scores = q @ k[0].T / 8
check("left_padding", [q, k, v], attend(scores - np.float32(1e9) * (key < 64), v))

k, v, scores = k[:, :64], v[:, :64], scores[..., :64]
padded = scores - np.float32(1e10) * (key[:64] < 8)
check("two_masks", [q, k, v], attend(np.where(before, padded, np.float32(-3.4e38)), v))
for scale in np.float32([0, -0.125]):
    wanted = attend(np.where(before, scores[0] * 8 * scale, -np.inf), v[0])
    check("any_scale", [q[0], k[0], v[0], scale], wanted)
check("nan_past_length", [], np.ones((1, 64)))
