"""Prints the name, type, shape and bytes of each tensor in a safetensors file."""

import json
import sys
from pathlib import Path

file = Path(sys.argv[1]).read_bytes()
start = 8 + int.from_bytes(file[:8], "little")
header = json.loads(file[8:start])
del header["__metadata__"]
assert start + max(tensor["data_offsets"][1] for tensor in header.values()) == len(file)
for name, tensor in header.items():
    begin, end = tensor["data_offsets"]
    print(name, tensor["dtype"], tensor["shape"], file[start + begin : start + end].hex())
