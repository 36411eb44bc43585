"""Runs each pass alone on a module whose lists have been spoilt, and reports crashes.

The module is taken as it is before each pass of the pipeline. Each list in it is given too few
entries, too many, none, and a zero and a negative one. A pass may accept the result or refuse it.
"""

import re
import subprocess
import sys

PIPELINE = [
    "family-instantiate",
    "family-assign-layouts",
    "family-pipeline-stages",
    "family-check-convergence",
    "family-summarize-body",
    "convert-family-to-gpu",
    "convert-family-to-nvvm",
]
OTHERS = ["convert-linalg-to-family", "family-select", "family-describe", "family-serialize"]
LIST = re.compile(r"(\w+ ?=? ?\[|<\[|array<i\d+: )([^][<>]+)([]>])")
NUMBER = re.compile(r"(?<![\w.])\d+")


def spoil(entries):
    parts = entries.split(", ")
    yield ", ".join(parts[:-1])
    yield ", ".join([*parts, parts[-1]])
    yield ""
    for number in NUMBER.finditer(entries):
        for value in ("0", "-1"):
            yield entries[: number.start()] + value + entries[number.end() :]


def mutants(text, seen):
    """Every use of a list changes at once, so that types still agree and a pass is reached."""
    for before, entries, after in sorted(set(LIST.findall(text)) - seen):
        seen.add((before, entries, after))
        for other in sorted(set(spoil(entries))):
            change = (before + entries + after, before + other + after)
            yield " -> ".join(change), text.replace(*change)


def run(name, modules):
    command = ["fam-opt", f"--{name}", "--split-input-file", "--mlir-print-op-generic"]
    text = "\n// -----\n".join(modules)
    return subprocess.run(command, input=text, capture_output=True, text=True, check=False)


def report_crashes(name, cases):
    if run(name, [module for _, module in cases]).returncode in (0, 1):
        return
    if len(cases) == 1:
        print(f"--{name} crashes on: {cases[0][0]}")
        return
    report_crashes(name, cases[: len(cases) // 2])
    report_crashes(name, cases[len(cases) // 2 :])


def main():
    with open(sys.argv[1]) as source:
        text = run("verify-each", [source.read()]).stdout
    stages, seen, count = [], set(), 0
    for name in PIPELINE:
        stages.append((f"the input of --{name}", text))
        cases = list(mutants(text, seen if "convert" not in name else set()))
        count += len(cases)
        if cases:
            report_crashes(name, cases)
        result = run(name, [text])
        assert result.returncode == 0, result.stderr
        text = result.stdout
    # Out of order, too.
    for name in PIPELINE + OTHERS:
        report_crashes(name, stages)
    print(f"tried {count} malformed modules")


main()
