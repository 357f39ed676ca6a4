import math

import pytest

from locsem import Evaluator


def scored(classes, target):
    evaluator, t = Evaluator(classes), target
    truths = [[[t, t, t, t]], [[t, t, 0, 0]], [[0, 0, 0, 0]], [[0, 0, 0, 0]]]
    predictions = [[[t, t, t, 0]], [[t, 0, 0, 0]], [[0, 0, 0, 0]], [[0, 0, 0, t]]]
    evaluator.add_batch(range(4), truths, predictions)
    return evaluator.result()


@pytest.mark.parametrize("target", [1, 255])
def test_ciou_pools_and_giou_averages(target):
    result = scored(["background", "object"], target)
    assert vars(result.referring) == pytest.approx(
        {"ciou": 4 / 7, "giou": 2.25 / 4, "above_50": 0.5, "above_70": 0.5, "above_90": 0.25, "reason": None}
    )
    assert [row["iou"] for row in result.per_image.values()] == [0.75, 0.5, 1, 0]
    interval = result.intervals(draws=100).giou
    assert interval.low < interval.score < interval.high


def test_other_tables_have_none():
    found = scored(["background", "cat", "dog"], 1).referring
    assert math.isnan(found.ciou)
    assert "background and one class" in found.reason
