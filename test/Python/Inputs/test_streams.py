"""Streams, threads and graphs that the caller owns, through the driver API as PyTorch uses it."""

import contextlib
import ctypes
import gc
import json
import sys
import types
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import pytest

import family

sys.path.append(str(Path(__file__).parents[2] / "SimCuda/Inputs"))
from driver import GLOBAL, NON_BLOCKING, PER_THREAD, Failure, call, get, start

BLOCKING = 0
RANDOM = np.random.default_rng(0)


def used_bytes():
    free, total = c_size_t(), c_size_t()
    call("MemGetInfo_v2", byref(free), byref(total))
    return total.value - free.value


class OnGpu:
    """A copy of an array in managed memory, offered as another library's CUDA tensor."""

    def __init__(self, values):
        address = get("MemAllocManaged", values.nbytes, 1)
        memory = (ctypes.c_char * values.nbytes).from_address(address)
        self.array = np.frombuffer(memory, values.dtype).reshape(values.shape)
        self.array[...] = values

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream, max_version):
        return self.array.__dlpack__(max_version=max_version)


class Case:
    """An input and an output of the program."""

    def __init__(self, columns):
        self.x, self.y = OnGpu(np.zeros((3, columns), np.int32)), OnGpu(np.zeros(2, np.int32))
        self.renew()

    def renew(self):
        self.x.array[...] = RANDOM.integers(-9, 10, self.x.array.shape)
        self.y.array[...] = -1

    def run(self, program, stream, **options):
        program(self.x, out=self.y, stream=stream, **options)

    def check(self):
        call("CtxSynchronize")
        total = (self.x.array.sum(axis=0) ** 2).sum()
        assert self.y.array.tolist() == [3 * total, 5 * total]


class Graph:
    @contextlib.contextmanager
    def capture(self, stream):
        """As torch.cuda.graph does it: in the global mode, keeping only the executable graph."""
        call("StreamBeginCapture_v2", stream, GLOBAL)
        graph = c_void_p()
        try:
            yield
        finally:
            call("StreamEndCapture", stream, byref(graph))
        self.handle = get("GraphInstantiateWithFlags", graph, 0)
        call("GraphDestroy", graph)

    def check(self, *cases):
        for _ in range(2):
            for case in cases:
                case.renew()
            call("GraphLaunch", self.handle, None)
            for case in cases:
                case.check()

    def destroy(self):
        call("GraphExecDestroy", self.handle)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    start()
    folder = tmp_path_factory.mktemp("squares")
    family.compile(Path(__file__).with_name("squares.mlir"), ptxas="none").save(folder)
    program = json.loads((folder / "program.json").read_text())["program"]
    assert {"temporary", "constant"} <= {each["kind"] for each in program["entries"][0]["buffers"]}
    assert any(each["zeroed"] for kernel in program["kernels"] for each in kernel["workspaces"])
    return folder


@pytest.fixture
def program(bundle):
    gc.collect()
    return family.load(bundle, device="cuda")


def test_warm_up_on_one_stream_and_capture_on_another(program):
    case, graph = Case(5000), Graph()
    case.run(program, get("StreamCreate", NON_BLOCKING))
    case.check()
    stream = get("StreamCreate", NON_BLOCKING)
    with graph.capture(stream):
        case.run(program, stream)
    graph.check(case)


@pytest.mark.parametrize("flags", [BLOCKING, NON_BLOCKING])
def test_a_first_call_and_growth_inside_a_capture(program, flags):
    small, large, graph, stream = Case(40), Case(9000), Graph(), get("StreamCreate", flags)
    with graph.capture(stream):
        small.run(program, stream)
        large.run(program, stream)
    graph.check(small, large)


def test_a_graph_outlasts_larger_calls_and_the_program(bundle):
    small, large, graph = Case(300), Case(9000), Graph()
    stream = get("StreamCreate", NON_BLOCKING)
    gc.collect()
    family.load(bundle, device="cuda")
    before = used_bytes()
    program = family.load(bundle, device="cuda")
    small.run(program, stream)
    with graph.capture(stream):
        small.run(program, stream)
    large.run(program, stream)
    large.check()
    graph.check(small)
    del program
    gc.collect()
    graph.check(small)
    assert used_bytes() > before
    graph.destroy()
    family.load(bundle, device="cuda")
    gc.collect()
    assert used_bytes() == before


def test_a_dead_graph_gives_its_memory_back(program):
    case, stream = Case(5000), get("StreamCreate", NON_BLOCKING)
    case.run(program, stream)
    before = used_bytes()
    for _ in range(3):
        graph = Graph()
        with graph.capture(stream):
            case.run(program, stream)
        graph.destroy()
    case.run(program, stream)
    assert used_bytes() == before


def test_other_work_does_not_spoil_a_capture(bundle, program):
    ours, theirs, graph = Case(50), Case(700), Graph()
    stream, other = get("StreamCreate", NON_BLOCKING), get("StreamCreate", NON_BLOCKING)
    garbage = family.load(bundle, device="cuda")
    ours.run(garbage, stream)
    with graph.capture(stream), ThreadPoolExecutor(1) as thread:
        ours.run(program, stream)
        del garbage
        gc.collect()
        thread.submit(theirs.run, program, other).result()
        with pytest.raises(family.Error, match="only with all its tensors on the GPU"):
            program(np.ones((2, 2), np.int32), stream=stream)
    theirs.check()
    graph.check(ours)


def test_each_thread_has_its_own_temporaries_on_the_per_thread_stream(program):
    cases = [Case(5000) for _ in range(3)]
    cases[0].run(program, None)
    used = [used_bytes()]
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        for thread, case in [(first, cases[1]), (second, cases[2]), (first, cases[1])]:
            thread.submit(case.run, program, PER_THREAD).result()
            case.check()
            used.append(used_bytes())
    assert used[0] < used[1] < used[2] == used[3]


def test_a_reused_handle_is_a_new_stream(program):
    large, small = Case(9000), Case(10)
    first = get("StreamCreate", NON_BLOCKING)
    large.run(program, first)
    held = used_bytes()
    call("StreamDestroy_v2", first)
    second = get("StreamCreate", NON_BLOCKING)
    assert second == first
    small.run(program, second)
    small.check()
    assert used_bytes() < held


def test_the_callers_scratch_memory_serves_calls_and_graphs(program):
    case, graph, stream = Case(5000), Graph(), get("StreamCreate", NON_BLOCKING)
    needed = program.scratch_bytes(case.x)
    assert needed > 4 * 5000
    scratch = OnGpu(np.full(needed + 2, 0xA5, np.uint8))
    whole, scratch.array = scratch.array, scratch.array[1:-1]
    case.run(program, None)
    before = used_bytes()
    case.renew()
    case.run(program, stream, scratch=scratch)
    case.check()
    with graph.capture(stream):
        case.run(program, stream, scratch=scratch)
    scratch.array[...] = 0x5A
    graph.check(case)
    assert used_bytes() == before and whole[0] == whole[-1] == 0xA5
    with pytest.raises(family.Error, match="scratch memory must be on the GPU"):
        case.run(program, stream, scratch=np.empty(needed, np.uint8))


def test_synchronize_waits_for_the_current_stream_of_pytorch(program, monkeypatch):
    """Waiting for a stream that is being captured is an error, which shows which one it was."""
    stream, graph = get("StreamCreate", NON_BLOCKING), c_void_p()
    torch = types.SimpleNamespace(
        cuda=types.SimpleNamespace(is_initialized=lambda: True),
        _C=types.SimpleNamespace(_cuda_getCurrentRawStream=lambda gpu: stream),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    program.synchronize()
    call("StreamBeginCapture_v2", stream, GLOBAL)
    program.synchronize(0)
    with pytest.raises(family.Error, match="STREAM_CAPTURE_UNSUPPORTED"):
        program.synchronize()
    with pytest.raises(Failure, match="INVALIDATED"):
        call("StreamEndCapture", stream, byref(graph))


def test_without_overlap_and_on_one_multiprocessor(bundle):
    case = Case(9000)
    case.run(family.load(bundle, device="cuda", overlap=False, multiprocessors=1), None)
    case.check()
