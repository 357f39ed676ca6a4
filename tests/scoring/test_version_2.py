"""Saved runs of format version 2 open in every later release. The files are never written again."""

import json
from pathlib import Path

import pytest
from scoring.checks import assert_figures

from locsem import Evaluator

FOLDER = Path(__file__).parents[1] / "data/version-2"


@pytest.mark.parametrize("name", ["maps", "instances"])
def test_it_gives_its_figures(name):
    expected = json.loads((FOLDER / "expected.json").read_text())[name]
    assert_figures(Evaluator.load(FOLDER / f"{name}.run").result().to_dict(), expected)
