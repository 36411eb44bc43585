#!/usr/bin/env python3
"""Checks and times bf16 linear layers beside cuBLAS, on a GPU machine with PyTorch.

Where that machine has no LLVM, first run with --step=compile on one that has, copy the bin
folder and the bundles over, and then run with --step=time.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from linear import Launcher, run_tool, write_linear

SHAPES = [(4096, 4096, 4096), (8192, 8192, 8192), (4096, 14336, 4096)]
# Together the sets of tensors are four times an H100's L2, so none is found there again.
ROTATED_BYTES = 200_000_000
LEAST_CALLS, ROUNDS, PAUSE_SECONDS = 8, 7, 0.03
MAX_RELATIVE_L2 = 4e-3

Tensor = Any
Contender = Callable[[Tensor, Tensor, Tensor], object]


def check(name: str, contender: Contender, x: Tensor, w: Tensor, y: Tensor) -> float:
    """Returns the relative L2 error against f64, or exits if any element is out of bounds."""
    y.fill_(math.nan)
    contender(x, w, y)
    expected = x.double() @ w.double().T
    error = (y.double() - expected).abs()
    # One unit in bf16's last place, and the worst that an f32 accumulator of this size does.
    bound = expected.abs() * 2**-7 + x.shape[1] * expected.std() * 2**-23
    wrong = int((~(error <= bound)).sum())
    relative = float(error.norm() / expected.norm())
    if wrong or not relative < MAX_RELATIVE_L2:
        raise SystemExit(f"{name}: {wrong} wrong elements, relative L2 error {relative:.1e}")
    return relative


def time_in_turns(contenders: dict[str, Contender], sets: list[list[Tensor]]) -> dict[str, float]:
    """The median microseconds a call, from CUDA graphs replayed in turn with a pause between."""
    import torch

    calls = max(len(sets), LEAST_CALLS)
    stream = torch.cuda.Stream()
    graphs = {name: torch.cuda.CUDAGraph() for name in contenders}
    torch.cuda.synchronize()
    for name, contender in contenders.items():
        # Workspaces belong to a stream, and are allocated by the first call on it.
        with torch.cuda.stream(stream):
            contender(*sets[0])
        torch.cuda.synchronize()
        with torch.cuda.graph(graphs[name], stream=stream):
            for call in range(calls):
                contender(*sets[call % len(sets)])

    samples: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, graph in graphs.items():
            time.sleep(PAUSE_SECONDS)
            # The first replay warms up; each event marks the end of one.
            events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
            for event in events:
                graph.replay()
                event.record()
            torch.cuda.synchronize()
            samples[name].append(1000 * events[0].elapsed_time(events[1]) / calls)
    return {name: statistics.median(times) for name, times in samples.items()}


def measure(launcher: Launcher, m: int, n: int, k: int) -> str:
    """A row of the table."""
    import torch

    def family(*tensors: Tensor) -> None:
        launcher.launch([t.data_ptr() for t in tensors], torch.cuda.current_stream().cuda_stream)

    count = min(max(math.ceil(ROTATED_BYTES / (2 * (m * k + n * k + m * n))), 2), 64)
    shapes = ((m, k), (n, k), (m, n))
    sets = [[torch.randn(s, device="cuda").bfloat16() for s in shapes] for _ in range(count)]
    error = check(f"{m} x {n} x {k}", family, *sets[0])
    times = time_in_turns(
        {"cuBLAS": lambda x, w, y: torch.mm(x, w.T, out=y), "Family": family}, sets
    )
    peer, ours = times["cuBLAS"], times["Family"]
    return (
        f"| {m} x {n} x {k} | {peer:.1f} | {ours:.1f} | {2e-6 * m * n * k / ours:.0f} "
        f"| {peer / ours:.3f} | {error:.1e} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of Family's tools, such as build/bin")
    parser.add_argument("--bundles", type=Path, help="where bundles go (bench, beside bin)")
    parser.add_argument("--step", choices=["compile", "time"], help="do only this")
    parser.add_argument("--point", help="compile this instance in place of selection's choice")
    options = parser.parse_args()
    folder = options.bundles or options.bin.resolve().parent / "bench"
    bundles = {(m, n, k): folder / f"linear_{m}x{n}x{k}" for m, n, k in SHAPES}

    if options.step != "time":
        flags = [f"--point={options.point}"] if options.point else []
        for shape, bundle in bundles.items():
            source = write_linear(folder, *shape)
            print(
                run_tool(options.bin / "fam-compile", source, "-o", bundle, *flags).stdout, end=""
            )
    if options.step == "compile":
        return

    launchers = {shape: Launcher(options.bin, bundle) for shape, bundle in bundles.items()}
    try:
        import torch
    except ImportError:
        raise SystemExit("error: timing beside cuBLAS needs PyTorch") from None
    torch.manual_seed(0)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n")
    print("| M x N x K | cuBLAS, us | Family, us | TFLOP/s | cuBLAS / Family | Relative L2 |")
    print("|---|---|---|---|---|---|")
    for shape, launcher in launchers.items():
        print(measure(launcher, *shape), flush=True)


if __name__ == "__main__":
    main()
