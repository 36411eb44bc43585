"""Prints a random matrix product with a random epilogue, for the seed given.

With a second argument, `dynamic`, each tensor leaves some of its sizes open.
"""

import random
import sys

random.seed(int(sys.argv[1]))
AXES = random.choice(["mn", "mn", "bmn"])
SIZES = {axis: random.choice([1, 3, 8, 17, 40]) for axis in "mnk"} | {"b": random.randint(1, 3)}
FACTOR = random.choice(["bf16", "f16"])
arguments, lines = [], []


def new_type(axes, element):
    open_share = 0.6 if "dynamic" in sys.argv else 0
    sizes = ["?" if a != "0" and random.random() < open_share else SIZES.get(a, 1) for a in axes]
    return "tensor<" + "".join(f"{size}x" for size in sizes) + element + ">"


def shuffled(axes):
    return "".join(random.sample(axes, len(axes)))


def emit(text):
    lines.append(f"%v{len(lines)} = {text}")
    return f"%v{len(lines) - 1}"


def argument(axes, element):
    """A tensor is a name, its axes, its element type and its type. The axis 0 has size 1."""
    arguments.append((f"%a{len(arguments)}", axes, element, new_type(axes, element)))
    return arguments[-1]


def size_of(axis):
    name, axes, _, type_ = random.choice([a for a in arguments if axis in a[1]])
    index = emit(f"arith.constant {axes.index(axis)} : index")
    return emit(f"tensor.dim {name}, {index} : {type_}")


def empty(axes, element):
    type_ = new_type(axes, element)
    sizes = [size_of(a) for a, size in zip(axes, type_[7:].split("x"), strict=False) if size == "?"]
    return emit(f"tensor.empty({', '.join(sizes)}) : {type_}"), axes, element, type_


def generic(inputs, out, body):
    """In `body` the elements are %x0, %x1 and so on, and the result is %r."""
    operands = [*inputs, out]
    loops = shuffled(sorted({axis for operand in operands for axis in operand[1]} - {"0"}))
    maps = [f"affine_map<({', '.join(loops)}) -> ({', '.join(o[1])})>" for o in operands]
    kinds = ['"parallel"' if loop in out[1] else '"reduction"' for loop in loops]
    types = [operand[3] for operand in operands]
    elements = ", ".join(f"%x{i}: {operand[2]}" for i, operand in enumerate(operands))
    text = f"""linalg.generic {{indexing_maps = [{", ".join(maps)}],
        iterator_types = [{", ".join(kinds)}]}}
        ins({", ".join(operand[0] for operand in inputs)} : {", ".join(types[:-1])})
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
start = argument(shuffled(AXES), "f32")
x = widen(argument(shuffled(batch + "mk"), FACTOR), batch + "mk")
w = widen(argument(shuffled(random.choice([batch, ""]) + "nk"), FACTOR), batch + "nk")
product = "%p = arith.mulf %x0, %x1 : f32\n%r = arith.addf %x2, %p : f32"
chain = [generic(random.sample([x, w], 2), start, product)]
for _ in range(random.randint(0, 4)):
    other = random.choice(chain) if random.random() < 0.3 else side_operand()
    step = f"%r = arith.{random.choice(['addf', 'subf', 'mulf', 'maximumf'])} %x0, %x1 : f32"
    chain.append(generic(random.sample([chain[-1], other], 2), empty(shuffled(AXES), "f32"), step))

result = chain[-1][3]
print(f"func.func @main({', '.join(f'{a[0]}: {a[3]}' for a in arguments)}) -> {result} {{")
print("\n".join([*lines, f"return {chain[-1][0]} : {result}", "}"]))
