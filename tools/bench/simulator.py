#!/usr/bin/env python3
"""Times the simulator with and without its sanitizer, as whole processes."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
COPY = f"zeros={2**25} empty={2**25}"
LAUNCHES = {
    "an empty launch": "copy i32=0 zeros=4 empty=4",
    "copy 32 MiB, 1 byte a thread": f"copy grid={2**17} block=256 i32=1 {COPY}",
    "copy 32 MiB, 16 bytes a thread": f"copy grid={2**13} block=256 i32=16 {COPY}",
    "barriers, 1,024 threads": "exchange grid=64 block=1024 shared=4096 i32=32 i32=1",
    "shared loads, 32 readers a word": "exchange grid=64 block=256 shared=1024 i32=32 i32=32",
    "shared loads, 256 readers a word": "exchange grid=64 block=256 shared=1024 i32=4 i32=256",
    "500,000 global atomics": "histogram grid=2048 block=256 zeros=64",
}
MATMUL = """
func.func @matmul(%a: tensor<NxNxbf16>, %b: tensor<NxNxbf16>) -> tensor<NxNxbf16> {
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : tensor<NxNxbf16>
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : tensor<NxNxbf16>) -> tensor<NxNxbf16>
  %c = linalg.matmul ins(%a, %b : tensor<NxNxbf16>, tensor<NxNxbf16>)
                     outs(%zeros : tensor<NxNxbf16>) -> tensor<NxNxbf16>
  return %c : tensor<NxNxbf16>
}
"""


def measure(command: list[str | Path], runs: int) -> float:
    """The fewest CPU seconds that the command takes."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(runs):
        before = used()
        output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
        if ": error: " in output:
            sys.exit(output)
        times.append(used() - before)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=HERE.parents[1] / "build" / "bin")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    def report(title: str, command: list[str | Path], plain_flag: str) -> None:
        plain = measure([*command, plain_flag], options.runs)
        sanitized = measure(command, options.runs)
        print(f"| {title} | {plain:.2f} | {sanitized:.2f} | {sanitized / plain:.1f} |", flush=True)

    print("| Run | Plain, s | Sanitized, s | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "kernel.mlir"
        for title, launch in LAUNCHES.items():
            source.write_text(f"{(HERE / 'simulator.mlir').read_text()}// LAUNCH: {launch}\n")
            report(title, [options.bin / "sim-launch", source], "plain")
        run: list[str | Path] = [options.bin / "fam-run", "--device=sim"]
        for size in (256, 1024):
            source.write_text(MATMUL.replace("N", str(size)))
            report(f"`fam-run`, bf16 matmul of {size}³", [*run, source], "--sanitize=false")
        example = HERE.parents[1] / "docs" / "examples" / "linear_gelu.mlir"
        report("`fam-run`, `linear_gelu.mlir`", [*run, example], "--sanitize=false")


if __name__ == "__main__":
    main()
