"""TMA on one side and plain accesses on the other, so that a wrong layout cannot cancel out."""

import math

import numpy as np
import triton
import triton.language as tl
from oracle import add, expect, rng
from triton.tools.tensor_descriptor import TensorDescriptor

from family.triton import Tensor


@triton.jit
def load_box(source, corner, flat, COUNT: tl.constexpr):
    tl.store(flat + tl.arange(0, COUNT), source.load(corner).reshape(COUNT))


@triton.jit
def store_box(target, corner, flat, COUNT: tl.constexpr):
    target.store(corner, tl.load(flat + tl.arange(0, COUNT)).reshape(target.block_shape))


@triton.jit
def load_box_by_own_map(base, shape, steps, corner, flat, BOX: tl.constexpr, COUNT: tl.constexpr):
    load_box(tl.make_tensor_descriptor(base, shape, steps, BOX), corner, flat, COUNT)


def copy(way, dtype, box):
    """The box hangs over the far end of each axis, and every stride has padding."""
    chunk = 16 // np.dtype(dtype).itemsize
    shape = [size + axis + 2 for axis, size in enumerate(box[:-1])] + [box[-1] + 3 * chunk]
    corner = [axis + 3 for axis in range(len(box) - 1)]
    corner += [(3 if box[-1] == chunk else 4) * chunk]
    padded = [size + 1 for size in shape[:-1]] + [shape[-1] + chunk]
    whole = rng.integers(1, 255, padded).astype(dtype)
    tensor = Tensor(whole[tuple(slice(size) for size in shape)])
    in_tensor = tuple(slice(start, None) for start in corner)
    inside = tensor.array[in_tensor]
    in_box = tuple(slice(size) for size in inside.shape)
    flat, count = rng.integers(1, 255, box).astype(dtype), math.prod(box)
    described = TensorDescriptor.from_tensor(tensor, list(box))

    if way == "store":
        wanted = whole.copy()
        wanted[tuple(slice(size) for size in shape)][in_tensor] = flat[in_box]
        store_box[1,](described, tuple(corner), flat, count)
        return expect(whole, wanted)
    wanted = np.zeros(box, dtype)
    wanted[in_box] = inside
    if way == "load":
        load_box[1,](described, tuple(corner), flat, count)
    else:
        triton.set_allocator(lambda size, alignment, stream: aligned(size, alignment))
        layout = tensor.shape, tensor.stride(), tuple(corner)
        load_box_by_own_map[1,](tensor, *layout, flat, tuple(map(tl.constexpr, box)), count)
    expect(flat, wanted)


def aligned(size, alignment):
    memory = np.empty(size + alignment, np.uint8)
    return memory[-memory.ctypes.data % alignment :][:size]


# Triton swizzles by the bytes of the last axis, if they are 32, 64 or 128 and there are 8 rows.
BOXES = {
    "rank1": (np.int32, (64,)),
    "rank2_swizzle0": (np.int16, (32, 8)),
    "rank2_swizzle32": (np.int16, (32, 16)),
    "rank2_swizzle64": (np.uint8, (32, 64)),
    "rank2_swizzle128": (np.int32, (32, 32)),
    "rank3_swizzle64": (np.float32, (4, 8, 16)),
    "rank4_swizzle32": (np.uint8, (2, 4, 8, 32)),
    "rank5_swizzle128": (np.float16, (2, 4, 2, 8, 64)),
}
QUICK = {"load_rank2_swizzle32", "store_rank3_swizzle64", "own_map_rank5_swizzle128"}
for way in "load", "store", "own_map":
    for name, (dtype, box) in BOXES.items():
        quick = (90,) * (f"{way}_{name}" in QUICK)
        add(f"tma_{way}_{name}", copy, way, dtype, box, chips=(90,), quick=quick)
