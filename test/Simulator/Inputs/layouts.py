"""`layouts.py DIR`: checks each layout of the simulator against plain index arithmetic, and that
arithmetic against the layouts in cute-layouts.txt."""

import functools
import itertools
import math
import operator
import random
import sys
from pathlib import Path

from builder import GLOBAL, MAP, SHARED, Kernel, struct
from harness import BYTES, E4M3, Folder, dot_rows, flatten, judge, matrix, transpose

folder = Folder(sys.argv[1])
generator = random.Random(2)


def run(kernel, words, kind):
    return kernel.run(folder, f"seed={generator.randrange(99)} {words}", kind)


def commas(numbers):
    return ",".join(map(str, numbers))


def cells(extents):
    """Every index, the first coordinate running fastest."""
    return [index[::-1] for index in itertools.product(*map(range, extents[::-1]))]


def swizzled(offset, swizzle):
    line, chunk, byte = offset // 128, offset // 16 % 8, offset % 16
    return 128 * line + 16 * (chunk ^ line % (swizzle // 16 or 1)) + byte


def box(rank, swizzle):
    """Loads a box that overhangs, dumps shared memory, and stores the box elsewhere."""
    shape = [swizzle // 4 or 12, *(generator.randint(2, 4) for _ in range(rank - 1))]
    extents = [4 * generator.randint(2, 9), *(generator.randint(2, 4) for _ in range(rank - 1))]
    source = [4 * generator.randint(-1, 1), *(generator.randint(-1, 1) for _ in range(rank - 1))]
    target = [4 * generator.randint(0, 1), *(generator.randint(0, 1) for _ in range(rank - 1))]
    tensor = {index: i + 1.0 for i, index in enumerate(cells(extents))}
    size = math.prod(shape)
    image, stored = [0.0] * size, dict.fromkeys(tensor, 0.0)
    for i, index in enumerate(cells(shape)):
        value = tensor.get(tuple(map(sum, zip(source, index, strict=True))), 0.0)
        image[swizzled(4 * i, swizzle) // 4] = value
        if (place := tuple(map(sum, zip(target, index, strict=True)))) in stored:
            stored[place] = value

    k = Kernel(source=MAP, target=MAP, out=GLOBAL)
    k.fetch([("%source", 0, source)], 4 * size)
    k.do(
        f"nvvm.cp.async.bulk.tensor.global.shared.cta %target, %smem, "
        f"{k.corner(target)} : !llvm.ptr, {SHARED}"
    )
    k.do("nvvm.cp.async.bulk.commit.group", "nvvm.cp.async.bulk.wait_group 0")
    k.do(f"scf.for %i = {k.constant(0)} to {k.constant(size)} step {k.constant(1)} : i32 {{")
    word = k.value(f"llvm.getelementptr %smem[%i] : ({SHARED}, i32) -> {SHARED}, f32")
    copy = k.value(f"llvm.getelementptr %out[%i] : ({GLOBAL}, i32) -> {GLOBAL}, f32")
    k.do(
        f"llvm.store {k.value(f'llvm.load {word} : {SHARED} -> f32')}, {copy} : f32, {GLOBAL}", "}"
    )
    as_map = f"map=4:{commas(extents)}:{commas(shape)}:{swizzle}"
    words = (
        f"{folder.input('f32', [tensor.values()])} {as_map} "
        f"zeros={4 * len(tensor)} {{}} {as_map} empty={4 * size} {{}}"
    )
    verdicts = {
        judge(run(k, words.format("", "save=out"), "f32"), [image]),
        judge(run(k, words.format("save=out", ""), "f32"), [stored.values()]),
    }
    return " and ".join(verdicts)


def fragments(rows, registers, width):
    """What each thread holds of a matrix: blocks of 8 rows, down in pairs and then across."""
    return [
        [
            rows[t // 32 * 16 + t % 32 // 4 + r % 2 * 8][(r // 2 * 4 + t % 4) * width + i]
            for r in range(registers)
            for i in range(width)
        ]
        for t in range(2 * len(rows))
    ]


def column_fragments(columns, width):
    """What each lane holds of the B of `mma.sync`."""
    return [
        [columns[t // 4][(4 * r + t % 4) * width + i] for r in (0, 1) for i in range(width)]
        for t in range(32)
    ]


def held(blocks, layout="row"):
    """What each lane holds of blocks of 8 x 8."""
    blocks = [transpose(block) if layout == "col" else block for block in blocks]
    return [
        flatten(block[t // 4][t % 4 * 2 : t % 4 * 2 + 2] for block in blocks) for t in range(32)
    ]


class Operand:
    """Lines of 64 bytes, which TMA brings in as boxes one swizzle wide."""

    def __init__(self, name, kind, lines, offset, swizzle, k_major):
        self.offset, self.swizzle, self.k_major = offset, swizzle, k_major
        self.pitch = pitch = swizzle or 16
        rows = lines if k_major else transpose(lines)
        self.block, self.element = len(rows) * pitch, BYTES[kind]
        starts = range(0, len(rows[0]), pitch // BYTES[kind])
        self.boxes = [(name, offset + i * self.block, (x, 0)) for i, x in enumerate(starts)]
        self.size = len(starts) * len(rows) * pitch
        self.words = (
            f"{folder.input(kind, rows)} "
            f"map={BYTES[kind]}:{len(rows[0])},{len(rows)}:"
            f"{pitch // BYTES[kind]},{len(rows)}:{swizzle}"
        )

    def place(self, line, k):
        """The offset at which the boxes leave an element."""
        row, column = (line, k) if self.k_major else (k, line)
        index, byte = divmod(column * self.element, self.pitch)
        return swizzled(index * self.block + row * self.pitch + byte, self.swizzle)

    def descriptor(self, step):
        """That of the first or second half of k, were the operand at address 0."""
        start = (
            32 * step // self.pitch * self.block + 32 * step % self.pitch
            if self.k_major
            else 16 * step * self.pitch
        )
        leading, stride = self.block, 8 * self.pitch
        if not self.k_major and not self.swizzle:
            leading, stride = stride, leading
        if self.k_major and self.swizzle:
            leading = 16
        mode = {0: 0, 128: 1, 64: 2, 32: 3}[self.swizzle]
        return mode << 62 | stride << 28 | leading << 12 | start >> 4

    def describe(self, k, step):
        address = k.value(f"llvm.ptrtoint {k.at(self.offset)} : {SHARED} to i64")
        low = k.value(f"arith.shrui {address}, {k.constant(4, 'i64')} : i64")
        return k.value(f"arith.addi {low}, {k.constant(self.descriptor(step), 'i64')} : i64")


def truncated_dot(a, b):
    """Each step of 32 cuts its products, and the sum so far, 13 bits below the largest."""
    total = 0.0
    for start in range(0, len(a), 32):
        terms = [total, *map(operator.mul, a[start : start + 32], b[start : start + 32])]
        unit = 2.0 ** (max(math.frexp(term)[1] for term in terms if term) - 14)
        total = unit * sum(math.trunc(term / unit) for term in terms)
    return total


def wgmma(swizzle, a_order, b_order, kind=None, described=None, values=None):
    kind, n = kind or generator.choice(["bf16", "f16"]), 8 * generator.randint(1, 20)
    depth = 32 // BYTES[kind]
    a, b, count = matrix(generator, 64, 2 * depth), matrix(generator, n, 2 * depth), n // 2
    expected = dot_rows(a, b)
    if values:
        a, b = ([generator.choices(values, k=2 * depth) for _ in rows] for rows in (a, b))
        expected = [[truncated_dot(x, y) for y in b] for x in a]
        assert expected != dot_rows(a, b)
    left = Operand("%a", kind, a, 0, swizzle, a_order != "col")
    right = Operand("%b", kind, b, 16384, swizzle, b_order == "col")
    right.swizzle = described or swizzle
    k, sums = Kernel(a=MAP, b=MAP, held=GLOBAL, out=GLOBAL), struct("f32", count)
    k.fetch(left.boxes + right.boxes, left.size + right.size)
    held, packed = k.load_words("%held", 8), k.value(f"llvm.mlir.undef : {sums}")
    ties = commas(["=f"] * count + list(range(count)))

    def asm(text, codes, operands, kinds):
        values, kinds = (
            commas(k.unpack(packed, "f32", count) + operands),
            commas(["f32"] * count + kinds),
        )
        return k.value(
            f'llvm.inline_asm has_side_effects "{text}", "{ties}{codes}" {values} : '
            f"({kinds}) -> {sums}"
        )

    transposes = f", {int(b_order == 'row')}" if depth == 16 else ""
    k.do("nvvm.wgmma.fence.aligned")
    for step in range(2):
        if a_order == "registers":
            d, registers = (
                commas(f"${i}" for i in range(count)),
                commas(f"${n + i}" for i in range(4)),
            )
            text = (
                f"wgmma.mma_async.sync.aligned.m64n{n}k{depth}.f32.{kind}.{kind} {{{d}}}, "
                f"{{{registers}}}, ${n + 4}, "
            )
            operands = [*held[4 * step : 4 * step + 4], right.describe(k, step)]
            packed = asm(
                f"{text}{step}, 1, 1{transposes};",
                ",r,r,r,r,l",
                operands,
                ["i32"] * 4 + ["i64"],
            )
        else:
            packed = k.value(
                f"nvvm.wgmma.mma_async {left.describe(k, step)}, "
                f"{right.describe(k, step)}, {packed}, "
                f"#nvvm.shape<m = 64, n = {n}, k = {depth}>, "
                f"D [<f32>, <{'one' if step else 'zero'}>], "
                f"A [<{kind}>, <one>, <{a_order}>], B [<{kind}>, <one>, <{b_order}>] : "
                f"{sums} -> {sums}"
            )
    k.do("nvvm.wgmma.commit.group.sync.aligned", "nvvm.wgmma.wait.group.sync.aligned 0")
    k.store_words(k.unpack(asm("", "", [], []), "f32", count), "f32")
    words = (
        f"block=128 {left.words} {right.words} "
        f"{folder.input(kind, fragments(a, 8, 4 // BYTES[kind]))} empty={256 * n} save=out"
    )
    return judge(run(k, words, "f32"), fragments(expected, n // 4, 2))


def matrices(count, layout):
    """Stores fragments plainly, and loads them back in `layout`; then the other way round."""
    blocks = [matrix(generator, 8, 8) for _ in range(count)]

    k, result = Kernel(held=GLOBAL, out=GLOBAL), struct("i32", count) if count > 1 else "i32"
    words, row = k.load_words("%held", count), k.at(0, 48)
    form = (
        "shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, eltType = #nvvm.ld_st_matrix_elt_type<b16>"
    )
    loaded = []
    for stored_as, loaded_as in ("row", layout), (layout, "row"):
        kinds = commas([SHARED] + ["i32"] * count)
        k.do(
            f"nvvm.stmatrix {row}, {commas(words)} {{layout = "
            f"#nvvm.mma_layout<{stored_as}>, {form}}} : {kinds}"
        )
        attributes = f"{{num = {count} : i32, layout = #nvvm.mma_layout<{loaded_as}>, {form}}}"
        packed = k.value(f"nvvm.ldmatrix {row} {attributes} : ({SHARED}) -> {result}")
        loaded += k.unpack(packed, "i32", count) if count > 1 else [packed]
    k.store_words(loaded, "i32")
    expected = held(blocks * 2, layout)
    return judge(
        run(
            k, f"block=32 {folder.input('bf16', held(blocks))} empty={256 * count} save=out", "bf16"
        ),
        expected,
    )


def mma(kind):
    width = 4 // BYTES[kind]
    a, b, c = (
        matrix(generator, 16, 8 * width),
        matrix(generator, 8, 8 * width),
        matrix(generator, 16, 8),
    )
    k, pair = (
        Kernel(a=GLOBAL, b=GLOBAL, c=GLOBAL, out=GLOBAL),
        "vector<2xf16>" if kind == "f16" else "i32",
    )
    left, right, addend = (
        k.load_words("%a", 4, pair),
        k.load_words("%b", 2, pair),
        k.load_words("%c", 4, "f32"),
    )
    packed = k.value(
        f"nvvm.mma.sync A[{commas(left)}] B[{commas(right)}] "
        f"C[{commas(addend)}] {{layoutA = #nvvm.mma_layout<row>, "
        f"layoutB = #nvvm.mma_layout<col>, multiplicandAPtxType = "
        f"#nvvm.mma_type<{kind}>, multiplicandBPtxType = "
        f"#nvvm.mma_type<{kind}>, shape = #nvvm.shape<m = 16, n = 8, k = {8 * width}>}} "
        f": ({pair}, {pair}, f32) -> {struct('f32', 4)}"
    )
    k.store_words(k.unpack(packed, "f32", 4), "f32")
    columns = column_fragments(b, width)
    inputs = [(kind, fragments(a, 4, width)), (kind, columns), ("f32", fragments(c, 2, 2))]
    expected = [
        list(map(sum, zip(*rows, strict=True))) for rows in zip(dot_rows(a, b), c, strict=True)
    ]
    words = f"chip=sm_80 block=32 {' '.join(folder.input(*x) for x in inputs)} empty=512 save=out"
    return judge(run(k, words, "f32"), fragments(expected, 2, 2))


def numbered(rows, columns):
    return [range(row * columns, (row + 1) * columns) for row in range(rows)]


def expand(bits):
    """The value for each index, from that for each of its bits."""
    return [
        functools.reduce(operator.xor, (x for i, x in enumerate(bits) if index >> i & 1), 0)
        for index in range(1 << len(bits))
    ]


def agrees(title, numbers):
    """Whether the arithmetic above gives a line of cute-layouts.txt."""
    first, second, *descriptors = ([int(x, 0) for x in part.split()] for part in numbers.split("/"))
    recorded = [[x ^ y for y in expand(second)] for x in expand(first)]
    match title.split():
        case ["operand", size, axis, swizzle]:
            kind, depth = {"1": "e4m3", "2": "bf16", "4": "tf32"}[size], 64 // int(size)
            operand = Operand("", kind, matrix(generator, 128, depth), 0, int(swizzle), axis == "k")
            places = [[operand.place(line, k) for k in range(depth)] for line in range(128)]
            return places == recorded and descriptors == [list(map(operand.descriptor, (0, 1)))]
        case ["fragment", name, rows, columns]:
            whole, width = numbered(int(rows), int(columns)), int(columns) // 8
            if name == "mma.sync-b":
                return column_fragments(whole, width) == recorded
            if name.endswith("-a"):
                return fragments(whole, 4, width) == recorded
            return fragments(whole, 2 * width, 2) == recorded
        case ["matrices", _, layout]:
            rows = numbered(32, 8)
            return held([rows[i : i + 8] for i in range(0, 32, 8)], layout) == recorded


SWIZZLES = (0, 32, 64, 128)
for title, check, choices in (
    ("box", box, (range(1, 6), SWIZZLES)),
    ("wgmma", wgmma, (SWIZZLES, ("row", "col", "registers"), ("row", "col"))),
    ("wgmma", wgmma, ((64,), ("row", "registers"), ("col",), ("tf32", "e4m3", "e5m2"))),
    ("matrices", matrices, ((1, 2, 4), ("row", "col"))),
    ("mma.sync", mma, (("bf16", "f16", "tf32"),)),
):
    for arguments in itertools.product(*choices):
        print(f"{title} {arguments}: {check(*arguments)}")
print("truncated fp8:", wgmma(64, "row", "col", "e4m3", values=list(E4M3)))
print("wrong swizzle:", wgmma(128, "row", "col", described=64))
for line in Path(__file__).with_name("cute-layouts.txt").read_text().splitlines():
    if not line.startswith("#"):
        title, numbers = line.split(":")
        print(f"CuTe {title}:", "agrees" if agrees(title, numbers) else "differs")
