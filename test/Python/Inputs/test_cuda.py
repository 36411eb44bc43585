"""CUDA tensors, on the mock driver, whose device memory is on the host and which logs launches."""

import ctypes

import numpy as np
import pytest

import family

IDENTITY = "func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : tensor<?xi32> }"
DOUBLE = """func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.add ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>)
      -> tensor<4xi32>
  return %y : tensor<4xi32>
}"""


class OnGpu:
    """Four integers in the mock's memory, offered as another library's CUDA tensor."""

    def __init__(self, values, ordinal=0):
        cuda, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
        context = ctypes.c_void_p()
        assert cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
        assert cuda.cuCtxPushCurrent_v2(context) == 0
        assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(16)) == 0
        assert cuda.cuCtxPopCurrent_v2(ctypes.byref(context)) == 0
        self.array = np.ctypeslib.as_array((ctypes.c_int32 * 4).from_address(address.value))
        self.array[:] = values
        self.ordinal, self.streams = ordinal, []

    def __dlpack_device__(self):
        return 2, self.ordinal

    def __dlpack__(self, stream, max_version):
        self.streams.append(stream)
        return self.array.__dlpack__(max_version=max_version)


def test_device_tensors_and_streams():
    program = family.compile(IDENTITY)
    assert (program.device, program.chip) == ("cuda:0", "sm_90a")
    x, y = OnGpu([1, 2, 3, 4]), OnGpu(0)
    assert program(x, out=y) is y
    program(x, out=y, stream=0x1230)
    program.synchronize(0x1230)
    assert y.array.tolist() == [1, 2, 3, 4]
    assert x.streams == y.streams == [1, 0x1230]
    assert program(np.arange(3, dtype=np.int32)).tolist() == [0, 1, 2]
    with pytest.raises(TypeError, match="pass out="):
        program(x)
    with pytest.raises(family.Error, match="on cuda:1, but the program is on cuda:0"):
        program(OnGpu(0, ordinal=1), out=y)
    with pytest.raises(family.Error, match="on cuda:0, but the program is on the simulator"):
        family.compile(IDENTITY, device="sim")(x, out=y)


def test_a_replay_is_recorded_once(capfd):
    program = family.compile(DOUBLE, ptxas="none")
    y = OnGpu(0)
    replay = program.record(OnGpu(1), out=y)
    said = capfd.readouterr().err
    assert (said.count("mock: launch"), said.count("mock: record")) == (1, 1)
    assert replay() is y and replay(stream=0x1230) is y
    assert "mock: launch" not in capfd.readouterr().err
    with pytest.raises(family.Error, match="needs all its tensors on the GPU"):
        program.record(np.zeros(4, np.int32))


def test_a_chip_that_the_gpu_cannot_run():
    assert family.compile(IDENTITY, chip="sm_120").device == "sim"
    with pytest.raises(family.Error, match="sm_120 cannot run"):
        family.compile(IDENTITY, chip="sm_120", device="cuda")
