"""What the oracles share: their list, their inputs and their comparison."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import ml_dtypes
import numpy as np

TYPES = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "tf32": np.float32,
    "e4m3": ml_dtypes.float8_e4m3fn,
    "e5m2": ml_dtypes.float8_e5m2,
}
# Each oracle runs in a process of its own, so each starts from this seed.
rng = np.random.default_rng(0)


@dataclass
class Oracle:
    name: str
    run: Callable[[], None]
    chips: tuple[int, ...]
    quick: tuple[int, ...]


ORACLES = []


def add(name, run, *arguments, chips=(80, 90), quick=(), **named):
    """`quick` lists the chips on which the oracle belongs to the small set."""
    ORACLES.append(Oracle(name, functools.partial(run, *arguments, **named), chips, quick))


def oracle(**options):
    return lambda run: add(run.__name__, run, **options) or run


def normal(kind, *shape):
    if kind == "i8":
        return rng.integers(-128, 128, shape, np.int8)
    values = rng.standard_normal(shape).astype(TYPES.get(kind, kind))
    if kind == "tf32":
        values.view(np.uint32)[...] &= 0xFFFFE000
    return values


def blank(kind, *shape):
    return np.full(shape, np.nan, TYPES.get(kind, kind))


def wide(array):
    return array.astype(np.float64)


def expect(found, wanted, tolerance=0.0):
    """Each element must be within `tolerance` times its own size plus the typical one."""
    assert found.shape == wanted.shape
    if tolerance:
        wanted = wide(wanted)
        typical = np.sqrt(np.mean(wanted**2))
        np.testing.assert_allclose(wide(found), wanted, tolerance, tolerance * typical)
    else:
        np.testing.assert_array_equal(found, wanted)
