"""Dice, and that a measure in one file shows everywhere."""

import json

import numpy as np
import pytest
from made_runs import evaluated, maps
from support import require

from locsem import Evaluator, compare

PAIRS = maps(40, errors=0.4)


def plain_dice(pairs, key):
    truth, said = (np.concatenate([np.ravel(pair[side]) for pair in pairs]) for side in (0, 1))
    truth, said = truth == key, (said == key) & (truth != 0)
    return 2 * (truth & said).sum() / (truth.sum() + said.sum()) if truth.any() or said.any() else np.nan


def test_it_is_the_plain_computation():
    result, pairs = evaluated(PAIRS).result(exclude=[3]), list(PAIRS.values())
    keys = [key for key in result.per_class if key != 3]
    assert result.dice.score == pytest.approx(np.nanmean([plain_dice(pairs, key) for key in keys]), abs=1e-12)
    by_class = [np.nanmean([plain_dice([pair], key) for pair in pairs]) for key in keys]
    assert result.dice.per_image == pytest.approx(np.mean(by_class), abs=1e-12)


def test_a_small_miss_weighs_as_much_as_a_large_hit_per_image():
    evaluator = Evaluator(["background", "tumor"], exclude=["background"])
    evaluator.add_batch(["a", "b", "c"], [[[1] * 9], [[1, 0]], [[0]]], [[[1] * 9], [[0, 0]], [[0]]])
    assert (evaluator.result().dice.score, evaluator.result().dice.per_image) == (18 / 19, 0.5)


def test_it_shows_everywhere(cli, scratch):
    evaluated(PAIRS).save("bad.run")
    evaluated(maps(40, errors=0.1)).save("good.run")
    score = Evaluator.load("bad.run").result().dice.score
    found = json.loads(
        cli("score", "bad.run", "--json", "--intervals", "--csv", "out", "--report", "a.html").stdout
    )
    interval = found["intervals"]["dice"]
    assert interval["low"] < interval["score"] == found["dice"]["score"] == score < interval["high"]
    assert '"dice"' in (scratch / "out/per_class.csv").read_text()
    assert "Twice each class" in (scratch / "a.html").read_text()
    assert f"{score:.4f}" in cli("score", "bad.run").stdout
    assert [cli("score", "bad.run", f"--fail-under=dice={score + step}").exit_code for step in (0, 0.01)] == [
        0,
        1,
    ]
    assert compare("bad.run", "good.run").dice.low > 0
    assert cli("compare", "good.run", "bad.run", "--fail-if-worse", "dice").exit_code == 1


def test_the_adapters_log_it():
    require("torchmetrics")
    metric = require("locsem.jobs").TorchMetric(["sky", "cow"])
    metric.update([np.array([[0, 0]])], [np.array([[0, 1]])])
    assert float(metric.compute()["dice"]) == pytest.approx(1 / 3)
