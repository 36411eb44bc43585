"""programs.py NAME: a small program for fam-sim. None of them minds an error."""

import os
import signal
import sys

from driver import (
    GLOBAL,
    PTX,
    Failure,
    attribute,
    call,
    download,
    end_capture,
    get,
    instantiate,
    kernel,
    launch,
    start,
    upload,
)


def stray():
    launch(kernel("add"), upload([0] * 4), 1, block=5)


def race():
    launch(kernel("race"), upload([0]), block=64)


def spin():
    launch(kernel("spin"), 0)


def killed():
    stray()
    os.kill(os.getpid(), signal.SIGKILL)


def device():
    x = upload([0])
    launch(kernel("last"), x, grid=64)
    print(f"sm_{attribute(75)}{attribute(76)} x {attribute(16)}, last cube {download(x, 1)[0]}")


def replay_after(what):
    module, stream = get("ModuleLoad", bytes(PTX)), get("StreamCreate", 0)
    used, filled = upload([0]), upload([0])
    call("StreamBeginCapture_v2", stream, GLOBAL)
    call("MemsetD32Async", filled, 1, 1, stream)
    launch(kernel("add", module), used, 1, stream=stream)
    replay = instantiate(end_capture(stream))
    handle = {"used": used, "filled": filled, "module": module}[what]
    call("ModuleUnload" if what == "module" else "MemFree_v2", handle)
    call("GraphLaunch", replay, stream)


start()
globals()[sys.argv[1]](*sys.argv[2:])
for step in lambda: call("CtxSynchronize"), lambda: get("MemAlloc_v2", 4):
    try:
        step()
        print("fine")
    except Failure as failure:
        print(str(failure).split(":")[0])
    # Not even a fresh context cures a fault.
    call("DevicePrimaryCtxReset_v2", 0)
    start()
