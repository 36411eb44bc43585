"""`races.py DIR`: compares the sanitizer with a pairwise search, on random programs."""

import itertools
import random
import sys

from builder import SHARED, Kernel
from harness import Folder

folder = Folder(sys.argv[1])
generator = random.Random(3)
THREADS = (0, 1, 32, 33)


def random_step():
    """A barrier's name, or (thread, whether it writes, the bytes)."""
    if generator.random() < 0.4:
        return generator.choice(["warp", "cube"])
    width = 2 ** generator.randrange(5)
    offset = generator.randrange(0, 32, width)
    return generator.choice(THREADS), generator.random() < 0.5, range(offset, offset + width)


def has_race(steps):
    accesses = [(i, *step) for i, step in enumerate(steps) if not isinstance(step, str)]
    for (i, a, a_writes, a_bytes), (j, b, b_writes, b_bytes) in itertools.combinations(accesses, 2):
        ordered = a == b or "cube" in steps[i:j] or (a // 32 == b // 32 and "warp" in steps[i:j])
        if (a_writes or b_writes) and set(a_bytes) & set(b_bytes) and not ordered:
            return True
    return False


def simulate(steps):
    k = Kernel()
    for step in [(0, True, range(16)), (0, True, range(16, 32)), "cube", *steps]:
        if step == "cube":
            k.do("nvvm.barrier0")
        elif step == "warp":
            k.do(f"nvvm.bar.warp.sync {k.constant(-1)} : i32")
        else:
            thread, writes, span = step
            kind, address = f"vector<{len(span)}xi8>", k.at(span[0])
            k.do(f"scf.if {k.value(f'arith.cmpi eq, %t, {k.constant(thread)} : i32')} {{")
            if writes:
                k.do(f"llvm.store {k.constant('dense<0>', kind)}, {address} : {kind}, {SHARED}")
            else:
                loaded = k.value(f"llvm.load {address} : {SHARED} -> {kind}")
                # LLVM would delete a load that nothing uses.
                byte = k.value(f'"llvm.intr.vector.reduce.xor"({loaded}) : ({kind}) -> i8')
                word = k.value(f"arith.extui {byte} : i8 to i32")
                k.do(f'llvm.inline_asm has_side_effects "", "r" {word} : (i32) -> ()')
            k.do("}")
    return k.run(folder, f"block=64 seed={generator.randrange(9)}", None)


races = 0
for _ in range(40):
    steps = [random_step() for _ in range(8)]
    error = simulate(steps)
    assert "shared-memory race" in error if has_race(steps) else not error, (steps, error)
    races += bool(error)
print(f"{races} with a race, {40 - races} without")
