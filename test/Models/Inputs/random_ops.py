"""The ops of a random program. Each method that `STEPS` names takes a tensor one step further."""

import math
import random

import numpy as np
from interpreted import (
    Inexact,
    listed,
    look_up,
    require,
    rounded,
    typed,
)
from random_linalg import LinalgOps
from random_operands import ELEMENTS, SIZES, chance, name_loops

STEPS = [
    *["mix", "mix", "elementwise", "reduce", "reduce", "rows", "scan", "scatter", "matmul"],
    *["convolve", "convolve", "pool", "gather", "convert", "select", "argmax", "transpose", "dead"],
    *["pad", "concat", "concat", "slice", "slice", "insert", "collapse", "expand", "reshape"],
    *["cast", "loop", "branch", "call", "broadcast", "triangle", "residual"],
]


def slices(values, x, offsets, sizes, steps):
    """The positions of a slice of `x`."""
    axes = []
    numbers = [look_up(values, each) for each in (offsets, sizes, steps)]
    for offset, size, step, room in zip(*numbers, values[x.name].shape, strict=True):
        axes.append(offset + step * np.arange(size))
        require(size >= 0 and ((axes[-1] >= 0) & (axes[-1] < room)).all(), "the slice strays")
    return np.ix_(*axes)


class RandomFunction(LinalgOps):
    # Ops that move elements

    def pad(self, x):
        """A negative amount crops."""
        require(x.rank, "no axis")
        low, high = ([self.size(random.randint(0, 2), x) for _ in x.shape] for _ in "lh")
        is_positional = x.element in ("i8", "i16", "i32", "i64") and chance(0.3)
        value = "%p" if is_positional else self.filler(x.element)

        def compute(values):
            source, before, after = values[x.name], look_up(values, low), look_up(values, high)
            shape = np.add(source.shape, before) + after
            require(shape.min() >= 0, "a size is negative")
            grid = np.indices(shape)
            result = grid[0].copy() if is_positional else np.full(shape, values[value])
            at = [i - gap for i, gap in zip(grid, before, strict=True)]
            inside = np.all([(i >= 0) & (i < n) for i, n in zip(at, source.shape, strict=True)], 0)
            result[inside] = source[tuple(i[inside] for i in at)]
            return rounded(result, x.element)

        parts = zip(x.dynamic, low, high, strict=True)
        dynamic = [(on or str in map(type, ends)) and chance(0.8) for on, *ends in parts]
        text = f"""tensor.pad {x.name} low[{listed(low)}] high[{listed(high)}] {{
^bb0({listed(f"%i{dim}: index" for dim in range(x.rank))}):
{f"%p = arith.index_cast %i0 : index to {x.element}" * is_positional}
tensor.yield {value} : {x.element}
}} : {x.type} to RESULT"""
        return self.tensor(text, dynamic, x.element, compute)

    def concat(self, x):
        require(x.rank, "no axis")
        dim = random.randrange(x.rank)
        pieces = [x]
        for size in random.choice([[x.shape[dim]], [2], [0], [1, 3], [None]]):
            shape = [*x.shape[:dim], size, *x.shape[dim + 1 :]]
            pieces.append(x if size is None else self.operand(shape, x.element, x))
        random.shuffle(pieces)

        def compute(values):
            arrays = [values[piece.name] for piece in pieces]
            require(len({a.shape[:dim] + a.shape[dim + 1 :] for a in arrays}) == 1, "pieces")
            return np.concatenate(arrays, dim)

        dynamic = [any(p.dynamic[d] for p in pieces) and chance(0.8) for d in range(x.rank)]
        names, types = typed(*pieces).split(" : ")
        text = f"tensor.concat dim({dim}) {names} : ({types}) -> RESULT"
        return self.tensor(text, dynamic, x.element, compute)

    def place_slice(self, x):
        """Offsets, sizes and steps, and the dimensions that the slice keeps."""
        require(x.rank, "no axis")
        offsets, sizes, steps = [], [], []
        for dim, room in enumerate(x.shape):
            offset, step = random.randint(0, room // 2), random.choice([1, 1, 1, 1, 2, 3, -1])
            require(room or not x.dynamic[dim] or step > 0, "no position")
            most = len(range(offset, room if step > 0 else -1, step)) if room else 0
            size = random.choice([most, most, most, random.randint(0, most)])
            # The verifier wants even an empty slice to start inside.
            offsets.append(self.size(offset, x) if room and size else self.number(offset))
            sizes.append(self.size(size, x, dim))
            steps.append(step)
        drops = sizes.count(1) == 1 and chance(0.5)
        kept = [dim for dim, size in enumerate(sizes) if not (drops and size == 1)]
        return (offsets, sizes, steps), kept

    def extract(self, x, place, kept):
        def compute(values):
            part = values[x.name][slices(values, x, *place)]
            return part.reshape([part.shape[dim] for dim in kept])

        lists = "".join(f"[{listed(each)}]" for each in place)
        dynamic = [isinstance(place[1][dim], str) for dim in kept]
        text = f"tensor.extract_slice {x.name}{lists} : {x.type} to RESULT"
        return self.tensor(text, dynamic, x.element, compute)

    def put(self, part, x, place, kept):
        def compute(values):
            whole, sizes = values[x.name].copy(), look_up(values, place[1])
            at = slices(values, x, *place)
            require(list(values[part.name].shape) == [sizes[dim] for dim in kept], "the source")
            whole[at] = values[part.name].reshape(sizes)
            return whole

        lists = "".join(f"[{listed(each)}]" for each in place)
        text = f"tensor.insert_slice {part.name} into {x.name}{lists} : {part.type} into RESULT"
        return self.tensor(text, x.dynamic, x.element, compute)

    def slice(self, x):
        return self.extract(x, *self.place_slice(x))

    def insert(self, x):
        place, kept = self.place_slice(x)
        sizes = [place[1][dim] for dim in kept]
        dynamic = [isinstance(size, str) for size in sizes]
        part = self.argument(look_up(self.sample, sizes), x.element, dynamic)
        return self.put(part, x, place, kept)

    def collapse(self, x):
        require(x.rank > 1, "one axis")
        first = random.randrange(x.rank - 1)
        end = random.randint(first + 2, x.rank)
        groups = [[d] for d in range(x.rank)]
        groups[first:end] = [list(range(first, end))]

        def compute(values):
            shape = values[x.name].shape
            return values[x.name].reshape([math.prod(shape[d] for d in g) for g in groups])

        dynamic = [any(x.dynamic[d] for d in group) for group in groups]
        text = f"tensor.collapse_shape {x.name} {groups} : {x.type} into RESULT"
        return self.tensor(text, dynamic, x.element, compute)

    def split(self, x, dim):
        """The sizes of `x` with `dim` as two."""
        n = x.shape[dim]
        factor = random.choice([f for f in range(1, 5) if n % f == 0])
        sizes = [self.dim(x, d) if x.dynamic[d] else size for d, size in enumerate(x.shape)]
        parts = [n // factor, factor]
        if x.dynamic[dim]:
            parts = [self.affine(f"n floordiv {factor}", sizes[dim]), self.size(factor, x)]
        sizes[dim : dim + 1] = random.sample(parts, 2)
        return sizes

    def expand(self, x):
        require(0 < x.rank < 4, "too many axes")
        dim = random.randrange(x.rank)
        sizes = self.split(x, dim)
        groups = [[d + (d > dim)] + [d + 1] * (d == dim) for d in range(x.rank)]

        def compute(values):
            shape = look_up(values, sizes)
            require(min(shape) >= 0, "a size is negative")
            require(shape[dim] * shape[dim + 1] == values[x.name].shape[dim], "the parts")
            return values[x.name].reshape(shape)

        text = f"tensor.expand_shape {x.name} {groups} output_shape [{listed(sizes)}]"
        dynamic = [isinstance(size, str) for size in sizes]
        return self.tensor(f"{text} : {x.type} into RESULT", dynamic, x.element, compute)

    def reshape(self, x):
        require(0 < x.rank < 4, "too many axes")
        sizes = self.split(x, random.randrange(x.rank))
        random.shuffle(sizes)
        names = [size if isinstance(size, str) else self.number(size) for size in sizes]
        kind = f"tensor<{len(sizes)}xindex>"
        shape = self.scalar(f"tensor.from_elements {listed(names)} : {kind}", lambda _: None)

        def compute(values):
            wanted = look_up(values, sizes)
            require(min(wanted) >= 0 and math.prod(wanted) == values[x.name].size, "the count")
            return values[x.name].reshape(wanted)

        dynamic = [isinstance(size, str) or chance(0.2) for size in sizes]
        text = f"tensor.reshape {x.name}({shape}) : ({x.type}, {kind}) -> RESULT"
        return self.tensor(text, dynamic, x.element, compute)

    def cast(self, x, dynamic=None):
        dynamic = [chance(0.5) for _ in x.shape] if dynamic is None else dynamic
        text = f"tensor.cast {x.name} : {x.type} to RESULT"
        return self.tensor(text, dynamic, x.element, lambda values: values[x.name])

    # Control flow

    def same_shape(self, x):
        y = self.step(x, ["elementwise", "select", "rows", "insert", "loop", "scan", "triangle"])
        return self.cast(y, x.dynamic)

    def residual(self, x):
        """Joins `x` with something that is computed from it."""
        loops = name_loops(x)
        return self.combine(loops, (x, loops), (self.same_shape(x), loops), (x, loops), None)

    def loop(self, x):
        """Repeats a step, on the whole tensor or on the row that the turn names."""
        require(x.rank and self.depth < 3, "too deep")
        by_rows = chance(0.5) and all(x.shape[1:])
        end = self.dim(x, 0) if by_rows or chance(0.5) else self.number(random.choice([0, 2, 10]))
        bounds = self.number(random.choice([0, 0, 1])), end, self.number(random.choice([1, 1, 2]))
        carried, turn = self.declare(x.shape, x.dynamic, x.element), self.new_name()
        self.sample[turn] = 0
        with self.nested() as body:
            if by_rows:
                rest = [self.dim(x, d) if x.dynamic[d] else x.shape[d] for d in range(1, x.rank)]
                place = [turn] + [0] * len(rest), [1, *rest], [1] * x.rank
                row = self.same_shape(self.extract(carried, place, range(x.rank)))
                after = self.put(row, carried, place, range(x.rank))
            else:
                after = self.same_shape(carried)

        def compute(values):
            state = values[x.name]
            for position in range(*look_up(values, bounds)):
                values[turn], values[carried.name] = position, state
                body.run(values)
                state = values[after.name]
                if state.shape != values[x.name].shape:
                    raise Inexact
            return state

        text = f"""scf.for {turn} = {bounds[0]} to {bounds[1]} step {bounds[2]}
    iter_args({carried.name} = {x.name}) -> RESULT {{\n{body}\nscf.yield {typed(after)}\n}}"""
        return self.tensor(text, x.dynamic, x.element, compute)

    def branch(self, x):
        require(x.rank and self.depth < 3, "too deep")
        size, limit = self.dim(x, random.randrange(x.rank)), self.number(random.randint(1, 4))
        test = self.scalar(f"arith.cmpi slt, {size}, {limit} : index", lambda v: v[size] < v[limit])
        arms = []
        for _ in range(2):
            with self.nested() as body:
                y = x if chance(0.2) else self.step(x, ["mix", "pad", "concat", "gather", "branch"])
                arms.append((body, self.cast(y, [True] * x.rank)))

        def compute(values):
            body, y = arms[not values[test]]
            body.run(values)
            return values[y.name]

        first, second = (f"{{\n{body}\nscf.yield {typed(y)}\n}}" for body, y in arms)
        text = f"scf.if {test} -> RESULT {first} else {second}"
        return self.tensor(text, [True] * x.rank, x.element, compute)

    def call(self, x):
        known = len(self.arguments)
        with self.nested() as body:
            y = self.step(x, [name for name in STEPS if name != "call"])
        passed = [x, *self.arguments[known:]]
        names, types = typed(*passed).split(" : ")
        callee = "@" + self.new_name()[1:]
        self.callees.append(
            f"func.func private {callee}({listed(f'{a.name}: {a.type}' for a in passed)})"
            f" -> {y.type} {{\n{body}\nreturn {typed(y)}\n}}"
        )

        def compute(values):
            body.run(values)
            return values[y.name]

        text = f"func.call {callee}({names}) : ({types}) -> RESULT"
        return self.tensor(text, y.dynamic, y.element, compute)

    def step(self, x, names=STEPS):
        def take(name):
            y = getattr(self, name)(x)
            require(math.prod(y.shape) <= 600, "too large")
            return y

        self.depth += 1
        tries = (self.attempt(take, random.choice(names)) for _ in range(20))
        y = next(filter(None, tries), x)
        self.depth -= 1
        return y


def make_program():
    """A function and its results."""
    function = RandomFunction()
    shape = [random.choice(SIZES) for _ in range(random.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3]))]
    chain = [function.argument(shape, random.choice(ELEMENTS))]
    for _ in range(random.randint(1, 5)):
        chain.append(function.step(chain[-1]))
    return function, [chain[-1]] + [random.choice(chain)] * chance(0.2)
