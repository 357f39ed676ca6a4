import numpy as np
import pytest

from locsem import Classes, Evaluator, Segmentation

CLASSES = Classes({1: "dog", 2: "wolf", 3: "car", 4: "sky"}, things=[1, 2, 3])


def scored(truth, prediction, **options):
    evaluator = Evaluator(CLASSES, trust_ids=True, **options)
    evaluator.add("a", truth, prediction)
    return evaluator.result()


def test_a_segment_of_a_like_class_earns_its_similarity():
    truth = Segmentation(np.repeat([1, 2, 3], 10), categories={1: 1, 2: 2, 3: 4})
    found = Segmentation(np.repeat([1, 2, 3], [8, 12, 10]), categories={1: 2, 2: 2, 3: 3})
    rows = scored(truth, found, similarity=np.where(np.eye(4), 1, 0.25)).per_class
    # A dog is called a wolf and a wolf is found. Sky is stuff, and so matches no car.
    expected = [0.25 * 0.8 / (0.25 + 0.75 / 2), 10 / 12 / (1 + 0.75 / 2), 0, 0]
    assert [rows[key]["open_pq"] for key in (1, 2, 3, 4)] == pytest.approx(expected)
    assert scored(truth, found).per_class[1]["open_pq"] == pytest.approx(0.8 / 3 / (1 / 3 + 1 / 3))


def test_void_excuses_the_false_part_of_a_match():
    truth = Segmentation(np.repeat([1, 255], [4, 6]), categories={1: 1})
    result = scored(truth, Segmentation(np.ones(10, int), categories={1: 2}))
    assert (result.open_pq.classes, result.open_pq.score) == (1, pytest.approx(0.5))


@pytest.mark.parametrize("seed", range(10))
def test_with_the_identity_it_is_pq(seed):
    random = np.random.default_rng(seed)
    ids = np.sort(random.integers(0, 20, 300))
    truth = Segmentation(ids, categories=random.integers(1, 5, 20), crowd=[3, 4, 5], ignore=[7, 12])
    found = Segmentation(np.roll(ids, seed % 4), categories=random.integers(1, 5, 20))
    result = scored(truth, found, similarity=np.eye(4))
    assert result.to_dict()["open_pq"] == result.to_dict()["pq"]
    assert scored(truth, found).open_pq.score > result.pq.score
