"""Fails unless each built-in point has a workload in the kit, and each workload a point."""

from pathlib import Path

from benchlib.cuda import Device
from kitlib import points, probes
from kitlib.case import Setting

import family

nowhere = Path()
setting = Setting(nowhere, nowhere, nowhere, "sm_90a", Device("a GPU", 0, 0, 0), None, "", "")
offered, taken, count = set(), set(), 0
for each in family.load_manifest()["family"]:
    for point, _ in points.list_points(each):
        found = points.find_probes(setting, point, setting.chip)
        assert found, f"give {point.name} a workload in tools/gpu-kit/kitlib/probes.py"
        taken |= {(probe.workload, probe.edits) for probe in found}
        for op in point.ops:
            offered |= {(p.workload, p.edits) for p in probes.list_probes(point, op, False)}
        count += 1
assert offered == taken, offered - taken
print(count)
