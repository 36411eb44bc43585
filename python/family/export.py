"""Exports a PyTorch module as linalg on tensors, with only upstream MLIR's ops."""

import os
from pathlib import Path
from typing import Any, Literal

import torch

from family._importer.bytecode import write_bytecode
from family._importer.exported import import_program
from family._importer.foreign import (
    decompositions,
    import_by_iree,
    import_by_torch_mlir,
    lower_with_iree,
)
from family._importer.ir import to_text

__all__ = ["decompositions", "export", "lower_with_iree", "to_linalg", "trace"]
_IMPORTERS = {"family": import_program, "torch-mlir": import_by_torch_mlir, "iree": import_by_iree}


def to_linalg(program: Any) -> Any:
    """The torch-mlir module of an `ExportedProgram`."""
    return import_by_torch_mlir(program)[0]


def trace(model: Any, inputs: tuple[Any, ...], dynamic_shapes: Any = None) -> Any:
    """The `ExportedProgram` of `model`, which is put into evaluation mode."""
    with torch.no_grad():
        return torch.export.export(model.eval(), inputs, dynamic_shapes=dynamic_shapes)


def export(
    model: Any,
    inputs: tuple[Any, ...],
    path: str | os.PathLike[str],
    dynamic_shapes: Any = None,
    *,
    importer: Literal["family", "torch-mlir", "iree"] = "family",
) -> dict[str, Any]:
    """Writes `model` to `path`. `inputs` and `dynamic_shapes` are as for `torch.export.export`.

    Returns the model's state: the buffers that it changes, by name. The program takes them after
    `inputs`, and after the model's results gives the new value of each input that changes.
    """
    if importer not in _IMPORTERS:
        raise ValueError(f"the importer is {importer!r}, not one of {list(_IMPORTERS)}")
    module, state = _IMPORTERS[importer](trace(model, inputs, dynamic_shapes))
    if importer == "family" and Path(path).suffix == ".mlirbc":
        with open(path, "wb") as binary:
            write_bytecode(module, binary)
        return state
    with open(path, "w", encoding="utf-8") as file:
        if importer == "family":
            file.writelines(to_text(module))
        else:  # MLIR 22 cannot read their bytecode.
            module.operation.print(file=file)
    return state
