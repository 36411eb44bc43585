"""Runs a row in a process of its own, since a kernel that faults or hangs ruins its context."""

import multiprocessing
from collections.abc import Callable
from multiprocessing.connection import Connection

from .results import FAMILY, Outcome

# A peer may have to compile first; a kernel of Family's that takes this long hangs.
LIMIT_SECONDS, FAMILY_LIMIT_SECONDS = 300.0, 60.0
NOBODY = ""

Announce = Callable[[str], None]
"""Takes the name of the contender that runs from now on, or NOBODY."""
Attempt = Callable[[Outcome, Announce], None]
"""Fills in an outcome. It must skip the peers that are left out already."""


def attempt_and_send(attempt: Attempt, outcome: Outcome, pipe: Connection) -> None:
    attempt(outcome, pipe.send)
    pipe.send(outcome)


def run_once(attempt: Attempt, outcome: Outcome) -> tuple[Outcome, str]:
    """Returns what a new process makes of `outcome`, and the contender that ran last."""
    context = multiprocessing.get_context("spawn")
    reader, writer = context.Pipe(duplex=False)
    child = context.Process(target=attempt_and_send, args=(attempt, outcome, writer))
    child.start()
    writer.close()
    running = NOBODY
    try:
        while reader.poll(limit := FAMILY_LIMIT_SECONDS if running == FAMILY else LIMIT_SECONDS):
            message = reader.recv()
            if isinstance(message, Outcome):
                return message, running
            running = message
        failure = f"it did not end in {limit:g} s"
    except EOFError:
        child.join()
        failure = f"its process ended with {child.exitcode}"
    finally:
        child.kill()
        child.join()
    return Outcome(outcome.number, left_out=outcome.left_out, failure=failure), running


def run_apart(attempt: Attempt, number: int) -> Outcome:
    """Where a peer is what fails, the row starts again without it."""
    left_out: dict[str, str] = {}
    while True:
        outcome, running = run_once(attempt, Outcome(number, left_out=left_out))
        if not outcome.failure or running in (NOBODY, FAMILY, *left_out):
            return outcome
        left_out[running] = outcome.failure
