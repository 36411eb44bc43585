"""Sizes and other numbers that may be symbolic: Python's own, or SymPy's expressions."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import sympy
import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true
from torch.utils._sympy.functions import Max, Min

from family._importer.scalars import Scalar

Size = Any
Shape = tuple[Size, ...]
SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
# A size that nothing else is said to equal.
UNKNOWN = sympy.Symbol("unknown", integer=True)


def plain(number: Any) -> Any:
    """Python's number if it is known, and else an expression."""
    if isinstance(number, SYMBOLIC):
        # PyTorch broadcasts a size that its guards show to be 1.
        if isinstance(number, torch.SymInt) and number.node.hint == 1:
            number = 1 if statically_known_true(number == 1) else number.node.expr
        else:
            number = number.node.expr
    if not isinstance(number, sympy.Basic) or number.free_symbols:
        return number
    if number in (sympy.true, sympy.false):
        return bool(number)
    return int(number) if number.is_integer else float(number)


def is_symbolic(number: Any) -> bool:
    return isinstance(number, sympy.Basic)


def dtype_of(expression: Any) -> Any:
    if expression.is_Boolean or expression.is_Relational:
        return torch.bool
    return torch.int64 if expression.is_integer else torch.float64


def is_at_least(left: Size, right: Size) -> bool:
    """Whether that is sure to hold."""
    gap = left - right
    return bool(gap.is_nonnegative if is_symbolic(gap) else gap >= 0)


def from_end(position: Size, size: Size) -> Size:
    """A position that counts from the end if it is negative."""
    if is_at_least(position, 0):
        return position
    return position + size * (1 if is_at_least(-1, position) else Min(1, Max(0, -position)))


def clamp(position: Size, size: Size) -> Size:
    return plain(Min(Max(position, 0), size))


def floor_divide(x: Scalar, y: Any) -> Scalar:
    return x.apply("arith.floordivsi", y)


def _fold(combine: Callable[[Scalar, Scalar], Scalar]) -> Callable[..., Scalar]:
    return lambda *operands: functools.reduce(combine, operands)


# By the name of an expression's class. The operands have one type.
FUNCTIONS: dict[str, Callable[..., Scalar]] = {
    "Add": _fold(operator.add),
    "Mul": _fold(operator.mul),
    "Max": _fold(Scalar.maximum),
    "Min": _fold(Scalar.minimum),
    "And": _fold(operator.and_),
    "Or": _fold(operator.or_),
    "Not": operator.invert,
    "Abs": lambda x: x.maximum(-x),
    "Equality": Scalar.eq,
    "Unequality": Scalar.ne,
    "StrictLessThan": operator.lt,
    "LessThan": operator.le,
    "StrictGreaterThan": operator.gt,
    "GreaterThan": operator.ge,
    **dict.fromkeys(["FloorDiv", "CleanDiv"], floor_divide),
    **dict.fromkeys(["Mod", "PythonMod"], lambda x, y: x - floor_divide(x, y) * y),
    **dict.fromkeys(["ToFloat", "Identity"], lambda x: x),
    **dict.fromkeys(["IntTrueDiv", "FloatTrueDiv"], operator.truediv),
    **dict.fromkeys(["Pow", "FloatPow"], lambda x, y: x.math("powf", y)),
    "OpaqueUnaryFn_sqrt": lambda x: x.math("sqrt"),
    "TruncToFloat": lambda x: x.math("trunc"),
}
