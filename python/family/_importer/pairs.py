"""Complex tensors, as pairs of real ones. The lowerings of real tensors do the work."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from family._importer.builder import LOWERINGS, Builder, Lowering, Tensor, Type
from family._importer.scalars import Scalar, Unsupported
from family._importer.shapes import expand, narrow, reshape

Parts = tuple[Scalar, Scalar]


@dataclass
class Pair(Type):
    real: Tensor
    imaginary: Tensor


def stored_type(kind: Type) -> Type:
    """As `torch.view_as_real` has it."""
    return Type((*kind.shape, 2), kind.dtype.to_real()) if kind.dtype.is_complex else kind


def unpack(b: Builder, x: Tensor, dtype: Any) -> Any:
    if not dtype.is_complex:
        return x
    real, imaginary = (reshape(b, narrow(b, x, x.rank - 1, i, 1), x.shape[:-1]) for i in (0, 1))
    return Pair(real.shape, dtype, real, imaginary)


def pack(b: Builder, x: Any) -> Any:
    if not isinstance(x, Pair):
        return x
    parts = [reshape(b, part, (*x.shape, 1)) for part in (x.real, x.imaginary)]
    return b.map(stored_type(x), lambda *parts: b.position(x.rank).eq(0).where(*parts), *parts)


def _split(b: Builder, x: Any) -> tuple[Any, Any]:
    if isinstance(x, Pair):
        return x.real, x.imaginary
    if isinstance(x, list | tuple):
        halves = [_split(b, each) for each in x]
        return [real for real, _ in halves], [imaginary for _, imaginary in halves]
    return (x, b.full(x, 0)) if isinstance(x, Tensor) else (x.real, x.imag)


def _part_of(out: Type) -> Type:
    return Type(out.shape, out.dtype.to_real())


def _on_each_part(name: str, count: int) -> Lowering:
    """For an op that is linear in its first `count` operands."""

    def lowering(b: Builder, out: Any, *arguments: Any, **keywords: Any) -> Any:
        if isinstance(out, list) or not out.dtype.is_complex:
            raise Unsupported("its result is not one complex tensor")
        columns = zip(*(_split(b, x) for x in arguments[:count]), strict=True)
        lower, rest = LOWERINGS[name], arguments[count:]
        return Pair(
            out.shape, out.dtype, *(lower(b, _part_of(out), *x, *rest, **keywords) for x in columns)
        )

    return lowering


def _elementwise(function: Callable[..., Any]) -> Lowering:
    """`function` takes the parts of an element of each operand."""

    def lowering(b: Builder, out: Type, *operands: Any) -> Any:
        part = _part_of(out)
        flat = [half for x in operands for half in _split(b, x)]

        def element(*given: Any) -> Any:
            wide = [b.scalar(x, torch.promote_types(part.dtype, torch.float32)) for x in given]
            return function(*zip(wide[::2], wide[1::2], strict=True))

        if not out.dtype.is_complex:
            return b.map(out, element, *flat)
        real, imaginary = (b.map(part, lambda *x, i=i: element(*x)[i], *flat) for i in (0, 1))
        return Pair(out.shape, out.dtype, real, imaginary)

    return lowering


def _multiply(x: Parts, y: Parts) -> Parts:
    return x[0] * y[0] - x[1] * y[1], x[0] * y[1] + x[1] * y[0]


def _divide(x: Parts, y: Parts) -> Parts:
    """Scales by the larger part of the divisor, so that no square overflows."""
    (a, b), (c, d) = x, y
    is_flat, is_zero = c.math("absf") >= d.math("absf"), c.eq(0) & d.eq(0)
    ratio = is_zero.where(0, is_flat.where(d / c, c / d))
    scale = is_zero.where(0, is_flat.where(c + d * ratio, d + c * ratio))
    real, imaginary = (
        is_flat.where(a + b * ratio, a * ratio + b),
        is_flat.where(b - a * ratio, b * ratio - a),
    )
    return real / scale, imaginary / scale


def _polar(length: Scalar, angle: Scalar) -> Parts:
    return length * angle.math("cos"), angle.eq(0).where(angle, length * angle.math("sin"))


def _from_parts(b: Builder, out: Type, *parts: Tensor) -> Pair:
    return Pair(out.shape, out.dtype, *(expand(b, part, out.shape) for part in parts))


def _magnitude(b: Builder, out: Type, x: Pair) -> Any:
    return LOWERINGS["aten.hypot"](b, out, x.real, x.imaginary)


_MOVES = "view _unsafe_view squeeze unsqueeze alias detach permute transpose.int t expand repeat"
_MOVES += " slice.Tensor select.int cat flip clone _to_copy index.Tensor index_select neg sum"
COMPLEX_LOWERINGS: dict[str, Lowering] = {
    **{f"aten.{name}": _on_each_part(f"aten.{name}", 1) for name in _MOVES.split()},
    **{f"aten.{name}": _on_each_part(f"aten.{name}", 2) for name in ("add", "sub")},
    "aten.view_as_complex": lambda b, out, x: unpack(b, x, out.dtype),
    "aten.view_as_real": lambda b, out, x: pack(b, x),
    "aten.complex": _from_parts,
    "aten.abs": _magnitude,
    "aten.mul": _elementwise(_multiply),
    "aten.div.Tensor": _elementwise(_divide),
    "aten._conj": _elementwise(lambda x: (x[0], -x[1])),
    "aten._conj_physical": _elementwise(lambda x: (x[0], -x[1])),
    "aten.polar": _elementwise(lambda length, angle: _polar(length[0], angle[0])),
    "aten.exp": _elementwise(lambda x: _polar(x[0].math("exp"), x[1])),
    "aten.angle": _elementwise(lambda x: x[1].math("atan2", x[0])),
}
