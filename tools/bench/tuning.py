#!/usr/bin/env python3
"""Times the planning of 100 matmul candidates and, with --gpu, their sweep beside a long run."""

import json
import shutil
import tempfile
import time
from pathlib import Path

from benchlib.rows import write_source
from benchlib.tools import make_parser, run_tool, show

SPACE = Path(__file__).resolve().parents[2] / "docs/examples/tuning/linear.toml"
LONG_RUN_SAMPLES = 1000


def report_time(title: str, *command: str | Path) -> None:
    start = time.perf_counter()
    summary = run_tool(*command).stdout.splitlines()[-1].split(";")[0].split(",")[0]
    show(title, f"{time.perf_counter() - start:.1f} s, {summary}")


def read_medians(results: Path) -> dict[str, float]:
    records = json.loads(results.read_text())["candidates"]
    return {
        entry["config"]: entry["summary"]["median_ms"] for entry in records if "summary" in entry
    }


def compare_with_long_run(bench: Path, run: Path) -> None:
    """Prints how far the choice of a default sweep is from the best of an exhaustive one."""
    report_time("fam-bench", bench, run / "plan.json")
    plan = json.loads((run / "plan.json").read_text())
    for candidate in plan["candidates"]:
        candidate["repeats"] = LONG_RUN_SAMPLES
    long_plan, long_results = run / "long-plan.json", run / "long-results.json"
    long_plan.write_text(json.dumps(plan))
    report_time("the long run", bench, "--race=false", long_plan, long_results)
    quick, thorough = read_medians(run / "results.json"), read_medians(long_results)
    if not quick:
        raise SystemExit("no candidate was timed")
    chosen = min(quick, key=quick.__getitem__)
    loss = thorough[chosen] / min(thorough.values()) - 1
    print(f"\nThe sweep chose {chosen}, which is {loss:.1%} slower than the long run's best.")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--size", type=int, default=4096, help="m, n and k")
    parser.add_argument("--jobs", type=int, default=2, help="candidates compiled at once")
    parser.add_argument("--gpu", action="store_true", help="also time the candidates on an H100")
    parser.add_argument("--quick", action="store_true", help="plan only once, without ptxas")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        model = write_source("linear", dict.fromkeys("mnk", options.size), Path(scratch, "m.mlir"))
        run = Path(scratch) / "run"
        plan: list[str | Path] = [options.bin / "fam-tune", "plan", SPACE, model, "-o", run]
        plan += ["--chip=sm_90a", f"-j{options.jobs}"]
        report_time("fam-tune plan, PTX only", *plan, "--ptxas=none")
        if not options.quick:
            shutil.rmtree(run)
            report_time("fam-tune plan, with ptxas if there is one", *plan)
        if options.gpu:
            compare_with_long_run(options.bin / "fam-bench", run)


if __name__ == "__main__":
    main()
