"""Holds the JSON report on a model against what fam-run launches."""

import collections
import json
import math
import re
import subprocess
import sys

model, *sizes = sys.argv[1:]


def output(*command):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


report = output("fam-opt", model, f"--family-report=format=json sizes={','.join(sizes)}")
[graph] = json.loads(report)["graphs"]
[run] = graph["runs"]
log = output("fam-run", model, "--device=sim", *(f"--sizes={size}" for size in sizes))


def without_numbers(name):
    """Kernels that differ only in the alignment that they assume differ in these."""
    return re.sub(r"(_\d+)+$", "", name)


launched = collections.Counter(map(without_numbers, re.findall(r"^launch (\w+)", log, re.M)))
reported = collections.Counter()
for kernel in run["kernels"]:
    reported[without_numbers(kernel["name"])] += kernel["launches"]
    assert kernel["name"].startswith(kernel.get("instance", "")), kernel
assert launched and reported == launched, (reported, launched)

assert math.isclose(sum(site["time_us"] for site in run["sites"]), run["time_us"], abs_tol=0.05)
assert run["general"] == [site for site in run["sites"] if site.get("general")]
assert not any(site["op"].endswith("linear") for site in run["general"])
total = run["memory"].pop("total")
assert total == sum(run["memory"].values()) and run["memory"]["weights"] > 0
