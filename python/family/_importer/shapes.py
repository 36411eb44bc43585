"""Views, and other ops that only move elements."""

from collections.abc import Sequence
from typing import Any

from family._importer import sizes
from family._importer.builder import Builder, Tensor, Type, array, broadcast, loops, lowers
from family._importer.sizes import Shape, Size, plain


def replaced(items: Sequence[Any], dim: int, *new: Any) -> tuple[Any, ...]:
    return (*items[:dim], *new, *items[dim + 1 :])


def _moves(result: Tensor, x: Tensor) -> Tensor:
    """Notes that each element of `result` is one of `x`."""
    result.number, result.span = x.number, x.span
    return result


def reshape(b: Builder, x: Tensor, shape: Sequence[Size]) -> Tensor:
    out = Type(tuple(map(plain, shape)), x.dtype)
    if out.shape == x.shape:
        return x
    if out.count == 0:
        return b.empty(out)
    if x.rank == 0:
        attributes = {"reassociation": "[]", "static_output_shape": array(out.shape)}
        return _moves(b.make("tensor.expand_shape", [x.value], out, **attributes), x)
    if out.rank == 0:
        return _moves(b.make("tensor.collapse_shape", [x.value], out, reassociation="[]"), x)
    extents = [b.scalar(size).value for size in out.shape]
    listed = b.emit("tensor.from_elements", extents, f"tensor<{out.rank}xi64>")
    return _moves(b.make("tensor.reshape", [x.value, listed], out), x)


def permute(b: Builder, x: Tensor, order: Sequence[int]) -> Tensor:
    if list(order) == sorted(order):
        return x
    out = Type(tuple(x.shape[dim] for dim in order), x.dtype)
    body = b.region([x.dtype] * 2, lambda element, _: element, "linalg.yield")
    operands = [x.value, b.empty(out).value]
    return _moves(b.make("linalg.transpose", operands, out, body=body, permutation=array(order)), x)


def expand(b: Builder, x: Tensor, shape: Shape) -> Tensor:
    if x.shape == shape:
        return x
    return _moves(b.gather(Type(shape, x.dtype), lambda x: x, (x, broadcast(x, shape))), x)


def _slice(
    b: Builder, name: str, tensors: Sequence[Tensor], out: Type, *lists: Sequence[Size]
) -> Tensor:
    """`lists` are the offsets, sizes and steps."""
    lists = tuple([plain(number) for number in each] for each in lists)
    dynamic = [b.dynamic(each) for each in lists]
    return b.make(
        name,
        [*(x.value for x in tensors), *(value for each in dynamic for value in each)],
        out,
        static_offsets=array(lists[0]),
        static_sizes=array(lists[1]),
        static_strides=array(lists[2]),
        operandSegmentSizes=array([*[1] * len(tensors), *map(len, dynamic)], "i32"),
    )


def narrow(b: Builder, x: Tensor, dim: int, start: Size, size: Size, step: Size = 1) -> Tensor:
    out = Type(replaced(x.shape, dim, plain(size)), x.dtype)
    if out.shape == x.shape:
        return x
    if out.count == 0:
        return b.empty(out)
    starts, steps = replaced([0] * x.rank, dim, start), replaced([1] * x.rank, dim, step)
    return _moves(_slice(b, "tensor.extract_slice", [x], out, starts, out.shape, steps), x)


def insert(b: Builder, x: Tensor, part: Tensor, dim: int, start: Size, step: Size = 1) -> Tensor:
    """At `start` along `dim`, and at 0 along the others."""
    if part.shape == x.shape or part.count == 0:
        return x if part.count == 0 else part
    starts, steps = replaced([0] * x.rank, dim, start), replaced([1] * x.rank, dim, step)
    return _slice(b, "tensor.insert_slice", [part, x], x, starts, part.shape, steps)


def pad(b: Builder, x: Tensor, shape: Shape, before: Sequence[Size], number: Any) -> Tensor:
    """Padding that is negative crops."""
    out = Type(shape, x.dtype)
    if x.count == 0:
        return b.full(out, number)
    before = [plain(each) for each in before]
    after = [plain(n - own - low) for n, own, low in zip(shape, x.shape, before, strict=True)]
    if all(each == 0 for each in before + after):
        return x
    low, high = b.dynamic(before), b.dynamic(after)
    return b.make(
        "tensor.pad",
        [x.value, *low, *high],
        out,
        body=b.region([None] * x.rank, lambda *_: b.scalar(number, x.dtype), "tensor.yield"),
        static_low=array(before),
        static_high=array(after),
        operandSegmentSizes=array([1, len(low), len(high)], "i32"),
    )


def slice_start(start: Size | None, size: Size) -> Size:
    """A slice that starts at a known place past the end is known to be empty."""
    if isinstance(start, int) and start >= 0:
        return start
    return 0 if start is None else sizes.clamp(sizes.from_end(start, size), size)


@lowers("view _unsafe_view _reshape_alias squeeze unsqueeze alias detach lift_fresh")
@lowers("prims.view_of prims.squeeze prims.split_dim prims.collapse_view prims.reshape")
def _view(b: Builder, out: Type, x: Tensor, *_: Any) -> Tensor:
    return reshape(b, x, out.shape)


@lowers("permute prims.transpose")
def _permute(b: Builder, out: Type, x: Tensor, order: Sequence[int]) -> Tensor:
    return permute(b, x, [dim % x.rank for dim in order])


@lowers("transpose.int t")
def _transpose(b: Builder, out: Type, x: Tensor, first: int = 0, second: int = -1) -> Tensor:
    order = list(range(x.rank))
    if order:
        order[first], order[second] = order[second], order[first]
    return permute(b, x, order)


@lowers("expand")
def _expand(b: Builder, out: Type, x: Tensor, *_: Any, **__: Any) -> Tensor:
    return expand(b, x, out.shape)


@lowers("copy fill.Tensor")
def _copy(b: Builder, out: Type, old: Tensor, new: Any, non_blocking: bool = False) -> Tensor:
    if not isinstance(new, Tensor):
        return b.full(out, new)
    new = reshape(b, new, new.shape[max(new.rank - out.rank, 0) :])
    return expand(b, b.convert(new, out.dtype), out.shape)


@lowers("prims.broadcast_in_dim")
def _broadcast(b: Builder, out: Type, x: Tensor, shape: Any, dims: Sequence[int]) -> Tensor:
    own = dict(zip(dims, x.shape, strict=True))
    return expand(b, reshape(b, x, [own.get(dim, 1) for dim in range(out.rank)]), out.shape)


@lowers("repeat")
def _repeat(b: Builder, out: Type, x: Tensor, counts: Sequence[Size]) -> Tensor:
    shape = (1,) * (out.rank - x.rank) + x.shape
    for dim, count in enumerate(counts):
        if count != 1:
            single = reshape(b, x, replaced(shape, dim, 1, shape[dim]))
            x = expand(b, single, replaced(shape, dim, count, shape[dim]))
            shape = replaced(shape, dim, out.shape[dim])
    return reshape(b, x, out.shape)


@lowers("slice.Tensor")
def _take_slice(
    b: Builder, out: Type, x: Tensor, dim: int = 0, start: Any = 0, end: Any = 0, step: Size = 1
) -> Tensor:
    return narrow(b, x, dim % x.rank, slice_start(start, x.shape[dim]), out.shape[dim], step)


@lowers("select.int")
def _select(b: Builder, out: Type, x: Tensor, dim: int, index: Size) -> Tensor:
    part = narrow(b, x, dim % x.rank, sizes.from_end(index, x.shape[dim]), 1)
    return reshape(b, part, out.shape)


@lowers("split.Tensor split_with_sizes unsafe_split unsafe_split_with_sizes")
def _split(b: Builder, outs: list[Type], x: Tensor, lengths: Any, dim: int = 0) -> list[Tensor]:
    parts, start = [], 0
    for out in outs:
        parts.append(narrow(b, x, dim % x.rank, start, out.shape[dim]))
        start += out.shape[dim]
    return parts


@lowers("cat prims.cat")
def _concatenate(b: Builder, out: Type, parts: Sequence[Tensor], dim: int = 0) -> Tensor:
    parts = [b.convert(part, out.dtype) for part in parts if part.count != 0]
    if len(parts) == 1:
        return parts[0]
    return b.make("tensor.concat", [x.value for x in parts], out, dim=f"{dim % out.rank} : i64")


@lowers("constant_pad_nd")
def _pad(b: Builder, out: Type, x: Tensor, widths: Sequence[Size], number: Any = 0) -> Tensor:
    before = [0] * (x.rank - len(widths) // 2) + list(widths[::2][::-1])
    return pad(b, x, out.shape, before, number)


@lowers("flip prims.rev")
def _flip(b: Builder, out: Type, x: Tensor, dims: Sequence[int]) -> Tensor:
    def element() -> Any:
        at = b.positions(x.rank)
        for dim in dims if at else ():
            at[dim] = b.scalar(x.shape[dim] - 1) - at[dim]
        return b.read(x, at)

    return b.gather(out, element)


@lowers("diagonal")
def _diagonal(
    b: Builder, out: Type, x: Tensor, offset: int = 0, first: int = 0, second: int = 1
) -> Tensor:
    first, second = first % x.rank, second % x.rank
    x = narrow(b, x, first, max(-offset, 0), out.shape[-1])
    x = narrow(b, x, second, max(offset, 0), out.shape[-1])
    *others, along = loops(out.rank)
    at = [along if dim in (first, second) else others.pop(0) for dim in range(x.rank)]
    return b.gather(out, lambda x: x, (x, at))


@lowers("unfold")
def _unfold(b: Builder, out: Type, x: Tensor, dim: int, size: Size, step: Size) -> Tensor:
    if x.rank == 0:
        return reshape(b, x, out.shape)
    dim %= x.rank

    def element() -> Any:
        *at, inner = b.positions(out.rank)
        return b.read(x, replaced(at, dim, at[dim] * step + inner))

    return b.gather(out, element)


def read_strided(b: Builder, out: Type, memory: Tensor, steps: Shape, offset: Size) -> Tensor:
    def element() -> Any:
        at = b.scalar(offset)
        for position, step in zip(b.positions(out.rank), steps, strict=True):
            at += position * step
        return b.read(memory, [at])

    return b.gather(out, element)
