"""The `torch.compile` backend "family", which importing this module registers."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.export.graph_signature import OutputKind
from torch.multiprocessing.reductions import StorageWeakRef

from family._errors import Error
from family._program import Program, compile
from family._tensors import TYPES
from family.export import to_linalg

# The most that a kernel asks of an operand's address.
_ALIGNMENT = 16


class FallbackWarning(UserWarning):
    """A graph was left to PyTorch."""


def _export(graph: Any, arguments: Sequence[Any]) -> Any:
    """The graph as a function of its tensors, with its other arguments fixed."""

    def forward(_: Any, *tensors: Any) -> Any:
        rest = iter(tensors)
        return graph(*(next(rest) if torch.is_tensor(given) else given for given in arguments))

    module = type("Graph", (torch.nn.Module,), {"forward": forward})()
    tensors = tuple(_prepare(given).clone() for given in arguments if torch.is_tensor(given))
    return torch.export.export(module, tensors).run_decompositions({})


def _check_is_pure(exported: Any) -> None:
    """Family's results are fresh tensors, and its inputs never change."""
    if any(spec.kind != OutputKind.USER_OUTPUT for spec in exported.graph_signature.output_specs):
        raise Error("it changes an input in place")
    inputs = exported.graph.find_nodes(op="placeholder")
    storages = {StorageWeakRef(node.meta["val"].untyped_storage()) for node in inputs}
    for node in exported.graph.output_node().args[0]:
        value: Any = getattr(node, "meta", {}).get("val")
        if not torch.is_tensor(value):
            raise Error("a result is not a tensor")
        if StorageWeakRef(value.untyped_storage()) in storages:
            raise Error("a result is a view of an input or of another result")
        storages.add(StorageWeakRef(value.untyped_storage()))


def _check_types(program: Program, exported: Any, tensors: Sequence[Any]) -> None:
    """torch-mlir changes some types, such as uint8 to i8."""
    [function] = program.entries.values()
    results = [node.meta["val"] for node in exported.graph.output_node().args[0]]
    for ours, theirs in zip(function.inputs + function.outputs, [*tensors, *results], strict=True):
        if getattr(torch, TYPES[ours.element][0]) != theirs.dtype:
            raise Error(f"torch-mlir turns {theirs.dtype} into {ours.element}")


def _compile(graph: Any, arguments: Sequence[Any], options: dict[str, Any]) -> Program:
    tensors = [given for given in arguments if torch.is_tensor(given)]
    if _needs_gradients(tensors):
        raise Error("it needs gradients; run it under torch.no_grad()")
    devices = {str(tensor.device) for tensor in tensors}
    if len(devices) != 1 or tensors[0].device.type not in ("cpu", "cuda"):
        raise Error(f"its tensors are on {sorted(devices)}, not on the CPU or on one GPU")
    exported = _export(graph, arguments)
    _check_is_pure(exported)
    text = to_linalg(exported).operation.get_asm(enable_debug_info=True)
    program = compile(text, device=devices.pop().replace("cpu", "sim"), **options)
    _check_types(program, exported, tensors)
    return program


def _needs_gradients(arguments: Sequence[Any]) -> bool:
    wanted = any(torch.is_tensor(given) and given.requires_grad for given in arguments)
    return wanted and bool(torch.is_grad_enabled())


def _prepare(tensor: Any) -> Any:
    dense = tensor.detach().resolve_neg().contiguous()
    return dense.clone() if dense.data_ptr() % _ALIGNMENT else dense


def backend(
    graph: Any, example_inputs: Sequence[Any], options: dict[str, Any] | None = None
) -> Callable[..., Any]:
    """Compiles `graph` at the first call with each set of shapes. `options` go to `compile`."""
    programs: dict[object, Program | None] = {}

    def run(*arguments: Any) -> Any:
        key = (
            _needs_gradients(arguments),
            *((a.shape, a.dtype, a.device) if torch.is_tensor(a) else a for a in arguments),
        )
        if key not in programs:
            try:
                programs[key] = _compile(graph, arguments, options or {})
            except Exception as error:  # torch.export and torch-mlir raise many kinds.
                programs[key] = None
                message = f"Family leaves a graph to PyTorch: {error}"
                warnings.warn(message, FallbackWarning, stacklevel=2)
        program = programs[key]
        if program is None:
            return graph(*arguments)
        results = program(*(_prepare(given) for given in arguments if torch.is_tensor(given)))
        return results if isinstance(results, tuple) else (results,)

    return run


# An installed package is also found by its entry point, and PyTorch then registers it.
if "family" not in torch._dynamo.list_backends():
    torch._dynamo.register_backend(backend, name="family")
