#!/usr/bin/env python3
"""Times the simulator with and without its sanitizer, as whole processes."""

import resource
import tempfile
from pathlib import Path

from benchlib.rows import write_source
from benchlib.tools import Failure, make_parser, run_tool, show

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


def measure(command: list[str | Path], repeats: int) -> float:
    """The fewest CPU seconds that the command takes."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(repeats):
        before = used()
        output = run_tool(*command).stdout
        if ": error: " in output:
            raise Failure(output)
        times.append(used() - before)
    return min(times)


def write_ptx(repeats: int) -> str:
    """A kernel of 8 lines for each repeat, with branches, loads and stores, and an empty one."""
    body = "".join(
        f"ld.global.b32 %r{i}, [at];\nadd.f32 %r{i}, %r{i}, sum;\nsetp.gt.f32 p, %r{i}, 1.0;\n"
        f"@p bra skip{i};\nmul.f32 sum, %r{i}, 0.5;\nadd.s64 at, at, 4;\n"
        f"st.global.b32 [at], sum;\nskip{i}:\n"
        for i in range(repeats)
    )
    return (
        "\n.version 8.0\n.target sm_80\n.address_size 64\n.entry empty() {}\n"
        ".entry kernel(.param .u64 words) {\n"
        f".reg .b32 %r<{repeats}>, sum;\n.reg .b64 at;\n.reg .pred p;\n"
        f"ld.param.u64 at, [words];\nmov.b32 sum, 0;\n{body}}}\n"
    )


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    def report(title: str, command: list[str | Path], plain_flag: str) -> None:
        plain = measure([*command, plain_flag], options.repeats)
        sanitized = measure(command, options.repeats)
        show(title, f"{plain:.2f} s of CPU, {sanitized:.2f} s sanitized")

    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "kernel.mlir"
        for title, launch in LAUNCHES.items():
            source.write_text(f"{(HERE / 'simulator.mlir').read_text()}// LAUNCH: {launch}\n")
            report(title, [options.bin / "sim-launch", source, "opt=3"], "plain")
        for title, launch, sizes in (
            ("load", "empty", (10_000, 100_000, 1_000_000)),
            ("load, compile and run", "kernel zeros=65536", (10_000, 100_000)),
        ):
            for lines in sizes:
                source.write_text(f"// LAUNCH: {launch}{write_ptx(lines // 8)}")
                seconds = measure([options.bin / "sim-launch", source], options.repeats)
                show(f"{title} {lines:,} lines of PTX", f"{seconds:.2f} s of CPU")
        run: list[str | Path] = [options.bin / "fam-run", "--device=sim"]
        for size in (256, 1024):
            write_source("linear", dict.fromkeys("mnk", size), source)
            report(f"`fam-run`, bf16 matmul of {size}³", [*run, source], "--sanitize=false")
        write_source("linear", dict.fromkeys("mnk", 256), source)
        report(
            "`fam-run --check`, bf16 matmul of 256³", [*run, source, "--check"], "--sanitize=false"
        )
        example = HERE.parents[1] / "docs" / "examples" / "linear_gelu.mlir"
        report("`fam-run`, `linear_gelu.mlir`", [*run, example], "--sanitize=false")


if __name__ == "__main__":
    main()
