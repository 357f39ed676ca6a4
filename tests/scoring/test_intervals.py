import json
import math

import numpy as np
import pytest
from made_runs import CLASSES, MEASURES, all_sums, evaluated, every_kind_of_image, maps, score_of

from locsem import PAPER, Classes, InputError, Segmentation
from locsem.analysis._bootstrap import Draws, draw_scores, image_weights

WORDS = Classes(
    {1: "tiger", 2: "feline", 3: {"grass": 0.6, "sky": 0.4}, 4: "sky", 5: "entity", 6: "pizza"}, ignore=[0]
)
KINDS = Classes({1: "tigress", 2: "lioness", 3: "bamboo", 4: "blue sky", 5: "entity", 6: "pizza"}, ignore=[0])
RARE_LIONS = [0.1, 0.3, 0.03, 0.25, 0.2, 0.02, 0.1]
WAYS = [
    {},
    {"predicted_classes": WORDS},
    {"predicted_classes": WORDS, "combine": "expected", "weigh": "regions", "abstain": "excused"},
    {"predicted_classes": KINDS, "exclude": [3]},
    {"predicted_classes": WORDS, **PAPER, "min_area": 0.2, "max_regions": 2},
    {"regions": "components", "miou_over": "truth"},
]


def scores(result):
    return {name: score_of(result, name) for name in MEASURES}


@pytest.mark.parametrize("way", WAYS)
def test_a_draw_is_its_half_scored_from_the_start(way):
    pairs = maps(21, shares=RARE_LIONS)
    drawn = draw_scores(evaluated(pairs, **way).result().measures.values(), 12, 3)
    for draw, weights in enumerate(next(image_weights(21, 12, 3, 12)).T):
        half = {key: pair for (key, pair), weight in zip(pairs.items(), weights, strict=True) if weight}
        assert len(half) == 10
        expected = scores(evaluated(half, **way).result())
        expected["range"] *= 10 / 21
        assert {name: drawn[name].scores[draw] for name in MEASURES} == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("way", WAYS)
def test_a_weight_is_that_many_copies_of_an_image(way):
    pairs = maps(15, shares=RARE_LIONS) | {"void": (np.zeros((2, 2), int), np.ones((2, 2), int))}
    result = evaluated(pairs, **way).result()
    weights = np.random.default_rng(0).integers(0, 4, (16, 4))
    parts = all_sums(result)
    drawn = {name: found for part in parts for name, found in part(weights.astype(float)).items()}
    for draw, counts in enumerate(weights.T):
        copies = {
            f"{key}-{i}": pairs[key] for key, count in zip(pairs, counts, strict=True) for i in range(count)
        }
        expected = scores(evaluated(copies, **way).result())
        assert {name: drawn[name][draw] for name in MEASURES} == pytest.approx(expected, rel=1e-12)


def test_senses_share_a_word_by_their_mass_in_the_draw():
    classes, one = Classes(["bank.n.01", "bank.n.02"]), np.zeros((1, 1), int)
    result = evaluated({"river": (one, one), "money": (one + 1, one)}, classes, ["bank"]).result()
    drawn = result.evaluation.semantic_sums(np.array([[1.0, 0.5, 2], [1, 1.5, 0]]))
    # With masses m and n, the senses get n / (m + n) and m / (m + n) of the word.
    assert drawn["frequency"] == pytest.approx([0.5, (0.5 * 0.75 + 1.5 * 0.25) / 2, 1])
    assert drawn["range"] == pytest.approx([0.5, 0.5, 0.5])


def test_equal_weights_give_the_scores_across_blocks(monkeypatch):
    monkeypatch.setattr("locsem.records._dataset._BLOCK_CELLS", 5)
    result = every_kind_of_image(combine="expected").result()
    parts = all_sums(result)
    drawn = {name: found[0] for part in parts for name, found in part(np.ones((8, 1))).items()}
    assert drawn == pytest.approx(scores(result), rel=1e-12)


@pytest.mark.parametrize(("images", "t"), [(5, 2.7764), (40, 2.0227)])
def test_a_plain_mean_gets_students_interval(images, t):
    # With one class and one pixel, frequency is the share of images that are right.
    right = np.arange(images) % 2
    pairs = {i: ([[3]], [[3 if hit else 4]]) for i, hit in enumerate(right)}
    found = evaluated(pairs).result().intervals(draws=20_000).frequency
    reach = t * right.std(ddof=1) / math.sqrt(images)
    assert (found.low, found.high) == pytest.approx(
        np.clip(right.mean() + np.array([-reach, reach]), 0, 1), abs=0.004
    )


def test_bounds_widen_for_rare_classes_and_stretch_towards_the_drift():
    drawn = Draws(np.array([0.2, 0.3, 0.4]), 40, np.array([1, 2, 2, 60]))
    reach = 2.0227 * 0.1 * 1.25
    assert drawn.bounds(0.5, 0.95) == pytest.approx((0.5 - reach, 0.7 + reach), abs=1e-4)
    assert drawn.bounds(0.25, 0.95) == pytest.approx((0.2 - reach, 0.25 + reach), abs=1e-4)


def test_intervals_cover_the_truth_about_as_often_as_they_say():
    world = maps(1500, seed=1)
    true, pairs = scores(evaluated(world).result()), list(world.values())
    true["range"] *= 1500 / 50
    rng, held = np.random.default_rng(0), []
    for _ in range(100):
        sample = {i: pairs[place] for i, place in enumerate(rng.integers(1500, size=50))}
        found = evaluated(sample).result().intervals(draws=100, level=0.8)
        held += [getattr(found, name).low <= true[name] <= getattr(found, name).high for name in MEASURES]
    assert 0.73 < np.mean(held) < 0.9


@pytest.mark.parametrize("images", [2, 3, 9, 40])
@pytest.mark.parametrize("errors", [0, 0.5, 1])
def test_a_score_is_inside_its_interval(images, errors):
    result = evaluated(maps(images, errors=errors, shares=RARE_LIONS)).result()
    found = result.intervals(draws=100)
    for name, score in scores(result).items():
        interval = getattr(found, name)
        assert 0 <= interval.low <= score == interval.score <= interval.high
        assert interval.high <= 1 or name == "range"


def test_only_the_seed_changes_the_draws(monkeypatch):
    pairs = maps(40)
    found = evaluated(pairs).result().intervals(draws=300)
    monkeypatch.setattr("locsem.analysis._bootstrap._CHUNK_VALUES", 1)
    backwards = evaluated(dict(reversed(pairs.items()))).result()
    assert backwards.intervals(draws=300) == found
    assert backwards.intervals(draws=300, seed=1).miou != found.miou


def test_warnings_name_their_cause():
    def warnings(pairs):
        found = evaluated(pairs).result().intervals(draws=100)
        return [getattr(found, name).warning for name in MEASURES]

    assert warnings(maps(30)) == [None] * len(MEASURES)
    assert all("29 images are fewer than 30" in warning for warning in warnings(maps(29)))
    common = maps(40, shares=[0, 0.4, 0, 0.3, 0.3, 0, 0])
    frequency, *others = warnings(common | {"rare": ([[2, 6]], [[2, 6]])})
    assert frequency is None
    assert all("2 of the 5 classes are in three images or fewer" in warning for warning in others)


def test_one_image_has_no_interval():
    found = evaluated(maps(1)).result().intervals().to_dict()
    assert found["miou"]["low"] is found["frequency"]["high"] is None
    assert found["range"]["warning"] == "there is no interval from one image"


def test_measures_that_do_not_exist_say_why():
    several = Classes(CLASSES.labels | {3: ["grass", "ground"]}, ignore=[0])
    found = evaluated(maps(30), several).result().intervals(draws=100)
    assert found.frequency.low < found.frequency.high
    assert math.isnan(found.pq.low)
    assert "several labels" in found.miou.warning
    json.dumps(found.to_dict(), allow_nan=False)

    crowds = {i: (Segmentation([[1]], crowd=[1]), [[1]]) for i in range(30)}
    assert evaluated(crowds).result().intervals(draws=100).pq.warning == "no class counts in this measure"


def test_nothing_earned():
    found = evaluated({i: ([[3]], [[0]]) for i in range(4)}).result().intervals(draws=100)
    assert all(getattr(found, name).low == getattr(found, name).high == 0 for name in MEASURES)


@pytest.mark.parametrize(
    ("name", "value"),
    [("draws", 99), ("draws", 10**9), ("draws", "many"), ("level", 95), ("level", math.nan), ("seed", -1)],
)
def test_bad_options(name, value):
    with pytest.raises(InputError, match=f"{name} is {value!r}; give"):
        evaluated(maps(3)).result().intervals(**{name: value})
