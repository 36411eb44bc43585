"""kernel.toml: ids and expressions against a model, and located errors."""

import hashlib
import itertools
import random
import subprocess
import sys
from pathlib import Path

path = Path(sys.argv[1])
KERNEL = 'kernel = { name = "größe", entry = "k", domain = 1 }\n'
ONE = "dims.a.values = [1]\n"


def space(text, *flags):
    path.write_text(text, "utf-8-sig", newline="\r\n")
    run = subprocess.run(["fam-tune", "space", path, *flags], capture_output=True, text=True)
    assert run.returncode == bool(run.stderr), run
    return run


def values(expressions):
    args = ", ".join(f'{{ kind = "u64", value = "{text}" }}' for text in expressions)
    return f"{ONE}bench = {{ elements = 1000, args = [{args}] }}"


def constraint(text):
    return f'dims.a.values = [1, 0]\nconstraints.exprs = ["a > 0", "{text}"]'


# Dimensions sort by name, values keep their order, and every comparison works.
dims = {"b": [7, 3, 5], "a_": ["x y", "z"], "a": [6, 2, 3]}
listed = "".join(f"dims.{name}.values = {items}\n" for name, items in dims.items())
for comparison in ("==", "!=", "<=", ">=", "<", ">"):
    test = f"a+1 {comparison}\tb % 4 * 1 + 1"
    expected = []
    for point in itertools.product(*(dims[name] for name in sorted(dims))):
        named = dict(zip(sorted(dims), point, strict=True))
        pairs = [f"{name}={value}" for name, value in named.items()]
        digest = hashlib.sha256(
            ("launchbound.config.v1\0größe\0" + "\n".join([*pairs, ""])).encode()
        )
        if eval(test, {}, named):
            expected.append(" ".join([f"c1-{digest.hexdigest()[:16]}", *pairs]))
    run = space(f'{KERNEL}{listed}constraints.exprs = ["{test}"]')
    assert run.stdout.splitlines() == expected, comparison

generator = random.Random(3)
texts = ["2 + 3 * 4", "7 / 2 * 2"]
for _ in range(200):
    operands = ["elements", "a", *map(str, range(1, 10))]
    terms = [f"{generator.choice('+-*/%')} {generator.choice(operands)}" for _ in range(3)]
    texts.append("2000000000000 + 7 " + " ".join(terms))
numbers = [eval(text.replace("/", "//"), {"a": 1, "elements": 1000}) for text in texts]
assert numbers[:2] == [14, 6]
assert space(KERNEL + values(texts), "--launches").stdout.split()[4:] == [
    f"u64({number})" for number in numbers
]

for text, line, problem in (
    (values(["1 - 2 + 5"]), 3, "goes below zero at a=1"),
    (values(["(1)"]), 3, "expected a number or a name, but found '('"),
    (values(["8 *"]), 3, "ends where a number or a name is expected"),
    (values(["8 * / 2"]), 3, "but found '/'"),
    (values(["1 < 2"]), 3, "only a constraint may have a comparison"),
    (values([f"{2**63} * 2"]), 3, "overflows 64 bits"),
    (values([f"{2**64}"]), 3, "is not a 64-bit number"),
    (constraint("1 < 2 < 3"), 3, "exactly one comparison"),
    (constraint("a = 1"), 3, "expected an operator, but found '='"),
    (constraint("elements > 1"), 3, "no dimension 'elements'"),
    (constraint("4 / a > 1"), 3, "divides by zero at a=0"),
    ('dims.a.values = ["x"]\nconstraints.exprs = ["a > 0"]', 3, "computes with a string"),
    ("dims.a.values = [1, 1]", 2, "repeats the value 1"),
    ("dims.a.values = []", 2, "has no values"),
    ("dims.a.values = [-1]", 2, "a string or an integer from 0"),
    ("dims.a.values = [1.5]", 2, "a string or an integer from 0"),
    ("dims.block_z.values = [65]", 2, "from 0 to 64"),
    ("dims.A.values = [1]", 2, "only a-z, 0-9 and _"),
    ('dims.a = { values = [1], role = "x" }', 2, "one of launch, spec"),
    ("", 1, "the key 'dims' is missing"),
    (ONE + "bench = { args = [] }", 3, "the key 'elements' is missing"),
    (ONE + 'bench = { elements = 1, args = [{ kind = "f64" }] }', 3, "one of in_f32"),
    (ONE + f"bench = {{ elements = 1, args = [], grid_x = {2**32} }}", 3, "not fit in 32 bits"),
    (ONE + "bench.repeats = 2000000", 3, "from 0 to 1000000"),
    ("".join(f"dims.d{i:02}.values = [1, 2]\n" for i in range(70)), 21, "more than 1000000 points"),
    ("dims = " + "[" * 10000, 2, "not valid TOML"),
):
    error = space(KERNEL + text, "--launches").stderr
    assert error.startswith(f"{path}:{line}:") and problem in error, (text, error)
