"""Prints seeded programs of launches and views, each with a twin in plain tensor ops.

Usage: random_buffers.py SEED COUNT
"""

import random
import sys

VIEW = "!family.view<[i, j], i32>"
OPEN = "tensor<?x?xi32>"
KERNELS = f"""
family.kernel @add(%x: {VIEW}, %y: {VIEW}, %z: {VIEW})
    over #family.partitioning<space(i=? j=?) units(j=8) cubes(i j)> {{
  family.for %cube {{
    family.for %unit in %cube {{
      %i = family.origin %unit[i]
      %j = family.origin %unit[j]
      %a = family.read %x[%i, %j] : {VIEW} -> i32
      %b = family.read %y[%i, %j] : {VIEW} -> i32
      %sum = arith.addi %a, %b : i32
      family.write %sum, %y[%i, %j] : i32, {VIEW}
      family.write %b, %z[%i, %j] : i32, {VIEW}
    }}
  }}
}}"""


def tensor(shape):
    return f"tensor<{shape[0]}x{shape[1]}xi32>"


class Program:
    """Each step is written twice: for the entry, and for its twin."""

    def __init__(self, dice):
        self.dice = dice
        self.entry, self.twin = [], []
        self.values = [("%x", (4, 6)), ("%y", (4, 6))]
        self.emit(f"%none = tensor.empty() : {tensor((4, 6))}")

    def emit(self, line, twin=None):
        self.entry.append(line)
        self.twin.append(twin or line)

    def fresh(self):
        return f"%v{len(self.entry)}"

    def define(self, text):
        name = self.fresh()
        self.emit(f"{name} = {text}")
        return name

    def slice(self, value, shape, wanted):
        steps = [self.dice.randint(1, n // k) for n, k in zip(shape, wanted, strict=True)]
        starts = [
            self.dice.randint(0, n - (k - 1) * s - 1)
            for n, k, s in zip(shape, wanted, steps, strict=True)
        ]
        return self.define(
            f"tensor.extract_slice {value}{starts} {list(wanted)} {steps} "
            f": {tensor(shape)} to {tensor(wanted)}"
        )

    def pick(self, wanted):
        """A value of the shape `wanted`: an earlier one, a view of one, or a constant."""
        value, shape = self.dice.choice(self.values)
        count = wanted[0] * wanted[1]
        if shape == wanted:
            return value
        if shape[0] * shape[1] == count:
            flat = f"tensor<{count}xi32>"
            value = self.define(
                f"tensor.collapse_shape {value} [[0, 1]] : {tensor(shape)} into {flat}"
            )
            value = self.define(
                f"tensor.expand_shape {value} [[0, 1]] output_shape {list(wanted)} "
                f": {flat} into {tensor(wanted)}"
            )
        elif shape[0] >= wanted[0] and shape[1] >= wanted[1]:
            value = self.slice(value, shape, wanted)
        else:
            rows = [self.dice.sample(range(99), wanted[1]) for _ in range(wanted[0])]
            value = self.define(
                f"arith.constant dense<{self.dice.choice([7, rows])}> : {tensor(wanted)}"
            )
        self.values.append((value, wanted))
        return value

    def shape(self):
        return self.dice.choice([(4, 6), (4, 6), (6, 4), (2, 6), (4, 3), (2, 3)])

    def launch(self):
        shape = self.shape()
        operands = [self.pick(shape) for _ in range(3)]
        if shape[0] <= 4 and self.dice.random() < 0.4:
            operands[2] = self.slice("%none", (4, 6), shape)
        # Open sizes keep the kernels few.
        x, y, z = (self.define(f"tensor.cast {v} : {tensor(shape)} to {OPEN}") for v in operands)
        name = self.fresh()
        self.emit(
            f"{name}a, {name}b = family.launch @add ins({x} : {OPEN}) "
            f"outs({y}, {z} : {OPEN}, {OPEN})",
            f"{name}a = arith.addi {x}, {y} : {OPEN}\n{name}b = tensor.cast {y} : {OPEN} to {OPEN}",
        )
        for result in "ab":
            value = self.define(f"tensor.cast {name}{result} : {OPEN} to {tensor(shape)}")
            self.values.append((value, shape))

    def show(self, name):
        for _ in range(self.dice.randint(2, 6)):
            self.launch()
        shapes = [self.shape() for _ in range(2)]
        results = [*self.values[-2:], *((self.pick(shape), shape) for shape in shapes)]
        types = ", ".join(tensor(shape) for _, shape in results)
        self.emit(f"return {', '.join(value for value, _ in results)} : {types}\n}}")
        signature = f"(%x: {tensor((4, 6))}, %y: {tensor((4, 6))}) -> ({types})"
        print(f"func.func @{name}{signature} attributes {{family.reference = @{name}_twin}} {{")
        print(*self.entry, f"func.func private @{name}_twin{signature} {{", *self.twin, sep="\n")


print(KERNELS)
for index in range(int(sys.argv[2])):
    Program(random.Random(f"{sys.argv[1]} {index}")).show(f"program{index}")
