"""CUDA C++ with its own host code: CUB, CUTLASS, and the features of the language."""

import ctypes
import hashlib
import importlib.util
import os
import subprocess
from pathlib import Path

import numpy as np
from oracle import blank, expect, normal, oracle, rng, wide
from triton_rows import printed

HERE = Path(__file__).parent


def nvcc(inputs, *flags):
    """The output's path. It is kept, because CUTLASS takes a minute to compile."""
    version = subprocess.check_output(["nvcc", "--version"])
    read = [path.read_bytes() for path in (*inputs, HERE / "Buffer.h")]
    key = hashlib.sha256(repr((version, flags, read)).encode()).hexdigest()[:16]
    output = Path(os.environ["ORACLE_CACHE"]) / f"{inputs[0].stem}-{key}.o"
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        partial = output.with_suffix(f".{os.getpid()}")
        command = ["nvcc", "-std=c++17", "-Xcompiler=-fPIC", *flags, *inputs, "-o", partial]
        subprocess.run(command, check=True)
        partial.rename(output)
    return output


def program(name, chip, *flags):
    """Its functions take arrays and integers, and return a cudaError_t."""
    target = f"-gencode=arch=compute_{chip},code=compute_{chip}"
    objects = [nvcc([HERE / f"{name}.cu"], "-c", "-lineinfo", target, *flags)]
    objects += [nvcc([HERE / "Runtime.cpp"], "-c")]
    ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)
    library = ctypes.CDLL(nvcc(objects, "-shared", "-cudart=none", "--no-device-link"))

    def call(function, *arguments):
        arguments = [a.ctypes if isinstance(a, np.ndarray) else a for a in arguments]
        status = getattr(library, function)(*arguments)
        assert status == 0, f"{function} gave the CUDA error {status}"

    return call


@oracle(chips=(90,), quick=(90,))
def cub_reduce():
    call = program("Cub", "90")
    for count in 1000, 100_003:  # One cube, and then two passes.
        x, total = normal(np.float32, count) + 1, blank(np.float32, 1)
        call("sum", x, total, count)
        expect(total, wide(x).sum(keepdims=True), 1e-6)


@oracle(chips=(90,), quick=(90,))
def cub_scan():
    x = rng.integers(-1000, 1000, 400_003, np.int32)
    sums = np.zeros_like(x)
    program("Cub", "90")("scan", x, sums, x.size)
    expect(sums, x.cumsum())


@oracle(chips=(90,))
def cutlass_gemm():
    package = importlib.util.find_spec("cutlass_library").submodule_search_locations[0]
    flags = f"-I{package}/source/include", "-DNDEBUG", "--expt-relaxed-constexpr", "-w"
    m, n, k = 488, 200, 344
    a, b, c = normal("bf16", m, k), normal("bf16", n, k), normal("bf16", m, n)
    wanted = 0.5 * wide(a) @ wide(b).T + 2 * wide(c)
    program("Cutlass", "90a", *flags)("gemm", a, b, c, m, n, k)
    expect(c, wanted, 4e-3)


@oracle(quick=(80,))
def cuda_local_arrays_and_calls():
    x = rng.integers(-999, 999, (70, 12), np.int32)
    y = np.zeros_like(x)
    program("Language", "80")("sortRows", x, y, len(x))
    expect(y, np.sort(x) * np.resize([2, 3, 5], 12) + np.gcd(x[:, :1], x[:, 1:2]))


@oracle(quick=(80,))
def cuda_printf():
    call, lines = program("Language", "80"), []
    with printed(lines):
        call("greet", 3)
    wanted = [f"unit {i:2} of cube: {i / 4:.2f} {-(2**40) - i} {255 + i:#x} A%" for i in range(3)]
    assert sorted(lines) == wanted, lines
