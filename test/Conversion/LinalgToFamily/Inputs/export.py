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
