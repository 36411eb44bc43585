"""The ops that the exporter decomposes give PyTorch's results, and its errors."""

import subprocess

import numpy
import operators
import pytest
import torch
from test_saved import run

from family.export import export

CASES = operators.make_cases()


def write(function, inputs, folder, **options):
    model = type("Model", (torch.nn.Module,), {"forward": lambda _, *x: function(*x)})()
    export(model, tuple(inputs), folder / "model.mlir", **options)
    return folder / "model.mlir"


@pytest.mark.parametrize("name", CASES)
def test_results(name, tmp_path):
    function, *inputs = CASES[name]
    [found], launches = run(write(function, inputs, tmp_path), inputs, 1, tmp_path)
    numpy.testing.assert_allclose(found, function(*inputs), rtol=1e-5, atol=1e-6)
    if name.startswith("cum"):
        assert [kernel.split("_")[0] for kernel in launches] == ["scan"]


@pytest.mark.parametrize("name", ["scatter_add", "cache", "index", "index_select"])
def test_an_index_out_of_range_is_an_error(name, tmp_path, capfd):
    function, x, index, *rest = CASES[name]
    model = write(function, [x, index, *rest], tmp_path)
    with pytest.raises(subprocess.CalledProcessError):
        run(model, [x, index + 3, *rest], 1, tmp_path)
    assert "index must be smaller than dim size" in capfd.readouterr().err


def test_what_cannot_be_decomposed_is_named(tmp_path):
    with pytest.raises(ValueError, match="tm_tensor.*upstream MLIR lacks"):
        write(lambda x: x.kthvalue(2).values, [torch.randn(5)], tmp_path)
    assert not (tmp_path / "model.mlir").exists()
