"""The driver API through ctypes. A failure raises `Failure`, whose text starts with its name."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_uint, c_uint64, c_void_p
from pathlib import Path

PTX = Path(__file__).with_name("kernels.ptx")
LEGACY, PER_THREAD = 1, 2
NON_BLOCKING = 1
GLOBAL, THREAD_LOCAL, RELAXED = range(3)
library = ctypes.CDLL("libcuda.so.1")


class Failure(Exception):
    pass


def call(function, *arguments):
    wide = [c_uint64(a) if isinstance(a, int) else a for a in arguments]
    if status := getattr(library, "cu" + function)(*wide):
        name, reason = c_char_p(), c_char_p()
        assert library.cuGetErrorName(status, byref(name)) == 0
        assert library.cuGetErrorString(status, byref(reason)) == 0
        raise Failure(f"{name.value.decode().removeprefix('CUDA_ERROR_')}: {reason.value.decode()}")


def get(function, *arguments, at=0, kind=c_uint64):
    """Calls a function whose argument number `at` is its result."""
    result = kind()
    call(function, *arguments[:at], byref(result), *arguments[at:])
    return result.value


def start():
    call("Init", 0)
    call("CtxSetCurrent", get("DevicePrimaryCtxRetain", 0))


def words(values):
    return (c_uint * len(values))(*values)


def upload(values):
    address = get("MemAlloc_v2", 4 * len(values))
    call("MemcpyHtoD_v2", address, words(values), 4 * len(values))
    return address


def download(address, count):
    result = words([0] * count)
    call("MemcpyDtoH_v2", result, address, 4 * count)
    return list(result)


def attribute(number):
    return get("DeviceGetAttribute", number, 0, kind=c_int)


def kernel(name, module=None):
    module = module or get("ModuleLoad", bytes(PTX))
    return get("ModuleGetFunction", module, name.encode())


def parameters(*values):
    """Each has 64 bits, of which the driver reads as many as the kernel declares."""
    return (ctypes.POINTER(c_uint64) * len(values))(*(ctypes.pointer(c_uint64(v)) for v in values))


def launch(function, *values, grid=1, block=1, shared=0, stream=0, suffix=""):
    shape = grid, 1, 1, block, 1, 1, shared
    call("LaunchKernel" + suffix, function, *shape, stream, parameters(*values), None)


def end_capture(stream):
    return get("StreamEndCapture", stream, at=1)


def instantiate(graph, flags=0):
    replay = get("GraphInstantiateWithFlags", graph, flags)
    call("GraphDestroy", graph)
    return replay


Callback = ctypes.CFUNCTYPE(None, c_void_p)
