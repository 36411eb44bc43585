"""Runs suite.py with made-up times in place of a GPU's. Row 3 hangs."""

import time

import suite
from benchlib.cuda import Device


def measure(_tools, _bundle, _workload, _sizes, _timed, outcome, _announce):
    time.sleep(600 if outcome.number == 3 else 0)
    outcome.microseconds = {"Family": 1.0, outcome.row.peer: 2.0}


if __name__ == "__main__":
    suite.measure, suite.describe_machine = measure, lambda: "made up"
    suite.cuda.device = lambda: Device("made up", 0, 0, 0)
    suite.main()
