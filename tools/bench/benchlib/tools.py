"""Runs and times Family's tools, and prints figures."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path


class Failure(SystemExit):
    """Ends the script with its message, unless something can carry on without the result."""


def explain(error: BaseException) -> str:
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("bin", type=Path, help="the folder of Family's tools, such as build/bin")
    return parser


def run_tool(*command: str | Path) -> subprocess.CompletedProcess[str]:
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode != 0:
        raise Failure(result.stderr.strip() or f"{command[0]} ended with {result.returncode}")
    return result


def show(label: str, figure: str) -> None:
    """Prints a figure in the form that host.py gathers."""
    print(f"{label:<60} | {figure}", flush=True)


def measure(label: str, command: Sequence[str | Path], repeats: int) -> float:
    """Shows the median time and the peak memory of a process, and returns its seconds."""
    seconds, peak_kib = [], 0
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as log:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
            except OSError as error:
                raise Failure(f"cannot run {command[0]}: {error.strerror}") from None
            _, status, usage = os.wait4(process.pid, 0)
            seconds.append(time.perf_counter() - start)
            process.returncode = os.waitstatus_to_exitcode(status)
            peak_kib = max(peak_kib, usage.ru_maxrss)
            if process.returncode != 0:
                log.seek(0)
                raise Failure(f"{' '.join(map(str, command))} failed:\n{log.read()}")
    median = statistics.median(seconds)
    show(label, f"{median * 1e3:,.0f} ms, {peak_kib * 1024 / 1e6:,.0f} MB")
    return median
