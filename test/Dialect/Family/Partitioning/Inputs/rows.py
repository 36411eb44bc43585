"""Prints a line for each partitioning in the JSON of --family-describe on stdin."""

import json
import sys


def spell(answer):
    if answer is None:
        return "none"
    if isinstance(answer, dict):
        return "; ".join(f"{key} {spell(value)}" for key, value in sorted(answer.items())) or "none"
    if isinstance(answer, list):
        return ",".join("?" if item is None else str(item) for item in answer) or "none"
    return str(answer)


for described in json.load(sys.stdin):
    print(described["name"], *(spell(described[query]) for query in sys.argv[1:]), sep=" | ")
