"""Builds a row's bundle, reads what is in it, and launches it on a GPU."""

import ctypes
import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .rows import Sizes, write_source
from .tools import Failure, run_tool


def build(tools: Path, workload: str, sizes: Sizes, bundle: Path, flags: Sequence[str]) -> str:
    """Compiles a workload, and returns what the compiler and `ptxas -v` said."""
    bundle.parent.mkdir(parents=True, exist_ok=True)
    source = write_source(workload, sizes, bundle.with_suffix(".mlir"))
    try:
        result = run_tool(tools / "fam-compile", source, "-o", bundle, "--verbose", *flags)
    except Failure:
        # An older bundle must not be timed in place of the one that failed.
        if (bundle / "program.json").is_file():
            shutil.rmtree(bundle)
        raise
    return result.stdout + result.stderr


def summarize_ptxas(log: str) -> str:
    """The registers of each kernel, and any sign of a lost fast path."""
    facts = [f"{count} registers" for count in re.findall(r"Used (\d+) registers", log)]
    facts += [
        f"**spills {size} bytes**" for size in re.findall(r"\b([1-9]\d*) bytes spill st", log)
    ]
    facts += [f"**{code}**" for code in sorted(set(re.findall(r"\bC75\d\d\b", log)))]
    return ", ".join(facts) or "not run"


def read_program(bundle: Path) -> Any:
    try:
        return json.loads((bundle / "program.json").read_text())["program"]
    except (OSError, ValueError, KeyError) as error:
        raise Failure(f"no bundle to run; build it first ({error})") from None


def read_points(bundle: Path) -> list[tuple[str, str]]:
    """The family and the point of each kernel."""
    origins = "\n".join(kernel["origin"] for kernel in read_program(bundle)["kernels"])
    return re.findall(r"^family (\S+), point (\S+)", origins, re.MULTILINE)


def read_result(bundle: Path) -> tuple[list[int], str]:
    """The shape and the element type of the entry's result."""
    entry = read_program(bundle)["entries"][0]
    buffer = entry["buffers"][entry["outputs"][0]]
    return buffer["shape"], buffer["type"]


class Launcher:
    """A bundle on the first GPU, in the CUDA context that PyTorch uses too."""

    def __init__(self, tools: Path, bundle: Path) -> None:
        try:
            self.library = ctypes.CDLL(str(tools.resolve() / "libfamily-bench.so"))
        except OSError as error:
            raise Failure(f"error: {error}") from None
        self.library.familyOpen.restype = self.library.familyLaunch.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.check(self.library.familyOpen(bytes(bundle), ctypes.byref(self.handle)))

    def launch(self, addresses: Sequence[int], stream: int) -> None:
        """Enqueues a call, given the address of each input and then of each result."""
        tensors = (ctypes.c_uint64 * len(addresses))(*addresses)
        count, queue = ctypes.c_size_t(len(addresses)), ctypes.c_uint64(stream)
        self.check(self.library.familyLaunch(self.handle, tensors, count, queue))

    @staticmethod
    def check(problem: bytes | None) -> None:
        if problem is not None:
            raise Failure(f"error: {problem.decode(errors='replace')}")
