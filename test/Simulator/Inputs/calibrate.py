"""`calibrate.py DIR right|mutants`: runs kernels that are right on an H100."""

import functools
import random
import re
import sys

from harness import Folder, dot_rows, judge, matrix, softmax, transpose
from hopper_kernels import KERNELS

folder = Folder(sys.argv[1])
generator = random.Random(1)
BF16_ROUNDING = 2**-8


def tensor(kind, rows, box_rows):
    size = 1 if kind == "e4m3" else 2
    shape = f"{len(rows[0])},{len(rows)}:{128 // size},{box_rows}"
    return f"{folder.input(kind, rows)} map={size}:{shape}:128"


def result(rows, columns):
    return f"empty={2 * rows * columns} save=out map=2:{columns},{rows}:64,64:128"


@functools.cache
def product(m, n, k):
    a, b = matrix(generator, m, k), matrix(generator, n, k)
    return a, b, dot_rows(a, b)


def gemm(name, text, extra, m=136, n=264, k=336):
    """Tails on every axis, more steps than stages, and more tiles than cubes."""
    a, b, expected = product(m, n, k)
    kind = "e4m3" if name == "gemm_fp8" else "bf16"
    cluster = 1 if name == "gemm_no_cluster" else 2
    b = transpose(b) if name == "gemm_b_row_major" else b
    words = (
        f"grid=2 block=384 cluster={cluster} shared=229504 {tensor(kind, a, 128)} "
        f"{tensor(kind, b, 64)} {result(m, n)} i32={m} i32={n} i32={k} {extra}"
    )
    return judge(folder.launch(text, words, "bf16"), expected, BF16_ROUNDING)


@functools.cache
def heads(length):
    q, k, v = (matrix(generator, length, 128) for _ in range(3))
    return q, k, v, [[s / 128**0.5 for s in row] for row in dot_rows(q, k)]


@functools.cache
def attend(length, causal):
    *_, v, scores = heads(length)
    weights = [softmax(row[: i + 1] if causal else row) for i, row in enumerate(scores)]
    return dot_rows(weights, transpose(v))


def attention(name, text, extra, length=256):
    maps = " ".join(tensor("bf16", x, 128) for x in heads(length)[:3])
    words = (
        f"grid={length // 128} block=384 shared=163968 {maps} "
        f"{result(length, 128)} i32={length} {extra}"
    )
    expected = attend(length, name == "attention_causal")
    # The probabilities are rounded to bf16, and the values are below 2.
    return judge(folder.launch(text, words, "bf16"), expected, BF16_ROUNDING, BF16_ROUNDING)


def skinny(name, text, extra, m=5, n=128, k=1024):
    """Three cubes share two tiles, so both are merged by last arrival."""
    x, w, expected = product(m, n, k)
    words = (
        f"grid=3 block=160 shared=102528 {tensor('bf16', w, 64)} {tensor('bf16', x, 16)} "
        f"empty={2 * m * n} save=out empty=24576 zeros=8 i32={m} i32={n} i32={k} {extra}"
    )
    return judge(folder.launch(text, words, "bf16"), expected, BF16_ROUNDING)


def softmax_rows(name, text, extra):
    x = matrix(generator, 3, 4096)
    words = (
        f"grid=3 block={name[8:]} shared=256 {folder.input('bf16', x)} empty=24576 save=out {extra}"
    )
    return judge(
        folder.launch(text, words, "bf16"), [softmax(row) for row in x], BF16_ROUNDING + 1e-5
    )


def warp_mma(name, text, extra):
    a, b, expected = product(16, 8, 16)
    inputs = f"{folder.input('bf16', a)} {folder.input('bf16', transpose(b))}"
    words = f"block=32 shared=1024 {inputs} empty=512 save=out {extra}"
    return judge(folder.launch(text, words, "f32"), expected)


RUNNERS = {
    "gemm": gemm,
    "attention": attention,
    "skinny": skinny,
    "softmax": softmax_rows,
    "warp": warp_mma,
}


def run(title, name, pattern="^", replacement="", extra=""):
    text, count = re.subn(pattern, replacement, KERNELS[name]())
    assert count, f"{name} has no '{pattern}'"
    print(f"{title}: {RUNNERS[name.split('_')[0]](name, text, f'opt=3 {extra}')}", flush=True)


if sys.argv[2] == "right":
    for seed, name in enumerate(KERNELS):
        run(name, name, extra=f"seed={seed}")
else:
    # Both operands' descriptors name the 64-byte swizzle.
    run(
        "swizzle",
        "gemm",
        str(1 << 62 | 64 << 32 | 1 << 16),
        str(-(1 << 63) | 64 << 32 | 1 << 16),
        "plain",
    )
    # Each wait names the other parity.
    flipped = (
        r"%not\3 = arith.constant 1 : i32\n%other\3 = arith.xori \2, %not\3 : i32\n\1%other\3, %\3"
    )
    run("parity", "gemm", r"(nvvm.mbarrier.try_wait.parity %\w+, )(%\w+), %(\w+)", flipped)
    last_wait = r"(?s)^(.*)nvvm.mbarrier.try_wait.parity [^\n]*"
    run("mbarrier wait", "gemm", last_wait, r"\1")
    run("mbarrier wait, plain", "gemm", last_wait, r"\1", "plain")
    run("wgmma wait in the loop", "gemm", "nvvm.wgmma.wait.group.sync.aligned 1")
    run("last wgmma wait", "gemm", "nvvm.wgmma.wait.group.sync.aligned 0", extra="plain")
    run("bulk-store wait", "gemm", r"nvvm.cp.async.bulk.wait_group 1 \{read\}")
    run(
        "bulk-store wait, plain", "gemm", r"nvvm.cp.async.bulk.wait_group 1 \{read\}", extra="plain"
    )
    run("last bulk-store wait", "gemm", r"nvvm.cp.async.bulk.wait_group 0 \{read\}")
    run("proxy fence", "gemm", "nvvm.fence.proxy .*")
    run("last cluster barrier", "gemm", "nvvm.cluster.arrive\nnvvm.cluster.wait\n(?=llvm.return)")
    run("registers", "gemm", "increase 232", "increase 240")
    run("atomic order", "skinny_plain", "atom.acq_rel", "atom.relaxed")
    run("cp.async wait", "warp_mma", "nvvm.cp.async.wait.group 0", extra="plain")
