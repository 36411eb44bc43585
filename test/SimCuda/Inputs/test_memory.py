"""Each kind of memory, and copies and fills against NumPy."""

import ctypes
from ctypes import c_int, c_size_t, c_uint, c_void_p

import numpy as np
import pytest
from driver import call, download, get, launch, upload, words

HOST, DEVICE, UNIFIED = 1, 2, 4


def describe(address):
    """The memory type, whether it is managed, the start and the size."""
    asked = (2, c_uint), (8, c_uint), (11, ctypes.c_uint64), (12, c_size_t)
    return [get("PointerGetAttribute", number, address, kind=kind) for number, kind in asked]


def test_device_memory(fails):
    x = upload([1, 2, 3])
    assert x % 256 == 0 and describe(x + 5) == [DEVICE, 0, x, 12]
    with fails("INVALID_VALUE: the 12 bytes at .* end past their allocation of 12"):
        download(x + 4, 3)
    with fails("INVALID_VALUE: .* are on the device"):
        call("MemcpyHtoD_v2", x, x, 4)
    with fails("INVALID_VALUE"):
        call("MemFree_v2", x + 4)
    call("MemFree_v2", x)
    for use in (
        lambda: call("MemFree_v2", x),
        lambda: call("Memcpy", words([0]), x, 4),
        lambda: describe(x),
        lambda: get("MemAlloc_v2", 0),
    ):
        with fails("INVALID_VALUE"):
            use()
    with fails("OUT_OF_MEMORY"):
        get("MemAlloc_v2", 1 << 50)


@pytest.mark.parametrize(
    "allocate, flags, free, kind",
    [
        ("MemAllocManaged", 1, "MemFree_v2", [DEVICE, 1]),
        ("MemHostAlloc", 0, "MemFreeHost", [HOST, 0]),
    ],
)
def test_memory_that_the_host_shares(allocate, flags, free, kind, add, fails):
    x = get(allocate, 8, flags)
    assert describe(x) == [*kind, x, 8]
    view = (c_uint * 2).from_address(x)
    view[:] = [5, 6]
    launch(add, x, 10, block=2)
    call("CtxSynchronize")
    assert list(view) == [15, 16]
    call(free, x)
    with fails("INVALID_VALUE: .* were freed"):
        call("Memcpy", words([0]), x, 4)


def test_registered_memory(add, fails):
    array = np.arange(9, dtype=np.uint32)
    x = array.ctypes.data + 4
    with fails("INVALID_VALUE"):
        describe(x)
    for _ in range(2):
        call("MemHostRegister_v2", x, 12, 0)
        with fails("HOST_MEMORY_ALREADY_REGISTERED"):
            call("MemHostRegister_v2", x - 4, 5, 0)
        launch(add, get("MemHostGetDevicePointer_v2", x, 0), 10, block=3)
        call("MemHostUnregister", x)
    assert array.tolist() == [0, 21, 22, 23, 4, 5, 6, 7, 8]
    with fails("HOST_MEMORY_NOT_REGISTERED"):
        call("MemHostUnregister", x)


def test_stream_ordered_memory(add, fails):
    stream = get("StreamCreate", 0)
    x = get("MemAllocAsync", 8, stream)
    call("MemsetD32Async", x, 3, 2, stream)
    launch(add, x, 1, block=2, stream=stream)
    assert download(x, 2) == [4, 4]
    call("MemFreeAsync", x, stream)
    with fails("INVALID_VALUE"):
        download(x, 2)


class Side(ctypes.Structure):
    _fields_ = [
        ("start", c_size_t * 4),
        ("kind", c_int),
        ("host", c_void_p),
        ("device", ctypes.c_uint64),
        ("unused", c_void_p * 2),
        ("pitch", c_size_t),
        ("height", c_size_t),
    ]


class Copy(ctypes.Structure):
    _fields_ = [("source", Side), ("target", Side), ("size", c_size_t * 3)]


@pytest.mark.parametrize("seed", range(20))
def test_boxes_and_fills(seed):
    rng = np.random.default_rng(seed)
    size, sides, arrays, boxes = rng.integers(1, 5, 3), [], [], []
    for kind in rng.choice([HOST, DEVICE, UNIFIED], 2).tolist():
        start = rng.integers(0, 3, 3)
        array = rng.integers(0, 256, start + size + rng.integers(0, 3, 3), np.uint8)
        copy = array.copy()
        address = copy.ctypes.data if kind == HOST else get("MemAlloc_v2", array.size)
        call("Memcpy", address, array.ctypes.data, array.size)
        sides.append(Side((*start[::-1], 0), kind, address, address, (), *array.shape[:0:-1]))
        arrays.append((array, copy))
        boxes.append(array[tuple(map(slice, start, start + size))])
    call("Memcpy3DAsync_v2", ctypes.byref(Copy(*sides, tuple(size[::-1]))), 0)
    boxes[1][...] = boxes[0]
    wanted, target = arrays[1][0], sides[1]
    if target.kind != HOST:
        call("MemsetD2D8_v2", target.device, target.pitch, 9, 1, target.height)
        wanted[0, :, 0] = 9
    found = np.zeros_like(wanted)
    call("Memcpy", found.ctypes.data, target.device, found.size)
    np.testing.assert_array_equal(found, wanted)


def test_fills(fails):
    x = upload([0] * 6)
    call("MemsetD16_v2", x + 2, 0xABCD, 2)
    call("MemsetD2D32Async", x + 8, 8, 5, 1, 2, 0)
    assert download(x, 6) == [0xABCD0000, 0xABCD, 5, 0, 5, 0]
    for address, count in (x + 2, 1), (x, 7), (x, 1 << 62):
        with fails("INVALID_VALUE"):
            call("MemsetD32_v2", address, 0, count)
