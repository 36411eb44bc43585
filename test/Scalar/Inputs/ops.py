"""Prints a kernel with every scalar op for each element type and shape of cube.

Inputs are seeded. The twin of the entry holds what each op must give, worked out here from the
ops' descriptions.
"""

import functools
import itertools
import operator
import random
import struct

CUBES = 2
# The plane's width and the planes in a cube. Some cubes are smaller than a warp, and in some a
# warp holds several planes.
SHAPES = [(32, 2), (8, 1), (5, 1), (16, 3), (1, 1), (12, 2), (31, 1), (4, 9)]
# The bits of the exponent and of the fraction.
FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
INTEGERS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64}
ARITHMETIC = {"add": operator.add, "mul": operator.mul, "max": max, "min": min}
BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}
SOURCES = {
    "index": lambda lane, offset: offset,
    "xor": operator.xor,
    "up": operator.sub,
    "down": operator.add,
}
rng = random.Random(4)


def wrap(value, element):
    if element in FLOATS:
        return value
    half = 1 << (INTEGERS[element] - 1)
    return (value + half) % (2 * half) - half


def any_value(element):
    """A value that uses all the bits of its type."""
    if element in INTEGERS:
        return wrap(rng.getrandbits(64), element)
    fraction = FLOATS[element][1]
    return (
        rng.choice([-1, 1])
        * (1 + rng.getrandbits(fraction) / 2**fraction)
        * 2 ** rng.randint(-4, 4)
    )


def exact_values(element, count):
    """Values whose sums and products over a plane need no rounding, and are not zero."""
    if element in INTEGERS:
        return [any_value(element) | 1 for _ in range(count)]
    return [rng.choice([-1.0, 1.0]) * (2 if i % 5 == 0 else 1) for i in range(count)]


def literal(value, element):
    if element == "f64":
        return "0x" + struct.pack(">d", value).hex()
    return f"{value:.17e}" if element in FLOATS else str(value)


def constant(name, rows, element):
    """A constant matrix, and its type."""
    text = ", ".join("[" + ", ".join(literal(v, element) for v in row) + "]" for row in rows)
    tensor = f"tensor<{len(rows)}x{len(rows[0])}x{element}>"
    return f"  %{name} = arith.constant dense<[{text}]> : {tensor}", tensor


class Case:
    """One kernel. Each op writes a row of the result, with a column for each unit."""

    def __init__(self, element, width, planes):
        self.element, self.width, self.planes = element, width, planes
        self.name = f"{element}_{width}x{planes}"
        self.size = width * planes
        self.units = range(CUBES * self.size)
        self.wide = [any_value(element) for _ in self.units]
        self.exact = exact_values(element, len(self.units))
        self.offsets = [rng.randint(-2, width + 1) for _ in self.units]
        self.view = f"!family.view<[row, i], {element}>"
        self.input = f"!family.view<[two, i], {element}>"
        self.array = f"!family.view<[slot], {element}>"
        self.lines, self.rows = [], []
        self.add_collectives()
        self.add_memory()
        if element in ("i32", "i64", "f32"):
            self.add_atomics()

    def emit(self, op, expected):
        row = len(self.rows)
        self.lines += [
            f"%r{row} = {op}",
            f"%row{row} = arith.constant {row} : index",
            f"family.write %r{row}, %y[%row{row}, %i] : {self.element}, {self.view}",
        ]
        self.rows.append([wrap(expected(unit), self.element) for unit in self.units])

    def team(self, values, unit, size):
        return values[unit - unit % size :][:size]

    def shuffled(self, kind, unit):
        source = SOURCES[kind](unit % self.width, self.offsets[unit])
        inside = 0 <= source < self.width
        return self.team(self.wide, unit, self.width)[source] if inside else self.wide[unit]

    def add_collectives(self):
        t, width = self.element, self.width
        for kind in SOURCES:
            self.emit(
                f"family.shuffle {kind} %wide, %offset : {t}",
                functools.partial(self.shuffled, kind),
            )
        for kind, fold in (ARITHMETIC if t in FLOATS else ARITHMETIC | BITWISE).items():
            name = "exact" if kind in ("add", "mul") else "wide"
            planes = (self.team(getattr(self, name), u, width) for u in self.units[::width])
            scans = [total for plane in planes for total in itertools.accumulate(plane, fold)]
            self.emit(f"family.plane_scan {kind} %{name} : {t}", scans.__getitem__)
            self.emit(
                f"family.plane_reduce {kind} %{name} : {t}",
                lambda u, scans=scans: self.team(scans, u, width)[-1],
            )
        self.emit(
            f"family.broadcast plane %wide : {t}", lambda u: self.team(self.wide, u, width)[0]
        )
        self.emit(
            f"family.broadcast cube %wide : {t}", lambda u: self.team(self.wide, u, self.size)[0]
        )

    def add_memory(self):
        t, array = self.element, self.array
        self.lines += [
            f"%shared = family.array shared [{self.size}] : {array}",
            f"family.write %wide, %shared[%self] : {t}, {array}",
            "family.barrier cube",
            f"%last = arith.constant {self.size - 1} : index",
            "%mirror = arith.subi %last, %self : index",
            f"%local = family.array local [2] : {array}",
            f"family.write %wide, %local[%c0] : {t}, {array}",
            f"family.write %exact, %local[%c1] : {t}, {array}",
            "%parity = arith.andi %offset, %c1 : index",
            "%moved = arith.addi %i, %offset : index",
            # These two fall outside the result, and are dropped.
            "%before = arith.constant -1 : index",
            f"%past = arith.constant {len(self.units)} : index",
            f"family.write %wide, %y[%c1, %before] : {t}, {self.view}",
            f"family.write %wide, %y[%c1, %past] : {t}, {self.view}",
        ]
        self.emit(
            f"family.read %shared[%mirror] : {array} -> {t}",
            lambda u: self.team(self.wide, u, self.size)[-1 - u % self.size],
        )
        self.emit(
            f"family.read %local[%parity] : {array} -> {t}",
            lambda u: (self.wide, self.exact)[self.offsets[u] & 1][u],
        )
        self.emit(
            f"family.read %x[%c0, %moved] : {self.input} -> {t}",
            lambda u: self.wide[u + self.offsets[u]] if u + self.offsets[u] in self.units else 0,
        )

    def add_atomics(self):
        """Each unit updates its own element of the result, and then all update one shared word."""
        t, array = self.element, self.array
        folds = {"add": operator.add, "exchange": lambda old, new: new}
        if t in INTEGERS:
            folds |= {"max": max, "min": min} | BITWISE
        for kind, fold in folds.items():
            row = len(self.rows)
            self.emit(
                f"family.read %x[%c1, %i] : {self.input} -> {t}",
                lambda u, fold=fold: fold(self.exact[u], self.exact[u - 1 if u else 0]),
            )
            self.lines += [f"%new{row} = family.read %x[%c1, %left] : {self.input} -> {t}"]
            self.emit(
                f"family.atomic {kind} %new{row}, %y[%row{row}, %i] : {t}, {self.view}",
                self.exact.__getitem__,
            )
            if kind == "exchange":
                continue
            self.lines += [
                f"%word{row} = family.array shared [1] : {array}",
                f"scf.if %is_first {{ family.write %exact, %word{row}[%c0] : {t}, {array} }}",
                "family.barrier cube",
                "scf.if %is_first { } else {",
                f"  %old = family.atomic {kind} %exact, %word{row}[%c0] : {t}, {array}",
                "}",
                "family.barrier cube",
            ]
            self.emit(
                f"family.read %word{row}[%c0] : {array} -> {t}",
                lambda u, fold=fold: functools.reduce(fold, self.team(self.exact, u, self.size)),
            )
        self.emit(f"family.atomic add fenced %wide, %y[%c0, %past] : {t}, {self.view}", lambda u: 0)

    def kernel(self):
        t, body = self.element, "\n    ".join(self.lines)
        return f"""
family.kernel @{self.name}(%x: {self.input}, %offsets: !family.view<[one, i], i32>,
    %y: {self.view})
    over #family.partitioning<space(i=?) launch_units(i, {self.width}x{self.planes})> {{
  family.for %unit {{
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = family.origin %unit[i]
    %self = family.builtin unit_in_cube
    %is_first = arith.cmpi eq, %self, %c0 : index
    %previous = arith.subi %i, %c1 : index
    %left = arith.maxsi %previous, %c0 : index
    %wide = family.read %x[%c0, %i] : {self.input} -> {t}
    %exact = family.read %x[%c1, %i] : {self.input} -> {t}
    %narrow = family.read %offsets[%c0, %i] : !family.view<[one, i], i32> -> i32
    %offset = arith.index_cast %narrow : i32 to index
    {body}
  }}
}}"""


def main():
    # Every type meets a whole warp and one other shape; f32 meets them all.
    pairs = [("f32", shape) for shape in SHAPES]
    others = [element for element in FLOATS | INTEGERS if element != "f32"]
    for element, shape in zip(others, SHAPES[1:], strict=True):
        pairs += [(element, SHAPES[0]), (element, shape)]

    launches, answers, types = [], [], []
    for element, shape in pairs:
        case = Case(element, *shape)
        name = case.name
        print(case.kernel())
        x, x_type = constant(f"x_{name}", [case.wide, case.exact], element)
        offsets, offsets_type = constant(f"offsets_{name}", [case.offsets], "i32")
        answer, y_type = constant(name, case.rows, element)
        launches += [
            x,
            offsets,
            f"  %empty_{name} = tensor.empty() : {y_type}",
            f"  %{name} = family.launch @{name}"
            f" ins(%x_{name}, %offsets_{name} : {x_type}, {offsets_type})"
            f" outs(%empty_{name} : {y_type})",
        ]
        answers.append(answer)
        types.append(y_type)

    names = ", ".join(f"%{element}_{width}x{planes}" for element, (width, planes) in pairs)
    results = ", ".join(types)
    end = f"  return {names} : {results}\n}}"
    entry = f"func.func @ops() -> ({results}) attributes {{family.reference = @answers}} {{"
    print(
        entry,
        *launches,
        end,
        f"func.func private @answers() -> ({results}) {{",
        *answers,
        end,
        sep="\n",
    )


main()
