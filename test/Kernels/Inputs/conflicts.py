"""Reads `fam-run --stats`, and fails unless shared memory was read, with no bank conflict."""

import sys

requests = 0
for line in sys.stdin:
    if line.strip().startswith("shared loads"):
        _, _, count, _, conflicts = line.split()[2:7]
        assert conflicts == "0", line
        requests += int(count)
assert requests > 0
