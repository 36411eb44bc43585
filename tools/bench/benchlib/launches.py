"""Times the host's work for each launch of one small matmul.

Each figure is the median of some batches, with a wait between batches that is not timed.
"""

import importlib
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from .tools import run_tool

SOURCE = Path(__file__).resolve().parents[1] / "launch/linear.mlir"
WIDTH, LEAST_ROWS, BATCH = 256, 128, 100
# The tile that Triton is given too.
POINT = "--point=linear_64x64"
# A Hopper GPU runs both; only the first has tensor maps to encode.
CHIPS = {"TMA": "sm_90a", "no TMA": "sm_80"}

Launch = Callable[[Any, Any, Any], object]
Figures = Iterator[tuple[str, float]]
"""The kind of batch, and the microseconds of a launch."""


def build(tools: Path, chip: str, bundle: Path) -> None:
    run_tool(tools / "fam-compile", SOURCE, f"--chip={chip}", POINT, "-o", bundle)


def list_batches(launches: int = BATCH) -> dict[str, list[int]]:
    """The rows of each launch."""
    changing = list(range(LEAST_ROWS, LEAST_ROWS + launches))
    return {"same rows": [LEAST_ROWS] * launches, "changing rows": changing}


def time_c(tools: Path, bundle: Path, batches: int, launches: int = BATCH) -> Figures:
    for kind, rows in list_batches(launches).items():
        loop = run_tool(tools / "family-launch-loop", bundle, *map(str, [batches + 1, *rows]))
        # The first batch loads the kernels.
        yield kind, statistics.median(map(float, loop.stdout.split()[1:]))


def time_python(launch: Launch, wait: Callable[[], None], place: str, batches: int) -> Figures:
    torch = importlib.import_module("torch")

    def tensor(rows: int) -> Any:
        return torch.zeros(rows, WIDTH, dtype=torch.bfloat16, device=place)

    w = tensor(WIDTH)
    for kind, rows in list_batches().items():
        tensors = {count: (tensor(count), w, tensor(count)) for count in rows}
        calls, microseconds = [tensors[count] for count in rows], []
        for _ in range(batches + 1):
            start = time.perf_counter()
            for x, weight, y in calls:
                launch(x, weight, y)
            microseconds.append((time.perf_counter() - start) * 1e6 / len(calls))
            wait()
        yield kind, statistics.median(microseconds[1:])


def time_family(bundle: Path, place: str, batches: int) -> Iterator[tuple[str, str, float]]:
    """The caller, the kind of batch, and the microseconds of a launch."""
    program = importlib.import_module("family").load(bundle, device="cuda")
    linear = program["linear"]
    launches: dict[str, Launch] = {
        "Python": lambda x, w, y: linear(x, w, out=y),
        "Python with a new result": lambda x, w, _: linear(x, w),
    }
    for who, launch in launches.items():
        for kind, microseconds in time_python(launch, program.synchronize, place, batches):
            yield who, kind, microseconds


def time_triton(batches: int) -> Figures:
    """Host descriptors, made for each call since its tensors may be new."""
    peer = importlib.import_module(".triton_linear", __package__)
    tile = peer.TILES[-1]
    boxes, settings = list(tile.boxes().values()), tile.constants() | tile.options()
    across = WIDTH // tile.columns

    def launch(x: Any, w: Any, y: Any) -> None:
        rows = x.shape[0]
        maps = map(peer.TensorDescriptor.from_tensor, (x, w, y), boxes)
        peer.kernel[(-(-rows // tile.rows) * across,)](*maps, rows, WIDTH, WIDTH, **settings)

    return time_python(launch, importlib.import_module("torch").cuda.synchronize, "cuda", batches)
