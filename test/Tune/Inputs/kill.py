"""Kills a simulated sweep again and again, and checks that it loses and repeats no record."""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
planned = [entry["id"] for entry in json.loads((folder / "plan.json").read_text())["candidates"]]
generator = random.Random(7)
records, announced, kills = [], [], 0
while len(records) < len(planned):
    command = ["fam-tune", "bench", folder, "--device=sim"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as sweep:
        # The first line shows that the sweep is under way, however slow the machine.
        lines = [sweep.stdout.readline()]
        time.sleep(generator.uniform(0, 0.06))
        sweep.kill()
        lines += sweep.stdout.readlines()
    kills += sweep.returncode < 0
    announced += [line.split()[1] for line in lines if line.startswith("[")]
    before, records = records, json.loads((folder / "results.json").read_text())["candidates"]
    assert len(records) > len(before) and records[: len(before)] == before

assert kills > 0
assert [record["id"] for record in records] == planned
assert len(set(announced)) == len(announced)
for record in records:
    assert record["status"] == ("ok" if "flaw=0" in record["config"] else "error"), record
