"""Exports a PyTorch module as linalg on tensors, with only upstream MLIR's ops."""

from pathlib import Path
from typing import Any

import torch
from torch_mlir import fx
from torch_mlir.extras import fx_decomp_util  # type: ignore[import-not-found]


def cumulative_sum(x: Any, dim: int, dtype: Any = None) -> Any:
    """`torch.cumsum` as a masked sum, since torch-mlir has an op of its own for it."""
    row = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64)).movedim(dim, -1)
    steps = torch.arange(row.shape[-1])
    terms = torch.where(steps[:, None] >= steps, row.unsqueeze(-2), 0)
    return terms.sum(-1).movedim(-1, dim)


def export(model: Any, inputs: tuple[Any, ...], path: Path, dynamic_shapes: Any = None) -> None:
    """Writes `model` to `path` as text, since MLIR 22 cannot read torch-mlir's bytecode."""
    # torch-mlir finds only the buffers that are in the state dict.
    for part in model.modules():
        for name, buffer in list(part.named_buffers(recurse=False)):
            part.register_buffer(name, buffer, persistent=True)
    table = fx_decomp_util.get_decomposition_table() | {
        torch.ops.aten.cumsum.default: cumulative_sum
    }
    with torch.no_grad():
        module = fx.export_and_import(
            model.eval(),
            *inputs,
            dynamic_shapes=dynamic_shapes,
            decomposition_table=table,
            output_type="linalg-on-tensors",
        )
    with path.open("w") as file:
        module.operation.print(file=file)
