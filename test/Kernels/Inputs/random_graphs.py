"""Prints random linalg functions on integers, whose results are exact in any order of folding.

usage: random_graphs.py SEED COUNT
"""

import math
import random
import sys

BINARY = ["addi", "subi", "muli", "xori", "maxsi", "minui"]
FOLDS = ["addi", "maxsi", "minsi", "xori", "ori"]


def tensor(shape):
    return f"tensor<{''.join(f'{extent}x' for extent in shape)}i32>"


class Function:
    """Each value has named axes, so that any two can meet in an op."""

    def __init__(self):
        self.extents = {axis: random.choice([1, 2, 3, 8, 33]) for axis in "pqr"}
        self.arguments, self.lines, self.values = [], [], []

    def type(self, axes):
        return tensor(self.extents[axis] for axis in axes)

    def argument(self, axes):
        self.arguments.append(f"%x{len(self.arguments)}: {self.type(axes)}")
        return f"%x{len(self.arguments) - 1}", axes

    def define(self, text, axes):
        name = f"%v{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return name, axes

    def pick(self):
        if not self.values or random.random() < 0.15:
            self.values.append(self.argument(random.sample("pqr", random.randint(1, 3))))
        return random.choice(self.values[-3:])

    def generic(self, loops, inputs, start, body):
        maps = [
            f"affine_map<({', '.join(loops)}) -> ({', '.join(a)})>" for _, a in [*inputs, start]
        ]
        kinds = ['"parallel"' if axis in start[1] else '"reduction"' for axis in loops]
        names = ", ".join(name for name, _ in inputs)
        types = ", ".join(self.type(axes) for _, axes in inputs)
        elements = "".join(f"%a{i}: i32, " for i in range(len(inputs)))
        result = self.type(start[1])
        return self.define(
            f"linalg.generic {{indexing_maps = [{', '.join(maps)}], "
            f"iterator_types = [{', '.join(kinds)}]}} ins({names} : {types}) "
            f"outs({start[0]} : {result}) {{\n^bb0({elements}%out: i32):\n{body}\n"
            f"linalg.yield %r : i32\n}} -> {result}",
            start[1],
        )

    def empty(self, axes):
        return self.define(f"tensor.empty() : {self.type(axes)}", axes)

    def combine(self, left=None, right=None):
        inputs = [left or self.pick(), right or self.pick()]
        axes = list(dict.fromkeys(inputs[0][1] + inputs[1][1]))
        if random.random() < 0.3:
            random.shuffle(axes)
        body = f"%r = arith.{random.choice(BINARY)} %a0, %a1 : i32"
        if axes and random.random() < 0.2:
            body = body.replace("%r", "%s") + (
                f"\n%i = linalg.index {random.randrange(len(axes))} : index\n"
                "%j = arith.index_cast %i : index to i32\n%r = arith.addi %s, %j : i32"
            )
        return self.generic(random.sample(axes, len(axes)), inputs, self.empty(axes), body)

    def reduce(self, value=None, kept=None):
        value = value or self.pick()
        if kept is None:
            kept = random.sample(value[1], random.randrange(max(len(value[1]), 1)))
        body = f"%r = arith.{random.choice(FOLDS)} %a0, %out : i32"
        return self.generic(value[1], [value], self.argument(kept), body)

    def normalise(self):
        value = self.pick()
        return self.combine(value, self.reduce(value, value[1][: -random.randint(1, 2)]))

    def reverse(self):
        name, axes = self.pick()
        if not axes:
            return name, axes
        flipped = random.randrange(len(axes))
        body = "".join(f"%i{i} = linalg.index {i} : index\n" for i in range(len(axes)))
        body += f"%last = arith.constant {self.extents[axes[flipped]] - 1} : index\n"
        body += f"%back = arith.subi %last, %i{flipped} : index\n"
        indices = ", ".join("%back" if i == flipped else f"%i{i}" for i in range(len(axes)))
        body += f"%e = tensor.extract {name}[{indices}] : {self.type(axes)}\n"
        body += "%r = arith.subi %a0, %e : i32"
        return self.generic(axes, [(name, axes)], self.empty(axes), body)

    def reshape(self):
        name, axes = self.pick()
        if len(axes) < 2:
            return name, axes
        flat = tensor([math.prod(self.extents[axis] for axis in axes)])
        group = f"[{list(range(len(axes)))}]"
        line, _ = self.define(
            f"tensor.collapse_shape {name} {group} : {self.type(axes)} into {flat}", []
        )
        axes = random.sample(axes, len(axes))
        shape = [self.extents[axis] for axis in axes]
        return self.define(
            f"tensor.expand_shape {line} {group} output_shape {shape} "
            f": {flat} into {tensor(shape)}",
            axes,
        )

    def print(self, name):
        steps = (
            [self.combine] * 3 + [self.normalise] * 3 + [self.reduce, self.reverse, self.reshape]
        )
        for _ in range(random.randint(2, 6)):
            self.values.append(random.choice(steps)())
        results = [self.values[-1]] + [random.choice(self.values)] * (random.random() < 0.3)
        types = ", ".join(self.type(axes) for _, axes in results)
        print(f"func.func @{name}({', '.join(self.arguments)}) -> ({types}) {{")
        print("\n".join(self.lines))
        print(f"return {', '.join(name for name, _ in results)} : {types}\n}}")


random.seed(int(sys.argv[1]))
for index in range(int(sys.argv[2])):
    Function().print(f"f{index}")
