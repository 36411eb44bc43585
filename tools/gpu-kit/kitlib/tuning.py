"""The step `tune`: times the points on the suite's rows and the layer, into an overlay."""

import json
import math
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchlib import cuda
from benchlib.apart import Announce
from benchlib.data import INTEGER_LIMIT, special_inputs
from benchlib.rows import LAYER_ROWS, ROWS, Row, layer, write_source
from benchlib.tools import Failure

from .case import LONG, Case, Finding, Setting

QUICK_ROW = "row/23"
# Times the best estimate. A point that is far slower could run out of time, and count as hung.
HOPELESS = 8


def make_plan(key: str, row: Row, setting: Setting) -> Path:
    """Returns the run folder, which an earlier case of this run may have made."""
    run = setting.work / "tune" / key
    if run.exists():
        return run
    fresh = run.with_suffix(".partial")
    shutil.rmtree(fresh, ignore_errors=True)
    run.parent.mkdir(parents=True, exist_ok=True)
    sizes = row.small_sizes if setting.device.simulated else row.sizes
    source = write_source(row.workload, sizes, run.with_suffix(".mlir"))
    flags = [*setting.compiler_flags(), f"--integer-limit={INTEGER_LIMIT}"]
    setting.run("fam-tune", "plan", source, "-o", fresh, *flags)
    plan = json.loads((fresh / "plan.json").read_text())
    best: dict[int, float] = {}
    for each in plan["candidates"]:
        best[each["workload"]] = min(each["estimate"], best.get(each["workload"], math.inf))
        if setting.device.simulated:
            each.update(warmup=0, repeats=1)
    plan["candidates"] = [
        each for each in plan["candidates"] if each["estimate"] <= HOPELESS * best[each["workload"]]
    ]
    (fresh / "plan.json").write_text(json.dumps(plan))
    return fresh.rename(run)


def plan(key: str, row: Row, setting: Setting, _: Finding, __: Announce) -> None:
    make_plan(key, row, setting)


def sweep(key: str, row: Row, setting: Setting, finding: Finding, _: Announce) -> None:
    """A candidate that is wrong fails the case, and the overlay keeps selection away from it."""
    run, simulated = make_plan(key, row, setting), setting.device.simulated
    setting.run("fam-bench", run / "plan.json", *["--timeout-secs=300"] * simulated)
    report = setting.run("fam-tune", "report", run)
    finding.note = cuda.NOT_TIMED if simulated else report
    # An overlay adds only to the built-in manifest.
    if not simulated and not setting.manifest:
        setting.run("fam-tune", "record", run, f"--into={setting.out / 'overlay.toml'}")
    records = json.loads((run / "results.json").read_text())["candidates"]
    if failed := [record for record in records if record["status"] != "ok"]:
        raise Failure("; ".join(f"{r['config']}: {r.get('error') or r['status']}" for r in failed))


def list_cases() -> Iterator[Case]:
    """`fam-tune` seeds its own inputs, which some rows cannot take. The layer has attention too."""
    rows = {f"row/{n}": r for n, r in ROWS.items() if not special_inputs(r.workload, r.small_sizes)}
    rows |= {f"layer/{count}": layer(count) for count in LAYER_ROWS}
    for key, row in rows.items():
        yield Case(f"tune/plan/{key}", partial(plan, key, row), LONG, key == QUICK_ROW)
    for key, row in rows.items():
        yield Case(f"tune/time/{key}", partial(sweep, key, row), LONG, key == QUICK_ROW, alone=True)
