#!/usr/bin/env python3
"""Checks and times Family on the first GPU, most valuable cases first. See README.md beside it."""

import argparse
import contextlib
import hashlib
import json
import math
import os
import shutil
import signal
import sys
import tempfile
import zipfile
from pathlib import Path

from benchlib.apart import Budget, Worker
from benchlib.tools import Failure
from kitlib import page, schedule
from kitlib.case import Case, Setting
from kitlib.journal import Journal
from kitlib.steps import STEPS, Survey, list_cases, survey

KIT = Path(__file__).resolve().parent
PASSED, FAILED, REFUSED, UNFINISHED = range(4)
SURVEY_SECONDS = 120
MOST_JOBS = 16


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where the results go, or go on")
    add("--budget", type=positive, default=540, metavar="SECONDS", help="for the whole run (540)")
    add("--only", default="", metavar="STEPS", help=f"of {','.join(STEPS)}; or cases")
    add("--quick", action="store_true", help="only a few cases of each step")
    add("--retry", action="store_true", help="run the cases that failed again")
    add("--list", action="store_true", help="print the cases' names, and run none")
    add("--limit", type=positive, metavar="SECONDS", help="in place of each case's own limit")
    add("--jobs", type=int, choices=range(1, 65), metavar="N", help="untimed cases at once")
    add("--manifest", type=Path, help="check, time and tune the points of this manifest")
    add("--ptxas", help="the assembler, or 'none' (the one on the PATH)")
    add("--work", type=Path, metavar="DIR", help="keep the tools and the bundles in a folder here")
    return parser.parse_args()


def unpack(work: Path) -> None:
    """The package finds lib beside its own parent."""
    with zipfile.ZipFile(KIT / "tools.zip") as tools:
        for name in tools.namelist():
            Path(tools.extract(name, work)).chmod(0o755)
    shutil.copytree(KIT / "python", work / "python")
    sys.path.insert(0, str(work / "python"))
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    os.environ["PATH"] = os.pathsep.join([str(work / "bin"), *os.get_exec_path(), str(toolkit)])
    # Only --manifest chooses the points, so that the results say what they are of.
    os.environ.pop("FAMILY_OVERLAY", None)


def choose(cases: list[Case], only: str, quick: bool) -> list[Case]:
    """A case that is named in full is taken even by a quick run."""
    names = [name.strip() for name in only.split(",") if name.strip()]
    for name in names:
        if not any(case.is_under(name) for case in cases):
            steps = ", ".join(STEPS)
            raise Failure(f"'{name}' is no step or case; the steps are {steps}; see --list")
    return [
        case
        for case in cases
        if case.name in names
        or ((case.quick or not quick) and (not names or any(map(case.is_under, names))))
    ]


def qualify(options: argparse.Namespace, budget: Budget, owned: contextlib.ExitStack) -> int:
    out: Path = options.out.resolve()
    out.mkdir(parents=True, exist_ok=True)
    about = json.loads((KIT / "kit.json").read_text())
    if options.work:
        options.work.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix="family-", dir=options.work.resolve()))
        print(f"The tools and the bundles are in {work}.")
    else:
        work = Path(owned.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
    unpack(work)

    # This worker stays, since a GPU that no process holds can take seconds to start each time.
    manifest = options.manifest and options.manifest.resolve()
    keeper = owned.enter_context(Worker(budget, out / "log.txt"))
    found = keeper.run(survey, Survey(0, manifest=manifest), SURVEY_SECONDS)
    if found.failure or not found.device:
        raise Failure(f"cannot start: {found.failure}")
    ptxas = options.ptxas or ("none" if found.device.simulated else "")
    setting = Setting(KIT, work, out, found.chip, found.device, manifest, ptxas, about["ptxas"])
    every = list_cases(setting, found.families)
    cases = choose(every, options.only, options.quick)
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return PASSED

    identity = {"kit": about["id"], "machine": f"{found.machine}, {setting.describe_ptxas()}"}
    if manifest:
        identity["manifest"] = hashlib.sha256(manifest.read_bytes()).hexdigest()[:12]
    journal = owned.enter_context(Journal.open(out / "results.jsonl", identity))
    jobs = options.jobs or min(MOST_JOBS, len(os.sched_getaffinity(0)))
    left = [case for case in cases if journal.should_run(case.name, options.retry)]
    print(f"{identity['machine']}: {len(left)} of {len(cases)} cases to run.", flush=True)

    def write_page() -> str:
        return page.write(setting, identity, every, cases, journal.findings)

    schedule.run(left, setting, journal, budget, jobs, options.limit, write_page)
    print(f"\n{write_page()}", end="")
    findings = [journal.findings.get(case.name) for case in cases]
    if any(finding and finding.failure for finding in findings):
        return FAILED
    return PASSED if all(findings) else UNFINISHED


def main() -> int:
    options = parse_options()
    budget = Budget(options.budget)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: budget.stop())
    try:
        with contextlib.ExitStack() as owned:
            return qualify(options, budget, owned)
    except Budget.Spent:
        print("The budget was spent before the first case.", file=sys.stderr)
        return UNFINISHED
    except (Failure, OSError, zipfile.BadZipFile) as error:
        print(f"error: {error}", file=sys.stderr)
        return REFUSED


if __name__ == "__main__":
    sys.exit(main())
