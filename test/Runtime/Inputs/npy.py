"""`npy.py write` makes .npy files in the current folder; `npy.py show FILE` prints one."""

import ast
import struct
import sys
from pathlib import Path

CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i4": "i", "i8": "q"}


def encode(descr, shape, values, fortran=False, version=1):
    header = repr({"descr": descr, "fortran_order": fortran, "shape": shape}).encode() + b"\n"
    length = struct.pack("<H" if version == 1 else "<I", len(header))
    order = ">" if descr[0] == ">" else "<"
    data = struct.pack(f"{order}{len(values)}{CODES.get(descr[1:], 'B')}", *values)
    return b"\x93NUMPY" + bytes([version, 0]) + length + header + data


if sys.argv[1] == "show":
    raw = Path(sys.argv[2]).read_bytes()
    start = 10 + struct.unpack("<H", raw[8:10])[0]
    assert raw[:8] == b"\x93NUMPY\1\0" and start % 64 == 0
    header = ast.literal_eval(raw[10:start].decode())
    values = [v for (v,) in struct.iter_unpack(CODES[header["descr"][1:]], raw[start:])]
    print(header["descr"], header["shape"], values)
else:
    rows = [1, 2, 3, 4, 5, 257]
    plain = encode("<f4", (2, 3), rows)
    files = {
        "plain": plain,
        "transposed": encode("<f8", (2, 3), [1, 4, 2, 5, 3, 257], fortran=True),
        "big": encode(">f2", (2, 3), rows, version=2),
        "longs": encode("<i8", (3,), [-128, 5, 255]),
        "wide": encode("<i8", (2,), [1, 256]),
        "ints": encode("<i4", (2, 3), rows),
        "rows": encode("<f4", (3, 2), rows),
        "short": plain[:-1],
        "long": plain + plain,
        "headless": plain[:20],
        "text": b"1, 2, 3\n",
        "objects": encode("|O", (2, 3), []),
        "huge": encode("<f4", (2, 2**62), []),
        "negative": encode("<f4", (2, -3), []),
    }
    for name, contents in files.items():
        Path(f"{name}.npy").write_bytes(contents)
