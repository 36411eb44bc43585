"""Each exported model, compiled once, against the calls of it that PyTorch made."""

import re
import subprocess
from pathlib import Path

import numpy
import pytest

HERE = Path(__file__).parent
# The greatest relative L2 error of a result.
LIMITS = {"llama_model": 2e-2, "gpt2_model": 1e-5, "iree_bert": 1e-5, "iree_operators": 1e-5}


def run(program, inputs, count, folder):
    """The `count` results of a bundle or a source file, and the kernels that were launched."""
    command = ["fam-run", program, "--sanitize=false"]
    for number, array in enumerate(inputs):
        numpy.save(folder / f"input{number}.npy", array)
        command.append(f"--input={folder}/input{number}.npy")
    results = [folder / f"result{number}.npy" for number in range(count)]
    command += [f"--output={path}" for path in results]
    log = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return [numpy.load(path) for path in results], re.findall(r"^launch (\w+)", log, re.MULTILINE)


def assert_close(found, expected, limit, what):
    assert found.shape == expected.shape, what
    assert numpy.linalg.norm(found - expected) <= limit * numpy.linalg.norm(expected), what


@pytest.mark.parametrize("name", LIMITS)
def test_results_are_pytorchs(name, tmp_path):
    bundle = tmp_path / "bundle"
    command = ["fam-compile", HERE / f"{name}.mlir", "-o", bundle, "--ptxas=none"]
    subprocess.run(command, check=True)
    saved = numpy.load(HERE / f"{name}.npz")
    for call in sorted({key.split(".")[0] for key in saved}):
        inputs, expected = (
            [saved[key] for key in saved if key.startswith(f"{call}.{kind}.")]
            for kind in ("input", "result")
        )
        results, _ = run(bundle, inputs, len(expected), tmp_path)
        for number, pair in enumerate(zip(results, expected, strict=True)):
            assert_close(*pair, LIMITS[name], f"result {number} of call {call}")
