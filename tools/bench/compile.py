#!/usr/bin/env python3
"""Times linalg to PTX, pass by pass, for a 4096^3 linear layer, and a 256^3 simulator run."""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from linear import run_tool, write_linear


def time_passes(tool: Path, source: Path, bundle: Path) -> Counter[str]:
    """The microseconds of each top-level step of one compilation, and their "Total"."""
    flags = ["--chip=sm_90a", "--ptxas=none", "--mlir-disable-threading"]
    flags += ["--mlir-timing", "--mlir-output-format=json"]
    times: Counter[str] = Counter()
    for step in json.loads(run_tool(tool, source, "-o", bundle, *flags).stderr):
        times[step["name"]] += round(1e6 * step["wall"]["duration"])
    return times


def time_command(rounds: int, *command: str | Path) -> float:
    """The median seconds of a whole process."""
    samples = []
    for _ in range(rounds):
        start = time.perf_counter()
        run_tool(*command)
        samples.append(time.perf_counter() - start)
    return statistics.median(samples)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bin", type=Path, help="the folder of Family's tools, such as build/bin")
    parser.add_argument("--rounds", type=int, default=5, help="figures are medians of this many")
    options = parser.parse_args()
    compiler, runner, rounds = options.bin / "fam-compile", options.bin / "fam-run", options.rounds

    with tempfile.TemporaryDirectory() as scratch:
        large, small = (write_linear(Path(scratch), size, size, size) for size in (4096, 256))
        bundle = Path(scratch) / "bundle"
        samples = [time_passes(compiler, large, bundle) for _ in range(rounds)]
        print("| linalg to PTX, 4096 x 4096 x 4096 | ms |\n|---|---|")
        for name in samples[0]:
            print(f"| {name} | {statistics.median(s[name] for s in samples) / 1000:.1f} |")

        print("\n| Whole command | s |\n|---|---|")
        compile_large: list[str | Path] = [compiler, large, "--chip=sm_90a", "-o", bundle]
        run_small: list[str | Path] = [runner, small, "--device=sim", "--check"]
        for title, command in {
            "fam-compile, 4096^3, PTX only": [*compile_large, "--ptxas=none"],
            "fam-compile, 4096^3, with ptxas": compile_large,
            "fam-run --check, 256^3, simulator": run_small,
            "the same with --sanitize=false": [*run_small, "--sanitize=false"],
        }.items():
            print(f"| {title} | {time_command(rounds, *command):.2f} |", flush=True)


if __name__ == "__main__":
    main()
