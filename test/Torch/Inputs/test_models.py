"""A part of what the commands in tools/models run."""

import runpy
import sys
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[3] / "tools/models"


@pytest.mark.parametrize(
    "command",
    [
        "generate.py random --tokens=4",
        "zoo.py mixtral --types bfloat16 --sizes static",
        "zoo.py bert --types float16 --sizes dynamic",
        "zoo.py llama --types bfloat16 --sizes static --device fake",
        "ops.py --every=12 --samples=1 --types float32",
    ],
)
def test_command(command, monkeypatch):
    script, *arguments = command.split()
    monkeypatch.setattr(sys, "argv", [script, *arguments])
    assert runpy.run_path(str(TOOLS / script))["main"]() == 0
