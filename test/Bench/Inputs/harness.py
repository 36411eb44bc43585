"""Writes plans of made-up PTX, and runs fam-bench on them with the mock driver."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path


def ptx(*directives, parameters=("u64",)):
    listed = ", ".join(f".param .{kind} p{index}" for index, kind in enumerate(parameters))
    comments = "".join(f"// mock {directive}\n" for directive in directives)
    return f"{comments}.version 8.0\n.visible .entry k({listed})\n{{ ret; }}\n"


class PlanTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name, "run")
        self.folder.mkdir()
        self.plan_path, self.results_path = self.folder / "plan.json", self.folder / "results.json"
        self.plan = {"schema": "plan.v1", "kernel": "k", "entry": "k", "cc": "9.0"}
        self.plan["candidates"] = []

    def add(self, code=None, **keys):
        """Adds a candidate whose id, config and grid follow from its position."""
        index = len(self.plan["candidates"])
        (self.folder / f"{index}.ptx").write_text(code or ptx())
        candidate = {"id": str(index), "config": f"n={index}", "ptx": f"{index}.ptx"}
        candidate |= {"grid": [index + 1, 1, 1], "block": [32, 1, 1], "warmup": 0, "repeats": 3}
        candidate |= {"args": [{"kind": "out_f32", "len": 8}], **keys}
        self.plan["candidates"].append(candidate)
        return candidate

    def tool(self, *arguments, status=0, **environment):
        run = subprocess.run(
            ["fam-bench", *arguments], capture_output=True, text=True, env=os.environ | environment
        )
        self.assertEqual(run.returncode, status, run.stderr)
        return run

    def bench(self, *flags, **options):
        self.plan_path.write_text(json.dumps(self.plan))
        return self.tool(*flags, self.plan_path, **options)

    def results(self):
        return json.loads(self.results_path.read_text())

    def column(self, key):
        return [record.get(key) for record in self.results()["candidates"]]


def launches(run):
    """The position of the candidate of each launch."""
    lines = run.stderr.splitlines()
    return [int(line.split()[2]) - 1 for line in lines if line.startswith("mock: launch")]
