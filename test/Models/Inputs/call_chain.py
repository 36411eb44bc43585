"""Prints DEPTH functions that each make CALLS calls of the one before. Usage: DEPTH CALLS."""

import sys

depth, calls = map(int, sys.argv[1:])
print("func.func private @f0(%x: tensor<f32>) { return }")
for level in range(1, depth + 1):
    body = f"call @f{level - 1}(%x) : (tensor<f32>) -> ()\n" * calls
    visibility = "public" if level == depth else "private"
    print(f"func.func {visibility} @f{level}(%x: tensor<f32>) {{\n{body}return\n}}")
