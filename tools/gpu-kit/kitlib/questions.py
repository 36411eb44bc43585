"""The step `questions`: short timings of choices that only a GPU can settle."""

import importlib.util
import re
import subprocess
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from benchlib import cuda, timing
from benchlib.apart import Announce
from benchlib.bundles import force_point, read_program, read_ptx
from benchlib.results import FAMILY
from benchlib.rows import ROWS, Sizes
from benchlib.tools import Failure

from .case import HOPPER, LONG, Case, Finding, Setting, Skip

TRIGGER, WAIT = "griddepcontrol.launch_dependents;", "griddepcontrol.wait;"
# Their cubes are short.
TRIGGER_ROWS = (20, 22, 23)
HISTOGRAM_ROW = 26
MOST_ULP = 32
CLUSTERS, CUBES, CUBE_UNITS, BARRIERS = (1, 2, 4, 8), 120, 128, 1000


@dataclass(frozen=True)
class Subject:
    workload: str
    sizes: Sizes
    flags: tuple[str, ...] = ()
    overlap: bool = True
    ptx: str = ""


def time_subjects(
    subjects: Mapping[str, Subject], setting: Setting, finding: Finding, announce: Announce
) -> None:
    """Times them in turns. Those of one bundle share their inputs, and must give the same bits."""
    if setting.chip != HOPPER:
        raise Skip(f"the question is about {HOPPER}")
    bundles = {name: setting.build(s.workload, s.sizes, s.flags) for name, s in subjects.items()}
    count = max(map(timing.count_sets, bundles.values()))
    with cuda.session() as gpu:
        sets, rotations, graphs = {}, {}, {}
        for name, subject in subjects.items():
            bundle = bundles[name]
            if bundle not in sets:
                sets[bundle] = timing.upload_sets(
                    gpu, bundle, subject.workload, subject.sizes, count
                )
            with timing.turn_of(FAMILY, announce):
                options = subject.overlap, subject.ptx
                rotations[name] = timing.Rotation(
                    gpu, setting.tools, bundle, sets[bundle], *options
                )
                graphs[name] = rotations[name].capture()
        with timing.turn_of(FAMILY, announce):
            times = timing.time_in_turns(gpu, graphs, count, lambda _: None)
        firsts: dict[object, tuple[str, list[list[bytearray]]]] = {}
        for name, rotation in rotations.items():
            found = rotation.check_graph()
            first, expected = firsts.setdefault(bundles[name], (name, found))
            timing.compare_bits(found, expected, f"'{name}'", f"'{first}'")
    finding.microseconds, finding.note = times, "" if times else cuda.NOT_TIMED


def place_trigger(number: int, setting: Setting, finding: Finding, announce: Announce) -> None:
    """Where should a cube let the next launch start? The driver assembles each of the forms."""
    row = ROWS[number]
    bundle, sizes = setting.build_row(row)
    [ptx] = read_ptx(bundle)
    if TRIGGER not in ptx or WAIT not in ptx:
        raise Skip("the kernel lets no launch start early")
    without = ptx.replace(TRIGGER, "")
    subject = partial(Subject, row.workload, sizes, tuple(force_point(bundle)))
    subjects = {
        "as compiled": subject(ptx=ptx),
        "after its own wait": subject(ptx=without.replace(WAIT, f"{WAIT}\n\t{TRIGGER}")),
        "at its end": subject(ptx=without),
        "no overlap": subject(ptx=ptx, overlap=False),
    }
    time_subjects(subjects, setting, finding, announce)


def follow_transfer(workload: str, setting: Setting, finding: Finding, announce: Announce) -> None:
    """Is a launch that may start early right, and quicker, after a fill or a copy in a graph?"""
    row = ROWS[HISTOGRAM_ROW]
    subject = partial(Subject, workload, row.small_sizes if setting.device.simulated else row.sizes)
    subjects = {"overlap": subject(), "no overlap": subject(overlap=False)}
    time_subjects(subjects, setting, finding, announce)


def meet(setting: Setting, cluster: int, barriers: int, overlap: bool = True) -> Subject:
    """One wave of cubes that do next to nothing."""
    cubes = max(CLUSTERS) if setting.device.simulated else CUBES
    sizes = {"n": cubes * CUBE_UNITS, "cluster": cluster, "barriers": barriers}
    return Subject("barriers", sizes, overlap=overlap)


def launch_gap(setting: Setting, finding: Finding, announce: Announce) -> None:
    subjects = {"overlap": meet(setting, 1, 0), "no overlap": meet(setting, 1, 0, overlap=False)}
    time_subjects(subjects, setting, finding, announce)


def cluster_launch(setting: Setting, finding: Finding, announce: Announce) -> None:
    subjects = {f"clusters of {size}": meet(setting, size, 0) for size in CLUSTERS}
    time_subjects(subjects, setting, finding, announce)


def cluster_barrier(setting: Setting, finding: Finding, announce: Announce) -> None:
    """The difference between two numbers of barriers leaves the launch out."""
    few = 2 if setting.device.simulated else BARRIERS
    subjects = {f"{size} {n}": meet(setting, size, n) for size in CLUSTERS for n in (few, 2 * few)}
    time_subjects(subjects, setting, finding, announce)
    if times := finding.microseconds:
        costs = {size: times[f"{size} {2 * few}"] - times[f"{size} {few}"] for size in CLUSTERS}
        finding.microseconds = {f"a barrier of {size}": cost / few for size, cost in costs.items()}


def unaligned_rows(setting: Setting, finding: Finding, announce: Announce) -> None:
    """The same tiles and as many steps, on rows that start at multiples of fewer bytes."""
    side, k = (128, 128) if setting.device.simulated else (4096, 2048)
    subjects = {
        f"rows aligned to {alignment} bytes": Subject(
            "linear",
            {"m": side, "n": side, "k": k - alignment // 2 % 64},
            ("--point=linear_128x256",),
        )
        for alignment in (128, 64, 32, 16)
    }
    time_subjects(subjects, setting, finding, announce)


def math_bounds(element: str, setting: Setting, finding: Finding, _: Announce) -> None:
    """The bounds hold with an exact `exp2` and division. What do the hardware's add?"""
    if not importlib.util.find_spec("numpy"):
        raise Skip("the reference needs NumPy")
    script, folder = setting.kit / "every_op.py", setting.work / f"every-op-{element}"
    command = [sys.executable, str(script), str(folder), element, "--device=cuda"]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout, flush=True)
    above = re.findall(r"^WRONG \w+ .*?(?:math|arith)\.(\w+).*: (\S+) ulp", result.stdout, re.M)
    if "Traceback" in result.stderr or (result.returncode and not above):
        raise Failure(result.stderr.strip() or f"{script} ended with {result.returncode}")
    errors = ", ".join(dict.fromkeys(f"{op} {error} ulp" for op, error in above))
    if any(float(error) > MOST_ULP for _, error in above):
        raise Failure(f"no rounding explains these: {errors}")
    finding.note = f"Above their bounds: {errors}" if above else "Every bound holds"


def newer_cubin(setting: Setting, finding: Finding, _: Announce) -> None:
    """Does the driver load a cubin from the `ptxas` of the machine that made the kit?"""
    if setting.chip != HOPPER or not setting.carried_ptxas:
        raise Skip(f"the kit has no cubin for {setting.chip}")
    bundle = setting.kit / "carried"
    [kernel] = read_program(bundle)["kernels"]
    subject = f"a cubin from ptxas {setting.carried_ptxas}"
    with cuda.session():
        try:
            module = cuda.create("cuModuleLoadData", (bundle / kernel["cubin"]).read_bytes())
            cuda.call("cuModuleUnload", module)
            finding.note = f"The driver loads {subject}, and its results are right"
        except Failure as error:
            finding.note = f"The driver refuses {subject} ({error}), and the PTX serves instead"
    setting.check(bundle)
    if setting.device.simulated:
        finding.note = "A simulated driver runs only PTX"


def list_cases() -> Iterator[Case]:
    yield Case("questions/newer_cubin", newer_cubin)
    for element in ("f32", "bf16", "f16", "f64"):
        work = partial(math_bounds, element)
        yield Case(f"questions/math_bounds/{element}", work, LONG, quick=element == "f32")
    for number in TRIGGER_ROWS:
        work, quick = partial(place_trigger, number), number == TRIGGER_ROWS[-1]
        yield Case(f"questions/trigger/{number}", work, quick=quick, alone=True)
    for name, workload in (("after_fill", "histogram"), ("after_copy", "recount")):
        yield Case(f"questions/{name}", partial(follow_transfer, workload), alone=True)
    for question in (launch_gap, cluster_launch, cluster_barrier, unaligned_rows):
        yield Case(f"questions/{question.__name__}", question, alone=True)
