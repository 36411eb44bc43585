"""`instructions.py DIR`: holds each scalar instruction to exact arithmetic, on seeded operands."""

import itertools
import math
import random
import struct
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

THREADS = 192
generator = random.Random(1)
# Exponent bits and fraction bits.
FLOATS = {
    "f16": (5, 10),
    "bf16": (8, 7),
    "f32": (8, 23),
    "f64": (11, 52),
    "e4m3": (4, 3),
    "e5m2": (5, 2),
}
MODES = ("rn", "rz", "rm", "rp")
INTEGERS = ("s16", "u16", "s32", "u32", "s64", "u64")


def width(kind):
    if kind.endswith("x2"):
        return 2 * width(kind[:-2])
    if kind in FLOATS:
        return 1 + sum(FLOATS[kind])
    return {"pred": 1, "count": 32}.get(kind) or int(kind[1:])


def decode(kind, bits):
    if kind.endswith("x2"):
        return tuple(decode(kind[:-2], bits >> i * width(kind[:-2])) for i in (0, 1))
    size = width(kind)
    bits %= 1 << size
    if kind not in FLOATS:
        return bits - (bits >> size - 1 << size) if kind[0] == "s" else bits
    high, low = FLOATS[kind]
    sign, exponent, fraction = (-1) ** (bits >> size - 1), (bits >> low) % 2**high, bits % 2**low
    if exponent == 2**high - 1 and (kind != "e4m3" or fraction == 7):
        return math.nan if fraction else sign * math.inf
    digits = fraction + (exponent > 0) * 2**low
    return sign * math.ldexp(digits, max(exponent, 1) - 2 ** (high - 1) + 1 - low)


def to_integer(x, mode):
    if mode == "rna":
        return math.floor(abs(x) + Fraction(1, 2)) * (1 if x > 0 else -1)
    return {"rn": round, "rz": math.trunc, "rm": math.floor, "rp": math.ceil}[mode](x)


def nearest(x, kind, mode="rn", finite=False):
    """The number of the format that the exact `x` rounds to."""
    high, low = FLOATS.get(kind, (8, 10))
    largest = 448.0 if kind == "e4m3" else math.ldexp(2 - 2.0**-low, 2 ** (high - 1) - 1)
    if isinstance(x, float) and (x == 0 or not math.isfinite(x)):
        return math.copysign(largest, x) if finite and math.isinf(x) else x
    x = Fraction(x)
    exponent = abs(x.numerator).bit_length() - x.denominator.bit_length()
    exponent -= abs(x) < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 2 - 2 ** (high - 1)) - low)
    size, sign = abs(to_integer(x / step, mode)) * step, -1.0 if x < 0 else 1.0
    if size <= largest:
        return sign * float(size)
    return sign * (largest if finite or mode in ("rz", "rp" if x < 0 else "rm") else math.inf)


def arithmetic(function, kind, mode):
    def reference(*values):
        if not all(map(math.isfinite, values)):
            # Only the signs of the finite operands matter.
            signs = (math.copysign(bool(v), v) if math.isfinite(v) else v for v in values)
            return function(*signs)
        exact = function(*map(Fraction, values))
        # The sign of an exact zero is not compared.
        return nearest(exact, kind, mode) if exact else None

    return reference


def divide(a, b):
    return math.trunc(Fraction(a, b))


def extreme(choose):
    def reference(a, b):
        numbers = [x for x in (a, b) if not math.isnan(x)] or [math.nan]
        return choose(numbers, key=lambda x: (x, math.copysign(1, x)))

    return reference


def clamp(x, kind):
    digits = width(kind) - (kind[0] == "s")
    return max(min(x, 2**digits - 1), -(2**digits) if kind[0] == "s" else 0)


def field(kind):
    def reference(a, start, length):
        top, start, length = width(kind) - 1, start % 256, length % 256
        fill = kind[0] == "s" and length > 0 and a >> min(start + length - 1, top) & 1
        bits = (a >> start + i & 1 if i < length and start + i <= top else fill for i in range(64))
        return sum(bit << i for i, bit in enumerate(bits))

    return reference


def permute(a, b, c):
    picked = ((c >> 4 * i & 8, (a | b << 32) >> 8 * (c >> 4 * i & 7) & 255) for i in range(4))
    return sum((255 * (x >> 7) if sign else x) << 8 * i for i, (sign, x) in enumerate(picked))


def lanes(function):
    return lambda *pairs: tuple(map(function, *pairs))


def integer_cases(t):
    n, two = width(t), [t, t]
    yield f"add.{t}", t, two, lambda a, b: a + b
    yield f"sub.{t}", t, two, lambda a, b: a - b
    yield f"mul.hi.{t}", t, two, lambda a, b: a * b >> n
    yield f"mad.lo.{t}", t, [t] * 3, lambda a, b, c: a * b + c
    yield f"div.{t}", t, two, divide
    yield f"rem.{t}", t, two, lambda a, b: a - b * divide(a, b)
    yield f"min.{t}", t, two, min
    yield f"max.{t}", t, two, max
    yield f"sad.{t}", t, [t] * 3, lambda a, b, c: abs(a - b) + c
    yield f"shr.{t}", t, [t, "count"], lambda a, b: a >> b
    yield f"setp.lt.{t}", "pred", two, lambda a, b: a < b
    yield f"setp.ge.xor.{t}", "pred", [t, t, "pred"], lambda a, b, c: (a >= b) ^ c
    if n < 64:
        wide = f"{t[0]}{2 * n}"
        yield f"mad.wide.{t}", wide, [t, t, wide], lambda a, b, c: a * b + c
    if n > 16:
        yield f"bfe.{t}", t, [t, "count", "count"], field(t)
        yield (
            f"bfind.{t}",
            "u32",
            [t],
            lambda a: a.bit_length() - 1 if a >= 0 else (~a).bit_length() - 1,
        )
    for to in ("s8", "u8", *INTEGERS):
        yield f"cvt.{to}.{t}", to, [t], lambda a: a
        yield f"cvt.sat.{to}.{t}", to, [t], lambda a, to=to: clamp(a, to)
    for f, mode in itertools.product(("f16", "f32", "f64"), MODES):
        yield f"cvt.{mode}.{f}.{t}", f, [t], lambda a, f=f, m=mode: nearest(a, f, m)
        yield (
            f"cvt.{mode}i.{t}.{f}",
            t,
            [f],
            lambda a, m=mode: (
                None if a != a else clamp(a if math.isinf(a) else to_integer(a, m), t)
            ),
        )


def bit_cases(t):
    n = width(t)
    yield f"shl.{t}", t, [t, "count"], lambda a, b: a << b
    yield f"popc.{t}", "u32", [t], int.bit_count
    yield f"clz.{t}", "u32", [t], lambda a: n - a.bit_length()
    yield f"brev.{t}", t, [t], lambda a: int(f"{a:0{n}b}"[::-1], 2)
    yield f"cnot.{t}", t, [t], lambda a: a == 0
    yield (
        f"bfi.{t}",
        t,
        [t, t, "count", "count"],
        lambda a, b, c, d: b ^ (b ^ a << c) & (1 << d) - 1 << c,
    )


def float_cases(t):
    for mode in MODES if t in ("f32", "f64") else ["rn"]:
        yield f"add.{mode}.{t}", t, [t] * 2, arithmetic(lambda a, b: a + b, t, mode)
        yield f"mul.{mode}.{t}", t, [t] * 2, arithmetic(lambda a, b: a * b, t, mode)
        yield f"fma.{mode}.{t}", t, [t] * 3, arithmetic(lambda a, b, c: a * b + c, t, mode)
        if width(t) > 16:
            yield f"div.{mode}.{t}", t, [t] * 2, arithmetic(lambda a, b: a / b, t, mode)
        yield (
            f"cvt.{mode}i.{t}.{t}",
            t,
            [t],
            lambda a, m=mode: math.copysign(to_integer(a, m), a) if math.isfinite(a) else a,
        )
        for to in ("f16", "bf16", "f32"):
            yield f"cvt.{mode}.{to}.{t}", to, [t], lambda a, to=to, m=mode: nearest(a, to, m)
    yield f"min.{t}", t, [t] * 2, extreme(min)
    yield f"max.{t}", t, [t] * 2, extreme(max)
    yield f"neg.{t}", t, [t], lambda a: -a
    yield f"abs.{t}", t, [t], abs
    yield f"setp.le.{t}", "pred", [t] * 2, lambda a, b: a <= b
    yield f"setp.ne.{t}", "pred", [t] * 2, lambda a, b: a < b or a > b
    yield f"setp.gtu.{t}", "pred", [t] * 2, lambda a, b: not a <= b
    yield f"setp.nan.{t}", "pred", [t] * 2, lambda a, b: a != a or b != b
    yield f"cvt.f64.{t}", "f64", [t], lambda a: a


def flushed(x):
    return math.copysign(0, x) if abs(x) < 2**-126 else x


def other_cases():
    b, f, s = "b32", "f32", "s32"
    yield "prmt.b32", b, [b] * 3, permute
    yield "prmt.b32.f4e", b, [b] * 3, lambda x, y, n: (x | y << 32) >> n % 4 * 8
    yield "prmt.b32.rc8", b, [b] * 3, lambda x, y, n: (x >> n % 4 * 8 & 255) * 0x01010101
    yield "lop3.b32 0xE4", b, [b] * 3, lambda x, y, z: x & z | y & ~z
    yield "shf.l.wrap.b32", b, [b, b, "count"], lambda x, y, n: (x | y << 32) << n % 32 >> 32
    yield "shf.r.clamp.b32", b, [b, b, "count"], lambda x, y, n: (x | y << 32) >> min(n, 32)
    yield "bmsk.clamp.b32", b, ["count"] * 2, lambda start, n: (1 << n) - 1 << start
    yield "szext.wrap.s32", s, [s, "count"], lambda x, n: field(s)(x, 0, n % 32)
    yield "add.sat.s32", s, [s, s], lambda x, y: clamp(x + y, s)
    yield "abs.s32", s, [s], abs
    yield "mul24.hi.s32", s, [s, s], lambda x, y: decode("s24", x) * decode("s24", y) >> 16
    yield "max.s16x2", "s16x2", ["s16x2"] * 2, lanes(max)
    yield "slct.b32.s32", b, [b, b, s], lambda x, y, z: x if z >= 0 else y
    yield "set.lt.f32.s32", f, [s, s], lambda x, y: float(x < y)
    yield (
        "dp4a.s32.u32",
        s,
        [b, b, s],
        lambda x, y, z: (
            z + sum(decode("s8", x >> i) * decode("u8", y >> i) for i in (0, 8, 16, 24))
        ),
    )
    yield "copysign.f32", f, [f, f], lambda x, y: math.copysign(y, x) if x == x else None
    yield "testp.subnormal.f32", "pred", [f], lambda x: 0 < abs(x) < 2**-126
    yield (
        "max.NaN.f32",
        f,
        [f, f],
        lambda x, y: math.nan if x != x or y != y else extreme(max)(x, y),
    )
    yield "cvt.ftz.f32.f32", f, [f], flushed
    yield "setp.eq.ftz.f32", "pred", [f, f], lambda x, y: flushed(x) == flushed(y)
    yield "cvt.sat.f32.f32", f, [f], lambda x: min(x, 1.0) if x > 0 else 0.0
    yield "cvt.rna.tf32.f32", f, [f], lambda x: nearest(x, "tf32", "rna")
    yield "sqrt.rn.f32", f, [f], lambda x: math.nan if x < 0 else nearest(math.sqrt(x), f)
    for t in ("f16", "bf16"):
        fma = arithmetic(lambda x, y, z: x * y + z, t, "rn")
        yield f"sub.rz.f32.{t}", f, [t, f], arithmetic(lambda x, y: x - y, f, "rz")
        yield f"fma.rn.f32.{t}", f, [t, t, f], arithmetic(lambda x, y, z: x * y + z, f, "rn")
        yield f"fma.rn.{t}x2", f"{t}x2", [f"{t}x2"] * 3, lanes(fma)
        yield (
            f"cvt.rn.{t}x2.f32",
            f"{t}x2",
            [f, f],
            lambda x, y, t=t: (nearest(y, t), nearest(x, t)),
        )
        yield f"cvt.rn.relu.{t}.f32", t, [f], lambda x, t=t: 0.0 if x <= 0 else nearest(x, t)
    for t in ("e4m3", "e5m2"):
        narrow = lanes(lambda x, t=t: nearest(x, t, finite=True))
        yield f"cvt.rn.satfinite.{t}x2.f16x2", f"{t}x2", ["f16x2"], narrow
        yield f"cvt.rn.f16x2.{t}x2", "f16x2", [f"{t}x2"], lambda pair: pair


def draw(kind):
    """Bits that favour the ends of a range, ties, and floats of like size."""
    if kind == "count":
        return generator.randrange(70)
    if kind.endswith("x2"):
        return draw(kind[:-2]) | draw(kind[:-2]) << width(kind[:-2])
    n = width(kind)
    bits = generator.getrandbits(n) >> generator.randrange(n) << generator.randrange(n)
    choices = [generator.getrandbits(n), bits, -bits, generator.randrange(-2, 3), 1 << n - 1]
    if kind in FLOATS:
        high, low = FLOATS[kind]
        exponent = 2 ** (high - 1) + generator.randrange(-4, 2 ** min(high - 1, 5))
        usual = exponent << low | bits % 2**low | generator.getrandbits(1) << n - 1
        choices += [usual] * 6 + [2**high - 1 << low]
    return generator.choice(choices) % (1 << n)


def agrees(kind, got, wanted):
    if kind.endswith("x2"):
        return all(agrees(kind[:-2], *pair) for pair in zip(got, wanted, strict=True))
    if wanted is None or kind not in FLOATS:
        return wanted is None or got == decode(kind, wanted)
    return repr(got) == repr(float(wanted))


def write_case(number, name, result, operands):
    """Each value takes 8 bytes of the thread's row; the result replaces the first."""
    lines, registers = [], []
    for i, kind in enumerate([result, *operands]):
        bits = max(width(kind), 16)
        registers.append(f"%p{i}" if kind == "pred" else f"%b{bits}_{i}")
        place = f"[%row + {32 * number + 8 * max(i - 1, 0)}]"
        if i == 0:
            last = f"st.global.b{bits} {place}, %b{bits}_0;"
            last = f"selp.b16 %b16_0, 1, 0, %p0; {last}" if kind == "pred" else last
        else:
            lines.append(f"ld.global.b{bits} %b{bits}_{i}, {place};")
            lines += [f"setp.ne.b16 %p{i}, %b16_{i}, 0;"] * (kind == "pred")
    mnemonic, *constants = name.split()
    return [*lines, f"{mnemonic} {', '.join(registers + constants)};", last]


cases = [case for t in INTEGERS for case in integer_cases(t)]
cases += [case for t in ("b32", "b64") for case in bit_cases(t)]
cases += [case for t in ("f16", "bf16", "f32", "f64") for case in float_cases(t)]
cases += other_cases()
rows = [[[draw(kind) for kind in case[2]] for case in cases] for _ in range(THREADS)]
folder = Path(sys.argv[1])
folder.mkdir(parents=True, exist_ok=True)
data = b"".join(struct.pack("<4Q", *(cell + [0] * 3)[:4]) for row in rows for cell in row)
(folder / "in").write_bytes(data)
body = "\n".join(line for i, case in enumerate(cases) for line in write_case(i, *case[:3]))
(folder / "k.ptx").write_text(f"""// LAUNCH: k chip=sm_100 block={THREADS} file=in save=out
.version 8.7
.target sm_100
.address_size 64
.entry k(.param .u64 rows) {{
.reg .pred %p<5>; .reg .b16 %b16_<5>; .reg .b32 %b32_<5>; .reg .b64 %b64_<5>, %row;
ld.param.u64 %row, [rows];
mov.u32 %b32_0, %tid.x;
mad.wide.u32 %row, %b32_0, {32 * len(cases)}, %row;
{body}
}}
""")
subprocess.run(["sim-launch", "k.ptx"], cwd=folder, check=True)
results = struct.iter_unpack("<Q24x", (folder / "out").read_bytes())
wrong = {}
for row in rows:
    for (name, kind, kinds, reference), cell in zip(cases, row, strict=True):
        values, got = list(map(decode, kinds, cell)), decode(kind, next(results)[0])
        try:
            wanted = reference(*values)
        except ZeroDivisionError:
            continue
        if not agrees(kind, got, wanted):
            wrong.setdefault(name, f"{name} of {values} gives {got}, not {wanted}")
print(*wrong.values(), f"{len(cases)} instructions, {len(wrong)} wrong", sep="\n")
