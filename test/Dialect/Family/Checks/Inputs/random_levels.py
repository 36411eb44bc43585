"""Checks that the convergence check is sound for barriers in the loops of random partitionings.

Each partitioning has runs (`across`), portions (`shared_by`) or both. A kernel opens some of its
levels, with a barrier in one of them. The model of the lowering's tests says how often each unit
gets there. A barrier that the check accepts must be reached equally often by all who meet.
"""

import collections
import dataclasses
import math
import random

from model import PLANE, Generator
from soundness import check_soundness

KERNELS = 600


def across_axis(level):
    return next((axis for axis, cut in level.cuts.items() if cut.kind == "across"), None)


def draw(rng, wants_both):
    while True:
        p = Generator(rng).build()
        runs = any(across_axis(level) for level in p.levels)
        portions = any(level.shared for level in p.levels)
        plain = "filled_by" not in p.notation() and not any(level.per_cube for level in p.levels)
        if plain and ((runs and portions) if wants_both else (runs or portions)):
            return p


def walk_of_runs(p, depth):
    """The depth of the walk that makes the steps of a level's runs. A walk serves one level."""
    axis = across_axis(p.levels[depth])
    for below, level in list(enumerate(p.levels))[depth + 1 :]:
        if axis in level.cuts:
            taken = any(p.levels[d].shared and p.stepping_walk(d) == below for d in range(below))
            whole = level.scope == "walk" and level.cuts[axis].kind == "all"
            return below if whole and not taken else None
    return None


def count_steps(p, depth, barrier):
    """How often each worker of a distributed level gets from there to the loop at `barrier`."""
    level = dataclasses.replace(p.levels[depth], persistent=False)
    p = dataclasses.replace(p, levels=[*p.levels[:depth], level, *p.levels[depth + 1 :]])
    walk = p.stepping_walk(depth) if level.shared else walk_of_runs(p, depth)
    if walk is not None and walk > barrier:
        # The walk makes the steps further in. Cubes that share are in no cluster.
        return lambda worker: 1
    counts = collections.Counter(worker for worker, _, _ in p.assign(depth, cubes=3))
    return counts.__getitem__


def converges(p, opened, barrier, scope):
    loops = dataclasses.replace(p, levels=p.levels[:opened])
    counters = {
        level.scope: count_steps(loops, depth, barrier)
        for depth, level in enumerate(p.levels[: barrier + 1])
        if level.scope != "walk"
    }
    sizes = {
        level.scope: len(level.positions(p.box_at(depth)))
        for depth, level in enumerate(p.levels)
        if level.scope != "walk"
    }
    planes, cubes = p.level_over("plane"), p.level_over("cube")
    group = planes.group if planes else 1
    units = PLANE * group * (planes.shared or sizes["plane"] if planes else 1)
    cluster = math.prod(cut.bundle for cut in cubes.cuts.values()) if cubes else 1

    def visits(number):
        cube, unit = divmod(number, units)
        plane, unit = divmod(unit, PLANE * group)
        workers = {"cube": cube, "plane": plane, "unit": unit}
        return math.prod(count(workers[scope]) for scope, count in counters.items())

    team = {"plane": PLANE, "cube": units, "cluster": units * cluster}[scope]
    everyone = range(units * min(sizes.get("cube", 1), 4 * cluster))
    return all(len(set(map(visits, everyone[i : i + team]))) == 1 for i in everyone[::team])


def build(rng, number):
    """A kernel, on one line, and whether its barrier converges."""
    p = draw(rng, wants_both=number % 2)
    opened = rng.choice([len(p.levels), rng.randint(1, len(p.levels))])
    barrier = rng.randrange(opened)
    scope = rng.choice(["plane", "cube", *["cluster"] * 6 * ("cluster" in p.notation())])
    text = f"family.kernel concrete @k{number}() over {p.notation()} {{"
    for depth in range(opened):
        text += f" family.for %r{depth}{f' in %r{depth - 1}' if depth else ''} {{"
        text += f" family.barrier {scope}" if depth == barrier else ""
    return text + "}" * (opened + 1), converges(p, opened, barrier, scope)


def main():
    rng = random.Random(4)
    cases = [build(rng, number) for number in range(KERNELS)]
    check_soundness(cases, 0.8)


main()
