"""The torch.compile backend, with CPU tensors on the simulator."""

import pytest
import torch

import family
from family.torch import FallbackWarning

pytestmark = pytest.mark.filterwarnings("error::family.torch.FallbackWarning")


def test_a_layer_at_two_sizes():
    torch.manual_seed(0)
    layer = torch.nn.Sequential(torch.nn.Linear(64, 32), torch.nn.ReLU()).to(torch.bfloat16)
    compiled = torch.compile(layer, backend="family", options={"ptxas": "none"})
    with torch.no_grad():
        for rows in (8, 5):
            x = torch.randn(64, rows, dtype=torch.bfloat16).T
            torch.testing.assert_close(compiled(x), layer(x), atol=2e-2, rtol=2e-2)
    with pytest.warns(FallbackWarning, match="needs gradients"):
        compiled(x).sum().backward()
    assert layer[0].weight.grad.abs().sum() > 0


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.add_(1) * 2, "in place"),
        (lambda x: x[1:], "view of an input"),
        (lambda x: torch.sort(x).values, "tm_tensor"),
    ],
)
def test_graphs_left_to_pytorch(function, reason):
    ours, theirs = torch.tensor([3.0, 1.0, 2.0]), torch.tensor([3.0, 1.0, 2.0])
    with pytest.warns(FallbackWarning, match=reason):
        result = torch.compile(function, backend="family")(ours)
    assert torch.equal(result, function(theirs))
    assert torch.equal(ours, theirs)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [("f8E4M3FN", torch.float8_e4m3fn), ("f8E5M2", torch.float8_e5m2), ("i1", torch.bool)],
)
def test_tensors_come_back_as_tensors(element, dtype):
    kind = f"tensor<3x{element}>"
    program = family.compile(f"func.func @f(%x: {kind}) -> {kind} {{ return %x : {kind} }}")
    x = torch.tensor([0.0, 1.0, 2.0]).to(dtype)
    y = program(x)
    assert y.dtype == dtype and y.float().tolist() == x.float().tolist()
