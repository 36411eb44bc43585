"""Scratch memory, strided copies and numbers as inputs, on the simulator."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import family

TYPES = {
    "i1": np.bool_,
    "ui8": np.uint8,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "ui32": np.uint32,
    "f64": np.float64,
    "index": np.int64,
}


def test_scratch_memory_of_any_alignment_and_contents():
    program = family.compile(Path(__file__).with_name("squares.mlir"), device="sim", ptxas="none")
    random = np.random.default_rng(0)
    for start, columns in enumerate([0, 1, 333, 5000]):
        x = random.integers(-9, 10, (3, columns), np.int32)
        total = (x.sum(axis=0) ** 2).sum()
        whole = np.full(start + program.scratch_bytes(x) + 1, 0xA5, np.uint8)
        for scratch in (whole[start:-1], None, whole[start:-1]):
            assert program(x, scratch=scratch).tolist() == [3 * total, 5 * total]
        assert {*whole[:start], whole[-1]} == {0xA5}
    with pytest.raises(family.Error, match=r"needs \d+ bytes of scratch memory, but has 7"):
        program(x, scratch=whole[:7])
    with pytest.raises(family.Error, match="but has 0"):
        program(x, scratch=whole[:0])
    with pytest.raises(family.Error, match="scratch memory overlaps input 0"):
        program(x, scratch=x)
    with pytest.raises(TypeError, match="scratch is a list"):
        program(x, scratch=[])


@pytest.mark.parametrize("seed, element", list(enumerate(TYPES)))
def test_a_strided_slice_is_one_kernel_that_keeps_the_bits(seed, element, tmp_path):
    random = np.random.default_rng(seed)
    rank = 1 + seed % 4
    sizes = [*random.integers(2, 6, rank - 1), random.choice([3, 12, 200])]
    starts, steps = random.integers(1, 4, rank), [*random.integers(1, 3, rank - 1), 2 - seed // 5]
    shape = [int(each) for each in starts + np.multiply(sizes, steps)]
    whole = "x".join(["?" if random.random() < 0.5 else str(size) for size in shape] + [element])
    part = "x".join([*map(str, sizes), element])
    window = " ".join(str([int(each) for each in numbers]) for numbers in (starts, sizes, steps))
    source = f"""func.func @f(%x: tensor<{whole}>) -> tensor<{part}> {{
      %y = tensor.extract_slice %x{window} : tensor<{whole}> to tensor<{part}>
      return %y : tensor<{part}>
    }}"""
    program = family.compile(source, device="sim", ptxas="none")
    dtype = np.dtype(TYPES[element])
    bits = random.integers(0, 2 if element == "i1" else 256, [*shape, dtype.itemsize], np.uint8)
    x = bits.view(dtype).reshape(shape)
    expected = x[tuple(slice(start, None, step) for start, step in zip(starts, steps, strict=True))]
    assert program(x).tobytes() == expected.tobytes()
    program.save(tmp_path)
    [entry] = json.loads((tmp_path / "program.json").read_text())["program"]["entries"]
    assert [step["kind"] for step in entry["steps"]] == ["launch"]
    assert all(size.startswith("d") for size in entry["sizes"])


def test_a_number_serves_for_a_tensor_with_no_dimensions():
    source = """func.func @f(%a: tensor<i8>, %b: tensor<bf16>) -> (tensor<i8>, tensor<bf16>) {
      return %a, %b : tensor<i8>, tensor<bf16>
    }"""
    program = family.compile(source, device="sim", ptxas="none")
    assert program(-128, 3) == (-128, 3.0)
    assert program(np.int64(7), np.float32(1.001)) == (7, 1.0)
    for wrong in (128, 1.5):
        with pytest.raises(family.Error, match=f"the number {wrong} is not an i8"):
            program(wrong, 0.0)
