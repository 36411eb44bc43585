"""Checks Family and its peers on a row, and times them in turns."""

import math
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy
import torch
from torch import Tensor

from . import triton_linear
from .apart import NOBODY, Announce
from .bundles import Launcher, build, read_points, read_result
from .cases import CASES, Case, Thunk
from .results import FAMILY, Outcome
from .tools import Failure, explain, run_tool

# Together the sets of tensors are four times an H100's L2, so none is found there again.
ROTATED_BYTES = 200_000_000
LEAST_SETS, MOST_SETS, LEAST_CALLS = 2, 64, 8
ROUNDS, PAUSE_SECONDS = 7, 0.03
# Peers may round what they compute along the way to bf16.
PEER_LENIENCE = 3
TYPES = {"bf16": torch.bfloat16, "f32": torch.float32, "i32": torch.int32}


def check_l2(found: Tensor, expected: Tensor, limit: float) -> float:
    error = float((found.double().reshape(expected.shape) - expected).norm() / expected.norm())
    if not error <= limit:
        raise Failure(f"the relative L2 error is {error:.1e}, above {limit:.1e}")
    return error


def check_elements(found: Tensor, expected: Tensor, case: Case) -> None:
    row_rms = expected.square().mean(-1, keepdim=True).sqrt()
    bound = case.relative * expected.abs() + case.slack * row_rms
    wrong = ~((found.double().reshape(expected.shape) - expected).abs() <= bound)
    if wrong.any():
        first = wrong.nonzero()[0].tolist()
        raise Failure(f"{int(wrong.sum())} of {wrong.numel()} elements are wrong, from {first}")


@contextmanager
def turn_of(name: str, announce: Announce) -> Iterator[None]:
    """Makes sure that a fault of the GPU's is laid at the right contender's door."""
    synchronize = torch.cuda.synchronize if torch.cuda.is_initialized() else lambda: None
    synchronize()
    announce(name)
    yield
    synchronize()
    announce(NOBODY)


def check(case: Case, found: Tensor, outcome: Outcome, announce: Announce) -> Tensor:
    """Fails unless `found` is right, notes which peers are, and returns the reference."""
    expected = torch.atleast_1d(case.expect().double())
    check_elements(found, expected, case)
    outcome.errors[FAMILY] = check_l2(found, expected, case.max_l2)
    for name, peer in case.peers.items():
        if name in outcome.left_out:
            continue
        with turn_of(name, announce):
            try:
                outcome.errors[name] = check_l2(peer(), expected, PEER_LENIENCE * case.max_l2)
            except (Exception, Failure) as error:
                outcome.left_out[name] = explain(error)
    return expected


def simulate(tools: Path, bundle: Path, outcome: Outcome, announce: Announce) -> None:
    """Checks the bundle's point at the row's small sizes, beside the peers on the CPU."""
    torch.manual_seed(0)
    row = outcome.row
    case = CASES[row.workload](**row.small_sizes)
    points = [f"--point={point}" for _, point in read_points(bundle)]
    with tempfile.TemporaryDirectory() as scratch:
        small, result = Path(scratch, "small"), Path(scratch, "result.npy")
        flags = ["--chip=sm_90a", "--ptxas=none", *(points if len(points) == 1 else [])]
        build(tools, row.workload, row.small_sizes, small, flags)
        inputs = []
        for index, tensor in enumerate(case.inputs):
            path = Path(scratch, f"{index}.npy")
            numpy.save(path, (tensor.float() if tensor.is_floating_point() else tensor).numpy())
            inputs.append(f"--input={path}")
        run_tool(tools / "fam-run", small, "--device=sim", *inputs, f"--output={result}")
        check(case, torch.from_numpy(numpy.load(result)), outcome, announce)


def capture(calls: Sequence[Thunk], count: int, stream: torch.cuda.Stream) -> torch.cuda.CUDAGraph:
    """Returns a graph that makes `count` of `calls`, round and round."""
    # Workspaces belong to a stream, and are allocated by the first call on it.
    with torch.cuda.stream(stream):
        calls[0]()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    # A result is held for a whole round, so that results rotate as inputs do.
    results: dict[int, Tensor] = {}
    with torch.cuda.graph(graph, stream=stream):
        for index in range(count):
            results[index % len(calls)] = calls[index % len(calls)]()
    return graph


def time_in_turns(contenders: dict[str, list[Thunk]], outcome: Outcome, announce: Announce) -> None:
    """Notes each contender's median time a call. Each has one call for each set of tensors."""
    count = max(len(contenders[FAMILY]), LEAST_CALLS)
    stream = torch.cuda.Stream()
    graphs = {}
    for name, calls in contenders.items():
        with turn_of(name, announce):
            graphs[name] = capture(calls, count, stream)
    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            time.sleep(PAUSE_SECONDS)
            # The first replay warms up; each event marks the end of one.
            events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
            with turn_of(name, announce):
                for event in events:
                    graph.replay()
                    event.record()
            samples[name].append(1000 * events[0].elapsed_time(events[1]) / count)
    outcome.microseconds = {name: statistics.median(times) for name, times in samples.items()}


def measure(tools: Path, bundle: Path, outcome: Outcome, announce: Announce) -> None:
    """Checks and times the row on the first GPU."""
    launcher = Launcher(tools, bundle)
    shape, element = read_result(bundle)

    def family(case: Case, result: Tensor | None = None) -> Tensor:
        if result is None:
            result = torch.empty(shape, dtype=TYPES[element], device="cuda")
        addresses = [tensor.data_ptr() for tensor in (*case.inputs, result)]
        launcher.launch(addresses, torch.cuda.current_stream().cuda_stream)
        return result

    def make_case() -> Case:
        with torch.device("cuda"):
            return CASES[outcome.row.workload](**outcome.row.sizes)

    def family_afresh(case: Case) -> Tensor:
        poison = math.nan if TYPES[element].is_floating_point else -1
        result = torch.full(shape, poison, dtype=TYPES[element], device="cuda")
        with turn_of(FAMILY, announce):
            return family(case, result)

    torch.manual_seed(0)
    first = make_case()
    result = family_afresh(first)
    expected = check(first, result, outcome, announce)

    size = sum(tensor.nbytes for tensor in (*first.inputs, result))
    count = min(max(math.ceil(ROTATED_BYTES / size), LEAST_SETS), MOST_SETS)
    cases = [first, *(make_case() for _ in range(count - 1))]
    contenders: dict[str, list[Thunk]] = {FAMILY: [partial(family, case) for case in cases]}
    for name in first.peers:
        if name not in outcome.left_out:
            contenders[name] = [case.peers[name] for case in cases]
    time_in_turns(contenders, outcome, announce)
    # The replays have used the kernel's workspaces many times since the check.
    check_elements(family_afresh(first), expected, first)


def describe_gpu() -> str:
    if not torch.cuda.is_available():
        raise Failure("error: PyTorch finds no GPU; --step=simulate checks the rows without one")
    name = torch.cuda.get_device_name()
    return f"{name}, PyTorch {torch.__version__}, Triton {triton_linear.VERSION}"
