"""Modules in each form, and what a launch may ask for."""

import ctypes
import shutil
import subprocess
from ctypes import byref, c_int, c_size_t, c_uint, c_void_p

import pytest
from driver import PTX, call, download, get, kernel, launch, parameters, upload, words


def adds(function):
    x = upload([1, 2, 3, 4])
    launch(function, x, 10, grid=2, block=2)
    return download(x, 4) == [11, 12, 13, 14]


def assemble(folder, *flags):
    subprocess.run(["ptxas", *flags, PTX, "-o", folder / "cubin"], check=True)
    return (folder / "cubin").read_bytes()


def test_ptx(fails):
    module = get("ModuleLoadData", PTX.read_bytes())
    add = kernel("add", module)
    assert adds(add) and kernel("add", module) == add
    assert get("FuncGetParamInfo", add, 1, None, at=2) == 8
    with fails("NOT_FOUND: the module has no entry subtract"):
        kernel("subtract", module)
    call("ModuleUnload", module)
    with fails("INVALID_HANDLE"):
        adds(add)
    with fails("FILE_NOT_FOUND"):
        get("ModuleLoad", b"absent.ptx")


def test_library():
    library = get("LibraryLoadData", PTX.read_bytes(), None, None, 0, None, None, 0)
    handle = get("LibraryGetKernel", library, b"add")
    assert adds(handle) and adds(get("KernelGetFunction", handle))
    call("LibraryUnload", library)


def test_log_of_bad_ptx(fails):
    log = ctypes.create_string_buffer(200)
    values = (c_void_p * 2)(ctypes.addressof(log), 200)
    with fails("INVALID_PTX"):
        text = PTX.read_bytes().replace(b"mad.lo", b"madder.lo")
        get("ModuleLoadDataEx", text, 2, words([5, 6]), values)
    assert log.value.startswith(b"<ptx>:15:") and b"madder" in log.value


def test_cubins(tmp_path, fails):
    cubin = assemble(tmp_path, "-arch=sm_90", "-lineinfo")
    assert adds(kernel("add", get("ModuleLoadData", cubin)))
    with fails("NO_BINARY_FOR_GPU: .* holds none"):
        get("ModuleLoadData", assemble(tmp_path, "-arch=sm_90"))
    with fails("NO_BINARY_FOR_GPU: .* another chip"):
        get("ModuleLoadData", assemble(tmp_path, "-arch=sm_80", "-lineinfo"))


@pytest.mark.skipif(not shutil.which("fatbinary"), reason="it needs the CUDA Toolkit")
@pytest.mark.parametrize("compress", ["true", "false"])
def test_fatbins(compress, tmp_path, fails):
    assemble(tmp_path, "-arch=sm_90")
    path = tmp_path / "fatbin"
    command = ["fatbinary", f"--create={path}", f"--compress={compress}"]
    command += [f"--image3=kind=elf,sm=90,file={tmp_path}/cubin"]
    subprocess.run(command, check=True)
    with fails("NO_BINARY_FOR_GPU"):
        get("ModuleLoadData", path.read_bytes())
    subprocess.run([*command, f"--image3=kind=ptx,sm=80,file={PTX}"], check=True)
    whole = path.read_bytes()
    assert adds(kernel("add", get("ModuleLoadFatBinary", whole)))
    for cut in range(17, len(whole), 397):
        path.write_bytes(whole[:cut])
        with fails("INVALID_IMAGE|NO_BINARY_FOR_GPU"):
            get("ModuleLoad", bytes(path))


def test_variables():
    module, x, size = get("ModuleLoad", bytes(PTX)), upload([0]), c_size_t()
    bias = get("ModuleGetGlobal_v2", byref(size), module, b"bias")
    assert size.value == 4 and download(bias, 1) == [7]
    call("MemcpyHtoD_v2", bias, words([42]), 4)
    launch(kernel("read_bias", module), x)
    assert download(x, 1) == [42]


def test_parameters_in_one_buffer(add, fails):
    x = upload([1])
    size = c_size_t(12)
    packed = (ctypes.c_uint64 * 2)(x, 5)
    extra = (c_void_p * 5)(1, ctypes.addressof(packed), 2, ctypes.addressof(size), 0)
    call("LaunchKernel", add, 1, 1, 1, 1, 1, 1, 0, 0, None, extra)
    assert download(x, 1) == [6]
    size.value = 11
    with fails("INVALID_VALUE: parameter 1 of kernel 'add' is missing"):
        call("LaunchKernel", add, 1, 1, 1, 1, 1, 1, 0, 0, None, extra)


def test_limits_of_a_launch(add, fails):
    """A launch that is refused spoils nothing."""
    x, bounded = upload([0] * 1024), kernel("read_bias")
    assert get("FuncGetAttribute", 0, bounded, kind=c_int) == 64
    for function, shape in (add, {"grid": 0}), (add, {"block": 1025}), (bounded, {"block": 65}):
        with fails("INVALID_VALUE"):
            launch(function, x, 0, **shape)
    with fails("INVALID_VALUE: .* cuFuncSetAttribute raises that"):
        launch(add, x, 0, shared=100 << 10)
    call("FuncSetAttribute", add, 8, 100 << 10)
    launch(add, x, 0, shared=100 << 10)
    with fails("INVALID_VALUE"):
        call("FuncSetAttribute", add, 8, 228 << 10)
    assert get("OccupancyMaxActiveBlocksPerMultiprocessor", add, 32, 100 << 10, kind=c_int) == 2
    call("LaunchCooperativeKernel", add, 8, 1, 1, 32, 1, 1, 100 << 10, 0, parameters(x, 0))
    with fails("COOPERATIVE_LAUNCH_TOO_LARGE"):
        call("LaunchCooperativeKernel", add, 9, 1, 1, 32, 1, 1, 100 << 10, 0, parameters(x, 0))


class Config(ctypes.Structure):
    _fields_ = [
        ("shape", c_uint * 7),
        ("stream", c_void_p),
        ("attributes", c_void_p),
        ("count", c_uint),
    ]


def test_clusters(add, fails):
    def in_clusters(grid, *size):
        cluster = words([4, 0, *size] + [0] * 13)
        config = Config((*grid, 1, 1, 1, 1, 0), None, ctypes.addressof(cluster), 1)
        call("LaunchKernelEx", byref(config), add, parameters(x, 1), None)

    x = upload([0] * 4)
    in_clusters((4, 1), 2, 1, 1)
    assert download(x, 4) == [1] * 4
    with fails("INVALID_CLUSTER_SIZE"):
        in_clusters((3, 1), 2, 1, 1)
    with fails("NOT_SUPPORTED"):
        in_clusters((2, 2), 1, 2, 1)
