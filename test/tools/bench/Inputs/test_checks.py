"""The benchmark suite's inputs, references and bounds, at the rows' small sizes."""

import dataclasses
import math
import os
from pathlib import Path

import pytest
import torch

os.environ["TRITON_INTERPRET"] = "1"
pytest.importorskip("triton")

from benchlib import race  # noqa: E402
from benchlib.bundles import build, force_point  # noqa: E402
from benchlib.cases import CASES  # noqa: E402
from benchlib.results import Outcome  # noqa: E402
from benchlib.rows import ROWS, layer  # noqa: E402
from benchlib.tools import Failure  # noqa: E402

TOOLS = Path(os.environ["FAMILY_BIN"])
ONE_ROW_OF_EACH = {row.workload: row for row in [*ROWS.values(), layer(72)]}


def make_case(workload):
    torch.manual_seed(0)
    return CASES[workload](**ONE_ROW_OF_EACH[workload].small_sizes)


@pytest.mark.parametrize("workload", CASES)
@pytest.mark.parametrize("factor", [1.25, math.nan])
def test_one_wrong_element_fails(workload, factor):
    case = dataclasses.replace(make_case(workload), peers={})
    found = case.expect().double().contiguous()
    race.check(case, found.float(), Outcome(1))
    found.view(-1)[found.abs().argmax()] *= factor
    with pytest.raises(Failure, match="^1 of"):
        race.check(case, found, Outcome(1))


def test_a_wrong_or_broken_peer_is_left_out():
    case = make_case("softmax")
    right = case.expect()
    peers = {"right": lambda: right, "wrong": lambda: right * 1.02, "broken": lambda: 1 / 0}
    outcome = Outcome(1)
    race.check(dataclasses.replace(case, peers=peers), right, outcome)
    assert set(outcome.errors) == {"Family", "right"}
    assert set(outcome.left_out) == {"wrong", "broken"}


@pytest.mark.parametrize("number", [9, 13, 14, 29])
def test_family_and_its_peers_agree(number, tmp_path):
    row, outcome = ROWS[number], Outcome(number)
    build(TOOLS, row.workload, row.sizes, tmp_path / "row", ["--chip=sm_90a", "--ptxas=none"])
    race.simulate(TOOLS, row, force_point(tmp_path / "row"), outcome)
    assert not outcome.left_out
    assert {"Family", row.peer} <= set(outcome.errors)
