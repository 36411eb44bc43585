"""Usage: mixed.py SEED ROWS COLUMNS > FILE.npy. Magnitudes range from 2^-12 to 2^12."""

import array
import random
import sys

seed, rows, columns = map(int, sys.argv[1:])
rng = random.Random(seed)
header = repr({"descr": "<f4", "fortran_order": False, "shape": (rows, columns)}) + "\n"
values = [rng.uniform(-1, 1) * 2.0 ** rng.randint(-12, 12) for _ in range(rows * columns)]
sys.stdout.buffer.write(b"\x93NUMPY\x01\x00" + len(header).to_bytes(2, "little") + header.encode())
sys.stdout.buffer.write(array.array("f", values).tobytes())
