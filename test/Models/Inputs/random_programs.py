"""Prints COUNT functions of random linalg and tensor ops, for SEED. Usage: SEED COUNT.

Elements are i32, so a right result equals the reference exactly.
"""

import random
import sys


def type_of(shape):
    return "tensor<" + "".join(f"{size}x" for size in shape) + "i32>"


class Function:
    """A tensor is a pair of a name and a shape."""

    def __init__(self):
        self.arguments, self.lines = [], []

    def argument(self, shape):
        self.arguments.append(f"%a{len(self.arguments)}: {type_of(shape)}")
        return f"%a{len(self.arguments) - 1}", list(shape)

    def emit(self, text, shape):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", list(shape)

    def generic(self, loops, inputs, result, body):
        """Each operand comes with its indices. The result starts as a new argument."""
        shape, kept = result
        operands = [*inputs, (self.argument(shape), kept)]
        maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(i)})>" for _, i in operands]
        kinds = ['"parallel"' if loop in kept else '"reduction"' for loop in loops]
        names, types = [t[0] for t, _ in operands], [type_of(t[1]) for t, _ in operands]
        elements = [f"%x{i}: i32" for i in range(len(inputs))] + ["%out: i32"]
        return self.emit(
            f"""linalg.generic {{indexing_maps = [{", ".join(maps)}],
              iterator_types = [{", ".join(kinds)}]}}
              ins({", ".join(names[:-1])} : {", ".join(types[:-1])})
              outs({names[-1]} : {types[-1]}) {{
            ^bb0({", ".join(elements)}):
              {body}
              linalg.yield %r : i32
            }} -> {types[-1]}""",
            shape,
        )

    def mix(self, x):
        """An elementwise op, or a reduction that may depend on the order of its steps."""
        sizes = {f"d{i}": size for i, size in enumerate(x[1])}
        loops = list(sizes)
        other = random.sample(loops, random.randint(0, len(loops)))
        kept = random.sample(loops, random.randint(max(1, len(loops) - 1), len(loops)))
        fold = random.choice(["addi %t, %out", "maxsi %t, %out", "subi %t, %out", "xori %t, %out"])
        return self.generic(
            loops,
            [(x, loops), (self.argument([sizes[loop] for loop in other]), other)],
            ([sizes[loop] for loop in kept], kept),
            f"%t = arith.{random.choice(['addi', 'muli'])} %x0, %x1 : i32\n%r = arith.{fold} : i32",
        )

    def convolve(self, x):
        *outer, width = x[1]
        window, step = random.randint(1, min(width, 3)), random.randint(1, 2)
        loops = [f"d{i}" for i in range(len(outer))]
        return self.generic(
            [*loops, "i", "k"],
            [(x, [*loops, f"i * {step} + k"]), (self.argument([window]), ["k"])],
            ([*outer, (width - window) // step + 1], [*loops, "i"]),
            "%t = arith.muli %x0, %x1 : i32\n%r = arith.addi %t, %out : i32",
        )

    def transpose(self, x):
        order = random.sample(range(len(x[1])), len(x[1]))
        shape = [x[1][dim] for dim in order]
        empty, _ = self.emit(f"tensor.empty() : {type_of(shape)}", shape)
        operands = f"ins({x[0]} : {type_of(x[1])}) outs({empty} : {type_of(shape)})"
        return self.emit(f"linalg.transpose {operands} permutation = {order}", shape)

    def pad(self, x):
        low, high = ([random.randint(0, 2) for _ in x[1]] for _ in range(2))
        shape = [sum(parts) for parts in zip(low, x[1], high, strict=True)]
        indices = ", ".join(f"%i{dim}: index" for dim in range(len(shape)))
        region = f"{{ ^bb0({indices}): tensor.yield %seven : i32 }}"
        types = f"{type_of(x[1])} to {type_of(shape)}"
        return self.emit(f"tensor.pad {x[0]} low{low} high{high} {region} : {types}", shape)

    def concat(self, x):
        dim = random.randrange(len(x[1]))

        def resized(size):
            return [*x[1][:dim], size, *x[1][dim + 1 :]]

        sizes = random.choice([[x[1][dim]], [2], [1, 3]])
        pieces = [x, *(self.argument(resized(size)) for size in sizes)]
        random.shuffle(pieces)
        shape = resized(x[1][dim] + sum(sizes))
        names, types = ", ".join(p[0] for p in pieces), ", ".join(type_of(p[1]) for p in pieces)
        return self.emit(f"tensor.concat dim({dim}) {names} : ({types}) -> {type_of(shape)}", shape)

    def window(self, x):
        """Extracts a strided slice, or inserts one."""
        offsets = [random.randrange((size + 1) // 2) for size in x[1]]
        steps = [random.randint(1, 2) for _ in x[1]]
        shape = [len(range(*each)) for each in zip(offsets, x[1], steps, strict=True)]
        place, whole, part = f"{x[0]}{offsets} {shape} {steps}", type_of(x[1]), type_of(shape)
        if random.random() < 0.5:
            return self.emit(f"tensor.extract_slice {place} : {whole} to {part}", shape)
        source, _ = self.argument(shape)
        return self.emit(f"tensor.insert_slice {source} into {place} : {part} into {whole}", x[1])

    def flatten(self, x):
        shape, group = [1], list(range(len(x[1])))
        for size in x[1]:
            shape[0] *= size
        if len(group) == 1:
            return x
        types = f"{type_of(x[1])} into {type_of(shape)}"
        return self.emit(f"tensor.collapse_shape {x[0]} [{group}] : {types}", shape)


random.seed(int(sys.argv[1]))
for number in range(int(sys.argv[2])):
    f = Function()
    value = f.argument([random.choice([1, 2, 3, 5, 9]) for _ in range(random.randint(1, 3))])
    for _ in range(random.randint(2, 4)):
        ops = [f.mix, f.mix, f.convolve, f.transpose, f.pad, f.concat, f.window, f.flatten]
        value = random.choice(ops)(value)
    print(f"func.func @f{number}({', '.join(f.arguments)}) -> {type_of(value[1])} {{")
    print("%seven = arith.constant 7 : i32")
    print("\n".join([*f.lines, f"return {value[0]} : {type_of(value[1])}", "}"]))
