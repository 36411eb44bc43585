"""Random operands and sizes, static or dynamic, for the ops of a random program."""

import math
import random

import numpy as np
from interpreted import (
    FLOATS,
    INTEGERS,
    Function,
    listed,
    look_up,
    require,
    rounded,
    typed,
)

ELEMENTS = [*FLOATS, *INTEGERS, "f32", "f32", "f32", "bf16", "i32", "i32"]
SIZES = [0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 8, 9]


def chance(share):
    return random.random() < share


def name_loops(x):
    return [f"d{dim}" for dim in range(x.rank)]


def literal(number, element):
    return f"{float(number)}" if element in FLOATS else int(number) & (1 if element == "i1" else -1)


class Operands(Function):
    def __init__(self):
        super().__init__()
        self.dynamic_share = random.choice([0, 0.3, 0.7, 1])
        self.depth = 0

    def hide(self, shape):
        return [chance(self.dynamic_share) for _ in shape]

    def argument(self, shape, element, dynamic=None):
        x = self.declare(shape, self.hide(shape) if dynamic is None else dynamic, element)
        self.arguments.append(x)
        return x

    def number(self, value, element="index"):
        text = f"arith.constant {literal(value, element)} : {element}"
        return self.scalar(text, lambda _: rounded(value, element)[()])

    def dim(self, x, dim):
        text = f"tensor.dim {x.name}, {self.number(dim)} : {x.type}"
        return self.scalar(text, lambda values: values[x.name].shape[dim])

    def affine(self, expression, size):
        """`expression` is in terms of n."""
        text = f"affine.apply affine_map<()[n] -> ({expression})>()[{size}]"
        python = expression.replace("floordiv", "//")
        return self.scalar(text, lambda values: eval(python, {"n": int(values[size])}))

    def size(self, value, x, dim=None):
        """`value`, which is sometimes computed from a dimension of `x`."""
        if not x.rank or not chance(self.dynamic_share):
            return value
        dim = random.randrange(x.rank) if dim is None else dim
        gap, size = value - x.shape[dim], self.dim(x, dim)
        return self.affine(f"n + {gap}", size) if gap else size

    def empty(self, sizes, element):
        def compute(values):
            require(min(look_up(values, sizes), default=0) >= 0, "a size is negative")
            return rounded(np.zeros(look_up(values, sizes)), element)

        dynamic = [isinstance(size, str) for size in sizes]
        named = listed(size for size in sizes if isinstance(size, str))
        return self.tensor(f"tensor.empty({named}) : RESULT", dynamic, element, compute)

    def empty_like(self, x, element=None, dims=None):
        dims = range(x.rank) if dims is None else dims
        return self.empty([self.size(x.shape[d], x, d) for d in dims], element or x.element)

    def filler(self, element):
        """A scalar: a constant, or the element of an argument."""
        if chance(0.7):
            return self.number(random.randint(0, 3), element)
        x = self.argument([], element)
        return self.scalar(f"tensor.extract {x.name}[] : {x.type}", lambda v: v[x.name][()])

    def operand(self, shape, element, like):
        """An argument, a constant or a fill."""
        if chance(0.7):
            return self.argument(shape, element)
        if chance(0.4) and math.prod(shape):
            numbers = [random.randint(0, 3) for _ in range(random.choice([1, math.prod(shape)]))]
            texts = np.resize([str(literal(n, element)) for n in numbers], shape)
            text = str(texts.tolist()).replace("'", "")
            constant = rounded(np.resize(numbers, shape), element)
            static = [False] * len(shape)
            return self.tensor(
                f"arith.constant dense<{text}> : RESULT", static, element, lambda _: constant
            )
        sizes = [self.size(n, like, like.shape.index(n)) if n in like.shape else n for n in shape]
        blank, value = self.empty(sizes, element), self.filler(element)
        return self.tensor(
            f"linalg.fill ins({value} : {element}) outs({typed(blank)}) -> RESULT",
            blank.dynamic,
            element,
            lambda values: np.full_like(values[blank.name], values[value]),
        )

    def along(self, x, indices, element=None):
        """An operand for these indices: loops that run along `x`, and constants."""
        loops = name_loops(x)
        shape = [
            x.shape[loops.index(i)] if i in loops else int(i) + random.choice([1, 1, 1, 2])
            for i in indices
        ]
        return self.operand(shape, element or x.element, x), indices

    def some_of(self, loops, least=0):
        """Some loops in any order, or else in theirs with a constant for each of the others."""
        some = random.sample(loops, random.randint(max(least, 0), len(loops)))
        return some if chance(0.6) else [i if i in some else random.choice("0001") for i in loops]
