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


def test_attention_and_a_scan():
    def attend(x):
        return torch.nn.functional.scaled_dot_product_attention(x, x, x, is_causal=True).cumsum(-1)

    x = torch.randn(1, 2, 8, 16, generator=torch.Generator().manual_seed(0))
    compiled = torch.compile(attend, backend="family", options={"ptxas": "none"})
    torch.testing.assert_close(compiled(x), attend(x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x.add_(1) * 2, "in place"),
        (lambda x: x[1:], "view of an input"),
        (lambda x: torch.fft.fft(x).abs(), "leaves a graph to PyTorch: ."),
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


def test_tensors_that_are_not_what_their_memory_says():
    kind = "tensor<?x?xf32>"
    program = family.compile(f"func.func @f(%x: {kind}) -> {kind} {{ return %x : {kind} }}")
    x = torch.arange(6.0).reshape(2, 3)
    for wrong, message in [
        (x.T, "input 0 must be dense"),
        (torch._neg_view(x), "resolve_neg"),
        (x.to("meta"), "is on meta"),
        (x.clone().requires_grad_(), "needs gradients"),
        (x.to(torch.complex64), "holds complex64"),
    ]:
        with pytest.raises(family.Error, match=message):
            program(wrong)
    with torch.no_grad():
        assert torch.equal(program(torch.nn.Parameter(x)[1:]), x[1:])
