"""What a new user gets with no options."""

import json
import math
import re

import numpy as np
import pytest
from PIL import Image

from locsem import PAPER, Evaluator, InputError, Segmentation, compare
from locsem.web import write_report


def scored(truth, prediction, classes, words=None, **options):
    evaluator = Evaluator(classes, words, **options)
    evaluator.add("a", truth, prediction)
    return evaluator.result()


@pytest.fixture
def summary(cli, scratch):
    def run(truth, prediction, classes, *flags):
        for name, ids in (("truth.png", truth), ("prediction.png", prediction)):
            Image.fromarray(np.array(ids, np.uint8)).save(name)
        (scratch / "classes.txt").write_text("\n".join(classes))
        return cli("score", "truth.png", "prediction.png", "--classes", "classes.txt", *flags)

    return run


def test_naming_one_region_of_four_earns_a_quarter():
    maps = [[0, 1, 2, 3]], [[0, 255, 255, 255]], ["sky", "grass", "cow", "sea"]
    result = scored(*maps)
    assert (result.frequency.score, result.range.share, result.range.possible) == (0.25, 0.25, 4)
    assert scored(*maps, **PAPER).frequency.score == 1


def test_a_more_specific_word_is_right_and_is_not_listed_as_earning_nothing():
    maps = [[0, 1]], [[0, 1]], ["person", "dog"], ["woman", "poodle"]
    assert scored(*maps).frequency.score == 1
    assert "earns nothing" not in {guess.kind for guess in scored(*maps).guesses}
    assert scored(*maps, **PAPER).frequency.score == 0
    assert scored([[0, 0]], [[0, 1]], ["person"], ["woman", "man"]).frequency.score == 1
    assert scored([[0]], [[0]], ["person"], ["toaster"]).frequency.score == 0


def test_the_share_of_a_subset_ends_at_one():
    result = scored([[0, 1, 2]], [[0, 1, 1]], ["sky", "cow", "sea"])
    assert result.subset(["sky"]).range.share == pytest.approx(1)
    assert result.subset(["sky", "sea"]).range.share == pytest.approx(0.5)


@pytest.mark.parametrize(("truth", "miou"), [(0, 0.375), (255, None)])
def test_miou_stands_when_frequency_has_nothing_to_score(truth, miou, summary, scratch):
    maps = [[truth] * 4], [[0, 0, 0, 1]], ["background", "cat", "dog"]
    result = scored(*maps)
    found = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert (found["miou"]["score"], found["frequency"]["score"], found["range"]["share"]) == (
        miou,
        None,
        None,
    )
    assert math.isnan(compare(result, result).frequency.difference)
    write_report(result, scratch / "report.html")
    assert "locsem" in result._repr_html_()
    done = summary(*maps, "--intervals", "--per-class", "--csv", "tables", "--fail-under", "frequency=0")
    assert done.exit_code == 1
    assert "No frequency or range" in done.stdout


def test_an_excluded_class_leaves_every_mean_but_its_pixels_count():
    maps = [[0, 0, 0, 1, 1, 2]], [[0, 0, 1, 1, 1, 2]], ["background", "cat", "dog"]
    result = scored(*maps, exclude=["background"])
    miou = result.miou
    assert (miou.classes, result.pq.classes) == (2, 2)
    assert [miou.score, miou.over_truth, result.open_miou.score, result.per_image["a"]["miou"]] == (
        pytest.approx([5 / 6] * 4)
    )
    assert (miou.mean_accuracy, miou.frequency_weighted) == pytest.approx((1, 7 / 9))
    assert result.per_class[0]["iou"] == pytest.approx(2 / 3)
    with pytest.raises(InputError, match="exclude: the truth has no class 'cow'"):
        Evaluator(maps[2], exclude=["cow"])


def test_the_summary_names_the_rule_and_leads_with_the_share(summary):
    maps = [[0, 1, 1, 1]], [[0, 1, 1, 2]], ["sky", "cow", "sea"]
    text = summary(*maps).stdout
    assert "over 3 classes in truth or prediction" in text
    assert re.search(r"range +0.8333  share", text)
    assert (
        "over 1 class in the truth, without sky"
        in summary(*maps, "--miou-over=truth", "--exclude=sky").stdout
    )
    assert [summary(*maps, "--fail-under", f"range.share={floor}").exit_code for floor in (0.8, 0.9)] == [
        0,
        1,
    ]


def test_pq_is_shown_for_instances_alone(summary, cli):
    assert "PQ" not in summary([[0, 1]], [[0, 1]], ["sky", "cow"], "--per-class").stdout
    evaluator, cows = Evaluator(["sky", "cow"]), Segmentation([[1, 2]], categories={1: 1, 2: 1})
    evaluator.add("a", cows, cows)
    evaluator.save("cows.run")
    assert re.search(r"\nPQ +1.0000", cli("score", "cows.run").stdout)


def test_masks_of_0_and_65535_are_binary_masks_too():
    truth, classes = [[0, 0, 0, 65535]], ["background", "polyp"]
    assert scored(truth, [[0, 0, 0, 0]], classes).miou.score == 0.375
    assert scored(truth, truth, classes).per_class[1]["iou"] == 1
    assert scored([[0, 0, 0, 1]], truth, classes).coverage == 0


def test_a_volume_that_looks_one_hot_can_be_trusted():
    volume, classes = np.eye(3, dtype=int)[np.arange(64).reshape(8, 8) % 3], ["sky", "cow", "sea"]
    with pytest.raises(InputError, match="trust_ids"):
        scored(volume, volume, classes)
    assert scored(volume, volume, classes, trust_ids=True).miou.score == 1
