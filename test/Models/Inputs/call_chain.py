"""Prints DEPTH functions that each make CALLS calls of the one before. Usage: DEPTH CALLS."""

import sys

depth, calls = map(int, sys.argv[1:])
print("func.func private @f0() { return }")
for level in range(1, depth + 1):
    body = f"call @f{level - 1}() : () -> ()\n" * calls
    print(f"func.func {'' if level == depth else 'private'} @f{level}() {{\n{body}return\n}}")
