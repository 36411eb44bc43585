"""Checks the output of `fam-run --stats`, on standard input, against the least possible traffic.

The least is each argument read once and each result written once. TMA's bytes count as wide
accesses. The argument is the most that a run may move, over the least.
Prints a line for each run.
"""

import math
import re
import sys

SECTOR, WIDEST = 32, 16
ALLOWANCE = float(sys.argv[1])


def size(tensor):
    *extents, element = tensor.split("x")
    return math.prod(map(int, extents)) * int(re.search(r"\d+", element)[0]) // 8


for run in re.split(r"^run @", sys.stdin.read(), flags=re.M)[1:]:
    name, arguments, results = re.match(r"(\w+)\((.*)\) -> \((.*)\)", run).groups()
    least = sum(map(size, f"{arguments}, {results}".split(", ")))
    tables = {
        memory: [
            line.split() for line in re.findall(rf"^  {memory} (?:loads|stores) (.*)", run, re.M)
        ]
        for memory in ("global", "shared")
    }
    moved = sum(int(row[3]) for row in tables["global"]) * SECTOR
    wide = sum(int(row[-1]) * WIDEST + int(row[1]) for row in tables["global"])
    conflicts = sum(int(row[4]) for row in tables["shared"])
    good = moved <= ALLOWANCE * least and wide * ALLOWANCE >= least and conflicts == 0
    print(f"{name}: {'ok' if good else 'WASTEFUL'} ({least=} {moved=} {wide=} {conflicts=})")
