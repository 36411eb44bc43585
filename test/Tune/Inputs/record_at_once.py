"""Usage: record_at_once.py RUN FOLDER

Records copies of a run, each as if from another device, into one new overlay at the same time.
"""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

run, folder = map(Path, sys.argv[1:])
devices = [f"GPU {number}" for number in range(8)]
for device in devices:
    shutil.copytree(run, folder / device)
    results = folder / device / "results.json"
    results.write_text(results.read_text().replace("Mock GPU", device))
target = folder / "times.toml"
recorders = [
    subprocess.Popen(["fam-tune", "record", folder / device, f"--into={target}"])
    for device in devices
]
assert [recorder.wait() for recorder in recorders] == [0] * len(devices)
(family,) = tomllib.loads(target.read_text())["family"]
assert sorted(record["device"] for record in family["evidence"]) == devices, family
assert [path for path in folder.iterdir() if path.is_file()] == [target]
