"""Runs made-up rows whose contenders fail in each way."""

import os
import time
from functools import partial

from benchlib import apart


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
            outcome.failure = "illegal address"
            return
        outcome.microseconds[name] = 1.0
    announce(apart.NOBODY)


if __name__ == "__main__":
    apart.FAMILY_LIMIT_SECONDS = 0.5
    for fates in (
        {"a": "faults", "b": "dies", "c": "runs"},
        {"a": "dies", "Family": "hangs"},
        {"Family": "faults", "a": "runs"},
    ):
        outcome = apart.run_apart(partial(attempt, fates), 1)
        print(list(outcome.microseconds), outcome.left_out, outcome.failure or "ok")
