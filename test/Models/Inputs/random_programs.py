"""Prints COUNT functions of random linalg and tensor ops, for SEED. Usage: SEED COUNT.

Elements are integers, so a right result equals the reference exactly. In every other function
some dimensions are dynamic. They follow from the length of the first argument: give --sizes=4.
"""

import math
import random
import sys
from dataclasses import dataclass, replace

DYNAMIC_SIZE = 4


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: list
    dynamic: list
    element: str

    @property
    def type(self):
        sizes = ("?" if hidden else n for n, hidden in zip(self.shape, self.dynamic, strict=True))
        return "tensor<" + "".join(f"{size}x" for size in sizes) + self.element + ">"


def listed(items):
    return ", ".join(map(str, items))


class Function:
    """Each public method takes a tensor through one more op."""

    def __init__(self, name, element, helpers):
        self.name, self.element, self.helpers = name, element, helpers
        self.arguments, self.lines = [], []

    def argument(self, shape, dynamic=None, element=None):
        """A dynamic one is a slice of a static one, so that no call can give it a wrong size."""
        static = [False] * len(shape)
        x = Tensor(f"%a{len(self.arguments)}", list(shape), static, element or self.element)
        self.arguments.append(x)
        if not any(dynamic or []):
            return x
        part = replace(x, dynamic=list(dynamic))
        place = f"{[0] * len(shape)} [{listed(self.sizes(part))}] {[1] * len(shape)}"
        return self.emit(f"tensor.extract_slice {x.name}{place} : {x.type} to {part.type}", part)

    def value(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def emit(self, text, like):
        return replace(like, name=self.value(text))

    def number(self, size):
        """`size`, from the dynamic size that the call gives."""
        terms = divmod(size, DYNAMIC_SIZE)
        return self.value(f"affine.apply affine_map<()[n] -> (n * {terms[0]} + {terms[1]})>()[%n]")

    def sizes(self, x):
        return [self.number(n) if on else n for n, on in zip(x.shape, x.dynamic, strict=True)]

    def empty(self, like):
        sizes = [size for size in self.sizes(like) if isinstance(size, str)]
        return self.emit(f"tensor.empty({listed(sizes)}) : {like.type}", like)

    def generic(self, loops, inputs, result, body):
        """Each operand comes with its indices. In `body`, T is the function's element type."""
        start, kept = result
        operands = [*inputs, result]
        maps = [f"affine_map<({listed(loops)}) -> ({listed(i)})>" for _, i in operands]
        kinds = ['"parallel"' if loop in kept else '"reduction"' for loop in loops]
        elements = [f"%x{i}: {x.element}" for i, (x, _) in enumerate(inputs)]
        return self.emit(
            f"""linalg.generic {{indexing_maps = [{listed(maps)}],
              iterator_types = [{listed(kinds)}]}}
              ins({listed(x.name for x, _ in inputs)} : {listed(x.type for x, _ in inputs)})
              outs({start.name} : {start.type}) {{
            ^bb0({listed(elements)}, %out: {start.element}):
              {body.replace("T", self.element)}
              linalg.yield %r : {start.element}
            }} -> {start.type}""",
            start,
        )

    def along(self, x, loops):
        """An argument with some of the dimensions of `x`, which are named d0, d1 and so on."""
        dims = [int(loop[1:]) for loop in loops]
        return self.argument([x.shape[d] for d in dims], [x.dynamic[d] for d in dims]), loops

    def mix(self, x):
        """An elementwise op, or a reduction that may depend on the order of its steps."""
        loops = name_loops(x)
        other = random.sample(loops, random.randint(0, len(loops)))
        kept = random.sample(loops, random.randint(max(1, len(loops) - 1), len(loops)))
        fold = random.choice(["addi %t, %out", "maxsi %t, %out", "subi %t, %out", "xori %t, %out"])
        body = f"%t = arith.{random.choice(['addi', 'muli'])} %x0, %x1 : T\n%r = arith.{fold} : T"
        return self.generic(loops, [(x, loops), self.along(x, other)], self.along(x, kept), body)

    def mask(self, x):
        """Selects by a broadcast tensor of i1."""
        loops = name_loops(x)
        left, some = self.along(x, random.sample(loops, random.randint(1, len(loops))))
        own = name_loops(left)
        bits = self.empty(replace(left, element="i1"))
        test = "%c = arith.constant 64 : T\n%r = arith.cmpi slt, %x0, %c : T"
        bits = self.generic(own, [(left, own)], (bits, own), test)
        body = "%r = arith.select %x1, %x0, %seven : T"
        return self.generic(loops, [(x, loops), (bits, some)], (self.empty(x), loops), body)

    def scan(self, x):
        """A sum of the steps on one side of each position, which may be a scan."""
        loops, dim = name_loops(x), random.randrange(len(x.shape))
        read = [*loops[:dim], "k", *loops[dim + 1 :]]
        body = f"""%i = linalg.index {dim} : index
              %k = linalg.index {len(loops)} : index
              %c = arith.cmpi {random.choice(["sge", "uge", "sgt", "slt"])}, %i, %k : index
              %zero = arith.constant 0 : T
              %t = arith.select %c, {random.choice(["%x0, %zero"] * 2 + ["%zero, %x0"])} : T
              %r = arith.addi %t, %out : T"""
        return self.generic([*loops, "k"], [(x, read)], self.along(x, loops), body)

    def gather(self, x):
        """Looks up one dimension by i64 indices."""
        loops, dim = name_loops(x), random.randrange(len(x.shape))
        shape, dynamic = list(x.shape), list(x.dynamic)
        shape[dim], dynamic[dim] = random.randint(1, 5), False
        keys = self.argument([shape[dim]], element="i64")
        steps = "\n".join(f"%d{d} = linalg.index {d} : index" for d in range(len(loops)))
        place = listed("%key" if d == dim else f"%d{d}" for d in range(len(loops)))
        body = f"""{steps}
              %wide = arith.index_cast %x0 : i64 to index
              %key = arith.remui %wide, {self.number(x.shape[dim])} : index
              %r = tensor.extract {x.name}[{place}] : {x.type}"""
        result = self.empty(replace(x, shape=shape, dynamic=dynamic))
        return self.generic(loops, [(keys, [loops[dim]])], (result, loops), body)

    def convolve(self, x):
        *outer, width = x.shape
        window, step = random.randint(1, min(width, 3)), random.randint(1, 2)
        loops = name_loops(x)[:-1]
        return self.generic(
            [*loops, "i", "k"],
            [(x, [*loops, f"i * {step} + k"]), (self.argument([window]), ["k"])],
            (self.argument([*outer, (width - window) // step + 1], x.dynamic), [*loops, "i"]),
            "%t = arith.muli %x0, %x1 : T\n%r = arith.addi %t, %out : T",
        )

    def transpose(self, x):
        order = random.sample(range(len(x.shape)), len(x.shape))
        shape, dynamic = ([each[dim] for dim in order] for each in (x.shape, x.dynamic))
        y = self.empty(replace(x, shape=shape, dynamic=dynamic))
        operands = f"ins({x.name} : {x.type}) outs({y.name} : {y.type})"
        return self.emit(f"linalg.transpose {operands} permutation = {order}", y)

    def pad(self, x):
        low, high = ([random.randint(0, 2) for _ in x.shape] for _ in range(2))
        y = replace(x, shape=[sum(parts) for parts in zip(low, x.shape, high, strict=True)])
        indices = listed(f"%i{dim}: index" for dim in range(len(low)))
        position = f"%p = arith.index_cast %i0 : index to {x.element}\ntensor.yield %p"
        filler = random.choice(["tensor.yield %seven", position])
        region = f"{{ ^bb0({indices}): {filler} : {x.element} }}"
        types = f"{x.type} to {y.type}"
        return self.emit(f"tensor.pad {x.name} low{low} high{high} {region} : {types}", y)

    def concat(self, x):
        dim = random.randrange(len(x.shape))

        def resized(size):
            return [*x.shape[:dim], size, *x.shape[dim + 1 :]]

        sizes = random.choice([[x.shape[dim]], [2], [1, 3]])
        pieces = [x, *(self.argument(resized(size), x.dynamic) for size in sizes)]
        random.shuffle(pieces)
        y = replace(x, shape=resized(x.shape[dim] + sum(sizes)))
        names, types = listed(p.name for p in pieces), listed(p.type for p in pieces)
        return self.emit(f"tensor.concat dim({dim}) {names} : ({types}) -> {y.type}", y)

    def window(self, x):
        """Extracts a strided slice, or inserts one."""
        offsets = [random.randrange((size + 1) // 2) for size in x.shape]
        steps = [random.randint(1, 2) for _ in x.shape]
        y = replace(x, shape=[len(range(*a)) for a in zip(offsets, x.shape, steps, strict=True)])
        place = f"{x.name}{offsets} [{listed(self.sizes(y))}] {steps}"
        if random.random() < 0.5:
            return self.emit(f"tensor.extract_slice {place} : {x.type} to {y.type}", y)
        y = self.argument(y.shape, y.dynamic)
        return self.emit(f"tensor.insert_slice {y.name} into {place} : {y.type} into {x.type}", x)

    def flatten(self, x):
        if len(x.shape) == 1:
            return x
        y = replace(x, shape=[math.prod(x.shape)], dynamic=[any(x.dynamic)])
        group = list(range(len(x.shape)))
        return self.emit(f"tensor.collapse_shape {x.name} [{group}] : {x.type} into {y.type}", y)

    def reshape(self, x):
        """To two dimensions, by an expansion or by a list of sizes."""
        count = math.prod(x.shape)
        rows = random.choice([n for n in range(1, count + 1) if count % n == 0])
        dynamic = random.choice([[True, False], [False, True], [True, True]])
        y = replace(x, shape=[rows, count // rows], dynamic=[d and any(x.dynamic) for d in dynamic])
        if random.random() < 0.5:
            x, sizes = self.flatten(x), listed(self.sizes(y))
            types = f"{x.type} into {y.type}"
            text = f"tensor.expand_shape {x.name} [[0, 1]] output_shape [{sizes}] : {types}"
            return self.emit(text, y)
        sizes = listed([self.number(size) for size in y.shape])
        shape = self.value(f"tensor.from_elements {sizes} : tensor<2xindex>")
        types = f"({x.type}, tensor<2xindex>) -> {y.type}"
        return self.emit(f"tensor.reshape {x.name}({shape}) : {types}", y)

    def call(self, x):
        callee = Function(f"{self.name}_{len(self.lines)}", self.element, self.helpers)
        callee.arguments.append(replace(x, name="%a0"))
        y = callee.step(callee.arguments[0])
        self.helpers.append(callee.print(y, "private"))
        given = [x, *(self.argument(a.shape, element=a.element) for a in callee.arguments[1:])]
        names, types = listed(a.name for a in given), listed(a.type for a in given)
        signature = f"(tensor<?xi8>, {types}) -> {y.type}"
        return self.emit(f"call @{callee.name}(%ruler, {names}) : {signature}", y)

    def step(self, x):
        computing = [self.mix, self.mix, self.mask, self.scan, self.gather, self.convolve]
        moving = [self.transpose, self.pad, self.concat, self.window, self.flatten, self.reshape]
        return random.choice([*computing, *moving, self.call])(x)

    def print(self, result, visibility=""):
        arguments = listed(f"{x.name}: {x.type}" for x in self.arguments)
        signature = f"(%ruler: tensor<?xi8>, {arguments}) -> {result.type}"
        start = [
            f"%seven = arith.constant 7 : {self.element}",
            "%c0 = arith.constant 0 : index",
            "%n = tensor.dim %ruler, %c0 : tensor<?xi8>",
        ]
        body = "\n".join([*start, *self.lines, f"return {result.name} : {result.type}"])
        return f"func.func {visibility} @{self.name}{signature} {{\n{body}\n}}"


def name_loops(x):
    return [f"d{dim}" for dim in range(len(x.shape))]


random.seed(int(sys.argv[1]))
for number in range(int(sys.argv[2])):
    f = Function(f"f{number}", random.choice(["i32", "i64"]), helpers=[])
    shape = [random.choice([1, 2, 3, 4, 5, 9]) for _ in range(random.randint(1, 3))]
    value = f.argument(shape, [number % 2 and random.random() < 0.7 for _ in shape])
    for _ in range(random.randint(2, 5)):
        value = f.step(value)
    print(*f.helpers, f.print(value), sep="\n")
