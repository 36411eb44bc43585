"""Launches a linear layer as tools/bench/matmul.py does, on memory from the mock driver."""

import ctypes
import sys
from pathlib import Path

from linear import Launcher, run_tool, write_linear

tools = Path(sys.argv[1])
run_tool(tools / "fam-compile", write_linear(Path(), 64, 64, 64), "-o", "bench")
launcher = Launcher(tools, Path("bench"))

cuda = ctypes.CDLL("libcuda.so.1")
cuda.cuCtxPushCurrent_v2(None)
pointers = [ctypes.c_uint64() for _ in range(3)]
for pointer in pointers:
    assert cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(2 * 64 * 64)) == 0
addresses = [pointer.value for pointer in pointers]
launcher.launch(addresses, stream=0)
try:
    launcher.launch(addresses[:2], stream=0)
except SystemExit as error:
    print(error, file=sys.stderr)
