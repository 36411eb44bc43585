"""Checks, with Python's own TOML reader, that fam-opt keeps a manifest's data."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path


def fam_opt(*arguments, text=None):
    command = ["fam-opt", *arguments]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, check=True).stdout


def ordered(toml):
    """The data, in a form that also compares the order of keys."""
    return json.dumps(tomllib.loads(toml.decode()))


path = sys.argv[1]
original = Path(path).read_bytes()
assert ordered(fam_opt(path, "--emit-toml")) == ordered(original)

ir = fam_opt(path, "--family-check")
assert fam_opt(text=ir) == ir
assert fam_opt(text=fam_opt(path, "--mlir-print-op-generic")) == ir
assert fam_opt(text=fam_opt(path, "--emit-bytecode")) == ir
assert tomllib.loads(fam_opt("--emit-toml", text=ir).decode()) == tomllib.loads(original.decode())

located = fam_opt(path, "--mlir-print-debuginfo")
assert ordered(fam_opt("--emit-toml", text=located)) == ordered(original)
