"""Streams, events, graphs and the rules of capture."""

import ctypes
from ctypes import byref, c_float, c_int, c_uint, c_void_p

import pytest
from driver import (
    GLOBAL,
    LEGACY,
    NON_BLOCKING,
    PER_THREAD,
    RELAXED,
    THREAD_LOCAL,
    Callback,
    Failure,
    call,
    download,
    end_capture,
    get,
    instantiate,
    launch,
    library,
    parameters,
    upload,
    words,
)

NONE, ACTIVE, INVALIDATED = range(3)


def identify(stream, suffix=""):
    return get("StreamGetId" + suffix, stream, at=1)


def status(stream):
    return get("StreamIsCapturing", stream, at=1, kind=c_int)


def capturing(mode=GLOBAL, flags=NON_BLOCKING):
    stream = get("StreamCreate", flags)
    call("StreamBeginCapture_v2", stream, mode)
    return stream


def follow(stream, leader):
    event = get("EventCreate", 0)
    call("EventRecord", event, leader)
    call("StreamWaitEvent", stream, event, 0)


def test_identities(elsewhere, fails):
    assert identify(0) == identify(LEGACY) == elsewhere(identify, 0)
    assert identify(0, "_ptsz") == identify(PER_THREAD) != identify(0)
    assert len({identify(PER_THREAD), *(elsewhere(identify, PER_THREAD) for _ in "ab")}) == 3
    stream = get("StreamCreate", 0)
    first = identify(stream)
    call("StreamDestroy_v2", stream)
    with fails("INVALID_HANDLE"):
        identify(stream)
    assert get("StreamCreate", 0) == stream and identify(stream) != first
    with fails("INVALID_HANDLE"):
        call("StreamDestroy_v2", LEGACY)


def test_time_counts_operations(add, fails):
    x, (start, end, untimed) = upload([0]), (get("EventCreate", flags) for flags in (0, 0, 2))
    call("EventRecord", start, 0)
    launch(add, x, 1)
    call("MemsetD8Async", x, 0, 4, 0)
    call("EventRecord", untimed, 0)
    for unusable in end, untimed:
        with fails("INVALID_HANDLE"):
            get("EventElapsedTime", start, unusable)
    call("EventRecord", end, 0)
    assert get("EventElapsedTime", start, end, kind=c_float) == 2000


def test_replay(add):
    """A graph keeps the values of parameters, but reads the host's memory as it runs."""
    x, host, calls = upload([0, 0]), words([1, 2]), []
    note = Callback(lambda data: calls.append(library.cuCtxSynchronize()))
    stream = capturing()
    call("MemcpyHtoDAsync_v2", x, host, 4, stream)
    launch(add, x, 10, block=2, stream=stream)
    call("LaunchHostFunc", stream, note, None)
    graph = end_capture(stream)
    assert get("GraphGetNodes", graph, None, at=2) == 3 and status(stream) == NONE
    replay = instantiate(graph)
    assert download(x, 2) == [0, 0] and not calls
    for host[0], wanted in (5, [15, 10]), (6, [16, 20]):
        call("GraphLaunch", replay, 0)
        assert download(x, 2) == wanted
    assert calls == [800, 800]  # A host function may not call the driver.


def test_capture_of_the_threads_stream(add):
    x = upload([0])
    call("StreamBeginCapture_v2", PER_THREAD, GLOBAL)
    launch(add, x, 1, suffix="_ptsz")
    replay = instantiate(end_capture(PER_THREAD))
    assert download(x, 1) == [0]
    call("GraphLaunch", replay, 0)
    assert download(x, 1) == [1]


def test_beginning_and_end(elsewhere, fails):
    with fails("STREAM_CAPTURE_UNSUPPORTED"):
        call("StreamBeginCapture_v2", 0, GLOBAL)
    stream = capturing()
    with fails("ILLEGAL_STATE"):
        call("StreamBeginCapture_v2", stream, GLOBAL)
    with fails("STREAM_CAPTURE_WRONG_THREAD"):
        elsewhere(end_capture, stream)
    assert end_capture(stream)
    with fails("ILLEGAL_STATE"):
        end_capture(stream)
    assert elsewhere(end_capture, capturing(RELAXED))


@pytest.mark.parametrize("capture_mode", [GLOBAL, THREAD_LOCAL, RELAXED])
@pytest.mark.parametrize("thread_mode", [GLOBAL, THREAD_LOCAL, RELAXED])
@pytest.mark.parametrize("is_own", [True, False])
def test_modes(capture_mode, thread_mode, is_own, elsewhere):
    def allocates():
        mode = c_int(thread_mode)
        call("ThreadExchangeStreamCaptureMode", byref(mode))
        try:
            return get("MemAlloc_v2", 4) != 0
        except Failure as failure:
            assert str(failure).startswith("STREAM_CAPTURE_UNSUPPORTED")
            return False
        finally:
            call("ThreadExchangeStreamCaptureMode", byref(mode))

    stream = capturing(capture_mode)
    modes = {capture_mode, thread_mode}
    allowed = RELAXED in modes if is_own else modes != {GLOBAL}
    assert (allocates() if is_own else elsewhere(allocates)) == allowed
    assert status(stream) == (ACTIVE if allowed else INVALIDATED)


def query_captured_event(stream):
    event = get("EventCreate", 0)
    call("EventRecord", event, stream)
    call("EventQuery", event)


def end_on_a_fork(stream):
    side = get("StreamCreate", NON_BLOCKING)
    follow(side, stream)
    end_capture(side)


@pytest.mark.parametrize(
    "error, mistake",
    [
        ("UNSUPPORTED", lambda stream: call("StreamSynchronize", stream)),
        ("UNSUPPORTED", lambda stream: call("StreamQuery", stream)),
        ("UNSUPPORTED", lambda stream: call("CtxSynchronize")),
        ("UNSUPPORTED", lambda s: call("GraphLaunch", instantiate(get("GraphCreate", 0)), s)),
        ("IMPLICIT", lambda stream: upload([1])),
        ("IMPLICIT", lambda stream: follow(LEGACY, stream)),
        ("ISOLATION", lambda stream: follow(stream, get("StreamCreate", NON_BLOCKING))),
        ("MERGE", lambda stream: follow(stream, capturing(RELAXED))),
        ("UNMATCHED", end_on_a_fork),
        ("EVENT", query_captured_event),
    ],
)
def test_what_even_a_relaxed_capture_forbids(error, mistake, add, fails):
    stream = capturing(RELAXED, flags=0)
    with fails(f"(STREAM_CAPTURE|CAPTURED)_{error}: a capture forbids"):
        mistake(stream)
    assert status(stream) == INVALIDATED
    for use in lambda: launch(add, 0, 0, stream=stream), lambda: end_capture(stream):
        with fails("STREAM_CAPTURE_INVALIDATED: the capture was invalidated by"):
            use()
    call("StreamSynchronize", stream)


def test_legacy_stream_beside_a_capture(add, fails):
    x = upload([0])
    stream = capturing()
    launch(add, x, 1)
    assert status(0) == NONE and end_capture(stream) and download(x, 1) == [1]
    stream = capturing(flags=0)
    with fails("STREAM_CAPTURE_IMPLICIT"):
        status(0)
    assert end_capture(stream)


@pytest.mark.parametrize("joins", [True, False])
def test_fork(joins, add, fails):
    x, side = upload([0]), get("StreamCreate", NON_BLOCKING)
    stream = capturing()
    call("MemsetD32Async", x, 5, 1, stream)
    follow(side, stream)
    assert status(side) == ACTIVE
    launch(add, x, 1, stream=side)
    if joins:
        follow(stream, side)
        call("GraphLaunch", instantiate(end_capture(stream)), side)
    else:
        with fails("STREAM_CAPTURE_UNJOINED"):
            end_capture(stream)
    assert status(side) == NONE and download(x, 1) == [6 * joins]


def test_memory_of_a_graph(add, fails):
    result, before = upload([0]), get("MemGetInfo_v2", None)
    stream = capturing()
    with fails("INVALID_VALUE: a capture can free only what a graph allocates"):
        call("MemFreeAsync", result, stream)
    scratch, kept = (get("MemAllocAsync", 4, stream) for _ in "ab")
    call("MemsetD32Async", scratch, 5, 1, stream)
    launch(add, scratch, 1, stream=stream)
    call("MemcpyAsync", kept, scratch, 4, stream)
    call("MemFreeAsync", scratch, stream)
    replay = instantiate(end_capture(stream))
    for _ in range(2):
        call("GraphLaunch", replay, stream)
        assert download(kept, 1) == [6]
        with fails("INVALID_VALUE: .* were freed"):
            download(scratch, 1)
        with fails("INVALID_VALUE: .* was not freed"):
            call("GraphLaunch", replay, stream)
        call("MemFree_v2", kept)
    call("GraphExecDestroy", replay)
    assert get("MemGetInfo_v2", None) == before


@pytest.mark.parametrize("is_valid", [True, False])
def test_user_object(is_valid, fails):
    destroyed, graph = [], ctypes.c_uint64()
    destructor, stream = Callback(destroyed.append), capturing()
    call("StreamGetCaptureInfo_v2", stream, byref(c_int()), None, byref(graph), None, None)
    call("GraphRetainUserObject", graph, get("UserObjectCreate", 9, destructor, 1, 1), 1, 1)
    if is_valid:
        replay = instantiate(end_capture(stream))
        assert not destroyed
        call("GraphExecDestroy", replay)
    else:
        with fails("STREAM_CAPTURE_UNSUPPORTED"):
            call("StreamSynchronize", stream)
        with fails("STREAM_CAPTURE_INVALIDATED"):
            end_capture(stream)
    assert destroyed == [9]


class KernelNode(ctypes.Structure):
    _fields_ = [("function", c_void_p), ("shape", c_uint * 7), ("given", c_void_p * 4)]


def test_graph_made_by_hand(add):
    x, graph, shape = upload([0]), get("GraphCreate", 0), (1, 1, 1, 1, 1, 1, 0)
    values = [parameters(x, amount) for amount in (1, 10)]
    one, ten = (byref(KernelNode(add, shape, (ctypes.addressof(v),))) for v in values)
    first = get("GraphAddKernelNode_v2", graph, None, 0, one)
    second = get("GraphAddKernelNode_v2", graph, byref(c_void_p(first)), 1, one)
    replay = get("GraphInstantiateWithFlags", graph, 0)
    call("GraphLaunch", replay, 0)
    call("GraphExecKernelNodeSetParams_v2", replay, second, ten)
    call("GraphLaunch", replay, 0)
    assert download(x, 1) == [13]
