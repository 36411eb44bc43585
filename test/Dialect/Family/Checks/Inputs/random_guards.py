"""Checks that the convergence check is sound, on seeded random kernels.

Each kernel has one barrier under a branch or a loop. Its guard is also evaluated here for every
unit of a cluster. A barrier that the check accepts must be reached equally often by all who meet.
"""

import operator
import random

from soundness import check_soundness

KERNELS = 300
WIDTH, CLUSTER = 32, 2
ZERO, ONE = "{ scf.yield %c0 : index }", "{ scf.yield %c1 : index }"
OPERATORS = {"addi": operator.add, "muli": operator.mul, "andi": operator.and_, "minui": min}


class Kernel:
    """A value is its name and a list of what each unit of the cluster has."""

    def __init__(self, rng):
        self.rng, self.lines = rng, []
        self.group, self.groups = rng.choice([(1, 1), (1, 3), (2, 1), (2, 2), (4, 2)])
        cube = WIDTH * self.group * self.groups
        self.sizes = {
            "plane": WIDTH,
            "group": WIDTH * self.group,
            "cube": cube,
            "cluster": cube * CLUSTER,
        }
        if self.group == 1:
            del self.sizes["group"]
        self.units = range(cube * CLUSTER)

    def define(self, text, values):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", values

    def constant(self, value):
        return self.define(f"arith.constant {value} : index", [value for _ in self.units])

    def builtin(self, name):
        cube = self.sizes["cube"]
        formula = {
            "unit_in_plane": lambda u: u % WIDTH,
            "plane_in_cube": lambda u: u % cube // WIDTH,
            "group_in_cube": lambda u: u % cube // (WIDTH * self.group),
            "unit_in_cube": lambda u: u % cube,
            "cube_in_cluster": lambda u: u // cube,
        }[name]
        return self.define(f"family.builtin {name}", [formula(u) for u in self.units])

    def teams(self, values, scope):
        size = self.sizes[scope]
        return [values[start : start + size] for start in self.units[::size]]

    def collective(self, text, values, scope, fold):
        return self.define(text, [fold(team) for team in self.teams(values, scope) for _ in team])

    def leaf(self):
        kind = self.rng.choice(["constant", "builtin", "builtin", "run"])
        if kind == "constant":
            return self.constant(self.rng.randrange(4))
        if kind == "builtin":
            names = [
                "unit_in_plane",
                "plane_in_cube",
                "group_in_cube",
                "unit_in_cube",
                "cube_in_cluster",
            ]
            return self.builtin(self.rng.choice(names))
        run = self.rng.choice([16, 32, 48, 64, 96, 128, 256])
        unit, values = self.builtin("unit_in_cube")
        return self.define(
            f"arith.divui {unit}, {self.constant(run)[0]} : index", [v // run for v in values]
        )

    def value(self, depth):
        if depth == 0:
            return self.leaf()
        a, xs = self.value(depth - 1)
        kind = self.rng.choice(["arith", "broadcast", "reduce", "if", "for"])
        if kind == "broadcast":
            scope = self.rng.choice(list(self.sizes)[:-1])
            return self.collective(
                f"family.broadcast {scope} {a} : index", xs, scope, lambda team: team[0]
            )
        if kind == "reduce":
            return self.collective(f"family.plane_reduce max {a} : index", xs, "plane", max)
        b, ys = self.value(depth - 1)
        pairs = list(zip(xs, ys, strict=True))
        if kind == "arith":
            name = self.rng.choice(list(OPERATORS))
            return self.define(
                f"arith.{name} {a}, {b} : index", [OPERATORS[name](x, y) for x, y in pairs]
            )
        if kind == "for":
            text = f"scf.for %i = {a} to {b} step %c1 iter_args(%ran = %c0) -> index {ONE}"
        else:
            less, _ = self.define(f"arith.cmpi slt, {a}, {b} : index", None)
            text = f"scf.if {less} -> index {ONE} else {ZERO}"
        return self.define(text, [int(x < y) for x, y in pairs])

    def build(self, number):
        """The text, on one line, and whether the barrier converges."""
        bound, counts = self.value(self.rng.randrange(3))
        scope = self.rng.choice(list(self.sizes))
        planes = f"plane_groups({self.group}, " if self.group > 1 else "planes("
        text = (
            f"family.kernel concrete @k{number}() over #family.partitioning<space(i=?) leaf(i=128)"
            f" {planes}i={self.groups}) cubes(i) cluster(i={CLUSTER})> {{"
            f" %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index {' '.join(self.lines)}"
            f" scf.for %t = %c0 to {bound} step %c1 {{ family.barrier {scope} }} }}"
        )
        return text, all(len(set(team)) == 1 for team in self.teams(counts, scope))


def main():
    rng = random.Random(9)
    cases = [Kernel(rng).build(number) for number in range(KERNELS)]
    check_soundness(cases, 0.6)


main()
