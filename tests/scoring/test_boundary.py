"""Boundary IoU and Dice against plain SciPy."""

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from workloads import altered, blobs

from locsem import Classes, Evaluator, InputError


def band(ids):
    side = 2 * max(round(0.02 * np.hypot(*ids.shape)), 1) + 1
    places = np.unique(ids, return_inverse=True)[1].reshape(ids.shape)
    low, high = (
        f(places, side, mode="constant", cval=-1) for f in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    return low != high if min(ids.shape) >= side else np.ones(ids.shape, bool)


def plain(pairs, keys, void):
    """Boundary IoU and Dice."""
    sums = np.zeros((4, len(keys)))
    for truth, said in pairs:
        near, near_said, counted = band(truth), band(said), truth != void
        for i, key in enumerate(keys):
            if (a := truth == key).any() | (b := (said == key) & counted).any():
                one, other = a & near, b & near_said
                sums[:, i] += (one & other).sum(), (one | other).sum(), 2 * (a & b).sum(), a.sum() + b.sum()
    sums = sums[:, sums[3] > 0]
    return np.mean(sums[0] / np.maximum(sums[1], 1)), np.mean(sums[2] / sums[3])


def ours(pairs, classes):
    evaluator = Evaluator(classes, boundary=True, trust_ids=True)
    evaluator.add_batch(range(len(pairs)), *zip(*pairs, strict=True))
    return evaluator


@pytest.mark.kernel
@pytest.mark.parametrize(
    ("ids", "dtype"),
    [([0, 1, 2], np.uint8), ([1, 257, -3], np.int16), ([5, 65541, 2**40 + 5], np.int64), ([3, 2, 1], ">u4")],
)
@pytest.mark.parametrize("shape", [(1, 1), (1, 90), (3, 3), (70, 2), (97, 131)])
def test_any_shape_and_type(ids, dtype, shape):
    rng = np.random.default_rng(0)
    pairs = [[blobs(rng, shape, [*ids, 255], cell).astype(dtype) for _ in range(2)] for cell in (2, 9, 30)]
    pairs += [[np.asfortranarray(side) for side in pairs[2]], [np.full(shape, ids[0], dtype)] * 2]
    result = ours(pairs, dict(zip(ids, ["sky", "cow", "sea"], strict=True))).result()
    assert (result.boundary_iou.score, result.dice.score) == pytest.approx(plain(pairs, ids, 255), abs=1e-12)


def test_real_maps(data):
    classes, rng = Classes.load("ade150"), np.random.default_rng(0)
    paths = sorted((data / "ade20k/challenge150/annotations").rglob("*.png"))
    truths = [np.array(Image.open(path)) for path in paths]
    pairs = [(truth, altered(truth, list(classes.labels), rng)) for truth in truths]
    result = ours(pairs, classes).result()
    assert 0 < result.boundary_iou.score < result.miou.score
    expected = plain(pairs, list(classes.labels), 0)
    assert (result.boundary_iou.score, result.dice.score) == pytest.approx(expected, abs=1e-12)


def test_it_is_saved_and_has_an_interval_but_cannot_be_had_later(tmp_path):
    rng = np.random.default_rng(0)
    evaluator = ours([[blobs(rng, (40, 50), [0, 1], 12) for _ in range(2)] for _ in range(8)], ["sky", "cow"])
    evaluator.save(tmp_path / "run")
    interval = Evaluator.load(tmp_path / "run").result().intervals(draws=100).boundary_iou
    assert interval.low < interval.score == evaluator.result().boundary_iou.score < interval.high
    without = Evaluator(["sky", "cow"])
    without.add(0, [[0]], [[0]])
    assert "boundary=True" in without.result().boundary_iou.reason
    with pytest.raises(InputError, match="needs the pixels"):
        without.result(boundary=True)
    with pytest.raises(InputError, match="volume"):
        evaluator.add("volume", np.zeros((2, 2, 2), int), np.zeros((2, 2, 2), int))


@pytest.mark.kernel
@pytest.mark.parametrize("width", [6350, 6420])
def test_bands_on_either_side_of_255_pixels(width):
    truth = np.zeros((300, width), np.uint8)
    truth[20:, 3000:] = 1
    pairs = [(truth, np.roll(truth, (9, 60), (0, 1)))]
    result = ours(pairs, ["sky", "cow"]).result()
    assert result.boundary_iou.score == pytest.approx(plain(pairs, [0, 1], 255)[0], abs=1e-12)
