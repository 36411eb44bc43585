"""Compiles seeded random programs, and compares calls of them with NumPy.

Each program is called with the shapes that it was made for, and then with other dynamic sizes.
Where NumPy's interpretation finds that those disagree the call must be refused, and elsewhere it
must give equal results. A seed settles the program, its chip and its calls.
"""

import argparse
import collections
import faulthandler
import multiprocessing
import multiprocessing.connection
import random
import sys
import time
import warnings

import numpy as np
from interpreted import DTYPES, FLOATS, Inexact, Invalid, rounded
from random_ops import make_program

import family

CHIPS = ["sm_80", "sm_86", "sm_89", "sm_90a", "sm_100", "sm_120"]
SECONDS_FOR_A_PROGRAM = 120


def vary_shapes(arguments):
    """Changes every use of one size, or one use, or exchanges two."""
    shapes = [list(x.shape) for x in arguments]
    places = [
        (s, d)
        for s, x in zip(shapes, arguments, strict=True)
        for d in range(x.rank)
        if x.dynamic[d]
    ]
    if not places:
        return None
    shape, dim = random.choice(places)
    old, new = (
        shape[dim],
        random.choice([0, 1, shape[dim] + 1, shape[dim] + 2, abs(shape[dim] - 1)]),
    )
    way = random.random()
    if way < 0.5:
        for other, d in places:
            other[d] = new if other[d] == old else other[d]
    elif way < 0.7:
        d = random.choice([d for other, d in places if other is shape])
        shape[dim], shape[d] = shape[d], old
    else:
        shape[dim] = new
    return shapes


def draw(generator, shape, element, limit, has_specials):
    values = generator.integers(-limit, limit, shape, endpoint=True)
    if element in FLOATS and has_specials:
        specials = generator.choice([np.nan, np.inf, -np.inf], shape)
        values = np.where(generator.random(shape) < 0.08, specials, values)
    return rounded(values, element)


def plan_call(function, results, shapes, generator):
    """The largest inputs for which the results are exact, and those results or an `Invalid`."""
    has_specials = generator.random() < 0.5
    for limit in (2**40, 2**14, 2**7, 12, 3, 1, 1, 0):
        inputs = [
            draw(generator, shape, x.element, limit, has_specials)
            for x, shape in zip(function.arguments, shapes, strict=True)
        ]
        # Numbers beyond a narrow float's range have become infinite.
        if not has_specials and not all(np.isfinite(values).all() for values in inputs):
            continue
        try:
            return inputs, function.run(inputs, results)
        except Invalid as reason:
            return inputs, reason
        except Inexact:
            has_specials &= limit > 1
    return None


def check_call(program, function, results, inputs, wanted):
    given = [v.astype(DTYPES[x.element]) for x, v in zip(function.arguments, inputs, strict=True)]
    shapes = [values.shape for values in given]
    try:
        found = program(*given)
    except family.Error as error:
        assert isinstance(wanted, Invalid), f"{shapes} is refused: {error}"
        return "refusals"
    assert not isinstance(wanted, Invalid), f"{shapes} is accepted, despite {wanted}"
    for x, got, right in zip(results, found if len(results) > 1 else [found], wanted, strict=True):
        got = rounded(got.astype(right.dtype), x.element)
        assert np.array_equal(got, right, equal_nan=True), (
            f"{shapes} gives {got.tolist()} for {x.name}, not {right.tolist()}"
        )
    return "results"


def check_program(seed, calls):
    """Counts the calls of each outcome."""
    random.seed(seed)
    function, results = make_program()
    chip = CHIPS[seed % len(CHIPS)]
    program = family.compile(function.print(results), device="sim", chip=chip, ptxas="none")
    generator, counts = np.random.default_rng(seed), collections.Counter(programs=1)
    shapes = [x.shape for x in function.arguments]
    for _ in range(calls):
        if plan := plan_call(function, results, shapes, generator):
            counts[check_call(program, function, results, *plan)] += 1
        if not (shapes := vary_shapes(function.arguments)):
            break
    return counts


def work(seeds, calls, pipe):
    faulthandler.enable()
    for seed in seeds:
        faulthandler.dump_traceback_later(SECONDS_FOR_A_PROGRAM, exit=True)
        try:
            pipe.send(check_program(seed, calls))
        except (AssertionError, family.Error) as error:
            pipe.send(str(error)[:1500])


def check_all(seeds, calls, jobs):
    """Gives each seed with its counts or its fault. A worker that crashes is replaced."""
    workers = {}

    def start(share):
        if share:
            ours, theirs = multiprocessing.Pipe(duplex=False)
            multiprocessing.Process(target=work, args=(share, calls, theirs)).start()
            workers[ours] = share

    for job in range(jobs):
        start(seeds[job::jobs])
    while workers:
        for pipe in multiprocessing.connection.wait(list(workers)):
            share = workers.pop(pipe)
            try:
                yield share[0], pipe.recv()
                if share[1:]:
                    workers[pipe] = share[1:]
            except EOFError:
                yield share[0], "a crash or a hang"
                start(share[1:])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1, help="how many programs")
    parser.add_argument("--calls", type=int, default=6, help="how many calls of each")
    parser.add_argument("--jobs", type=int, default=1, help="how many processes")
    parser.add_argument("--print", action="store_true", help="only print the programs")
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    np.seterr(all="ignore")
    warnings.simplefilter("ignore", family.DiagnosticWarning)
    if options.print:
        for seed in seeds:
            random.seed(seed)
            function, results = make_program()
            print(f"// Seed {seed}\n{function.print(results)}\n// -----")
        return
    counts, start = collections.Counter(), time.monotonic()
    for seed, outcome in check_all(seeds, options.calls, options.jobs):
        if isinstance(outcome, str):
            print(f"seed {seed}: {outcome}", flush=True)
            outcome = {"faults": 1}
        counts.update(outcome)
    print(
        f"{counts['programs']} programs passed, with {counts['results']} equal results and "
        f"{counts['refusals']} right refusals; {counts['faults']} failed; "
        f"{time.monotonic() - start:.0f} s"
    )
    sys.exit(counts["faults"] > 0)


if __name__ == "__main__":
    main()
