#!/usr/bin/env python3
"""Times the host's work for each launch of one small matmul: from C, from Python and from Triton.

Each figure is the median of batches of 100 launches, with a wait between batches that is not
timed. Without a GPU it runs on the tests' mock of libcuda, set to do nothing, which leaves only
Family's own share and no Triton. The rows from Python need PyTorch.
"""

import importlib
import importlib.util
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchlib import cuda, launches
from benchlib.tools import Failure, make_parser, show

IDLE = "MOCK_CUDA_IDLE"


def has_gpu() -> bool:
    try:
        return not cuda.device().simulated
    except Failure:
        return False


def pose_as_gpu(torch: Any) -> None:
    """The idle mock follows no address, so CPU tensors can stand in for its own."""
    torch.Tensor.is_cuda = property(lambda _: True)
    torch.Tensor.get_device = torch._C._cuda_getCurrentRawStream = lambda _: 0


def report(label: str, microseconds: float) -> None:
    show(f"launch from {label}{' (mock)' * (IDLE in os.environ)}", f"{microseconds:.2f} us")


def time_python(bundle: Path, kind: str, batches: int) -> None:
    on_gpu = IDLE not in os.environ
    if not on_gpu:
        pose_as_gpu(importlib.import_module("torch"))
    ours = {}
    for who, rows, time in launches.time_family(bundle, "cuda" if on_gpu else "cpu", batches):
        ours[who, rows] = time
        report(f"{who}, {kind}, {rows}", time)
    if on_gpu and kind == "TMA" and importlib.util.find_spec("triton"):
        for rows, time in launches.time_triton(batches):
            report(f"Triton, {kind}, {rows}", time)
            show(f"Python over Triton, {rows}", f"{ours['Python', rows] / time:.2f}")


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--batches", type=int, default=100, help="how many to time (100)")
    options = parser.parse_args()
    if options.batches < 1:
        parser.error("--batches must be at least 1")
    tools = options.bin.resolve()
    if IDLE not in os.environ and not has_gpu():
        mock = {IDLE: "1", "LD_LIBRARY_PATH": str(tools.parent / "test/mock-cuda")}
        os.execve(sys.executable, [sys.executable, *sys.argv], os.environ | mock)
    sys.path.insert(0, str(tools.parent / "python"))
    with tempfile.TemporaryDirectory() as folder:
        for kind, chip in launches.CHIPS.items():
            bundle = Path(folder, chip)
            launches.build(tools, chip, bundle)
            for rows, time in launches.time_c(tools, bundle, options.batches):
                report(f"C, {kind}, {rows}", time)
            if importlib.util.find_spec("torch"):
                time_python(bundle, kind, options.batches)


if __name__ == "__main__":
    main()
