"""The device, contexts, threads and the lookup of functions."""

import ctypes
import os
from concurrent.futures import ThreadPoolExecutor
from ctypes import byref, c_int, c_void_p

from driver import attribute, call, download, get, kernel, launch, library, upload


def test_device(fails):
    name = ctypes.create_string_buffer(64)
    call("DeviceGetName", name, 64, 0)
    assert name.value == b"simulated sm_90a"
    assert [attribute(number) for number in (75, 76, 16, 97)] == [9, 0, 4, 227 << 10]
    with fails("INVALID_DEVICE"):
        get("DeviceGet", 1)
    with fails("INVALID_VALUE: a pointer argument is null"):
        call("DeviceGetCount", None)


def test_stack_of_contexts(context, fails):
    assert get("CtxPopCurrent_v2") == context
    assert get("CtxGetCurrent") == 0
    with fails("INVALID_CONTEXT"):
        get("MemAlloc_v2", 4)
    call("CtxPushCurrent_v2", context)
    with ThreadPoolExecutor() as pool:
        assert pool.submit(get, "CtxGetCurrent").result() == 0


def test_last_release_frees_everything(add, fails):
    before = get("MemGetInfo_v2", None)
    primary = get("DevicePrimaryCtxRetain", 0)
    assert get("DevicePrimaryCtxRetain", 0) == primary
    call("CtxPushCurrent_v2", primary)
    x, stream, own = upload([1]), get("StreamCreate", 0), kernel("add")
    with fails("INVALID_HANDLE: kernel 'add' was loaded in another context"):
        launch(add, x, 1)
    call("DevicePrimaryCtxRelease_v2", 0)
    assert download(x, 1) == [1]
    call("DevicePrimaryCtxRelease_v2", 0)
    with fails("CONTEXT_IS_DESTROYED"):
        download(x, 1)
    call("CtxPopCurrent_v2", None)
    assert get("MemGetInfo_v2", None) == before
    with fails("INVALID_HANDLE"):
        call("StreamSynchronize", stream)
    with fails("INVALID_HANDLE"):
        launch(own, x, 1)
    with fails("INVALID_CONTEXT"):
        call("DevicePrimaryCtxRelease_v2", 0)


def test_forked_child_has_no_driver():
    if not (child := os.fork()):
        os._exit(10 * library.cuInit(0) + library.cuCtxSynchronize())
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 33


def test_threads(context, add):
    total = upload([0] * 64)

    def work(amount):
        call("CtxSetCurrent", context)
        for _ in range(50):
            stream, own = get("StreamCreate", 0), upload([amount])
            launch(add, total, amount, grid=2, block=32, stream=stream)
            launch(add, own, 1, stream=stream)
            assert download(own, 1) == [amount + 1]
            call("MemFree_v2", own)
            call("StreamDestroy_v2", stream)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert download(total, 64) == [50 * sum(range(8))] * 64


def test_lookup_by_version(fails):
    def find(name, version, flags=0):
        status = c_int()
        return get("GetProcAddress_v2", name, version, flags, byref(status), at=1), status.value

    def symbol(name):
        return ctypes.cast(getattr(library, name), c_void_p).value, 0

    assert find(b"cuMemAlloc", 12000) == symbol("cuMemAlloc_v2")
    assert find(b"cuCtxCreate", 11000) == symbol("cuCtxCreate_v2")
    assert find(b"cuCtxCreate", 13000) == symbol("cuCtxCreate_v4")
    assert find(b"cuLaunchKernel", 12000, 2) == symbol("cuLaunchKernel_ptsz")
    assert find(b"cuLaunchKernel", 12000, 1) == symbol("cuLaunchKernel")
    assert find(b"cuTensorMapEncodeTiled", 11080) == (0, 2)
    assert find(b"cuMemAlloc_v2", 12000) == (0, 1)
    with fails("INVALID_VALUE"):
        find(b"cuInit", 99000)
