"""Prints one of the benchmark's workloads at the sizes given: workload.py NAME SIZE=NUMBER..."""

import sys
from pathlib import Path
from string import Template

name, *sizes = sys.argv[1:]
source = Path(__file__).resolve().parents[3] / "tools/bench/workloads" / f"{name}.mlir.in"
print(Template(source.read_text()).substitute(dict(size.split("=") for size in sizes)))
