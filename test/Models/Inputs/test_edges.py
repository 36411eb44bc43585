"""The right results of the programs in edges.mlir, and of long chains."""

import functools
import subprocess
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import family

SOURCE = Path(__file__).with_name("edges.mlir")


@functools.cache
def entry(name):
    return family.compile(SOURCE, entry=name, ptxas="none", device="sim")


def count(*shape, dtype=np.float32):
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def ints(*shape):
    return count(*shape, dtype=np.int32)


def refused(message):
    return pytest.raises(family.Error, match=r"edges\.mlir:\d+:\d+: .*" + message)


def test_each_dimension_must_agree():
    assert_array_equal(entry("add")(count(2, 3), count(2, 3)), 2 * count(2, 3))
    with refused("dimension 0 of operand 1 must agree with dimension 0 of operand 0"):
        entry("add")(count(2, 3), count(3, 2))


def test_an_insertion_stays_inside():
    new = -count(8, 64)
    assert_array_equal(entry("append")(count(78, 64), new), np.vstack([count(70, 64), new]))
    with refused("the slice leaves its destination in dimension 0"):
        entry("append")(count(77, 64), new)


def test_a_kept_dimension_has_its_size():
    found = entry("kept_dimension")(count(2, 3), count(2, 1), -count(2, 1))
    assert_array_equal(found, [[-1], [-2], [7], [17]])
    with refused("the loops reach outside dimension 1 of operand 1"):
        entry("kept_dimension")(count(2, 3), count(2, 0), count(2, 1))


def test_a_window_covers_only_its_size():
    x = count(1, 4, 4)
    assert_array_equal(entry("pooling_window")(x, count(2)), x[:, :2].sum(1, keepdims=True))
    with refused("the loops reach outside dimension 1 of operand 0"):
        entry("pooling_window")(x, count(5))


def test_a_static_zero_gives_an_empty_result():
    assert entry("static_zero")(np.zeros((0, 5))).shape == (0,)
    assert entry("empty_slice")(ints(2, 3)).shape == (0,)


def test_an_overflow_names_its_op():
    with refused("(overflows|too large)"):
        entry("huge")(ints(10_000))


def test_a_bad_index_reads_no_other_row():
    assert_array_equal(entry("gather_outside")(), [0, 0])


def test_a_partial_write_keeps_the_rest():
    x = ints(3, 3)
    assert_array_equal(entry("copy_diagonal")(x, -x), np.where(np.eye(3), x, -x))


def test_a_pad_may_hide_a_unit_size():
    assert_array_equal(entry("pad_column")(ints(2, 1)), [[9], [1], [2]])


def test_a_scan_may_gather_its_terms():
    assert_array_equal(entry("scan_gathered")(ints(4), np.array([3, 0, 2]), ints(3)), [5, 7, 11])


def test_a_comparison_keeps_a_first_nan():
    found = entry("greatest")(count(2, 3), np.array([np.nan, 0], np.float32))
    assert_array_equal(found, [np.nan, 6])


def test_f64_sums_are_f64():
    a = np.array([[1e8, 1, -1e8, 0], [0, 0, 0, 1e20]], np.float32)
    b = np.array([[1, 0], [1, 0], [1, 0], [0, 1e20]], np.float32)
    assert_array_equal(entry("f64_sum")(a, b), a.astype(float) @ b.astype(float))


def test_an_argmax_finds_the_first_nan():
    source = SOURCE.parents[2] / "Conversion/LinalgToFamily/Inputs/torch_argmax.mlir"
    argmax = family.compile(source, ptxas="none")
    x = np.random.default_rng(0).standard_normal((5, 40)).astype(ml_dtypes.bfloat16)
    x[::2, 3:7:2] = np.nan
    assert_array_equal(argmax(x), x.astype(float).argmax(-1))


def test_a_convolution_rounds_only_its_sums():
    generator = np.random.default_rng(0)
    x, w = (generator.integers(-100, 100, shape) for shape in [(1, 6, 6, 64), (3, 3, 64, 16)])
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))
    right = np.einsum("nhwcij,ijcf->nhwf", windows, w).astype(ml_dtypes.bfloat16)
    found = entry("conv_bf16")(x.astype(ml_dtypes.bfloat16), w.astype(ml_dtypes.bfloat16))
    assert_array_equal(found.astype(float), right.astype(float))


def test_a_gather_may_ask_for_a_size():
    index = np.array([3, 0, 199, 7])
    assert_array_equal(entry("gather_dynamic_axis")(count(200), index), index + 1)
    with pytest.raises(family.Error, match="out of range"):
        entry("gather_dynamic_axis")(count(199), index)


def test_an_unread_gather_asserts_nothing():
    assert_allclose(entry("dead_gather")(count(8), np.full(16, 99)), np.exp(count(8)), rtol=1e-6)


def test_f8e5m2_widens():
    x = np.array([0, 1.5, -3, 57344, 2**-16, np.inf, -np.inf, np.nan], np.float32)
    assert_array_equal(entry("widen_f8e5m2")(x.astype(ml_dtypes.float8_e5m2)), x)


def test_an_entry_takes_and_gives_numbers():
    x, number = entry("scalar_result")(count(4))
    assert (x.tolist(), number.shape, number) == ([1, 2, 3, 4], (), 4)
    found = entry("scalar_arguments")(count(3), np.array(0.5, np.float32), np.array(2, np.int32))
    assert [each.tolist() for each in found] == [[2.5, 5, 7.5], 2.5, 3, True]
    assert_array_equal(entry("set_element")(ints(4), np.array(9, np.int32)), [1, 2, 9, 4])
    with refused("the index leaves dimension 0"):
        entry("set_element")(ints(2), np.array(9, np.int32))


def test_unsigned_and_signed_integers_keep_their_types():
    x, y = count(2, 3, dtype=np.uint8) + 200, ints(3)
    moved, same, floats = entry("signs")(x, y)
    assert_array_equal(moved, np.vstack([x.T, np.array([[255, 7]], np.uint8)]), strict=True)
    assert_array_equal(same, x, strict=True)
    assert_array_equal(floats, y.view(np.float32), strict=True)


def test_a_position_from_a_tensor_is_checked():
    def move(*places):
        return entry("move_rows")(ints(4, 2), *map(np.array, places))

    assert_array_equal(move(2, 1), ints(4, 2)[[0, 2, 3, 3]])
    for places, what in [((3, 0), "source"), ((0, 3), "destination"), ((0, -1), "destination")]:
        with pytest.raises(family.Error, match=f"the slice leaves its {what} in dimension 0"):
            move(*places)


@pytest.mark.parametrize("rows", [0, 1, 2, 7])
def test_a_loop_takes_its_bound_from_a_size(rows, tmp_path):
    x, p, q, total = ints(rows, 2), ints(2), -ints(2), 0
    entry("recur").save(tmp_path / "bundle")
    found = family.load(tmp_path / "bundle", device="sim")(x, p, q)
    for row in x:
        p, q, total = q, p + row, total + q[0]
    assert [each.tolist() for each in found] == [p.tolist(), q.tolist(), total]
    assert entry("prefixes")(ints(rows)) == sum(2 * ints(i).sum() for i in range(rows))


def test_only_an_unrolled_loop_changes_a_shape():
    assert_array_equal(entry("double_thrice")(ints(2)), np.tile(ints(2), 8))
    with refused("must keep the shape of each tensor"):
        entry("double_often")(ints(2))


def test_an_arm_is_checked_only_if_taken():
    assert_array_equal(entry("add_if_long")(ints(3), ints(3)), 2 * ints(3))
    assert_array_equal(entry("add_if_long")(ints(2), ints(5)), ints(5))
    with refused("must agree"):
        entry("add_if_long")(ints(3), ints(5))


def count_lines(source):
    """Of what the front end makes of `source`."""
    command = ["fam-opt", "--convert-linalg-to-family=whole-model strict"]
    done = subprocess.run(
        command, input=source.encode(), capture_output=True, check=True, timeout=60
    )
    return done.stdout.count(b"\n")


def chain_gathers(steps, steps_in_a_body):
    """x ^= table[x], over and over, as in a CRC."""
    kind = "tensor<64xi32>"
    lines = [f"func.func @f(%v0: {kind}, %table: {kind}) -> {kind} {{"]
    for op in range(steps // steps_in_a_body):
        ends = f"ins(%v{op} : {kind}) outs(%v0 : {kind})"
        lines.append(f"%v{op + 1} = linalg.map {ends} (%x0: i32, %out: i32) {{")
        for i in range(steps_in_a_body):
            lines += [
                f"%j{i} = arith.index_cast %x{i} : i32 to index",
                f"%y{i} = tensor.extract %table[%j{i}] : {kind}",
                f"%x{i + 1} = arith.xori %x{i}, %y{i} : i32",
            ]
        lines.append(f"linalg.yield %x{steps_in_a_body} : i32\n}}")
    return "\n".join([*lines, f"return %v{steps // steps_in_a_body} : {kind}\n}}"])


@pytest.mark.parametrize("steps_in_a_body", [1, 3, 24])
def test_a_chain_of_gathers_grows_linearly(steps_in_a_body):
    long, short = (count_lines(chain_gathers(steps, steps_in_a_body)) for steps in (240, 24))
    assert long <= 10 * short
    x, table = np.random.default_rng(0).integers(0, 64, (2, 64), np.int32)
    found = family.compile(chain_gathers(24, steps_in_a_body), ptxas="none")(x, table)
    for _ in range(24):
        x = x ^ table[x]
    assert_array_equal(found, x)


def test_a_chain_of_concatenations_grows_linearly():
    def chain(steps):
        kind = "tensor<?xi32>"
        lines = [
            f"%v{i + 1} = tensor.concat dim(0) %v{i}, %b : ({kind}, {kind}) -> {kind}"
            for i in range(steps)
        ]
        head = f"func.func @f(%v0: {kind}, %b: {kind}) -> {kind} {{"
        return "\n".join([head, *lines, f"return %v{steps} : {kind}\n}}"])

    assert count_lines(chain(200)) <= 11 * count_lines(chain(20))


def test_a_concatenation_of_many_pieces():
    pieces, kind = 200, "tensor<?xi32>"
    names = [f"%x{i}" for i in range(pieces)]
    source = f"""func.func @f({", ".join(f"{name}: {kind}" for name in names)}) -> {kind} {{
      %y = tensor.concat dim(0) {", ".join(names)} : ({", ".join([kind] * pieces)}) -> {kind}
      return %y : {kind}
    }}"""
    inputs = [ints(i % 3) + i for i in range(pieces)]
    assert_array_equal(family.compile(source, ptxas="none")(*inputs), np.concatenate(inputs))
