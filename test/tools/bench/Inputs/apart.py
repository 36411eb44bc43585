"""Runs made-up rows whose contenders fail in each way."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

from benchlib import apart
from benchlib.results import Outcome
from benchlib.tools import Failure


def attempt(fates, outcome, announce):
    for name, fate in fates.items():
        if name in outcome.left_out:
            continue
        announce(name)
        if fate == "hangs":
            time.sleep(600)
        if fate == "dies":
            os._exit(3)
        if fate == "faults":
            raise Failure("illegal address")
        outcome.microseconds[name] = 1.0
    announce(apart.NOBODY)


def note_process(outcome, _):
    outcome.points = [os.getpid()]


def start_a_tool(path, _outcome, _announce):
    subprocess.run(["sh", "-c", f"echo $$ > {path}; exec sleep 600"])


def has_ended(path):
    """It may be a zombie, since its parent was killed too."""
    for _ in range(100):
        try:
            if " Z " in Path("/proc", path.read_text().strip(), "stat").read_text():
                return True
        except OSError:
            return True
        time.sleep(0.1)
    return False


if __name__ == "__main__":
    with apart.Worker() as worker:
        for fates in (
            {"a": "faults", "b": "dies", "c": "runs"},
            {"a": "dies", "Family": "hangs"},
            {"Family": "faults", "a": "runs"},
        ):
            outcome = worker.run(partial(attempt, fates), Outcome(1), family_limit=0.5)
            print(list(outcome.microseconds), outcome.left_out, outcome.failure or "ok")
        print("processes:", len({worker.run(note_process, Outcome(1)).points[0] for _ in "ab"}))
        path = Path(sys.argv[1])
        worker.budget = apart.Budget(2)
        try:
            worker.run(partial(start_a_tool, path), Outcome(1))
        except apart.Budget.Spent:
            print("the tool ended with the budget:", path.exists() and has_ended(path))
