#!/usr/bin/env python3
"""Runs clang-tidy on a built tree, skipping the files that passed and have not changed."""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIDY = "clang-tidy-22"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def read_includes(build: Path) -> dict[str, list[Path]]:
    """For each object file that was built, the project's files that went into it."""
    includes = {}
    for record in output_of("ninja", "-C", build, "-t", "deps").strip().split("\n\n"):
        heading, *names = record.splitlines()
        paths = (Path(os.path.normpath(build / name.strip())) for name in names)
        includes[heading.partition(": #deps")[0]] = [
            path
            for path in paths
            if path.suffix != ".pch" and (path.is_relative_to(ROOT) or path.is_relative_to(build))
        ]
    return includes


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a folder in which everything has been built")
    parser.add_argument("files", type=Path, nargs="*", help="sources to check (all of them)")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    build = options.build.resolve()
    plugin = build / "tools/devtools/libFamilyTidyPlugin.so"
    passed = build / "tidy-passed"
    passed.mkdir(exist_ok=True)

    commands = {
        Path(entry["file"]): entry["command"]
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    sources = [path.resolve() for path in options.files] or [
        path for path in commands if not path.is_relative_to(build)
    ]
    includes = read_includes(build)
    settings = [output_of(TIDY, "--version"), digest(ROOT / ".clang-tidy"), digest(plugin)]

    def check(source: Path) -> bool:
        words = shlex.split(commands[source])
        used = includes.get(words[words.index("-o") + 1], [])
        inputs = [*settings, commands[source], *map(digest, used)]
        mark = passed / hashlib.sha256("\n".join(inputs).encode()).hexdigest()
        if mark.exists():
            return True
        command = [TIDY, f"--load={plugin}", f"-p={build}", "--quiet", str(source)]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, end="", flush=True)
        elif source in used:  # Otherwise it was never built, and its includes are unknown.
            mark.touch()
        return result.returncode == 0

    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(check, sources))
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
