#!/usr/bin/env python3
"""Times the host's work for each launch of one small matmul: from C, from Python and from Triton.

Each figure is the median of batches of 100 launches, with a wait between batches that is not
timed. Without a GPU it runs on the tests' mock of libcuda, set to do nothing, which leaves only
Family's own share and no Triton. The rows from Python need PyTorch.
"""

import ctypes
import importlib
import importlib.util
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from benchlib.tools import make_parser, run_tool, show

SOURCE = Path(__file__).resolve().parent / "launch/linear.mlir"
WIDTH, BATCH = 256, 100
# The tile that Triton is given too.
POINT = "--point=linear_64x64"
IDLE = "MOCK_CUDA_IDLE"
# A Hopper GPU runs both; only the first has tensor maps to encode.
CHIPS = {"TMA": "sm_90a", "no TMA": "sm_80"}
ROWS = {"same rows": [128] * BATCH, "changing rows": list(range(128, 128 + BATCH))}

Launch = Callable[[Any, Any, Any], object]


def has_gpu() -> bool:
    try:
        return bool(ctypes.CDLL("libcuda.so.1").cuInit(0) == 0)
    except OSError:
        return False


def pose_as_gpu(torch: Any) -> None:
    """The idle mock follows no address, so CPU tensors can stand in for its own."""
    torch.Tensor.is_cuda = property(lambda _: True)
    torch.Tensor.get_device = torch._C._cuda_getCurrentRawStream = lambda _: 0


def triton_launch() -> Launch:
    """Host descriptors, made for each call since its tensors may be new."""
    peer = importlib.import_module("benchlib.triton_linear")
    tile = peer.TILES[-1]
    boxes, settings = list(tile.boxes().values()), tile.constants() | tile.options()
    across = WIDTH // tile.columns

    def launch(x: Any, w: Any, y: Any) -> None:
        rows = x.shape[0]
        maps = map(peer.TensorDescriptor.from_tensor, (x, w, y), boxes)
        peer.kernel[(-(-rows // tile.rows) * across,)](*maps, rows, WIDTH, WIDTH, **settings)

    return launch


def time_batches(
    launch: Launch, calls: list[tuple[Any, Any, Any]], wait: Callable[[], None], batches: int
) -> Iterator[float]:
    for _ in range(batches):
        start = time.perf_counter()
        for x, w, y in calls:
            launch(x, w, y)
        yield (time.perf_counter() - start) * 1e6 / len(calls)
        wait()


def report(label: str, microseconds: list[float]) -> float:
    """The first batch loads the kernels."""
    median = statistics.median(microseconds[1:])
    share = " (mock)" if IDLE in os.environ else ""
    show(f"launch from {label}{share}", f"{median:.2f} us")
    return median


def time_python(bundle: Path, kind: str, batches: int) -> None:
    torch, family = importlib.import_module("torch"), importlib.import_module("family")
    on_gpu = IDLE not in os.environ
    if not on_gpu:
        pose_as_gpu(torch)

    def tensor(rows: int) -> Any:
        return torch.zeros(rows, WIDTH, dtype=torch.bfloat16, device="cuda" if on_gpu else "cpu")

    program = family.load(bundle, device="cuda")
    linear, w = program["linear"], tensor(WIDTH)
    for shapes, rows in ROWS.items():
        tensors = {count: (tensor(count), w, tensor(count)) for count in rows}
        calls = [tensors[count] for count in rows]

        def measure(who: str, launch: Launch, label: str = shapes, calls: Any = calls) -> float:
            times = time_batches(launch, calls, program.synchronize, batches)
            return report(f"{who}, {kind}, {label}", list(times))

        ours = measure("Python", lambda x, w, y: linear(x, w, out=y))
        measure("Python with a new result", lambda x, w, _: linear(x, w))
        if on_gpu and kind == "TMA" and importlib.util.find_spec("triton"):
            theirs = measure("Triton", triton_launch())
            show(f"Python over Triton, {shapes}", f"{ours / theirs:.2f}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--batches", type=int, default=100, help="how many to time (100)")
    options = parser.parse_args()
    if options.batches < 1:
        parser.error("--batches must be at least 1")
    tools, batches = options.bin.resolve(), options.batches + 1
    if IDLE not in os.environ and not has_gpu():
        mock = {IDLE: "1", "LD_LIBRARY_PATH": str(tools.parent / "test/mock-cuda")}
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | mock)
    sys.path.insert(0, str(tools.parent / "python"))
    with tempfile.TemporaryDirectory() as folder:
        for kind, chip in CHIPS.items():
            bundle = Path(folder, chip)
            run_tool(tools / "fam-compile", SOURCE, f"--chip={chip}", POINT, "-o", bundle)
            for shapes, rows in ROWS.items():
                loop = run_tool(tools / "family-launch-loop", bundle, *map(str, [batches, *rows]))
                report(f"C, {kind}, {shapes}", [float(line) for line in loop.stdout.split()])
            if importlib.util.find_spec("torch"):
                time_python(bundle, kind, batches)


if __name__ == "__main__":
    main()
