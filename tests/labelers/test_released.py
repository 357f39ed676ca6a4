"""Models that release 0.1.0 trained on examples/zoo, and what they predicted. Never write them again."""

import json
from pathlib import Path

import numpy as np
import pytest
from labelers.toys import METHODS

from locsem.formats.maps._read import read_map
from locsem.labelers import Model

RELEASED = Path(__file__).parents[1] / "data/released/models"
ZOO = Path(__file__).parents[2] / "examples/zoo"


@pytest.mark.parametrize("method", METHODS)
def test_a_released_model_predicts_as_it_did(method, tmp_path):
    model = Model.load(RELEASED / f"{method}.locsem")
    maps = ZOO / "predictions" if model.regions == "maps" else None
    ranked = model.predict(ZOO / "photos", tmp_path, maps=maps)
    for name, expected in json.loads((RELEASED / "expected.json").read_text())[method].items():
        # A word of next to no weight may round to none on another processor.
        words = dict.fromkeys(model.vocabulary, 0)
        assert words | ranked[name] == pytest.approx(words | expected["words"], rel=1e-2, abs=1e-4)
        pixels = np.bincount(read_map(tmp_path / f"{name}.png").ravel(), minlength=9)
        assert pixels.tolist() == expected["pixels"]
    assert (tmp_path / "classes.tsv").read_text() == (RELEASED / "predicted/classes.tsv").read_text()
