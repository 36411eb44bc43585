"""The linalg ops of a random program. Most methods take a tensor one step further."""

import random

import numpy as np
from interpreted import (
    FLOATS,
    OPS,
    Inexact,
    bits,
    exactly,
    finite_sizes,
    listed,
    require,
    rounded,
    typed,
)
from random_operands import ELEMENTS, SIZES, Operands, chance, name_loops


def pick_op(element):
    return random.choice([name for name in OPS if name.endswith("f") == (element in FLOATS)])


def pick_fold(element):
    if element in FLOATS:
        return random.choice(["addf", "addf", "addf", "maximumf", "minimumf", "maxnumf"])
    return random.choice(["addi", pick_op(element)])


def conversion(name, source, target):
    """The op that converts `name`, for a pair that one op does."""
    if "index" in (source, target):
        op = "index_cast"
    elif (source in FLOATS) != (target in FLOATS):
        op = "fptosi" if source in FLOATS else "sitofp"
    else:
        op = ("ext" if bits(source) < bits(target) else "trunc") + (
            "f" if source in FLOATS else "i"
        )
    return f"arith.{op.replace('exti', 'extsi')} {name}"


class LinalgOps(Operands):
    def combine(self, loops, left, right, output, fold):
        element = output[0].element
        op = pick_op(element)
        body = f"%r = arith.{op} %x0, %x1 : {element}"
        if fold:
            body = f"{body.replace('%r', '%t')}\n%r = arith.{fold} %t, %out : {element}"

        def term(_, __, a, b):
            return exactly(OPS[op](a, b), element)

        return self.generic(loops, [left, right], output, body, term, fold)

    def mix(self, x):
        """An elementwise op with a broadcast operand, which may read its destination."""
        loops, order = name_loops(x), random.sample(range(x.rank), x.rank)
        kept, other = [loops[dim] for dim in order], self.along(x, self.some_of(loops))
        if chance(0.6):
            return self.combine(
                loops, (x, loops), other, (self.empty_like(x, None, order), kept), None
            )
        fold = pick_fold(x.element).replace("addf", "subf")
        return self.combine(loops, (x, loops), other, self.along(x, kept), fold)

    def elementwise(self, x):
        loops, op = name_loops(x), pick_op(x.element)
        other = self.argument(x.shape, x.element, x.dynamic)
        spelling = f"arith.{op} {x.name}, {other.name} : RESULT"
        if chance(0.5):
            spelling = f"linalg.map {{ arith.{op} }} ENDS"
        operands = [(x, loops), (other, loops)]
        return self.generic(
            loops, operands, (x, loops), "", lambda _, __, a, b: OPS[op](a, b), named=spelling
        )

    def reduce(self, x, kept=None):
        loops, fold = name_loops(x), pick_fold(x.element)
        output = self.along(x, self.some_of(loops, x.rank - 2) if kept is None else kept)
        if chance(0.4):
            other = self.along(x, self.some_of(loops))
            return self.combine(loops, (x, loops), other, output, fold)
        body = f"%r = arith.{fold} %x0, %out : {x.element}"
        return self.generic(loops, [(x, loops)], output, body, lambda _, __, a: a, fold)

    def rows(self, x):
        """Combines each element with a fold of its row, as a norm does."""
        require(x.rank, "no row")
        loops = name_loops(x)
        kept = loops[:-1] + random.choice([[], ["0"]])
        totals = self.reduce(x, kept)
        return self.combine(loops, (x, loops), (totals, kept), (self.empty_like(x), loops), None)

    def scan(self, x):
        """A sum of the steps on one side of each position."""
        require(x.rank, "no row")
        loops, dim = name_loops(x), random.randrange(x.rank)
        order, test = random.choice([("sge", np.greater_equal)] * 3 + [("slt", np.less)])
        add = "addf" if x.element in FLOATS else "addi"
        body = f"""%i = linalg.index {dim} : index
%k = linalg.index {x.rank} : index
%c = arith.cmpi {order}, %i, %k : index
%t = arith.select %c, %x0, {self.number(0, x.element)} : {x.element}
%r = arith.{add} %t, %out : {x.element}"""

        def term(grid, _, a):
            return np.where(test(grid[loops[dim]], grid["k"]), a, 0)

        read = [*loops[:dim], "k", *loops[dim + 1 :]]
        return self.generic([*loops, "k"], [(x, read)], self.along(x, loops), body, term, add)

    def scatter(self, x):
        """Writes a part of its destination: a diagonal, every other place, or the last step."""
        require(x.rank, "no row")
        loops, n = name_loops(x), x.shape[-1]
        last, sizes = random.choice(
            [([loops[-1]] * 2, [n, n]), ([f"{loops[-1]} * 2"], [2 * n]), (["0"], [2]), ([], [])]
        )
        start = self.operand([*x.shape[:-1], *sizes], x.element, x)
        return self.generic(loops, [(x, loops)], (start, loops[:-1] + last), None, lambda *a: a[2])

    def widened(self, element):
        """A type to sum products of `element` in."""
        kind = ["f32", "f32", "f64"] if element in FLOATS else ["i32", "i64"]
        wider = [other for other in kind if bits(other) > bits(element)]
        return random.choice([element, *wider])

    def contract(self, loops, left, right, output, named):
        narrow, wide = left[0].element, output[0].element
        multiply, add = ("mulf", "addf") if wide in FLOATS else ("muli", "addi")
        body, factors = "", "%x0, %x1"
        if narrow != wide:
            body = "".join(
                f"%w{i} = {conversion(f'%x{i}', narrow, wide)} : {narrow} to {wide}\n" for i in "01"
            )
            factors = "%w0, %w1"
        body += f"%t = arith.{multiply} {factors} : {wide}\n%r = arith.{add} %out, %t : {wide}"
        named = named if chance(0.5) and wide not in ("i1", "index") else None
        return self.generic(loops, [left, right], output, body, lambda *a: a[2] * a[3], add, named)

    def matmul(self, x):
        require(x.rank in (2, 3), "no matrix")
        *batch, m, k = x.shape
        n, b = random.choice(SIZES), ["b"] * len(batch)
        weight = self.operand([*batch, k, n], x.element, x)
        start = self.operand([*batch, m, n], self.widened(x.element), x)
        named = f"linalg.{'batch_' * len(batch)}matmul ENDS -> RESULT"
        operands = (x, [*b, "m", "k"]), (weight, [*b, "k", "n"]), (start, [*b, "m", "n"])
        return self.contract([*b, "m", "n", "k"], *operands, named)

    def place_window(self, width):
        """The size of a window, its number of positions, its stride and its dilation."""
        window, stride, dilation = (random.choice([1, 1, 2, 3]) for _ in range(3))
        most = (width - (window - 1) * dilation - 1) // stride + 1
        require(most > 0, "the window is too wide")
        return window, random.choice([most, most, min(most, 1)]), stride, dilation

    def convolve(self, x):
        require(x.rank, "no row")
        *outer, width = x.shape
        window, count, stride, dilation = self.place_window(width)
        index = f"i * {stride} + k * {dilation}"
        named = "linalg.conv_1d ENDS -> RESULT" if x.rank == stride == dilation == 1 else None
        if not named and chance(0.3):
            index = random.choice([f"{width - 1} - i - k", "i floordiv 2 + k", "(i + k) mod 2"])
        loops = name_loops(x)[:-1]
        weights = self.operand([window], x.element, x)
        start = self.operand([*outer, count], self.widened(x.element), x)
        operands = (x, [*loops, index]), (weights, ["k"]), (start, [*loops, "i"])
        return self.contract([*loops, "i", "k"], *operands, named)

    def pool(self, x):
        require(x.rank == 3 and x.element not in ("i1", "index"), "no image")
        window, count, stride, dilation = self.place_window(x.shape[1])
        kind = random.choice(["sum", "max"])
        folds = ("addf", "maximumf") if x.element in FLOATS else ("addi", "maxsi")
        steps = (f"dense<{step}> : tensor<1xi64>" for step in (stride, dilation))
        named = "linalg.pooling_nwc_{} {{strides = {}, dilations = {}}} ENDS -> RESULT"
        inputs = [
            (x, ["n", f"i * {stride} + k * {dilation}", "c"]),
            (self.argument([window], x.element), ["k"]),
        ]
        start = self.operand([x.shape[0], count, x.shape[2]], x.element, x), ["n", "i", "c"]
        spelling, fold = named.format(kind, *steps), folds[kind == "max"]
        return self.generic([*"nick"], inputs, start, "", lambda *a: a[2], fold, spelling)

    def gather(self, x):
        """Looks up one dimension. An index outside it reads zero; or else it wraps round."""
        require(x.rank, "no table")
        loops, dim = name_loops(x), random.randrange(x.rank)
        keys = self.argument([random.choice(SIZES)], "i64")
        sizes = [self.size(n, x, d) for d, n in enumerate(x.shape)]
        sizes[dim] = self.size(keys.shape[0], keys, 0)
        wraps = chance(0.5) or x not in self.arguments
        lines = [f"%d{d} = linalg.index {d} : index" for d in range(x.rank)]
        lines.append("%key = arith.index_cast %x0 : i64 to index")
        if wraps:
            lines += [
                f"%n = tensor.dim {x.name}, {self.number(dim)} : {x.type}",
                f"%m = arith.maxsi %n, {self.number(1)} : index",
                "%at = arith.remui %key, %m : index",
                "%fits = arith.cmpi ult, %at, %m : index",
                random.choice(["", 'cf.assert %fits, "a remainder is too large"']),
            ]
        place = [f"%d{d}" for d in range(x.rank)]
        place[dim] = "%at" if wraps else "%key"
        lines.append(f"%r = tensor.extract {x.name}[{listed(place)}] : {x.type}")

        def term(grid, values, key):
            table, at = values[x.name], [grid[loop] for loop in loops]
            room = np.uint64(max(table.shape[dim], 1))
            at[dim] = (key.view(np.uint64) % room).view(np.int64) if wraps else key
            inside = np.all([(i >= 0) & (i < n) for i, n in zip(at, table.shape, strict=True)], 0)
            # Such a read of a computed tensor may be folded to what it would have been.
            if x not in self.arguments and not inside.all():
                raise Inexact
            found = np.zeros(len(key), table.dtype)
            found[inside] = table[tuple(i[inside] for i in at)]
            return found

        output = self.empty(sizes, x.element), loops
        return self.generic(loops, [(keys, [loops[dim]])], output, "\n".join(lines), term)

    def convert(self, x):
        source, target, loops = x.element, random.choice(ELEMENTS), name_loops(x)
        kinds = {source in FLOATS, target in FLOATS}
        if "index" in (source, target):
            require(source != target and kinds == {False}, "no such op")
        require(bits(source) != bits(target) or len(kinds) == 2 or "index" in (source, target), "")

        def term(_, __, a):
            if source in FLOATS and target not in FLOATS:
                if not np.array_equal(a, rounded(np.nan_to_num(a), target)):
                    raise Inexact
                return a.astype(np.int64)
            if target in FLOATS and finite_sizes(a.astype(np.float64)).max() > 2**52:
                raise Inexact
            return a

        body = f"%r = {conversion('%x0', source, target)} : {source} to {target}"
        return self.generic(loops, [(x, loops)], (self.empty_like(x, target), loops), body, term)

    def select(self, x):
        loops = name_loops(x)
        body = f"%r = arith.select %x1, %x0, {(other := self.filler(x.element))} : {x.element}"
        inputs = [(x, loops), self.along(x, self.some_of(loops), "i1")]

        def term(_, values, a, mask):
            return np.where(mask != 0, a, values[other])

        return self.generic(loops, inputs, (self.empty_like(x), loops), body, term)

    def argmax(self, x):
        """As torch-mlir writes it, but for integers or for floats whose NaNs are skipped."""
        require(x.rank, "no row")
        loops, element = name_loops(x), x.element
        best, where = (self.along(x, loops[:-1], each)[0] for each in (element, "i64"))
        maps = [
            f"affine_map<({listed(loops)}) -> ({listed(i)})>" for i in (loops, *[loops[:-1]] * 2)
        ]
        both = self.new_name()
        self.block.lines.append(f"""{both}:2 = linalg.generic {{indexing_maps = [{listed(maps)}],
    iterator_types = [{'"parallel", ' * (x.rank - 1)}"reduction"]}}
    ins({typed(x)}) outs({typed(best, where)}) {{
^bb0(%x: {element}, %best: {element}, %where: i64):
%k = linalg.index {x.rank - 1} : index
%here = arith.index_cast %k : index to i64
%c = arith.{"cmpf ogt" if element in FLOATS else "cmpi sgt"}, %x, %best : {element}
%r = arith.select %c, %x, %best : {element}
%s = arith.select %c, %here, %where : i64
linalg.yield %r, %s : {element}, i64
}} -> ({best.type}, {where.type})""")
        wanted = random.randrange(2)

        def compute(values):
            rows, *state = (values[each.name] for each in (x, best, where))
            require(rows.shape[:-1] == state[0].shape == state[1].shape, "rows")
            for k in range(rows.shape[-1]):
                grows = rows[..., k] > state[0]
                state = np.where(grows, rows[..., k], state[0]), np.where(grows, k, state[1])
            return state[wanted]

        like = (best, where)[wanted]
        text = f"tensor.cast {both}#{wanted} : RESULT to RESULT"
        return self.tensor(text, like.dynamic, like.element, compute)

    def transpose(self, x):
        require(x.rank, "no axis")
        order, loops = random.sample(range(x.rank), x.rank), name_loops(x)
        output = self.empty_like(x, None, order), [loops[dim] for dim in order]
        fits = output[0].dynamic == tuple(x.dynamic[dim] for dim in order)
        named = f"linalg.transpose ENDS permutation = {order}" if fits else None
        return self.generic(loops, [(x, loops)], output, None, lambda *a: a[2], named=named)

    def broadcast(self, x):
        require(x.rank < 4, "too many axes")
        dim, loops = random.randint(0, x.rank), name_loops(x)
        sizes = [self.dim(x, d) if x.dynamic[d] else n for d, n in enumerate(x.shape)]
        sizes.insert(dim, self.size(random.choice(SIZES), x))
        more = [*loops[:dim], "new", *loops[dim:]]
        output, named = (
            (self.empty(sizes, x.element), more),
            f"linalg.broadcast ENDS dimensions = [{dim}]",
        )
        return self.generic(more, [(x, loops)], output, None, lambda *a: a[2], named=named)

    def triangle(self, x):
        """Masks by comparing two ranges, which may be one tensor."""
        require(x.rank, "no axis")
        loops, ranges = name_loops(x), {}
        dims = [random.randrange(x.rank) for _ in range(2)]
        count = "%i = linalg.index 0 : index\n%r = arith.index_cast %i : index to i64"
        for dim in dims:
            output = self.empty_like(x, "i64", [dim]), ["i"]
            ranges[dim] = self.generic(["i"], [], output, count, lambda grid, _: grid["i"])
        other = self.filler(x.element)
        body = f"""%c = arith.cmpi sge, %x1, %x2 : i64
%r = arith.select %c, %x0, {other} : {x.element}"""

        def term(_, values, a, i, j):
            return np.where(i >= j, a, values[other])

        inputs = [(x, loops), *((ranges[dim], [loops[dim]]) for dim in dims)]
        return self.generic(loops, inputs, (self.empty_like(x), loops), body, term)

    def dead(self, x):
        """A gather that nothing reads, and whose assertion would fail."""
        self.block.lines.append(f"""{(blank := self.new_name())} = tensor.empty() : tensor<2xi1>
{self.new_name()} = linalg.map ins({blank} : tensor<2xi1>) outs({blank} : tensor<2xi1>)
    (%x: i1, %out: i1) {{
%never = arith.constant false
cf.assert %never, "dead"
linalg.yield %x : i1
}}""")
        return x
