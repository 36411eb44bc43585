"""Programs that are called on PyTorch's tensors."""

import pytest
import torch

import family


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
