"""Compiles and calls programs on the simulator."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import family

EXAMPLES = Path(__file__).parents[3] / "docs/examples"
SUM = EXAMPLES / "scalar/sum.mlir"
ONES = np.ones((2, 3), np.float32)


class Foreign:
    """A tensor that offers only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class Legacy(Foreign):
    """The same, from before DLPack 1.0."""

    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream: array.__dlpack__()


@pytest.fixture(scope="module")
def row_sum():
    return family.compile(SUM, device="sim", ptxas="none")


def test_sums_of_seeded_shapes(row_sum):
    random = np.random.default_rng(0)
    assert row_sum["sum"].inputs == (family.TensorType("f32", (None, None)),)
    for shape in [(0, 5), (1, 1), *random.integers(1, [4, 700], (5, 2))]:
        x = random.integers(-99, 99, shape).astype(np.float32)
        np.testing.assert_array_equal(row_sum(x), x.sum(axis=1), strict=True)


def test_linalg_in_bf16():
    program = family.compile(
        """
        func.func @f(%x: tensor<?x64xbf16>, %w: tensor<64x16xbf16>, %c: tensor<?x16xf32>)
            -> tensor<?x16xf32> {
          %y = linalg.matmul ins(%x, %w : tensor<?x64xbf16>, tensor<64x16xbf16>)
              outs(%c : tensor<?x16xf32>) -> tensor<?x16xf32>
          return %y : tensor<?x16xf32>
        }""",
        point="linear_64x64",
    )
    random = np.random.default_rng(1)
    x, w, c = (random.integers(-8, 8, shape) for shape in [(5, 64), (64, 16), (5, 16)])
    y = program(x.astype(ml_dtypes.bfloat16), w.astype(ml_dtypes.bfloat16), c.astype(np.float32))
    np.testing.assert_array_equal(y, x @ w + c)


def test_entries_and_element_types():
    types = {"bf16": ml_dtypes.bfloat16, "f8E5M2": ml_dtypes.float8_e5m2, "i1": np.bool_}
    types |= {"ui16": np.uint16, "index": np.int64, "f64": np.float64}
    text = "".join(
        f"func.func @of_{name}(%a: tensor<?x{name}>, %b: tensor<{name}>)"
        f" -> (tensor<{name}>, tensor<?x{name}>) {{"
        f" return %b, %a : tensor<{name}>, tensor<?x{name}> }}\r\n"
        for name in types
    )
    program = family.compile("\ufeff" + text)
    for name, dtype in types.items():
        a, b = np.array([0, 1, 2]).astype(dtype), np.array(4).astype(dtype)
        for result, expected in zip(program[f"of_{name}"](a, b), (b, a), strict=True):
            np.testing.assert_array_equal(result, expected, strict=True)
    with pytest.raises(family.Error, match="pick an entry.*of_bf16, "):
        program(a, b)


@pytest.mark.parametrize("kind", [Foreign, Legacy])
def test_dlpack(row_sum, kind):
    x, y = np.arange(12, dtype=np.float32).reshape(4, 3), np.zeros(4, np.float32)
    row_sum(kind(x[2:]), out=kind(y[1:3]))
    assert y.tolist() == [0, 21, 30, 0]
    with pytest.raises(family.Error, match="stride 3 in dimension 1"):
        row_sum(kind(x.T))


@pytest.mark.parametrize(
    ("inputs", "out", "message"),
    [
        ([], None, "takes 1 inputs"),
        ([ONES.astype(np.float64)], None, "holds f64, but must hold f32"),
        ([ONES.astype(">f4")], None, "holds >f4"),
        ([Foreign(ONES.astype(np.complex64))], None, "DLPack type 5"),
        ([ONES[0]], None, r"is \?x\?xf32, but the shape given is \[3\]"),
        ([ONES.T], None, "dense and row-major"),
        ([ONES], np.zeros(3, np.float32), "must be 2xf32"),
        ([ONES], ONES[1, :2], "overlaps input 0"),
        ([ONES], np.frombuffer(bytes(8), np.float32), "read-only"),
        ([ONES], Foreign(np.frombuffer(bytes(8), np.float32)), "read-only"),
    ],
)
def test_wrong_calls(row_sum, inputs, out, message):
    with pytest.raises(family.Error, match=message):
        row_sum(*inputs, out=out)


def test_wrong_arguments(row_sum):
    with pytest.raises(TypeError, match="input 0 is a list"):
        row_sum([[1.0]])
    with pytest.raises(ValueError, match="'tpu'"):
        family.compile(SUM, device="tpu")
    with pytest.raises(FileNotFoundError):
        family.compile("absent.mlir")


def test_diagnostics_keep_their_locations(tmp_path):
    path = tmp_path / "twice é.mlir"
    path.write_text("func.func private @f()\n  func.func private @f()\n")
    with pytest.raises(family.CompileError, match="redefinition") as caught:
        family.compile(str(path))
    places = [(d.severity, d.file, d.line, d.column) for d in caught.value.diagnostics]
    assert places == [("error", str(path), 2, 3), ("note", str(path), 1, 1)]


def test_bundles(row_sum, tmp_path):
    row_sum.save(tmp_path / "sum")
    assert family.load(tmp_path / "sum")(ONES).tolist() == [3, 3]
    index = tmp_path / "sum/program.json"
    index.write_text(json.dumps(json.loads(index.read_text()) | {"version": 99}))
    with pytest.raises(family.Error, match="version 99"):
        family.load(tmp_path / "sum")


def test_eight_threads_compile_and_run_linalg():
    def work(scale):
        kind = f"tensor<{scale + 1}x8xf32>"
        program = family.compile(
            f"""func.func @f(%x: {kind}, %y: {kind}) -> {kind} {{
              %z = linalg.mul ins(%x, %y : {kind}, {kind}) outs(%x : {kind}) -> {kind}
              return %z : {kind}
            }}""",
            device="sim",
            ptxas="none",
        )
        x = np.arange(8 * (scale + 1), dtype=np.float32).reshape(-1, 8)
        return np.array_equal(program(x, x + scale), x * (x + scale))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(8))) == [True] * 8


def test_arrays_at_every_alignment(row_sum):
    """The simulator works in the array's own memory if it can, and otherwise on a copy."""
    for start in range(4):
        x, y = np.arange(12, dtype=np.float32), np.zeros(8, np.float32)
        row_sum(x[start : start + 8].reshape(2, 4), out=y[start : start + 2])
        sums = [4 * start + 6, 4 * start + 22]
        assert y.tolist() == [0] * start + sums + [0] * (6 - start)


@pytest.mark.parametrize("start", [0, 1])
def test_an_update_in_place(start):
    program = family.compile(Path(__file__).with_name("accumulate.mlir"))
    memory, step = np.arange(10, dtype=np.int32), np.full(8, 100, np.int32)
    total, expected = memory[start : start + 8], memory.copy()
    expected[start : start + 8] += 100
    assert program(step, total, out=total) is total
    assert memory.tolist() == expected.tolist()
    with pytest.raises(family.Error, match="overlaps input 1"):
        program(step, total, out=memory[start + 1 : start + 9])
    with pytest.raises(family.Error, match="overlaps input 0"):
        program(total, total, out=total)


def test_a_replay_sees_new_contents(row_sum):
    replay = row_sum.record(ONES.copy())
    assert replay.outputs[0].tolist() == [3, 3]
    row_sum(np.ones((5, 7), np.float32))
    replay.inputs[0][1] = 5
    assert replay().tolist() == [3, 15]


def test_threads_share_a_program(row_sum):
    with ThreadPoolExecutor(8) as pool:
        sums = list(pool.map(lambda scale: row_sum(ONES * scale).tolist(), range(16)))
    assert sums == [[3 * scale] * 2 for scale in range(16)]
