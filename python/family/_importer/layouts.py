"""The order in which a tensor's dimensions lie in memory."""

from collections.abc import Sequence
from typing import Any

import torch


def _typical(number: Any) -> int:
    """The value that a size had when it was traced. Asking for it adds no guard."""
    if not isinstance(number, torch.SymInt):
        return int(number)
    return 1 << 40 if number.node.hint is None else int(number.node.hint)


def find_order(tensor: Any) -> list[int]:
    """The dimensions from the outermost to the innermost. Those that take no steps stay put."""
    strides = [_typical(stride) for stride in tensor.stride()]
    moving = [dim for dim, size in enumerate(tensor.shape) if _typical(size) > 1 and strides[dim]]
    ranked = iter(sorted(moving, key=lambda dim: -strides[dim]))
    return [next(ranked) if dim in moving else dim for dim in range(tensor.dim())]


def find_stored_order(tensor: Any) -> list[int]:
    """The parts of a complex number are one more dimension."""
    return find_order(tensor) + [tensor.dim()] * tensor.is_complex()


def inverse(order: Sequence[int]) -> list[int]:
    return [order.index(dim) for dim in range(len(order))]
