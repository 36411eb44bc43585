"""Triton kernels without products: reductions, scans, atomics, conversions, calls and printing."""

import math
import os
import re
import tempfile
from contextlib import contextmanager

import numpy as np
import triton
import triton.language as tl
from oracle import TYPES, add, blank, expect, normal, oracle, rng, wide


@triton.jit
def softmax_rows(x, y, n, B: tl.constexpr):
    column = tl.arange(0, B)
    at = tl.program_id(0) * n + column
    v = tl.load(x + at, column < n, other=-float("inf")).to(tl.float32)
    e = tl.exp(v - tl.max(v, 0))
    tl.store(y + at, e / tl.sum(e, 0), column < n)


@oracle(quick=(80,))
def softmax():
    x, y = normal("bf16", 5, 1008), blank(np.float32, 5, 1008)
    softmax_rows[5,](x, y, 1008, 1024)
    e = np.exp(wide(x))
    expect(y, e / e.sum(1, keepdims=True), 1e-5)


@triton.jit
def norm_gelu_scan_rows(x, y, total, n, B: tl.constexpr):
    column = tl.arange(0, B)
    at = tl.program_id(0) * n + column
    v = tl.load(x + at, column < n, other=0.0).to(tl.float32)
    v *= tl.rsqrt(tl.sum(v * v, 0) / n + 1e-5)
    v = 0.5 * v * (1 + tl.erf(v * 0.70710678))
    tl.store(y + at, tl.cumsum(v, 0), column < n)
    tl.atomic_add(total, tl.sum(v, 0))


@oracle()
def norm_gelu_scan():
    x, y, total = normal("f16", 5, 1008), blank(np.float32, 5, 1008), np.zeros(1, np.float32)
    norm_gelu_scan_rows[5,](x, y, total, 1008, 1024)
    v = wide(x) / np.sqrt(np.mean(wide(x) ** 2, 1, keepdims=True) + 1e-5)
    v = 0.5 * v * (1 + np.vectorize(math.erf)(v / 2**0.5))
    expect(y, v.cumsum(1), 1e-5)
    expect(total, v.sum().reshape(1), 1e-5)


@triton.jit
def rank_row(x, ordered, counts, largest, N: tl.constexpr):
    v = tl.load(x + tl.arange(0, N))
    tl.store(ordered + tl.arange(0, N), tl.sort(v))
    tl.store(counts + tl.arange(0, 32), tl.histogram(v & 31, 32))
    tl.store(largest, tl.argmax(v, 0))


@oracle()
def sort_histogram_argmax():
    x = rng.integers(-1000, 1000, 256, np.int32)
    ordered, counts, largest = (np.zeros(n, np.int32) for n in (256, 32, 1))
    rank_row[1,](x, ordered, counts, largest, 256)
    expect(ordered, np.sort(x))
    expect(counts, np.bincount(x & 31, minlength=32))
    expect(largest, x.argmax(keepdims=True))


@triton.jit
def add_under_lock(x, total, lock, N: tl.constexpr):
    at = tl.arange(0, N)
    v = tl.load(x + tl.program_id(0) * N + at)
    while tl.atomic_cas(lock, 0, 1) == 1:
        pass
    tl.store(total + at, tl.load(total + at) + v)
    tl.debug_barrier()
    tl.atomic_xchg(lock, 0)


@oracle()
def lock():
    x, total = rng.integers(-(2**40), 2**40, (9, 128)), np.zeros(128, np.int64)
    add_under_lock[9,](x, total, np.zeros(1, np.int32), 128)
    expect(total, x.sum(0))


@triton.jit
def there_and_back(x, narrow, back, N: tl.constexpr):
    at = tl.arange(0, N)
    v = tl.load(x + at).to(narrow.dtype.element_ty)
    tl.store(narrow + at, v)
    tl.store(back + at, v.to(tl.float32))


def convert(kind):
    """Half of the values have so few bits that many are ties, and some are subnormal."""
    x = normal(np.float32, 1024) * np.exp2(rng.integers(-18, 6, 1024), dtype=np.float32)
    x.view(np.uint32)[::2] &= np.uint32(0xFFFFFFFF) << rng.integers(12, 21, 512, np.uint32)
    narrow, back = blank(kind, 1024), blank(np.float32, 1024)
    there_and_back[1,](x, narrow, back, 1024)
    expect(wide(narrow), wide(x.astype(TYPES[kind])))
    expect(wide(back), wide(narrow))


for kind in "f16", "bf16", "e4m3", "e5m2":
    add(f"convert_{kind}", convert, kind, chips=(90,) if kind[0] == "e" else (80, 90))


@triton.jit(noinline=True)
def divide(a, b):
    return a // b, a % b


@triton.jit
def call_divide(x, y):
    at = 2 * tl.program_id(0)
    quotient, rest = divide(tl.load(x + at), tl.load(x + at + 1))
    tl.store(y + at, quotient)
    tl.store(y + at + 1, rest)


@oracle()
def function():
    x, y = rng.integers(1, [10**12, 10**4], (6, 2)), np.zeros((6, 2), np.int64)
    call_divide[6,](x, y)
    expect(y, np.stack(np.divmod(*x.T), 1))


@contextmanager
def printed(lines):
    """Adds to `lines` what the block writes to the descriptor of standard output."""
    with tempfile.TemporaryFile("w+") as file:
        saved = os.dup(1)
        os.dup2(file.fileno(), 1)
        try:
            yield
        finally:
            os.dup2(saved, 1)
        file.seek(0)
        lines += file.read().splitlines()


@triton.jit
def show(x, N: tl.constexpr):
    v = tl.load(x + tl.arange(0, N))
    tl.device_assert(v < 100, "too large")
    tl.device_print("value", v)


@oracle(quick=(80,))
def print_and_assert():
    x, lines = normal(np.float32, 128), []
    with printed(lines):
        show[1,](x, 128, debug=True)
    found = [re.fullmatch(r"pid \(0, 0, 0\) idx \( *(\d+)\) value: (.*)", line) for line in lines]
    assert sorted((int(m[1]), m[2]) for m in found) == [(i, f"{v:f}") for i, v in enumerate(x)]
