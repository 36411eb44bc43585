"""Prints the page of a made-up run on a GPU: page.py FOLDER"""

import sys
from pathlib import Path

from benchlib.cuda import Device
from kitlib import page, steps
from kitlib.case import Finding, Setting

out = Path(sys.argv[1])
setting = Setting(out, out, out, "sm_90a", Device("made up", 0, 0, 0), None, "", "")
findings = {
    "smoke/map": Finding(0, failure="first line\nsecond line" + "!" * 999),
    "suite/check/1": Finding(1, errors={"Family": 1e-3}),
    "suite/time/1": Finding(1, {"Family": 10, "cuBLAS": 20}, {"Family": 2e-3}, points=["a"]),
    "suite/time/2": Finding(2, {"Family": 10, "cuBLAS": 5}, left_out={"Triton 64x64": "it broke"}),
    "suite/time/3": Finding(3, {"Family": 10, "cuBLAS": 5}),
    "layer/time/1": Finding(0, {"Family": 100, "torch.compile": 125}, points=["a", "b"]),
    "questions/launch_gap": Finding(0, {"overlap": 1, "no overlap": 2.5}),
}
cases = steps.list_cases(setting, [])
print(page.write(setting, {"machine": "made up", "kit": "0"}, cases, cases, findings))
