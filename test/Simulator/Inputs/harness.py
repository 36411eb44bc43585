"""Runs generated kernels through sim-launch, with matrices as lists of rows."""

import math
import operator
import struct
import subprocess
from pathlib import Path

E4M3 = {
    (-1) ** (bits >> 7) * (1 + bits % 8 / 8) * 2.0 ** ((bits >> 3 & 15) - 7): bits
    for bits in range(256)
    if bits >> 3 & 15 and bits & 127 != 127
}


BYTES = {"e4m3": 1, "e5m2": 1, "f16": 2, "bf16": 2, "tf32": 4}


def encode(kind, values):
    """Values must be exact in the format."""
    if kind == "e4m3":
        return bytes(E4M3[v] for v in values)
    if kind == "e5m2":
        return encode("f16", values)[1::2]
    if kind == "tf32":
        # The low 13 bits are to be ignored.
        words = struct.unpack(f"<{len(values)}I", encode("f32", values))
        return struct.pack(f"<{len(values)}I", *(word | 0x1FFF for word in words))
    if kind == "bf16":
        return b"".join(struct.pack("<f", v)[2:] for v in values)
    return struct.pack(f"<{len(values)}{'e' if kind == 'f16' else 'f'}", *values)


def decode(kind, data):
    if kind == "bf16":
        data = b"".join(b"\0\0" + data[i : i + 2] for i in range(0, len(data), 2))
    return struct.unpack(f"<{len(data) // 4}f", data)


def matrix(generator, rows, columns):
    """Values that every format holds exactly, and whose products sum exactly."""
    choices = [sign * size / 4 for sign in (-1, 1) for size in range(1, 8)]
    return [generator.choices(choices, k=columns) for _ in range(rows)]


def transpose(rows):
    return list(zip(*rows, strict=True))


def flatten(rows):
    return [value for row in rows for value in row]


def dot_rows(left, right):
    """The product of `left` and the transpose of `right`."""
    return [[sum(map(operator.mul, a, b)) for b in right] for a in left]


def softmax(row):
    weights = [math.exp(x) for x in row]
    total = sum(weights)
    return [w / total for w in weights]


class Folder:
    def __init__(self, path):
        self.path, self.count = Path(path), 0
        self.path.mkdir(parents=True, exist_ok=True)

    def input(self, kind, rows):
        """The word that passes a matrix."""
        self.count += 1
        name = f"input{self.count}"
        (self.path / name).write_bytes(encode(kind, flatten(rows)))
        return f"file={name}"

    def launch(self, text, words, kind):
        """The buffer that `words` saves as `out`, if it has a kind; or the error, a string."""
        (self.path / "kernel.mlir").write_text(f"{text}\n// LAUNCH: kernel {words}\n")
        command = ["sim-launch", "kernel.mlir"]
        output = subprocess.run(
            command, cwd=self.path, stdout=subprocess.PIPE, text=True, check=True
        )
        if output.stdout != "kernel: ok\n":
            return output.stdout.removeprefix("kernel: ").rstrip()
        return decode(kind, (self.path / "out").read_bytes()) if kind else ()


def judge(result, expected, relative=0.0, absolute=0.0):
    """The word "right" if every element is within its bound, else what went wrong."""
    if isinstance(result, str):
        return result
    pairs = list(zip(result, flatten(expected), strict=True))
    wrong = sum(not abs(got - want) <= relative * abs(want) + absolute for got, want in pairs)
    return f"wrong in {wrong} of {len(pairs)} elements" if wrong else "right"
