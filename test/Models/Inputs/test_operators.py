"""The ops that the exporter decomposes give PyTorch's results, and its errors."""

import subprocess

import numpy
import operators
import pytest
import torch
from test_saved import run

from family.export import export

CASES = operators.make_cases()
SCANS = [name for name in CASES if name.startswith("cum")]
with_each_importer = pytest.mark.parametrize("importer", ["family", "torch-mlir"])


def write(function, inputs, folder, **options):
    model = type("Model", (torch.nn.Module,), {"forward": lambda _, *x: function(*x)})()
    export(model, tuple(inputs), folder / "model.mlir", **options)
    return folder / "model.mlir"


@with_each_importer
@pytest.mark.parametrize("names", [SCANS, [name for name in CASES if name not in SCANS]])
def test_results(names, importer, tmp_path):
    function, inputs = operators.join(names)
    model = write(function, inputs, tmp_path, importer=importer)
    results, launches = run(model, inputs, len(names), tmp_path)
    for name, found, expected in zip(names, results, function(*inputs), strict=True):
        numpy.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6, err_msg=name)
    if names == SCANS:
        assert [kernel.split("_")[0] for kernel in launches] == ["scan"] * len(names)


@with_each_importer
@pytest.mark.parametrize("name", ["scatter_add", "cache", "index", "index_select"])
def test_an_index_out_of_range_is_an_error(name, importer, tmp_path, capfd):
    function, x, index, *rest = CASES[name]
    model = write(function, [x, index, *rest], tmp_path, importer=importer)
    with pytest.raises(subprocess.CalledProcessError):
        run(model, [x, index + 3, *rest], 1, tmp_path)
    said = (
        "index is out of range" if importer == "family" else "index must be smaller than dim size"
    )
    assert said in capfd.readouterr().err


def test_what_cannot_be_decomposed_is_named(tmp_path):
    with pytest.raises(ValueError, match="tm_tensor.*upstream MLIR lacks"):
        write(lambda x: x.kthvalue(2).values, [torch.randn(5)], tmp_path, importer="torch-mlir")
    assert not (tmp_path / "model.mlir").exists()
