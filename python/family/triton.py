"""Runs Triton and Gluon kernels under fam-sim, on NumPy arrays and CPU tensors.

Call `enable()`, or start a script with `python -m family.triton`; see docs/fam-sim.md.
"""

import ctypes
import functools
import os
import re
import runpy
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np
import triton
from numpy.lib.array_utils import byte_bounds
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils
from triton.compiler import CompiledKernel
from triton.runtime import Autotuner, JITFunction

from family._errors import Error

__all__ = ["Tensor", "enable"]


class Tensor:
    """A NumPy array, with what Triton asks of a tensor. It shares the array's memory."""

    def __init__(self, array: np.ndarray[Any, Any]) -> None:
        if not array.flags.writeable:
            raise Error("a kernel may write to any array, but this one is read-only: pass a copy")
        if not array.dtype.isnative:
            raise Error(f"a kernel cannot read the byte order of {array.dtype.str}")
        self.array, self.dtype, self.shape = array, array.dtype, array.shape

    def data_ptr(self) -> int:
        return self.array.ctypes.data

    def stride(self) -> tuple[int, ...]:
        return tuple(step // self.array.itemsize for step in self.array.strides)

    # The autotuner's `reset_to_zero` and `restore_value` call these three.
    def zero_(self) -> None:
        self.array[...] = 0

    def clone(self) -> "Tensor":
        return Tensor(self.array.copy())

    def copy_(self, other: "Tensor") -> None:
        self.array[...] = other.array


def _adapt(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return Tensor(value)
    if isinstance(value, tuple):
        items = [_adapt(item) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


def _extents(value: Any) -> Iterator[tuple[int, int]]:
    """The host memory behind an argument. A view counts as all of what it views."""
    if isinstance(value, tuple):
        for item in value:
            yield from _extents(item)
    elif isinstance(value, Tensor):
        array: Any = value.array
        while isinstance(array, np.ndarray):
            yield byte_bounds(array)
            array = array.base
    elif hasattr(value, "untyped_storage"):
        storage = value.untyped_storage()
        yield storage.data_ptr(), storage.data_ptr() + storage.nbytes()
    elif hasattr(value, "base"):  # A descriptor, or the result of triton.reinterpret.
        yield from _extents(value.base)


def _disjoint(extents: Iterator[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in sorted(extents):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            # An empty array still needs an address that the driver knows.
            merged.append((start, max(end, start + 1)))
    return [extent for extent in merged if extent[0]]


@functools.cache
def _libcuda() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(function: str, *arguments: Any) -> None:
    if status := getattr(_libcuda(), function)(*arguments):
        text = ctypes.c_char_p()
        _libcuda().cuGetErrorString(status, ctypes.byref(text))
        raise Error((text.value or b"").decode(errors="replace"))


_launching = threading.Lock()


def _launch(launch: Callable[..., None], *arguments: Any) -> None:
    """Lends the arguments' memory to the device for one launch, and waits for it."""
    arguments = _adapt(arguments)
    lent = []
    with _launching:
        try:
            for start, end in _disjoint(_extents(arguments)):
                address = ctypes.c_void_p(start)
                _call("cuMemHostRegister_v2", address, ctypes.c_size_t(end - start), 0)
                lent.append(address)
            launch(*arguments)
            _call("cuCtxSynchronize")
        finally:
            for address in lent:
                _libcuda().cuMemHostUnregister(address)


class _Launcher(CudaLauncher):  # type: ignore[misc]
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.launch: Callable[..., None] = functools.partial(_launch, self.launch)


class _Driver(CudaDriver):  # type: ignore[misc]
    """Triton's driver, which here asks libcuda even if PyTorch is loaded."""

    def __init__(self) -> None:
        self.utils, self.launcher_cls = CudaUtils(), _Launcher

    def get_current_device(self) -> int:
        context = ctypes.c_void_p()
        _call("cuCtxGetCurrent", ctypes.byref(context))
        if not context:
            _call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
            _call("cuCtxSetCurrent", context)
        return 0

    def get_current_stream(self, device: int) -> int:
        return 0

    def get_device_capability(self, device: int) -> tuple[int, int]:
        major, minor = ctypes.c_int(), ctypes.c_int()
        _call("cuDeviceComputeCapability", ctypes.byref(major), ctypes.byref(minor), device)
        return major.value, minor.value

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_device_interface(self) -> NoReturn:
        raise Error("the device is simulated, so nothing can be timed on it")


def _before(owner: type, method: str, prepare: Callable[[Any], None] | None = None) -> None:
    """Makes a method take NumPy arrays, and first pass its object to `prepare`."""
    original = getattr(owner, method)

    @functools.wraps(original)
    def replacement(self: Any, *arguments: Any, **named: Any) -> Any:
        if prepare:
            prepare(self)
        return original(self, *_adapt(arguments), **{k: _adapt(v) for k, v in named.items()})

    setattr(owner, method, replacement)


def _load_ptx(kernel: Any) -> None:
    """Puts the PTX in place of the cubin, whose copy of it has lost the Python lines."""
    if kernel.module is None:
        # LLVM takes each line of inline assembly for one more line of the Python.
        kernel.kernel = re.sub(
            r"(?s)// begin inline asm.*?// end inline asm",
            lambda assembly: re.sub(r"\.loc\s.*", "", assembly[0]),
            kernel.asm["ptx"],
        )


def _tune_without_times(tuner: Any) -> None:
    def run_once(call: Callable[[], None], quantiles: tuple[float, ...]) -> list[float]:
        call()
        return [0.0] * len(quantiles)

    tuner.do_bench, tuner.cache_results = run_once, False


@functools.cache
def enable() -> None:
    """Sends this process's Triton launches to the simulator. It must be under fam-sim."""
    if "FAMILY_SIM" not in os.environ:
        raise Error("this needs the simulated driver: start the program with `fam-sim --`")
    _call("cuInit", 0)
    triton.runtime.driver.set_active(_Driver())
    _before(JITFunction, "run")
    _before(Autotuner, "run", _tune_without_times)
    _before(CompiledKernel, "_init_handles", _load_ptx)


def _main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        sys.exit("usage: fam-sim -- python -m family.triton SCRIPT [ARGUMENT...]")
    # The script must see the module that is enabled, and this copy is `__main__`.
    import family.triton

    try:
        family.triton.enable()
    except Error as error:
        sys.exit(f"error: {error}")
    del sys.argv[0]
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    _main()
