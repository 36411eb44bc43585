"""Runs cases in their order: several at once, but those that take times alone."""

import itertools
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

from benchlib.apart import FAMILY_LIMIT_SECONDS, Announce, Budget, Worker

from .case import Case, Finding, Setting, Skip
from .journal import Journal

# The limits are for a GPU.
SIMULATED_SLOWDOWN = 8


def perform(case: Case, setting: Setting, finding: Finding, announce: Announce) -> None:
    print(f"== {case.name}", flush=True)
    try:
        case.work(setting, finding, announce)
    except Skip as reason:
        finding.skipped = str(reason)


def run(
    cases: Sequence[Case],
    setting: Setting,
    journal: Journal,
    budget: Budget,
    jobs: int,
    limit: float | None,
    on_finding: Callable[[], object],
) -> None:
    slowdown = SIMULATED_SLOWDOWN if setting.device.simulated else 1
    reporting = threading.Lock()

    def count_workers(case: Case) -> int:
        return 1 if case.alone else min(max(setting.device.memory // case.memory, 1), jobs)

    def attempt(case: Case, worker: Worker) -> Finding:
        blank = Finding(case.number)
        if journal.is_deadly(case.name):
            blank.failure = "the whole run was killed during this case, more than once"
            return blank
        journal.add(case.name, "began")
        began = time.monotonic()
        limits = (limit or slowdown * own for own in (case.limit, FAMILY_LIMIT_SECONDS))
        finding = worker.run(partial(perform, case, setting), blank, *limits)
        finding.seconds = round(time.monotonic() - began, 2)
        return finding

    def drain(queue: deque[Case], worker: Worker) -> None:
        while budget.left() > 0:
            try:
                case = queue.popleft()
            except IndexError:
                return
            try:
                finding = attempt(case, worker)
            except Budget.Spent:
                journal.add(case.name, "stopped")
                return
            with reporting:
                journal.add(case.name, "ended", finding)
                status = "FAILED" if finding.failure else "skipped" if finding.skipped else "passed"
                print(f"{status:8}{case.name} ({finding.seconds:.1f} s)", flush=True)
                on_finding()

    with ExitStack() as owned:
        pool = owned.enter_context(ThreadPoolExecutor(jobs))
        log = setting.out / "log.txt"
        workers = [owned.enter_context(Worker(budget, log)) for _ in range(jobs)]
        for count, group in itertools.groupby(cases, key=count_workers):
            for idle in workers[count:]:
                idle.stop()
            list(pool.map(partial(drain, deque(group)), workers[:count]))
