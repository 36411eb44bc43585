#!/usr/bin/env python3
"""Builds the suite's rows, checks them on a GPU, and times them beside their peers.

Where the GPU's machine has no LLVM, run --step=build on one that has, copy the bin folder and
the bench folder beside it over, and run --step=time there.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType

from benchlib import chart
from benchlib.apart import Announce, run_apart
from benchlib.bundles import build, read_points, summarize_ptxas
from benchlib.results import (
    Outcome,
    Results,
    label,
    print_cells,
    print_header,
    print_problems,
    print_table,
)
from benchlib.rows import ROWS
from benchlib.tools import Failure, explain, make_parser

Action = Callable[[Path, Path, Outcome, Announce], None]


def parse_rows(text: str) -> list[int]:
    """Reads a list such as 1-4,27."""
    numbers: set[int] = set()
    for item in text.split(","):
        ends = [int(end) if end.strip().isdecimal() else 0 for end in item.split("-")]
        if len(ends) > 2 or ends != sorted(ends) or not all(end in ROWS for end in ends):
            raise argparse.ArgumentTypeError(f"'{item}' is no row or range from 1 to {len(ROWS)}")
        numbers.update(range(ends[0], ends[-1] + 1))
    return sorted(numbers)


def import_race() -> ModuleType:
    try:
        from benchlib import race
    except ImportError as error:
        raise Failure(f"error: this step needs PyTorch, Triton and NumPy: {error}") from None
    return race


class Suite:
    """Each step goes on past a row that fails, and returns whether none did."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.folder: Path = options.folder or options.bin.resolve().parent / "bench"
        self.results: Path = options.results or self.folder / "results.json"

    def bundle(self, number: int) -> Path:
        return self.folder / f"{number:02}_{ROWS[number].workload}"

    def attempt(self, action: Action, outcome: Outcome, announce: Announce) -> None:
        bundle = self.bundle(outcome.number)
        try:
            outcome.points = [point for _, point in read_points(bundle)]
            action(self.options.bin, bundle, outcome, announce)
        except (Exception, Failure) as error:
            outcome.failure = explain(error)

    def build(self) -> bool:
        flags = [
            f"--{name}={value}"
            for name in ("chip", "manifest", "point", "ptxas")
            if (value := getattr(self.options, name))
        ]
        print_header(["#", "Workload", "Family", "Point", "`ptxas -v`", "Peer", "Target"])
        failed = []
        for number in self.options.rows:
            row, bundle = ROWS[number], self.bundle(number)
            try:
                log = build(self.options.bin, row.workload, row.sizes, bundle, flags)
                points = read_points(bundle)
                built = [", ".join(f"`{names[i]}`" for names in points) for i in (0, 1)]
                built.append(summarize_ptxas(log))
            except Failure as error:
                failed.append(Outcome(number, failure=str(error)))
                built = ["**does not build**", "-", "-"]
            print_cells([number, label(row), *built, row.peer, f"{row.target:.2f}"])
        return self.conclude("Built", failed)

    def simulate(self) -> bool:
        os.environ["TRITON_INTERPRET"] = "1"
        race = import_race()
        print_header(["#", "Workload", "Sizes", "Point", "Relative L2 error"])
        failed = []
        for number in self.options.rows:
            outcome = Outcome(number)
            self.attempt(race.simulate, outcome, lambda _: None)
            sizes = " ".join(f"{name}={size}" for name, size in outcome.row.small_sizes.items())
            errors = [f"{name} {error:.1e}" for name, error in outcome.errors.items()]
            if outcome.failure or outcome.left_out:
                failed.append(outcome)
                errors.append("**failed**")
            points = ", ".join(outcome.points)
            print_cells([number, outcome.row.workload, sizes, points, "; ".join(errors)])
        return self.conclude("Checked", failed)

    def conclude(self, verb: str, failed: list[Outcome]) -> bool:
        print_problems(failed)
        count = len(self.options.rows)
        print(f"\n{verb} {count - len(failed)} of {count} rows.\n", flush=True)
        return not failed

    def time(self) -> bool:
        # So that torch.compile leaves no workers running while a row is timed.
        os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
        os.environ.pop("TRITON_INTERPRET", None)
        race = import_race()
        results = Results(race.describe_gpu(), [])
        for number in self.options.rows:
            print(f"row {number}: {ROWS[number].title}", file=sys.stderr, flush=True)
            results.outcomes.append(run_apart(partial(self.attempt, race.measure), number))
            results.write(self.results)
        return self.report()

    def report(self) -> bool:
        results = Results.read(self.results)
        print_table(results)
        picture = self.results.with_suffix(".svg")
        picture.write_text(chart.draw(results), encoding="utf-8")
        print(f"\nwrote {picture}")
        return not any(outcome.problem() for outcome in results.outcomes)


def main() -> None:
    steps = {
        step.__name__: step for step in (Suite.build, Suite.simulate, Suite.time, Suite.report)
    }
    parser = make_parser(__doc__)
    parser.add_argument(
        "--step", choices=steps, action="append", help="do this; may be repeated (build, time)"
    )
    parser.add_argument("--rows", type=parse_rows, default=list(ROWS), help="such as 1-4,27 (all)")
    parser.add_argument("--folder", type=Path, help="where bundles go (bench, beside bin)")
    parser.add_argument("--results", type=Path, help="the file of times (FOLDER/results.json)")
    for name in ("chip", "manifest", "point", "ptxas"):
        parser.add_argument(f"--{name}", help="as for fam-compile")
    options = parser.parse_args()
    suite = Suite(options)
    try:
        passed = [steps[name](suite) for name in options.step or ["build", "time"]]
    except OSError as error:
        raise Failure(f"error: {error}") from None
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
