"""Writes the verdicts of a run folder: it refuses each result whose config starts with a text."""

import json
import sys
from pathlib import Path

folder, refused = Path(sys.argv[1]), sys.argv[2]
results = json.loads((folder / "results.json").read_text())
candidates = [
    {"id": record["id"], "config": record["config"], "block_threads": 32}
    | {"verdict": "disqualified" if record["config"].startswith(refused) else "clean"}
    for record in results["candidates"]
]
verdicts = {"schema": "verdicts.v1", "kernel": results["kernel"], "cc": "8.6"}
(folder / "verdicts.json").write_text(json.dumps(verdicts | {"candidates": candidates}))
