"""Writes the torch_*.mlir files beside this script, exactly as torch-mlir prints them.

Needs: pip install torch==2.16.0 torch-mlir==20261001 ml_dtypes==0.7.0 numpy==2.4.6
"""

from pathlib import Path

import torch
from torch import nn
from torch_mlir import fx


def export(name: str, model: nn.Module, shape: tuple[int, ...], dynamic_rows: bool = False) -> None:
    """Exports `model` in bf16 for an input of `shape`."""
    module = fx.export_and_import(
        model.to(torch.bfloat16).eval(),
        torch.randn(shape, dtype=torch.bfloat16),
        dynamic_shapes=({0: torch.export.Dim("rows")},) if dynamic_rows else None,
        output_type="linalg-on-tensors",
    )
    Path(__file__).with_name(f"torch_{name}.mlir").write_text(str(module))


torch.manual_seed(0)
export("linear", nn.Linear(32, 24), (8, 32))
export("linear_gelu_dynamic", nn.Sequential(nn.Linear(32, 24), nn.GELU()), (8, 32), True)
export("mlp_batched", nn.Sequential(nn.Linear(16, 24), nn.SiLU(), nn.Linear(24, 8)), (2, 5, 16))


class Function(nn.Module):
    """A model without weights."""

    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, *inputs):
        return self.function(*inputs)


def export_function(name: str, function, *inputs: torch.Tensor) -> None:
    module = fx.export_and_import(
        Function(function), *inputs, output_type="linalg-on-tensors", func_name=name
    )
    Path(__file__).with_name(f"torch_{name}.mlir").write_text(str(module))


def rms_norm(x, weight):
    wide = x.float()
    return weight * (wide * torch.rsqrt(wide.pow(2).mean(-1, keepdim=True) + 1e-6)).to(x.dtype)


def layer_norm(x, weight, bias):
    return nn.functional.layer_norm(x, weight.shape, weight, bias)


def swiglu(x, gate, up):
    return nn.functional.silu(nn.functional.linear(x, gate)) * nn.functional.linear(x, up)


def bf16(*shape: int) -> torch.Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


export_function("softmax", lambda x: x.softmax(-1), bf16(2, 5, 40))
export_function("layer_norm", layer_norm, bf16(1, 5, 40), bf16(40), bf16(40))
export_function("rms", rms_norm, bf16(1, 5, 40), bf16(40))
export_function("argmax", lambda x: x.argmax(-1), bf16(5, 40))
export_function("mean", lambda x: x.mean((0, 2)), bf16(3, 5, 40))
export_function("embed", nn.functional.embedding, torch.zeros(2, 5).long(), bf16(128, 40))
export_function("swiglu", swiglu, bf16(1, 8, 32), bf16(24, 32), bf16(24, 32))
