"""Assembles every kernel of the files given, and fails on a spill or a lost wgmma pipeline."""

import os
import re
import subprocess
import sys

faults = []
for path in sys.argv[1:]:
    module = subprocess.check_output(["fam-opt", path, "--family-to-ptx"], text=True)
    kernels = re.findall(r'gpu.binary @(\w+).*?assembly = "([^"]*)"', module)
    assert kernels, path
    for name, escaped in kernels:
        ptx = re.sub(r"\\([0-9A-F]{2})", lambda match: chr(int(match[1], 16)), escaped)
        command = ["ptxas", "-v", "-arch=sm_90a", "-", "-o", os.devnull]
        report = subprocess.run(command, input=ptx, text=True, capture_output=True, check=True)
        if " 0 bytes spill stores" not in report.stderr or "(C75" in report.stderr:
            faults.append(f"{name}: {report.stderr}")
assert not faults, "\n".join(faults)
