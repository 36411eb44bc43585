"""Fails unless each built-in point has a workload in the kit, and each workload a point."""

from kitlib.points import list_points, suits
from kitlib.probes import list_probes

import family

families = family.load_manifest()["family"]
points = [point for each in families for point, _ in list_points(each)]
pairs, last = {}, None
for point in points:
    probes = [probe for op in point.ops for probe in list_probes(point, op, simulated=False)]
    for probe in probes:
        pairs.setdefault((probe.workload, probe.edits), []).append((probe, point))
    # What suited the point before most likely suits this one.
    probes.sort(key=lambda probe: (probe.workload, probe.edits) != last)
    found = next((probe for probe in probes if suits(probe, point, "sm_90a", None)), None)
    assert found, f"give {point.name} a workload in tools/gpu-kit/kitlib/probes.py"
    last = found.workload, found.edits
for kind, candidates in pairs.items():
    assert any(suits(*pair, "sm_90a", None) for pair in reversed(candidates)), kind
print(len(points))
