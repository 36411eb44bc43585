"""user_of_triton.py NAME: a script that knows nothing of Family."""

import sys

import numpy as np
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import ampere

x = np.arange(100, dtype=np.float32)


@triton.jit
def double(x, y, n, B: tl.constexpr):
    at = tl.program_id(0) * B + tl.arange(0, B)
    # STRAY: RAISED: {{.*}}user_of_triton.py:[[#@LINE+2]]:{{.*}} out-of-bounds load
    # STRAY: error: {{.*}}user_of_triton.py:[[#@LINE+1]]:{{.*}} out-of-bounds load
    v = tl.load(x + at, at < n)
    # ASSERT: error: {{.*}}user_of_triton.py:[[#@LINE+1]]:{{.*}}ninety-nine
    tl.device_assert(v != 99, "ninety-nine", mask=at < n)
    tl.store(y + at, 2 * v, at < n)


def views():
    """Two views of one array, and neither is aligned to 16 bytes."""
    double[1,](x[1:], y=x[51:], n=40, B=64)
    assert x.tolist() == [*range(51), *range(2, 82, 2), *range(91, 100)]


def tuned():
    """The first configuration wins, and the array is restored after each trial."""
    configs = [triton.Config({"B": size}) for size in (64, 32)]
    kernel = triton.autotune(configs, key=["n"], restore_value=["y"], cache_results=True)(double)
    kernel[lambda meta: (triton.cdiv(100, meta["B"]),)](x, x, 100)
    assert kernel.best_config.kwargs == {"B": 64} and x.tolist() == [*range(0, 200, 2)]


def tensors():
    import torch

    device = triton.runtime.driver.active.get_active_torch_device()
    a = torch.randn(100, dtype=torch.bfloat16, device=device)
    b = torch.zeros_like(a)
    double[2,](a[3:], b, 97, 64)
    assert torch.equal(b[:97], 2 * a[3:]) and not b[97:].any()


def stray():
    double[1,](x, np.zeros(128, np.float32), 101, 128)


def assertion():
    double[1,](x, x, 100, 128, debug=True)


def read_only():
    double[1,](x, np.broadcast_to(x, (2, 100)), 100, 128)


@gluon.jit
def copy_without_wait(x):
    threads: gl.constexpr = gl.BlockedLayout([1], [32], [4], [0])
    at = x + gl.arange(0, 128, threads)
    tile = gl.allocate_shared_memory(gl.float32, [128], gl.SwizzledSharedLayout(1, 1, 1, [0]))
    ampere.async_copy.async_load(tile, at)
    # RACE: error: {{.*}}user_of_triton.py:[[#@LINE+1]]:{{.*}} race{{.*}}.py:[[#@LINE-1]]:
    gl.store(at, tile.load(threads))


def race():
    copy_without_wait[1,](np.ones(128, np.float32))


for name in sys.argv[1:]:
    try:
        globals()[name]()
    except AssertionError:
        raise
    except Exception as error:
        sys.exit(f"RAISED: {error}")
