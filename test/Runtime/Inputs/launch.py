"""Launches a linear layer as tools/bench/suite.py does, on memory from the mock driver."""

import ctypes
import sys
from pathlib import Path

from benchlib.bundles import Launcher, build

tools = Path(sys.argv[1])
build(tools, "linear", {"m": 64, "n": 64, "k": 64}, Path("bench"), [])
launcher = Launcher(tools, Path("bench"))

cuda = ctypes.CDLL("libcuda.so.1")
context = ctypes.c_void_p()
assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
assert cuda.cuCtxPushCurrent_v2(context) == 0
pointers = [ctypes.c_uint64() for _ in range(3)]
for pointer in pointers:
    assert cuda.cuMemAlloc_v2(ctypes.byref(pointer), ctypes.c_size_t(2 * 64 * 64)) == 0
addresses = [pointer.value for pointer in pointers]
launcher.launch(addresses, stream=0)
try:
    launcher.launch(addresses[:2], stream=0)
except SystemExit as error:
    print(error, file=sys.stderr)
