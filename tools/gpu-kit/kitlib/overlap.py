"""The step `overlap`: overlapped launches, and graphs of them, give the bits of separate ones.

Calls take turns on two sets of inputs. So a kernel that starts too early finds the other set's
values in a temporary or a workspace, and not the right ones from the call before.
"""

from collections.abc import Iterator
from functools import partial

from benchlib import cuda, timing
from benchlib.apart import Announce
from benchlib.results import FAMILY
from benchlib.rows import ROWS, Row, layer

from .case import Case, Finding, Setting

LAYER_ROWS = (1, 16, 300, 4096)
# Between them they have counters in a workspace, and a fill before the launch.
QUICK_ROWS = (24, 26)
ROUNDS = 3


def compare(row: Row, setting: Setting, finding: Finding, announce: Announce) -> None:
    bundle, sizes = setting.build_row(row)
    rounds, calls = (1, 2) if setting.device.simulated else (ROUNDS, 32)
    with cuda.session() as gpu:
        sets = timing.upload_sets(gpu, bundle, row.workload, sizes, timing.LEAST_SETS)
        with timing.turn_of(FAMILY, announce):
            apart = timing.Rotation(gpu, setting.tools, bundle, sets, overlap=False)
            expected = apart.run_singly()
        overlapped = timing.Rotation(gpu, setting.tools, bundle, sets)
        with timing.turn_of(FAMILY, announce):
            replay = overlapped.capture()
        runs: dict[str, timing.Replay] = {
            "a graph's replay": replay,
            "a stream of calls": partial(overlapped.enqueue, calls),
        }
        for name, enqueue in [*runs.items()] * rounds:
            with timing.turn_of(FAMILY, announce):
                overlapped.poison()
                enqueue()
            timing.compare_bits(overlapped.read(), expected, name, "calls with no overlap")


def list_cases() -> Iterator[Case]:
    for rows in LAYER_ROWS:
        yield Case(f"overlap/layer/{rows}", partial(compare, layer(rows)), quick=rows == 16)
    for number, row in ROWS.items():
        yield Case(f"overlap/row/{number}", partial(compare, row), quick=number in QUICK_ROWS)
