"""The step `python`: the package on a GPU's tensors, with side streams, captures and threads.

Each case runs on PyTorch's tensors, and on memory from the driver that is offered through DLPack.
"""

import ctypes
import random
from array import array
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_int32, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p
from functools import partial
from typing import Any

from benchlib import cuda
from benchlib.apart import Announce
from benchlib.measure import why_no_cuda_tensors
from benchlib.tools import Failure

from .case import LONG, Case, Finding, Setting, Skip

WIDTH, THREADS = 64, 4
# About 25 ms of a GPU's clock.
DELAY_CYCLES = 50_000_000
# Two launches with a temporary between them, and exact results.
SOURCE = """
!x = tensor<?x64xi32>
func.func @add_column_sums(%x: !x) -> !x {
  %zeros = arith.constant dense<0> : tensor<64xi32>
  %sums = linalg.reduce {arith.addi} ins(%x : !x) outs(%zeros : tensor<64xi32>) dimensions = [0]
  %rows = linalg.broadcast ins(%sums : tensor<64xi32>) outs(%x : !x) dimensions = [0]
  %y = linalg.add ins(%x, %rows : !x, !x) outs(%x : !x) -> !x
  return %y : !x
}
"""


class ManagedTensor(ctypes.Structure):
    """DLManagedTensor, of dlpack.h."""

    _fields_ = [
        ("data", c_void_p),
        *[(name, c_int32) for name in ("device_type", "device_id", "ndim")],
        *[(name, c_uint8) for name in ("code", "bits")],
        ("lanes", c_uint16),
        *[(name, c_void_p) for name in ("shape", "strides")],
        ("byte_offset", c_uint64),
        *[(name, c_void_p) for name in ("manager", "deleter")],
    ]


class DriverTensor:
    CUDA, NAME = 2, b"dltensor"

    def __init__(self, buffer: cuda.Buffer) -> None:
        self.buffer, self.shape = buffer, (c_int64 * 2)(buffer.size // 4 // WIDTH, WIDTH)
        shape = ctypes.addressof(self.shape)
        self.managed = ManagedTensor(buffer.address, self.CUDA, 0, 2, 0, 32, 1, shape)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.CUDA, 0

    def __dlpack__(self, stream: int | None = None) -> object:
        signature = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)
        wrap = signature(("PyCapsule_New", ctypes.pythonapi))
        return wrap(ctypes.addressof(self.managed), self.NAME, None)


class Driver:
    """Streams are named in each call."""

    def __init__(self, gpu: cuda.Session, program: Any) -> None:
        self.gpu, self.program = gpu, program

    def tensor(self, values: list[int]) -> Any:
        return DriverTensor(self.gpu.upload(array("i", values).tobytes()))

    def values(self, tensor: Any) -> list[int]:
        return list(array("i", tensor.buffer.read()))

    def stream(self) -> Any:
        return self.gpu.stream()

    def copy_late(self, to: Any, source: Any, stream: Any) -> None:
        addresses = c_uint64(to.buffer.address), c_uint64(source.buffer.address)
        cuda.call("cuMemcpyAsync", *addresses, c_size_t(to.buffer.size), c_void_p(stream))

    def call(self, x: Any, y: Any, stream: Any) -> None:
        self.program(x, out=y, stream=stream)

    def capture(self, x: Any, y: Any, stream: Any) -> Callable[[], object]:
        return self.gpu.capture(stream, partial(self.call, x, y, stream))


class Torch(Driver):
    """A call goes to PyTorch's current stream, and PyTorch allocates its result."""

    def __init__(self, gpu: cuda.Session, program: Any) -> None:
        import torch

        super().__init__(gpu, program)
        self.torch = torch

    def tensor(self, values: list[int]) -> Any:
        tensor = self.torch.tensor(values, dtype=self.torch.int32).view(-1, WIDTH).cuda()
        cuda.synchronize()
        return tensor

    def values(self, tensor: Any) -> list[int]:
        return list(tensor.flatten().tolist())

    def stream(self) -> Any:
        return self.torch.cuda.Stream()

    def copy_late(self, to: Any, source: Any, stream: Any) -> None:
        with self.torch.cuda.stream(stream):
            self.torch.cuda._sleep(DELAY_CYCLES)
            to.copy_(source)

    def call(self, x: Any, y: Any, stream: Any) -> None:
        with self.torch.cuda.stream(stream):
            y.copy_(self.program(x))

    def capture(self, x: Any, y: Any, stream: Any) -> Callable[[], object]:
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=stream):
            y.copy_(self.program(x))
        replay: Callable[[], object] = graph.replay
        return replay


class Problem:
    """An input, a place for the result, and the right result."""

    def __init__(self, on: Driver, rows: int, seed: int) -> None:
        source = random.Random(seed)
        values = [source.randrange(-999, 999) for _ in range(rows * WIDTH)]
        sums = [sum(values[column::WIDTH]) for column in range(WIDTH)]
        self.on, self.expected = on, [x + sums[at % WIDTH] for at, x in enumerate(values)]
        self.x, self.y = on.tensor(values), on.tensor([0] * len(values))

    def check(self, what: str, y: Any = None) -> None:
        cuda.synchronize()
        found = self.on.values(self.y if y is None else y)
        if wrong := sum(a != b for a, b in zip(found, self.expected, strict=True)):
            raise Failure(f"{what} gave {wrong} wrong elements of {len(found)}")


def side_stream(on: Driver) -> None:
    """The input arrives on the stream just before the call, which must wait for it."""
    first, second, stream = Problem(on, 300, 0), Problem(on, 300, 1), on.stream()
    on.call(first.x, first.y, stream)
    first.check("a call on a side stream")
    on.copy_late(first.x, second.x, stream)
    on.call(first.x, first.y, stream)
    second.check("a call after a copy on its stream", first.y)


def capture(on: Driver) -> None:
    """As PyTorch does it: a warm-up on one stream, and the capture on another."""
    first, second, large = Problem(on, 300, 0), Problem(on, 300, 1), Problem(on, 2000, 2)
    warm, recording = on.stream(), on.stream()
    on.call(first.x, second.y, warm)
    cuda.synchronize()
    replay = on.capture(first.x, first.y, recording)
    replay()
    first.check("a captured call")
    on.call(large.x, large.y, recording)
    large.check("a larger call after a capture")
    on.copy_late(first.x, second.x, warm)
    cuda.synchronize()
    replay()
    second.check("a replay after a larger call", first.y)


def record(on: Driver) -> None:
    first, second = Problem(on, 300, 0), Problem(on, 300, 1)
    replay = on.program.record(first.x, out=first.y)
    first.check("the call that was recorded")
    on.copy_late(first.x, second.x, on.stream())
    cuda.synchronize()
    replay()
    second.check("a recorded call on new contents", first.y)


def threads(on: Driver) -> None:
    problems = [Problem(on, 200 + 150 * index, index) for index in range(THREADS)]
    calls = 2 if cuda.device().simulated else 200

    def repeat(problem: Problem, stream: Any) -> None:
        for _ in range(calls):
            on.call(problem.x, problem.y, stream)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(repeat, problems, [on.stream() for _ in problems]))
    for index, problem in enumerate(problems):
        problem.check(f"thread {index}")


def perform(
    kind: type[Driver], test: Callable[[Driver], None], setting: Setting, _: Finding, __: Announce
) -> None:
    import family

    if kind is Torch and (reason := why_no_cuda_tensors()):
        raise Skip(reason)
    with cuda.session() as gpu:
        program = family.compile(SOURCE, device="cuda", ptxas=setting.ptxas or None)
        test(kind(gpu, program))


def list_cases() -> Iterator[Case]:
    for name, kind in (("dlpack", Driver), ("torch", Torch)):
        for test in (side_stream, capture, record, threads):
            yield Case(f"python/{name}/{test.__name__}", partial(perform, kind, test), LONG)
