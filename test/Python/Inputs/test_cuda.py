"""CUDA tensors, under fam-sim."""

import ctypes
import sys
from pathlib import Path

import numpy as np
import pytest

import family

sys.path.append(str(Path(__file__).parents[2] / "SimCuda/Inputs"))
from driver import get, start

start()

IDENTITY = "func.func @f(%x: tensor<?xi32>) -> tensor<?xi32> { return %x : tensor<?xi32> }"
DOUBLE = """func.func @f(%x: tensor<4xi32>) -> tensor<4xi32> {
  %y = linalg.add ins(%x, %x : tensor<4xi32>, tensor<4xi32>) outs(%x : tensor<4xi32>)
      -> tensor<4xi32>
  return %y : tensor<4xi32>
}"""


class OnGpu:
    """Four integers in managed memory, offered as another library's CUDA tensor."""

    def __init__(self, values, ordinal=0):
        address = get("MemAllocManaged", 16, 1)
        self.array = np.ctypeslib.as_array((ctypes.c_int32 * 4).from_address(address))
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
    x, y, side = OnGpu([1, 2, 3, 4]), OnGpu(0), get("StreamCreate", 0)
    assert program(x, out=y) is y
    program(x, out=y, stream=side)
    program.synchronize(side)
    assert y.array.tolist() == [1, 2, 3, 4]
    assert x.streams == y.streams == [1, side]
    assert program(np.arange(3, dtype=np.int32)).tolist() == [0, 1, 2]
    with pytest.raises(TypeError, match="pass out="):
        program(x)
    with pytest.raises(family.Error, match="on cuda:1, but the program is on cuda:0"):
        program(OnGpu(0, ordinal=1), out=y)
    with pytest.raises(family.Error, match="on cuda:0, but the program is on the simulator"):
        family.compile(IDENTITY, device="sim")(x, out=y)


def test_a_replay_reads_its_tensors_anew():
    program = family.compile(DOUBLE, ptxas="none")
    x, y = OnGpu(1), OnGpu(0)
    replay = program.record(x, out=y)
    for value, stream in (3, None), (5, get("StreamCreate", 0)):
        x.array[:] = value
        assert replay(stream=stream) is y
        program.synchronize(stream)
        assert y.array.tolist() == [2 * value] * 4
    with pytest.raises(family.Error, match="needs all its tensors on the GPU"):
        program.record(np.zeros(4, np.int32))


def test_a_chip_that_the_gpu_cannot_run():
    assert family.compile(IDENTITY, chip="sm_120").device == "sim"
    with pytest.raises(family.Error, match="sm_120 cannot run"):
        family.compile(IDENTITY, chip="sm_120", device="cuda")
