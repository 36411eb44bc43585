"""Prints a random matrix product with a random epilogue, for the seed given."""

import random
import sys

random.seed(int(sys.argv[1]))
AXES = random.choice(["mn", "mn", "bmn"])
SIZES = {axis: random.choice([1, 3, 8, 17, 40]) for axis in "mnk"} | {"b": random.randint(1, 3)}
FACTOR = random.choice(["bf16", "f16"])
arguments, lines = [], []


def type_of(axes, element):
    return "tensor<" + "".join(f"{SIZES.get(axis, 1)}x" for axis in axes) + element + ">"


def shuffled(axes):
    return "".join(random.sample(axes, len(axes)))


def emit(text):
    lines.append(f"%v{len(lines)} = {text}")
    return f"%v{len(lines) - 1}"


def argument(axes, element):
    """A tensor is a name, its axes and its element type. The axis 0 has size 1."""
    arguments.append(f"%a{len(arguments)}: {type_of(axes, element)}")
    return f"%a{len(arguments) - 1}", axes, element


def empty(axes, element):
    return emit(f"tensor.empty() : {type_of(axes, element)}"), axes, element


def generic(inputs, out, body):
    """In `body` the elements are %x0, %x1 and so on, and the result is %r."""
    operands = [*inputs, out]
    loops = shuffled(sorted({axis for _, axes, _ in operands for axis in axes} - {"0"}))
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(axes)})>" for _, axes, _ in operands]
    kinds = ['"parallel"' if loop in out[1] else '"reduction"' for loop in loops]
    types = [type_of(*operand[1:]) for operand in operands]
    elements = ", ".join(f"%x{i}: {operand[2]}" for i, operand in enumerate(operands))
    text = f"""linalg.generic {{indexing_maps = [{", ".join(maps)}],
        iterator_types = [{", ".join(kinds)}]}}
        ins({", ".join(name for name, _, _ in inputs)} : {", ".join(types[:-1])})
        outs({out[0]} : {types[-1]}) {{
      ^bb0({elements}):
        {body}
        linalg.yield %r : {out[2]}
      }} -> {types[-1]}"""
    return emit(text), *out[1:]


def widen(tensor, axes):
    """A copy in f32, in another order and perhaps over more axes."""
    body = f"%r = arith.extf %x0 : {tensor[2]} to f32"
    return generic([tensor], empty(shuffled(axes), "f32"), body)


def side_operand():
    axes = shuffled([axis if random.random() < 0.6 else "0" for axis in AXES])
    if random.random() < 0.5:
        axes = axes.replace("0", "")
    return argument(axes, "f32") if random.random() < 0.6 else widen(argument(axes, FACTOR), AXES)


batch = AXES[:-2]
x = widen(argument(shuffled(batch + "mk"), FACTOR), batch + "mk")
w = widen(argument(shuffled(random.choice([batch, ""]) + "nk"), FACTOR), batch + "nk")
start = argument(shuffled(AXES), "f32")
product = "%p = arith.mulf %x0, %x1 : f32\n%r = arith.addf %x2, %p : f32"
chain = [generic(random.sample([x, w], 2), start, product)]
for _ in range(random.randint(0, 4)):
    other = random.choice(chain) if random.random() < 0.3 else side_operand()
    step = f"%r = arith.{random.choice(['addf', 'subf', 'mulf', 'maximumf'])} %x0, %x1 : f32"
    chain.append(generic(random.sample([chain[-1], other], 2), empty(shuffled(AXES), "f32"), step))

result = type_of(*chain[-1][1:])
print(f"func.func @main({', '.join(arguments)}) -> {result} {{")
print("\n".join([*lines, f"return {chain[-1][0]} : {result}", "}"]))
