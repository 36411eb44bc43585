"""Writes an MLIR function op by op, and keeps beside each op what NumPy makes of it.

Integers are held as sign-extended int64, and floats as float64. Floats are whole numbers, NaNs or
infinities, and a call that would round one is given up, so a right result is equal in any order of
evaluation. Only a sum is rounded, once, as the compiler promises.
"""

import contextlib
from dataclasses import dataclass

import ml_dtypes
import numpy as np

FLOATS = {
    "f64": np.float64,
    "f32": np.float32,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
INTEGERS = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
}
DTYPES = FLOATS | INTEGERS


class Invalid(Exception):
    """The shapes of a call are not as an op requires."""


class Inexact(Exception):
    """The values of a call have no one right result."""


def require(holds, what):
    if not holds:
        raise Invalid(what)


def bits(element):
    return 1 if element == "i1" else 8 * np.dtype(DTYPES[element]).itemsize


def rounded(values, element):
    if element in FLOATS:
        return np.asarray(values, np.float64).astype(FLOATS[element]).astype(np.float64)
    spare = 64 - bits(element)
    return np.asarray(np.asarray(values, np.int64) << spare >> spare)


def exactly(values, element):
    """Integers wrap round, and floats must fit."""
    result = rounded(values, element)
    if element in FLOATS and (
        not np.array_equal(result, values, equal_nan=True) or finite_sizes(result).max() > 2**52
    ):
        raise Inexact
    return result


def finite_sizes(values):
    """Flat, and with a 0 at the end so that there is a greatest."""
    return np.append(np.abs(np.where(np.isfinite(values), values, 0)), 0)


def unsigned(function):
    return lambda a, b: function(*(np.asarray(x).view(np.uint64) for x in (a, b))).view(np.int64)


OPS = {
    "addf": np.add,
    "subf": np.subtract,
    "mulf": np.multiply,
    "maximumf": np.maximum,
    "minimumf": np.minimum,
    "maxnumf": np.fmax,
    "minnumf": np.fmin,
    "addi": np.add,
    "subi": np.subtract,
    "muli": np.multiply,
    "maxsi": np.maximum,
    "minsi": np.minimum,
    "maxui": unsigned(np.maximum),
    "minui": unsigned(np.minimum),
    "andi": np.bitwise_and,
    "ori": np.bitwise_or,
    "xori": np.bitwise_xor,
}


def fold(start, places, terms, name, element, exact_below):
    """Applies `term name total` for each term in turn, at its place in the flattened `start`."""
    totals = start.flatten()
    if name is None:
        totals[places] = terms
    elif name == "addf":
        reach = finite_sizes(totals)
        np.add.at(reach, places, finite_sizes(terms)[:-1])
        np.add.at(totals, places, terms)
        narrow = rounded(totals, element)
        if reach.max() > exact_below or (np.isfinite(totals) != np.isfinite(narrow)).any():
            raise Inexact
        totals = exactly(totals, element) if element.startswith("f8") else narrow
    else:
        for place, term in zip(places, terms, strict=True):
            totals[place] = OPS[name](term, totals[place])
    return exactly(totals, element).reshape(start.shape)


@dataclass(frozen=True)
class Tensor:
    """`shape` is that in the call which the function was made for."""

    name: str
    shape: tuple
    dynamic: tuple
    element: str

    @property
    def type(self):
        sizes = ("?" if hidden else n for n, hidden in zip(self.shape, self.dynamic, strict=True))
        return "tensor<" + "".join(f"{size}x" for size in sizes) + self.element + ">"

    @property
    def rank(self):
        return len(self.shape)

    def check(self, values):
        for given, size, hidden in zip(values.shape, self.shape, self.dynamic, strict=True):
            require(hidden or given == size, f"{self.name} is not a {self.type}")
        return values


def listed(items):
    return ", ".join(map(str, items))


def typed(*tensors):
    return f"{listed(x.name for x in tensors)} : {listed(x.type for x in tensors)}"


def look_up(values, numbers):
    """A number is an int, or the name of an `index`."""
    return [values[number] if isinstance(number, str) else number for number in numbers]


class Block:
    def __init__(self):
        self.lines, self.steps = [], []

    def run(self, values):
        for name, compute in self.steps:
            values[name] = compute(values)

    def __str__(self):
        return "\n".join(self.lines)


class Function:
    def __init__(self):
        self.arguments, self.block, self.callees = [], Block(), []
        # Every value, in a call with zeros of the arguments' own shapes.
        self.sample = {}
        self.names = 0

    def new_name(self):
        self.names += 1
        return f"%v{self.names}"

    def declare(self, shape, dynamic, element):
        x = Tensor(self.new_name(), tuple(shape), tuple(dynamic), element)
        self.sample[x.name] = rounded(np.zeros(shape), element)
        return x

    def scalar(self, text, compute):
        """`compute` takes the values by name."""
        name = self.new_name()
        self.sample[name] = compute(self.sample)
        self.block.lines.append(f"{name} = {text}")
        self.block.steps.append((name, compute))
        return name

    def tensor(self, text, dynamic, element, compute):
        """In `text`, RESULT stands for the type."""
        x = self.declare(compute(self.sample).shape, dynamic, element)
        self.block.lines.append(f"{x.name} = {text.replace('RESULT', x.type)}")
        self.block.steps.append((x.name, lambda values: x.check(compute(values))))
        return x

    @contextlib.contextmanager
    def nested(self):
        outer, self.block = self.block, Block()
        try:
            yield self.block
        finally:
            self.block = outer

    def attempt(self, make, *arguments):
        """What `make` gives, or None if it does not suit the sample; then it leaves no trace."""
        lists = self.arguments, self.block.lines, self.block.steps, self.callees
        lengths = list(map(len, lists))
        try:
            return make(*arguments)
        except (Invalid, Inexact):
            for items, length in zip(lists, lengths, strict=True):
                del items[length:]
            return None

    def generic(self, loops, inputs, output, body, term, combine=None, named=None):
        """Each operand comes with its indices. `body` makes %r of %x0, %x1... and %out, or is None
        for a copy. `term` gives what is folded in by the op `combine`, or else stored, from the
        values of the loops, the function's values, and the inputs' elements. `named` is another
        spelling of the op."""
        start, kept = output
        operands = [*inputs, output]

        def compute(values):
            extents = {}
            for x, indices in operands:
                for index, size in zip(indices, values[x.name].shape, strict=True):
                    if index in loops:
                        require(extents.setdefault(index, size) == size, f"{index} in {x.name}")
            ranges = np.indices([extents[loop] for loop in loops])
            count = int(np.prod(ranges.shape[1:]))
            grid = dict(zip(loops, ranges.reshape(len(loops), count), strict=True))
            places = []
            for x, indices in operands:
                flat = np.zeros(count, np.int64)
                for index, size in zip(indices, values[x.name].shape, strict=True):
                    at = eval(index.replace("floordiv", "//").replace("mod", "%"), {}, grid)
                    require(count == 0 or 0 <= np.min(at) <= np.max(at) < size, f"{index} strays")
                    flat = flat * size + at
                places.append(flat)
            read = [values[x.name].ravel()[at] for (x, _), at in zip(inputs, places, strict=False)]
            terms = np.broadcast_to(term(grid, values, *read), count)
            # A sum of one term may become an elementwise op, which rounds the term as written.
            if combine == "addf" and count == values[start.name].size:
                exactly(terms, start.element)
            # Tensor cores keep fewer bits of a sum of 8-bit products.
            is_tiny = any(x.element.startswith("f8") for x, _ in inputs)
            limit = 2**52 if start.element == "f64" else 2**10 if is_tiny else 2**23
            return fold(values[start.name], places[-1], terms, combine, start.element, limit)

        tensors = [x for x, _ in inputs]
        ends = (f"ins({typed(*tensors)}) " if inputs else "") + f"outs({typed(start)})"
        if named:
            return self.tensor(named.replace("ENDS", ends), start.dynamic, start.element, compute)
        maps = [f"affine_map<({listed(loops)}) -> ({listed(i)})>" for _, i in operands]
        kinds = ['"parallel"' if loop in kept else '"reduction"' for loop in loops]
        elements = [f"%x{i}: {x.element}" for i, x in enumerate(tensors)]
        text = f"""linalg.generic {{indexing_maps = [{listed(maps)}],
    iterator_types = [{listed(kinds)}]}}
    {ends} {{
^bb0({listed([*elements, f"%out: {start.element}"])}):
{body or ""}
linalg.yield {"%r" if body else "%x0"} : {start.element}
}} -> RESULT"""
        return self.tensor(text, start.dynamic, start.element, compute)

    def print(self, results):
        arguments = listed(f"{x.name}: {x.type}" for x in self.arguments)
        head = f"func.func @main({arguments}) -> ({listed(x.type for x in results)})"
        return "\n".join([*self.callees, f"{head} {{\n{self.block}\nreturn {typed(*results)}\n}}"])

    def run(self, inputs, results):
        values = {x.name: given for x, given in zip(self.arguments, inputs, strict=True)}
        self.block.run(values)
        return [values[x.name] for x in results]
