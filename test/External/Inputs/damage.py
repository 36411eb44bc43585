"""Checks one manifest whose points each name a cut or a changed copy of own.cubin."""

import random
import re
import subprocess
from pathlib import Path

COPIES = 100
whole = Path("own.cubin").read_bytes()
head, point = Path("m.toml").read_text().split("[[family.point]]")
generator = random.Random(1)
for number in range(2 * COPIES):
    data = bytearray(whole)
    if number < COPIES:
        del data[generator.randrange(len(data)) :]
    else:
        for _ in range(20):
            data[generator.randrange(len(data))] = generator.choice((0, 1, 0x17, 0x80, 0xFF))
    Path(f"{number}.cubin").write_bytes(data)
    own = point.replace("own.cubin", f"{number}.cubin").replace("= 32", f"= {number + 1}")
    head += f'[[family.point]]{own}name = "copy{number}"\n'
Path("damaged.toml").write_text(head)

command = ["fam-opt", "damaged.toml", "--family-check=root=.", "-o", "/dev/null"]
run = subprocess.run(command, capture_output=True, text=True, errors="replace")
assert run.returncode == 1, run.stderr
refused = {int(number) for number in re.findall(r"error: .*'(\d+)\.cubin'", run.stderr)}
assert refused >= set(range(COPIES)), set(range(COPIES)) - refused
